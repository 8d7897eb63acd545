//! The few JNI functions that calls need.
//!
//! They go to the raw function table, since the `jni` crate checks for exceptions around each call,
//! which is illegal while an array is pinned. None leaves an exception pending.

use std::{ffi::CStr, ffi::CString, ffi::c_void, ops::Range, ptr};

use jni_sys::{JNI_ABORT, JNIEnv, jclass, jobject};

use crate::tag::Primitive;

/// The environment of a Java thread that is inside a static native method of `class`.
#[derive(Clone, Copy)]
pub struct Env {
    raw: *mut JNIEnv,
    class: jclass,
}

/// A type that JNI passes as it is.
pub trait JavaType {
    const SIGNATURE: &str;
}

macro_rules! signatures {
    ($($type:ty = $signature:literal),+) => {
        $(impl JavaType for $type { const SIGNATURE: &str = $signature; })+
    };
}

signatures!(() = "V", i32 = "I", i64 = "J");

macro_rules! references {
    ($($(#[$doc:meta])* $name:ident = $signature:literal;)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default)]
        #[repr(transparent)]
        pub struct $name(jobject);

        signatures!($name = $signature);
    )+};
}

// Only the JVM makes these, so each is a live reference of its type, or null where Java allows it.
references! {
    /// An `Object`. Where the bridge takes it for more, Java has said so.
    Object = "Ljava/lang/Object;";
    /// A `Buffer`.
    Buffer = "Ljava/nio/Buffer;";
    /// A `byte[]`.
    Bytes = "[B";
    /// A `long[]`.
    Longs = "[J";
}

impl Object {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }
}

/// An array of primitives.
#[derive(Clone, Copy)]
pub struct JavaArray(pub Object, pub Primitive);

/// The ways in which [`Env::copy`] goes: from an array, and to it.
pub const READ: bool = false;
pub const WRITE: bool = true;

/// A weak reference to an object that nothing else refers to.
pub struct Canary(jobject);

// SAFETY: a weak global reference is valid on every thread.
unsafe impl Send for Canary {}

macro_rules! jni {
    ($env:expr, $function:ident $(, $argument:expr)*) => {
        ((**$env.raw).v1_4.$function)($env.raw $(, $argument)*)
    };
}

fn non_null<T>(pointer: *mut T) -> Option<*mut T> {
    (!pointer.is_null()).then_some(pointer)
}

impl Env {
    /// # Safety
    ///
    /// The arguments must be those of the native method that this thread is in, and the value must
    /// not outlive that call.
    pub unsafe fn new(raw: *mut JNIEnv, class: jclass) -> Self {
        Self { raw, class }
    }

    /// The address of a direct buffer.
    pub fn direct_address(self, buffer: Buffer) -> Option<*mut c_void> {
        // SAFETY: the reference is live. Any other buffer gives null.
        non_null(unsafe { jni!(self, GetDirectBufferAddress, buffer.0) })
    }

    /// The array of a heap buffer of `kind`, with the byte at which element 0 lies in `start[0]`.
    ///
    /// A read-only buffer, or a typed view of bytes, gives Java code no way to its array. Its fields
    /// do, and so spare each call a copy of all that a view spans. Java checks the answer.
    pub fn hidden_array(self, buffer: Buffer, kind: Primitive, start: Longs) -> Option<Object> {
        assert!(!buffer.0.is_null());
        // SAFETY: each object is live and not null, and has the field that is read, of that type. The JVM
        // checks the length of `start`.
        unsafe {
            let field = |object, name: &CStr, signature: &CStr| {
                let class = jni!(self, GetObjectClass, object);
                let field = jni!(self, GetFieldID, class, name.as_ptr(), signature.as_ptr());
                self.clear_exception();
                non_null(field)
            };
            let get = |of, name, ty| non_null(jni!(self, GetObjectField, of, field(of, name, ty)?));
            let address = |of| Some(jni!(self, GetLongField, of, field(of, c"address", c"J")?));
            let bytes = get(buffer.0, c"bb", c"Ljava/nio/ByteBuffer;");
            let (owner, kind) = bytes.map_or((buffer.0, kind), |bytes| (bytes, Primitive::Byte));
            let classes = [c"[B", c"[S", c"[I", c"[J", c"[F", c"[D", c"[Z", c"[C"];
            let array = get(owner, c"hb", classes[kind as usize])?;
            let distance = address(buffer.0)? - address(owner)?;
            let offset = jni!(self, GetIntField, owner, field(owner, c"offset", c"I")?);
            let first = i64::from(offset) * kind.width() as i64 + distance;
            jni!(self, SetLongArrayRegion, start.0, 0, 1, &first);
            self.clear_exception();
            Some(Object(array))
        }
    }

