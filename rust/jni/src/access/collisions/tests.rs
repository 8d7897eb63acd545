use super::*;

/// When calls pin, in milliseconds, if one comes every `period` and each pin collides.
fn pins(period: usize, shared: bool) -> Vec<u64> {
    let (start, mut collisions) = (Instant::now(), Collisions::NONE);
    let pin = |&millis: &u64| {
        let now = start + Duration::from_millis(millis);
        collisions.allow_pin(now, shared).then(|| collisions.record(now, shared)).is_some()
    };
    (0..25_000).step_by(period).filter(pin).collect()
}

#[test]
fn no_three_collisions_are_close_together() {
    assert_eq!(pins(50, false), [0, 250, 10_000, 10_250, 20_000, 20_250]);
    assert_eq!(pins(50, true), [0, 10_000, 20_000]);
}

#[test]
fn rare_collisions_cost_no_pins() {
    assert_eq!(pins(5000, false), [0, 5000, 10_000, 15_000, 20_000]);
}
