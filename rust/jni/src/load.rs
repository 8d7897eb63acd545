//! What the JVM calls as it loads and unloads the library.
//!
//! The library exports no `Java_…` symbol, since those spell out a package that shading may have
//! moved. It registers its natives on the classes around the Java class that is loading it.
//!
//! It holds no global reference to a class, which would keep its class loader alive for ever.

use std::{ffi::CStr, ffi::CString, ffi::c_void, panic::catch_unwind, ptr};

use jni_sys::{JNI_ERR, JNI_OK, JNI_VERSION_1_8, JNIEnv, JNINativeMethod, JavaVM, jint};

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
    match catch_unwind(|| register_all(env.cast())) {
        Ok(Some(())) => JNI_VERSION_1_8,
        _ => JNI_ERR,
    }
}

/// Frees all, and ends the workers, since the JVM unmaps their code next. The class loader is gone by now,
/// so no call is running and none can start.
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

/// Calls a JNI function of the loading thread, and returns `None` from the caller if it throws. That leaves
/// an exception pending, after which no other may be called.
macro_rules! jni {
    ($env:ident, $function:ident $(, $argument:expr)*) => {{
        // SAFETY: `env` is this thread's and has no exception pending. Every reference passed in
        // this file is a live local one that an earlier call returned, of the class required.
        let (result, threw) = unsafe {
            let functions = &(**$env).v1_2;
            ((functions.$function)($env $(, $argument)*), (functions.ExceptionCheck)($env))
        };
        (!threw).then_some(result)?
    }};
}

fn register_all(env: *mut JNIEnv) -> Option<()> {
    let tables = crate::entry::tables();
    jni!(env, EnsureLocalCapacity, 8 + 2 * FRAMES_SEARCHED + tables.len() as jint);
    let package = loaders_package(env)?;
    for (class, methods) in tables {
        let name = CString::new([&package, class.as_bytes()].concat()).ok()?;
        let class = jni!(env, FindClass, name.as_ptr());
        for method in methods {
            let texts = [CString::new(method.name).ok()?, CString::new(method.signature).ok()?];
            let [name, signature] = texts.each_ref().map(|text| text.as_ptr().cast_mut());
            let native = JNINativeMethod { name, signature, fnPtr: method.function };
            jni!(env, RegisterNatives, class, &native, 1);
        }
    }
    Some(())
}

/// Returns the API's package as `FindClass` spells it, in the JVM's own variant of UTF-8.
fn loaders_package(env: *mut JNIEnv) -> Option<Vec<u8>> {
    let method = |class, name: &CStr, signature: &CStr| {
        Some(jni!(env, GetMethodID, class, name.as_ptr(), signature.as_ptr()))
    };
    let throwable = jni!(env, FindClass, c"java/lang/Throwable".as_ptr());
    let element = jni!(env, FindClass, c"java/lang/StackTraceElement".as_ptr());
    let new = method(throwable, c"<init>", c"()V")?;
    let stack_trace = method(throwable, c"getStackTrace", c"()[Ljava/lang/StackTraceElement;")?;
    let class_name = method(element, c"getClassName", c"()Ljava/lang/String;")?;

    let here = jni!(env, NewObjectA, throwable, new, ptr::null());
    let frames = jni!(env, CallObjectMethodA, here, stack_trace, ptr::null());
    for depth in 0..jni!(env, GetArrayLength, frames).min(FRAMES_SEARCHED) {
        let frame = jni!(env, GetObjectArrayElement, frames, depth);
        let name = jni!(env, CallObjectMethodA, frame, class_name, ptr::null());
        let (chars, len) = (jni!(env, GetStringLength, name), jni!(env, GetStringUTFLength, name));
        // HotSpot adds a zero byte, of which the specification says nothing.
        let mut bytes = vec![0_u8; len as usize + 1];
        jni!(env, GetStringUTFRegion, name, 0, chars, bytes.as_mut_ptr().cast());
        if let Some(package) = package_if_loader(&bytes[..len as usize]) {
            return Some(package);
        }
    }
    Some(UNSHADED_PACKAGE.into())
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
mod tests;