    pub fn clear_exception(self) {
        // SAFETY: the call is allowed whether or not one is pending.
        unsafe { jni!(self, ExceptionClear) };
    }

    pub fn is_same(self, a: Object, b: Object) -> bool {
        // SAFETY: both references are live.
        unsafe { jni!(self, IsSameObject, a.0, b.0) }
    }

    /// Copies the elements `at` between `array` and `buffer`.
    ///
    /// # Safety
    ///
    /// `array` must be of its type and have those elements, and `buffer` be aligned room for them.
    pub unsafe fn copy<const WAY: bool>(self, array: JavaArray, at: Range<usize>, buffer: *mut u8) {
        let (object, start, len) = (array.0.0, at.start as i32, at.len() as i32);
        macro_rules! region {
            ($read:ident, $write:ident) => {
                match WAY {
                    READ => jni!(self, $read, object, start, len, buffer.cast()),
                    WRITE => jni!(self, $write, object, start, len, buffer.cast()),
                }
            };
        }
        // SAFETY: the caller vouches for the arguments.
        unsafe {
            match array.1 {
                Primitive::Byte => region!(GetByteArrayRegion, SetByteArrayRegion),
                Primitive::Short => region!(GetShortArrayRegion, SetShortArrayRegion),
                Primitive::Int => region!(GetIntArrayRegion, SetIntArrayRegion),
                Primitive::Long => region!(GetLongArrayRegion, SetLongArrayRegion),
                Primitive::Float => region!(GetFloatArrayRegion, SetFloatArrayRegion),
                Primitive::Double => region!(GetDoubleArrayRegion, SetDoubleArrayRegion),
                Primitive::Boolean => region!(GetBooleanArrayRegion, SetBooleanArrayRegion),
                Primitive::Char => region!(GetCharArrayRegion, SetCharArrayRegion),
            }
        }
    }

    /// A copy of a short array.
    pub fn longs(self, array: Longs) -> Vec<i64> {
        // SAFETY: the array is a `long[]`, and the copy is as long.
        unsafe {
            let mut copy = vec![0; jni!(self, GetArrayLength, array.0) as usize];
            jni!(self, GetLongArrayRegion, array.0, 0, copy.len() as i32, copy.as_mut_ptr());
            copy
        }
    }

    /// Overwrites the start of `array`, if that is long enough.
    pub fn set_bytes(self, array: Bytes, values: &[u8]) {
        let (len, from) = (values.len() as i32, values.as_ptr().cast());
        // SAFETY: the array is a `byte[]`, and the JVM checks its length.
        unsafe { jni!(self, SetByteArrayRegion, array.0, 0, len, from) };
        self.clear_exception();
    }

    /// Runs `work`, and then frees the local references that it made.
    ///
    /// # Safety
    ///
    /// None of those may be used afterwards.
    pub unsafe fn in_frame<R>(self, work: impl FnOnce() -> R) -> R {
        // SAFETY: the call takes any number.
        let is_pushed = unsafe { jni!(self, PushLocalFrame, 16) } == 0;
        self.clear_exception();
        let result = work();
        if is_pushed {
            // SAFETY: this pops the frame above, and the caller vouches for its references.
            unsafe { jni!(self, PopLocalFrame, ptr::null_mut()) };
        }
        result
    }

