//! Turning a plain Rust function into a native method.
//!
//! The method's JNI signature is derived from the function's types, and every error and panic
//! leaves as a Java exception through this one place.

use std::{any::Any, ffi::c_void, panic::AssertUnwindSafe, panic::catch_unwind};

use jni_sys::{JNIEnv, jclass};
use tilefold::{Error, ErrorKind, Result};

use crate::env::{Env, JavaType};

/// A row of the table that the library registers as it loads.
pub struct NativeMethod {
    pub name: &'static str,
    pub signature: String,
    pub function: *mut c_void,
}

/// A function of an [`Env`] and Java arguments that returns a [`Result`].
pub trait Body<Arguments> {
    fn named(self, name: &'static str) -> NativeMethod;
}

/// Makes `body` the static native method `name`.
pub fn native<Arguments>(name: &'static str, body: impl Body<Arguments>) -> NativeMethod {
    body.named(name)
}

macro_rules! bodies {
    () => {};
    ($dropped:ident $(, $A:ident)*) => {
        impl<F, R, $($A),*> Body<($($A,)*)> for F
        where
            F: Fn(Env, $($A),*) -> Result<R> + Copy,
            R: JavaType + Default,
            $($A: JavaType,)*
        {
            fn named(self, name: &'static str) -> NativeMethod {
                #[allow(non_snake_case, reason = "each argument is named after its type")]
                unsafe extern "system" fn call<F, R, $($A),*>(
                    raw: *mut JNIEnv, class: jclass, $($A: $A),*
                ) -> R
                where
                    F: Fn(Env, $($A),*) -> Result<R> + Copy,
                    R: Default,
                {
                    const { assert!(size_of::<F>() == 0, "a body must capture nothing") };
                    // SAFETY: `F` is `Copy` and has no data, and `named` was given a value of it.
                    // Only the JVM calls this, with the arguments of a static native method.
                    let (body, env) = unsafe { (std::mem::zeroed::<F>(), Env::new(raw, class)) };
                    match catch_unwind(AssertUnwindSafe(|| body(env, $($A),*))) {
                        Ok(Ok(value)) => return value,
                        Ok(Err(error)) => throw(env, &error),
                        Err(panic) => throw_panic(env, panic),
                    }
                    R::default()
                }
                let signature = ["(", $($A::SIGNATURE,)* ")", R::SIGNATURE].concat();
                NativeMethod { name, signature, function: call::<F, R, $($A),*> as *mut c_void }
            }
        }
        bodies!($($A),*);
    };
}

bodies!(Unused, A, B, C, D, E, G, H, I, J, K, L, M, N, O, P, Q, S, T);

#[cold]
fn throw(env: Env, error: &Error) {
    let class = match error.kind() {
        ErrorKind::OutOfBounds => c"java/lang/IndexOutOfBoundsException",
        ErrorKind::OutOfMemory => c"java/lang/OutOfMemoryError",
        ErrorKind::Overflow => c"java/lang/ArithmeticException",
        ErrorKind::Unsupported => c"java/lang/UnsupportedOperationException",
        _ => c"java/lang/IllegalArgumentException",
    };
    env.throw(class, &error.to_string());
}

/// Any panic is a bug.
#[cold]
fn throw_panic(env: Env, panic: Box<dyn Any + Send>) {
    let text = (panic.downcast_ref::<String>().map(String::as_str))
        .or(panic.downcast_ref::<&str>().copied());
    let message = format!("a bug in tilefold's native library: {}", text.unwrap_or("unknown"));
    env.throw(c"java/lang/InternalError", &message);
}
