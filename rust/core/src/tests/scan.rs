use proptest::prelude::*;

use super::oracle::{self, Number, assert_same};
use super::sample::{Dice, Placed, at, groups, segment_groups};
use super::{engines_for, on_some_type, seeded, tile_of};
use crate::{Input, Op, Running, ScanMode, View, ViewMut};

pub const MODES: [ScanMode; 4] = [
    ScanMode::Inclusive,
    ScanMode::Exclusive,
    ScanMode::ReverseInclusive,
    ScanMode::ReverseExclusive,
];

/// Scans each group of `values` into the same positions of `out`.
fn scan_groups<T: Number>(
    op: Op,
    mode: ScanMode,
    tile: usize,
    values: &[T],
    groups: Vec<Vec<usize>>,
    out: &mut [T],
) {
    for mut group in groups {
        if mode.is_reverse() {
            group.reverse();
        }
        let mut results = oracle::inclusive_scan(op, tile, &at(values, &group));
        if mode.is_exclusive() {
            results.insert(0, T::identity(op));
        }
        group.into_iter().zip(results).for_each(|(position, result)| out[position] = result);
    }
}

#[test]
fn each_element_is_the_sum_of_its_prefix_through_all_five_levels() {
    let values: Vec<f32> = (1..=1024).map(|index| 1.0 / index as f32).collect();
    for engine in engines_for(values.len()) {
        let mut out = vec![0.0_f32; values.len()];
        engine
            .scan(Op::Sum, ScanMode::Inclusive, &View::new(&values), 0, &mut ViewMut::new(&mut out))
            .unwrap();
        let sums: Vec<_> = (1..=1024)
            .map(|len| oracle::reduce(Op::Sum, tile_of(engine), &values[..len]))
            .collect();
        assert_same(&out, &sums, engine);
    }
}

fn check_scan<T: Number>(dice: &mut Dice) {
    let (engine, op, mode, rank) =
        (dice.engine(), dice.op::<T>(false), dice.pick(&MODES), 1 + dice.below(3));
    let shape = dice.shape(engine, rank);
    let values = dice.values::<T>(op, shape.iter().product());
    let (input, is_in_place) = (Placed::new(dice, &shape, values), dice.one_in(3));
    let mut out = if is_in_place { input.clone() } else { Placed::output(dice, &shape) };
    let view = input.view();
    let source = if is_in_place { Input::InPlace } else { Input::Apart(&view) };
    let axis = dice.pick(&[None, Some(0), Some(rank / 2), Some(rank - 1)]);
    let groups = if let Some(axis) = axis {
        engine.scan(op, mode, source, axis as isize, &mut out.view_mut()).unwrap();
        groups(&shape, &[axis])
    } else {
        let mut offsets = dice.offsets(shape[0]);
        let width: usize = shape[1..].iter().product();
        offsets.truncate(2 + 40_000 / width.max(1));
        let rows =
            engine.scan_segments(op, mode, source, &View::new(&offsets), &mut out.view_mut());
        assert_eq!(rows, Ok(offsets[0] as usize..offsets[offsets.len() - 1] as usize));
        segment_groups(&offsets, width)
    };
    let mut expected = out.values.clone();
    scan_groups(op, mode, tile_of(engine), &input.values, groups, &mut expected);
    out.assert_holds(&expected, &(engine, op, mode, &input, axis, is_in_place));
}

fn check_pieces<T: Number>(dice: &mut Dice) {
    let (engine, op, mode) = (dice.engine(), dice.op::<T>(false), dice.pick(&MODES[..2]));
    let len = dice.shape(engine, 1)[0];
    let values = dice.values::<T>(op, len);
    let (mut running, mut found, mut expected) =
        (Running::new(engine, op, T::TYPE), values.clone(), values.clone());
    for piece in found.chunks_mut(dice.len(20_000).max(1)) {
        running.scan(mode, Input::InPlace, &mut ViewMut::new(piece)).unwrap();
    }
    scan_groups(op, mode, tile_of(engine), &values, groups(&[len], &[0]), &mut expected);
    assert_same(&found, &expected, &(engine, op, mode));
    assert_same(
        &[running.result().get().unwrap()],
        &[oracle::reduce(op, tile_of(engine), &values)],
        engine,
    );
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn axes_and_segments_match_the_oracle(seed: u64) { on_some_type!(check_scan, seed) }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn pieces_give_the_scan_of_the_whole(seed: u64) { on_some_type!(check_pieces, seed) }
}
