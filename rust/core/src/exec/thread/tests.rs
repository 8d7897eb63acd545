use super::NativeThread;
use std::sync::{Arc, OnceLock};

#[test]
fn join_waits_for_the_work() {
    let answer = Arc::new(OnceLock::new());
    let shared = Arc::clone(&answer);
    drop(NativeThread::spawn("test", move || shared.set(7).unwrap()).unwrap());
    assert_eq!(answer.get(), Some(&7));
}

#[test]
fn a_panic_ends_only_its_own_thread() {
    let held = Arc::new(());
    let shared = Arc::clone(&held);
    let work = move || panic!("on purpose, holding {shared:?}");
    drop(NativeThread::spawn("test", work).unwrap());
    assert_eq!(Arc::strong_count(&held), 1);
}