    /// Prepares for `count` calls of [`element`](Self::element), and one more.
    pub fn reserve_references(self, count: usize) {
        // A method may count on 16, which five operands with two memories each don't use up.
        if count > 2 {
            let count = i32::try_from(count + 96).unwrap_or(i32::MAX);
            // SAFETY: the call takes any number. HotSpot refuses a large one, but grows on demand.
            unsafe { jni!(self, EnsureLocalCapacity, count) };
            self.clear_exception();
        }
    }

    /// # Safety
    ///
    /// `array` must be an `Object[]` that has an element `index`.
    pub unsafe fn element(self, array: Object, index: usize) -> Object {
        // SAFETY: the caller vouches for the arguments.
        Object(unsafe { jni!(self, GetObjectArrayElement, array.0, index as i32) })
    }

    /// Holds an array still, and returns its elements and whether the JVM says that they are a copy.
    /// Null means that memory ran out, and that an exception may be pending.
    ///
    /// # Safety
    ///
    /// `array` must be a primitive array. Until [`unpin`](Self::unpin), this thread may call no other
    /// method than these two.
    pub unsafe fn pin(self, array: Object) -> (*mut u8, bool) {
        let mut is_copy = false;
        // SAFETY: the caller vouches for the array, and keeps the rule above.
        let elements = unsafe { jni!(self, GetPrimitiveArrayCritical, array.0, &mut is_copy) };
        (elements.cast(), is_copy)
    }

    /// # Safety
    ///
    /// `elements` must come from pinning `array`, and not be used again.
    pub unsafe fn unpin(self, array: Object, elements: *mut u8, is_written: bool) {
        let mode = if is_written { 0 } else { JNI_ABORT };
        // SAFETY: the caller vouches for the pair.
        unsafe { jni!(self, ReleasePrimitiveArrayCritical, array.0, elements.cast(), mode) };
    }

    /// Makes a canary, which the next collection of young objects kills, unless the heap is full.
    pub fn new_canary(self) -> Option<Canary> {
        // SAFETY: the local reference is used only if it is not null.
        let weak = non_null(unsafe { jni!(self, NewByteArray, 0) }).and_then(|object| unsafe {
            let weak = jni!(self, NewWeakGlobalRef, object);
            jni!(self, DeleteLocalRef, object);
            non_null(weak)
        });
        self.clear_exception();
        weak.map(Canary)
    }

    pub fn is_dead(self, canary: &Canary) -> bool {
        self.is_same(Object(canary.0), Object::default())
    }

    pub fn delete_canary(self, canary: Canary) {
        // SAFETY: the reference is weak, and is consumed here.
        unsafe { jni!(self, DeleteWeakGlobalRef, canary.0) };
    }

    /// Calls `static int name()` on the method's class. `None` if it is missing or throws.
    pub fn ask(self, name: &CStr) -> Option<i32> {
        // SAFETY: the method is called only if it exists with this signature.
        unsafe {
            let method = jni!(self, GetStaticMethodID, self.class, name.as_ptr(), c"()I".as_ptr());
            let answer = non_null(method)
                .map(|id| jni!(self, CallStaticIntMethodA, self.class, id, ptr::null()));
            let threw = jni!(self, ExceptionCheck);
            jni!(self, ExceptionClear);
            answer.filter(|_| !threw)
        }
    }

    /// Makes the native method throw. This must be its last use of the environment.
    pub fn throw(self, class: &CStr, message: &str) {
        // JNI's UTF-8 differs from the standard in the zero character and beyond 16 bits.
        let message = message.replace(|letter| !('\u{1}'..='\u{ffff}').contains(&letter), "?");
        let message = CString::new(message).unwrap_or_default();
        // SAFETY: where the class can't be found, that exception is left pending instead.
        unsafe {
            jni!(self, ExceptionClear);
            if let Some(class) = non_null(jni!(self, FindClass, class.as_ptr())) {
                jni!(self, ThrowNew, class, message.as_ptr());
            }
        }
    }
}
