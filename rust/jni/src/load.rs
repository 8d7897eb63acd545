//! What the JVM calls as it loads and unloads the library.
//!
//! The library exports no `Java_…` symbol, since those spell out a package that shading may have
//! moved. It registers its natives on the classes around the Java class that is loading it.
//!
//! It holds no global reference to a class, which would keep its class loader alive for ever.

use std::ffi::{CStr, CString, c_void};
use std::panic::catch_unwind;
use std::ptr;

use jni_sys::{
    JNI_ERR, JNI_OK, JNI_VERSION_1_8, JNIEnv, JNINativeMethod, JavaVM, jclass, jint, jmethodID,
    jobject,
};

use crate::entry;
use crate::native::NativeMethod;

/// The class that calls `System.load`, named from the API's package.
const LOADER: &str = "loader.NativeLibrary";

/// The package to assume where the JVM was told to record no stack traces.
const UNSHADED_PACKAGE: &str = "io/tilefold/";

/// The JDK has 4 to 7 frames of its own between the loader and this library.
const FRAMES_SEARCHED: jint = 32;

/// Registers the natives. On a failure, `System.load` throws whatever exception is pending.
///
/// # Safety
///
/// Only the JVM may call this.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn JNI_OnLoad(vm: *mut JavaVM, _reserved: *mut c_void) -> jint {
    let mut env = ptr::null_mut();
    // SAFETY: the JVM passes itself, on one of its own threads.
    if unsafe { ((**vm).v1_2.GetEnv)(vm, &mut env, JNI_VERSION_1_8) } != JNI_OK {
        return JNI_ERR;
    }
    match catch_unwind(|| Loading(env.cast()).register_all()) {
        Ok(Some(())) => JNI_VERSION_1_8,
        _ => JNI_ERR,
    }
}

/// Frees all, and ends the workers, since the JVM unmaps their code next. The class loader is gone by now, so no
/// call is running and none can start.
///
/// # Safety
///
/// Only the JVM may call this.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn JNI_OnUnload(_vm: *mut JavaVM, _reserved: *mut c_void) {
    crate::handle::free_all();
    // SAFETY: no call is running, as said above.
    unsafe { crate::settings::shut_down() };
}

/// The environment of the loading thread. A method that returns `None` leaves an exception pending,
/// after which no other may be called.
struct Loading(*mut JNIEnv);

/// Calls a JNI function, and returns `None` from the caller if it throws.
macro_rules! jni {
    ($loading:expr, $function:ident $(, $argument:expr)*) => {{
        let env = $loading.0;
        // SAFETY: `env` is this thread's and has no exception pending. Every reference passed in
        // this file is a live local one that an earlier call returned, of the class required.
        let (result, threw) = unsafe {
            let functions = &(**env).v1_2;
            ((functions.$function)(env $(, $argument)*), (functions.ExceptionCheck)(env))
        };
        if threw {
            return None;
        }
        result
    }};
}

impl Loading {
    fn register_all(&self) -> Option<()> {
        let tables = entry::tables();
        jni!(self, EnsureLocalCapacity, 8 + 2 * FRAMES_SEARCHED + tables.len() as jint);
        let package = self.loaders_package()?;
        for (class, methods) in tables {
            let name = CString::new([&package, class.as_bytes()].concat()).ok()?;
            let class = jni!(self, FindClass, name.as_ptr());
            methods.iter().try_for_each(|method| self.register(class, method))?;
        }
        Some(())
    }

    /// Returns the API's package as `FindClass` spells it, in the JVM's own variant of UTF-8.
    fn loaders_package(&self) -> Option<Vec<u8>> {
        let throwable = jni!(self, FindClass, c"java/lang/Throwable".as_ptr());
        let element = jni!(self, FindClass, c"java/lang/StackTraceElement".as_ptr());
        let new = self.method(throwable, c"<init>", c"()V")?;
        let stack_trace =
            self.method(throwable, c"getStackTrace", c"()[Ljava/lang/StackTraceElement;")?;
        let class_name = self.method(element, c"getClassName", c"()Ljava/lang/String;")?;

        let here = jni!(self, NewObjectA, throwable, new, ptr::null());
        let frames = jni!(self, CallObjectMethodA, here, stack_trace, ptr::null());
        for depth in 0..jni!(self, GetArrayLength, frames).min(FRAMES_SEARCHED) {
            let frame = jni!(self, GetObjectArrayElement, frames, depth);
            let name = self.bytes(jni!(self, CallObjectMethodA, frame, class_name, ptr::null()))?;
            if let Some(package) = package_if_loader(&name) {
                return Some(package);
            }
        }
        Some(UNSHADED_PACKAGE.into())
    }

    fn register(&self, class: jclass, method: &NativeMethod) -> Option<()> {
        let texts = [CString::new(method.name).ok()?, CString::new(&*method.signature).ok()?];
        let [name, signature] = texts.each_ref().map(|text| text.as_ptr().cast_mut());
        let native = JNINativeMethod { name, signature, fnPtr: method.function };
        jni!(self, RegisterNatives, class, &native, 1);
        Some(())
    }

    fn method(&self, class: jclass, name: &CStr, signature: &CStr) -> Option<jmethodID> {
        Some(jni!(self, GetMethodID, class, name.as_ptr(), signature.as_ptr()))
    }

    fn bytes(&self, string: jobject) -> Option<Vec<u8>> {
        let chars = jni!(self, GetStringLength, string);
        let length = jni!(self, GetStringUTFLength, string) as usize;
        // HotSpot adds a zero byte, of which the specification says nothing.
        let mut bytes = vec![0_u8; length + 1];
        jni!(self, GetStringUTFRegion, string, 0, chars, bytes.as_mut_ptr().cast());
        bytes.truncate(length);
        Some(bytes)
    }
}

/// Turns `a.b.loader.NativeLibrary` into `a/b/`.
fn package_if_loader(class_name: &[u8]) -> Option<Vec<u8>> {
    let package = class_name.strip_suffix(LOADER.as_bytes())?;
    let slash = |&byte| if byte == b'.' { b'/' } else { byte };
    // The JDK has a class of this name too.
    let is_ours = matches!(package.last(), None | Some(b'.')) && package != b"jdk.internal.";
    is_ours.then(|| package.iter().map(slash).collect())
}

#[cfg(test)]
mod tests {
    use super::package_if_loader;

    #[test]
    fn only_the_loaders_frame_gives_a_package() {
        let package = |name: &str| package_if_loader(name.as_bytes());
        assert_eq!(package("a.shaded.loader.NativeLibrary").unwrap(), b"a/shaded/");
        assert_eq!(package("loader.NativeLibrary").unwrap(), b"");
        assert_eq!(package("java.lang.ClassLoader$NativeLibrary"), None);
        assert_eq!(package("jdk.internal.loader.NativeLibrary"), None);
    }
}
