//! Native objects that Java owns, and knows by their addresses.

use std::{collections::BTreeMap, marker::PhantomData, ops::Deref, ptr, sync::Arc, sync::Mutex};

use crate::{env::JavaType, lock};

/// Kept here too, since Java's cleaner can't free what is still open when the library is unloaded.
static OPEN: Mutex<BTreeMap<usize, Arc<dyn Send + Sync>>> = Mutex::new(BTreeMap::new());

/// Gives `object` to Java's `NativeHandle`.
pub fn new<T: Send + Sync + 'static>(object: T) -> i64 {
    let object = Arc::new(object);
    let address = Arc::as_ptr(&object).expose_provenance();
    lock(&OPEN).insert(address, object);
    address as i64
}

pub fn free(handle: i64) {
    // Dropping a device's object can wait, and so happens outside the lock.
    let object = lock(&OPEN).remove(&(handle as usize));
    drop(object);
}

pub fn free_all() {
    let objects = std::mem::take(&mut *lock(&OPEN));
    drop(objects);
}

/// A `T` that `NativeHandle` keeps from being freed until the native method returns.
#[repr(transparent)]
pub struct Handle<T>(i64, PhantomData<T>);

impl<T> Handle<T> {
    /// # Safety
    ///
    /// [`new`] must have made `handle` of a `T`, and Java must hold it during this call.
    pub unsafe fn held(handle: i64) -> Self {
        debug_assert!(lock(&OPEN).contains_key(&(handle as usize)));
        Self(handle, PhantomData)
    }
}

impl<T> JavaType for Handle<T> {
    const SIGNATURE: &str = i64::SIGNATURE;
}

impl<T: Sync> Deref for Handle<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the address is that of a live `T`, which other threads only share.
        unsafe { &*ptr::with_exposed_provenance(self.0 as usize) }
    }
}
