//! The few JNI functions that calls need.
//!
//! They go to the raw function table, since the `jni` crate checks for exceptions around each call,
//! which is illegal while an array is pinned. None leaves an exception pending.

use std::ffi::{CStr, c_void};
use std::ops::Range;
use std::ptr;

use jni_sys::{JNI_ABORT, JNIEnv, jclass, jfieldID, jobject};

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

impl JavaType for () {
    const SIGNATURE: &str = "V";
}

impl JavaType for i32 {
    const SIGNATURE: &str = "I";
}

impl JavaType for i64 {
    const SIGNATURE: &str = "J";
}

macro_rules! references {
    ($($(#[$doc:meta])* $name:ident = $signature:literal;)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default)]
        #[repr(transparent)]
        pub struct $name(jobject);

        impl JavaType for $name {
            const SIGNATURE: &str = $signature;
        }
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
    #[inline]
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }
}

impl From<Buffer> for Object {
    fn from(buffer: Buffer) -> Self {
        Self(buffer.0)
    }
}

/// A weak reference to an object that nothing else refers to.
pub struct Canary(jobject);

// SAFETY: a weak global reference is valid on every thread.
unsafe impl Send for Canary {}

macro_rules! jni {
    ($env:expr, $function:ident $(, $argument:expr)*) => {
        ((**$env.raw).v1_4.$function)($env.raw $(, $argument)*)
    };
}

/// Calls the region function for an array's type, from those for each type in the order of tags.
macro_rules! region {
    ($env:expr, $kind:expr, $array:expr, $elements:expr, $buffer:expr, $($variant:ident: $function:ident),+) => {{
        let (start, len) = ($elements.start as i32, $elements.len() as i32);
        match $kind {
            $(Primitive::$variant => jni!($env, $function, $array.0, start, len, $buffer.cast()),)+
        }
    }};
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
        Some(unsafe { jni!(self, GetDirectBufferAddress, buffer.0) }).filter(|at| !at.is_null())
    }

    fn field(self, object: Object, name: &CStr, signature: &CStr) -> Option<jfieldID> {
        assert!(!object.is_null());
        // SAFETY: the reference is live, and not null.
        let field = unsafe {
            let class = jni!(self, GetObjectClass, object.0);
            jni!(self, GetFieldID, class, name.as_ptr(), signature.as_ptr())
        };
        self.clear_exception();
        (!field.is_null()).then_some(field)
    }

    /// A field of `object`, if it has one of that name and class that is not null.
    pub fn object_field(self, object: Object, name: &CStr, class: &CStr) -> Option<Object> {
        assert!(matches!(class.to_bytes(), [b'L' | b'[', ..]));
        let field = self.field(object, name, class)?;
        // SAFETY: the object has this field, which holds a reference.
        let value = unsafe { jni!(self, GetObjectField, object.0, field) };
        (!value.is_null()).then_some(Object(value))
    }

    pub fn int_field(self, object: Object, name: &CStr) -> Option<i32> {
        // SAFETY: the object has this field, of this type.
        self.field(object, name, c"I").map(|id| unsafe { jni!(self, GetIntField, object.0, id) })
    }

    pub fn long_field(self, object: Object, name: &CStr) -> Option<i64> {
        // SAFETY: the object has this field, of this type.
        self.field(object, name, c"J").map(|id| unsafe { jni!(self, GetLongField, object.0, id) })
    }

    pub fn clear_exception(self) {
        // SAFETY: the call is allowed whether or not one is pending.
        unsafe { jni!(self, ExceptionClear) };
    }

    #[inline]
    pub fn is_same(self, a: Object, b: Object) -> bool {
        // SAFETY: both references are live.
        unsafe { jni!(self, IsSameObject, a.0, b.0) }
    }

    /// Copies some `elements` of `array` to `to`.
    ///
    /// # Safety
    ///
    /// `array` must be an array of `kind` that has those elements, and `to` aligned room for them.
    #[inline]
    pub unsafe fn read(self, kind: Primitive, array: Object, elements: Range<usize>, to: *mut u8) {
        // SAFETY: the caller vouches for the arguments.
        unsafe {
            region!(self, kind, array, elements, to,
                Byte: GetByteArrayRegion, Short: GetShortArrayRegion, Int: GetIntArrayRegion,
                Long: GetLongArrayRegion, Float: GetFloatArrayRegion, Double: GetDoubleArrayRegion,
                Boolean: GetBooleanArrayRegion, Char: GetCharArrayRegion);
        }
    }

    /// Overwrites a `range` of `array` with the elements at `from`.
    ///
    /// # Safety
    ///
    /// As for [`read`](Self::read).
    #[inline]
    pub unsafe fn write(
        self,
        kind: Primitive,
        array: Object,
        range: Range<usize>,
        from: *const u8,
    ) {
        // SAFETY: the caller vouches for the arguments.
        unsafe {
            region!(self, kind, array, range, from,
                Byte: SetByteArrayRegion, Short: SetShortArrayRegion, Int: SetIntArrayRegion,
                Long: SetLongArrayRegion, Float: SetFloatArrayRegion, Double: SetDoubleArrayRegion,
                Boolean: SetBooleanArrayRegion, Char: SetCharArrayRegion);
        }
    }

    /// A copy of a short array.
    pub fn longs(self, array: Longs) -> Vec<i64> {
        // SAFETY: the array is a `long[]`, and the copy is as long.
        unsafe {
            let mut copy = vec![0; jni!(self, GetArrayLength, array.0) as usize];
            self.read(Primitive::Long, Object(array.0), 0..copy.len(), copy.as_mut_ptr().cast());
            copy
        }
    }

    /// Overwrites the start of `array`, if that is long enough.
    pub fn set_longs(self, array: Longs, values: &[i64]) {
        let from = values.as_ptr().cast();
        // SAFETY: the array is a `long[]`, and the JVM checks its length.
        unsafe { self.write(Primitive::Long, Object(array.0), 0..values.len(), from) };
        self.clear_exception();
    }

    /// Overwrites the start of `array`, if that is long enough.
    pub fn set_bytes(self, array: Bytes, values: &[u8]) {
        // SAFETY: the array is a `byte[]`, and the JVM checks its length.
        unsafe { self.write(Primitive::Byte, Object(array.0), 0..values.len(), values.as_ptr()) };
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
    #[inline]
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
    #[inline]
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
    #[inline]
    pub unsafe fn pin(self, array: Object) -> (*mut u8, bool) {
        let mut is_copy = false;
        // SAFETY: the caller vouches for the array, and keeps the rule above.
        let elements = unsafe { jni!(self, GetPrimitiveArrayCritical, array.0, &mut is_copy) };
        (elements.cast(), is_copy)
    }

    /// # Safety
    ///
    /// `elements` must come from pinning `array`, and not be used again.
    #[inline]
    pub unsafe fn unpin(self, array: Object, elements: *mut u8, is_written: bool) {
        let mode = if is_written { 0 } else { JNI_ABORT };
        // SAFETY: the caller vouches for the pair.
        unsafe { jni!(self, ReleasePrimitiveArrayCritical, array.0, elements.cast(), mode) };
    }

    /// Makes a canary, which the next collection of young objects kills, unless the heap is full.
    pub fn new_canary(self) -> Option<Canary> {
        // SAFETY: the local reference is used only if it is not null.
        unsafe {
            let object = jni!(self, NewByteArray, 0);
            let mut weak = ptr::null_mut();
            if !object.is_null() {
                weak = jni!(self, NewWeakGlobalRef, object);
                jni!(self, DeleteLocalRef, object);
            }
            jni!(self, ExceptionClear);
            (!weak.is_null()).then_some(Canary(weak))
        }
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
            let answer = (!method.is_null())
                .then(|| jni!(self, CallStaticIntMethodA, self.class, method, ptr::null()));
            let threw = jni!(self, ExceptionCheck);
            jni!(self, ExceptionClear);
            answer.filter(|_| !threw)
        }
    }

    /// Makes the native method throw. This must be its last use of the environment.
    pub fn throw(self, class: &CStr, message: &CStr) {
        // SAFETY: where the class can't be found, that exception is left pending instead.
        unsafe {
            jni!(self, ExceptionClear);
            let class = jni!(self, FindClass, class.as_ptr());
            if !class.is_null() {
                jni!(self, ThrowNew, class, message.as_ptr());
            }
        }
    }
}
