//! The vector paths against adding one value at a time, and rounding against the hardware's. The
//! Java tests hold both against `BigDecimal`.

use std::num::NonZeroUsize;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::fixed::{FRACTION_BITS, FRACTION_MASK, FixedPoint};
use super::split::BLOCK;
use super::*;
use crate::InstructionSet;

fn engines() -> [Engine; 3] {
    use InstructionSet::{Avx2, Avx512, Baseline};
    [(1, Baseline), (3, Avx2), (1, Avx512)].map(|(threads, ceiling)| {
        let mut engine = Engine::with(NonZeroUsize::new(threads).unwrap(), ceiling);
        engine.tuning.work_scale = 32;
        engine
    })
}

fn assert_exact(engines: &[Engine], values: &[f64]) {
    let mut expected = FixedPoint::ZERO;
    values.iter().for_each(|&value| expected.add_finite(value));
    let expected = Some(expected.into_digits());
    for engine in engines {
        let digits = engine.exact_sum(&View::new(values)).to_digits();
        assert_eq!(digits, expected, "{engine:?}");
    }
}

fn sum(values: &[f64]) -> ExactSum {
    Engine::new().exact_sum(&View::new(values))
}

fn double(exponent: u64, sign_and_fraction: u64) -> f64 {
    f64::from_bits(exponent << FRACTION_BITS | sign_and_fraction & (1 << 63 | FRACTION_MASK))
}

#[test]
fn full_blocks_of_extreme_significands_are_exact_at_every_spread() {
    let engines = engines();
    // These lie around the limits of 2, 3 and 4 parts.
    let spreads = [0, 49, 50, 51, 52, 101, 102, 103, 104, 153, 154, 155, 156];
    for spread in spreads {
        for lowest in [0, 1, 1000, 2043 - spread, 2044 - spread, 2046 - spread] {
            for bits in [FRACTION_MASK, u64::MAX] {
                let mut values = vec![double(lowest + spread, bits); 2 * BLOCK];
                (values[5], values[2 * BLOCK - 1]) = (double(lowest, 1), double(lowest, 0));
                assert_exact(&engines, &values);
            }
        }
    }
}

#[test]
fn bins_that_overflow_lose_nothing() {
    for large in [f64::MAX, -1.9] {
        let mut values = vec![large; 20 * BLOCK];
        values.iter_mut().step_by(500).for_each(|value| *value = -5e-324);
        assert_exact(&engines(), &values);
    }
}

#[test]
fn infinities_and_nans_are_seen_at_every_position() {
    let nan_in_low_bits = double(0x7ff, 1);
    for engine in engines() {
        for position in (0..20).chain([BLOCK, 3 * BLOCK + 2]) {
            let mut values = vec![1.0; 3 * BLOCK + 3];
            let mut sum_with = |position: usize, value| {
                values[position] = value;
                engine.exact_sum(&View::new(&values)).to_f64()
            };
            assert!(sum_with(position, nan_in_low_bits).is_nan());
            assert_eq!(sum_with(position, f64::NEG_INFINITY), f64::NEG_INFINITY);
            assert!(sum_with(2 * BLOCK, f64::INFINITY).is_nan());
        }
    }
}

#[test]
fn a_distant_term_breaks_a_tie() {
    let (half_ulp, tiny) = (f64::EPSILON / 2.0, 5e-324);
    for sign in [1.0, -1.0] {
        let rounded = |terms: [f64; 3]| sign * sum(&terms.map(|term| sign * term)).to_f64();
        assert_eq!(rounded([1.0, half_ulp, 0.0]), 1.0);
        assert_eq!(rounded([1.0, half_ulp, tiny]), 1.0 + f64::EPSILON);
        assert_eq!(rounded([1.0, 3.0 * half_ulp, -tiny]), 1.0 + f64::EPSILON);
        assert_eq!(rounded([f64::MAX, 2_f64.powi(970), -tiny]), f64::MAX);
        assert_eq!(rounded([f64::MAX, 2_f64.powi(970), 0.0]), f64::INFINITY);
    }
    assert_eq!(sum(&[1.0, 2_f64.powi(-24), tiny]).to_f32(), 1.0 + f32::EPSILON);
    assert_eq!(sum(&[-0.0]).to_f64().to_bits(), 0);
}

#[test]
fn integers_keep_all_their_bits() {
    let engine = Engine::new();
    let mut total = engine.exact_sum(&View::new(&[i64::MAX; 3]));
    total.add(&engine, &View::new(&[i64::MIN; 3]));
    total.add(&engine, &View::mask(&[true, false]));
    assert_eq!(total.to_f64(), -2.0);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(8), cases: 64, failure_persistence: None, ..Config::default() })]

    #[test]
    fn random_values_are_exact(
        len in prop_oneof![0..40_usize, 0..5 * BLOCK],
        lowest in 0..2047_u64,
        spread in prop_oneof![1..200_u64, 1..2047_u64],
        seed: u64,
    ) {
        let values: Vec<f64> = (0..len as u64)
            .map(|index| (seed ^ index).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23))
            .map(|bits| if bits % 7 == 0 { 0.0 } else { double((lowest + bits % spread) % 2047, bits) })
            .collect();
        assert_exact(&engines(), &values);
    }

    /// The hardware rounds the sum of two values correctly.
    #[test]
    fn pairs_round_as_the_hardware_does(pairs in prop::collection::vec((0..2047_u64, 0..70_u64, any::<[u64; 2]>()), 20)) {
        for (exponent, gap, [a, b]) in pairs {
            let (a, b) = (double(exponent, a), double(exponent.saturating_sub(gap), b));
            prop_assert_eq!(sum(&[a, b]).to_f64(), a + b);
            prop_assert_eq!(sum(&[a]).to_f32(), a as f32);
        }
    }
}
