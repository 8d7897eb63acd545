use proptest::prelude::*;

use super::oracle::{self, Number, assert_same};
use super::sample::{Dice, Placed, at, groups, segment_groups};
use super::{engines, engines_for, on_some_type, seeded, tile_of};
use crate::{ElementType, Engine, Op, Running, View, ViewMut};

fn whole<T: Number>(engine: &Engine, op: Op, input: &View<'_>) -> T {
    engine.whole(op, input, T::TYPE).unwrap().get().unwrap()
}

fn sums_at_every_boundary<T: Number>() {
    let values = Dice::new(1).values::<T>(Op::Sum, 2 * 128 * 128 + 200);
    let around = |center: usize| center - 1..=center + 1;
    let tile_counts = [2, 3, 4, 8, 15, 16, 17, 32, 33, 128, 129, 256];
    for len in (0..=260)
        .chain([1023, 1024])
        .chain(tile_counts.into_iter().flat_map(|tiles| around(128 * tiles)))
    {
        let values = &values[len % 17..][..len];
        for engine in engines_for(len) {
            let expected = oracle::reduce(Op::Sum, tile_of(engine), values);
            assert_same(&[engine.sum(values)], &[expected], &(len, engine));
        }
    }
}

#[test]
fn sums_have_tile_order_at_every_boundary() {
    sums_at_every_boundary::<i8>();
    sums_at_every_boundary::<i16>();
    sums_at_every_boundary::<i32>();
    sums_at_every_boundary::<i64>();
    sums_at_every_boundary::<f32>();
    sums_at_every_boundary::<f64>();
}

#[test]
fn a_sum_reaches_the_fourth_level_of_real_tiles() {
    let values: Vec<f32> =
        (0..128 * 128 * 128 + 129).map(|index| 1.0 / (1 + index % 1000) as f32).collect();
    let expected = oracle::reduce(Op::Sum, 128, &values);
    for engine in engines_for(values.len()) {
        assert_same(&[engine.sum(&values)], &[expected], engine);
    }
}

/// The engines that scale their work take these sizes to be past the last cache.
fn streams_in_tile_order<T: Number>() {
    const BLOCK: usize = 128 * 128;
    let values = Dice::new(2).values::<T>(Op::Sum, 19 * BLOCK + 300);
    for engine in engines().iter().filter(|engine| tile_of(engine) == 128) {
        for len in [9 * BLOCK, 17 * BLOCK + 1, values.len() - 3] {
            let values = &values[3..][..len];
            assert_same(&[engine.sum(values)], &[oracle::reduce(Op::Sum, 128, values)], engine);
        }
        for width in [256, 2048, BLOCK] {
            let rows = values.chunks_exact(width);
            let expected: Vec<T> = rows.map(|row| oracle::reduce(Op::Sum, 128, row)).collect();
            let input = View::new(&values[..expected.len() * width]);
            let input = input.reshape(&[expected.len(), width]).unwrap();
            let mut found = vec![T::ZERO; expected.len()];
            engine.along(Op::Sum, &input, &[1], &mut ViewMut::new(&mut found)).unwrap();
            assert_same(&found, &expected, &(width, engine));
        }
    }
}

#[test]
fn sums_from_memory_have_tile_order() {
    streams_in_tile_order::<f32>();
    streams_in_tile_order::<f64>();
}

fn ragged_rows_in_tile_order<T: Number>() {
    for width in [129, 255, 256, 257, 1000, 1025, 2177, 128 * 127 + 1, 128 * 128 - 1] {
        for (count, gap) in [(2, 0), (7, 3), (37, 0)] {
            let pitch = width + gap;
            let values = Dice::new(3).values::<T>(Op::Sum, count * pitch - gap);
            let input =
                View::new(&values).strided(0, &[count, width], &[pitch as isize, 1]).unwrap();
            let rows = values.chunks(pitch);
            let expected: Vec<T> =
                rows.map(|row| oracle::reduce(Op::Sum, 128, &row[..width])).collect();
            for engine in engines().iter().filter(|engine| tile_of(engine) == 128) {
                let mut found = vec![T::ZERO; count];
                engine.along(Op::Sum, &input, &[1], &mut ViewMut::new(&mut found)).unwrap();
                assert_same(&found, &expected, &(count, width, engine));
            }
        }
    }
}

#[test]
fn rows_that_end_inside_a_tile_have_tile_order() {
    ragged_rows_in_tile_order::<f32>();
    ragged_rows_in_tile_order::<f64>();
}

#[test]
fn only_a_lone_negative_zero_keeps_its_sign() {
    for engine in engines() {
        assert_same(&[engine.sum(&[-0.0_f32]), engine.sum(&[-0.0, -0.0])], &[-0.0, 0.0], engine);
    }
}

#[test]
fn a_nan_or_the_sign_of_a_zero_wins_wherever_it_is() {
    for engine in engines() {
        for place in 0..150 {
            for (op, others, winner) in [
                (Op::Max, 1.0, f32::NAN),
                (Op::Min, 1.0, -f32::NAN),
                (Op::Max, -0.0, 0.0),
                (Op::Min, 0.0, -0.0),
            ] {
                let mut values = [others; 150];
                values[place] = winner;
                assert_same(
                    &[whole(engine, op, &View::new(&values))],
                    &[winner],
                    &(op, place, engine),
                );
                assert_eq!(engine.arg(op, &View::new(&values)), Ok(place));
            }
        }
    }
}

#[test]
fn widened_sums_do_not_overflow_their_blocks() {
    for engine in engines_for(70_000) {
        assert_eq!(
            whole::<i64>(engine, Op::Sum, &View::new(&vec![i8::MIN; 70_000])),
            -128 * 70_000
        );
        assert_eq!(
            whole::<i64>(engine, Op::Sum, &View::new(&vec![i16::MIN; 70_000])),
            -32_768 * 70_000
        );
        assert_eq!(
            whole::<i64>(engine, Op::Sum, &View::new(&vec![i32::MAX; 70_000])),
            2_147_483_647 * 70_000
        );
        assert_eq!(whole::<i32>(engine, Op::Sum, &View::mask(&vec![false; 70_000])), 0);
        assert_eq!(whole::<f64>(engine, Op::Mean, &View::mask(&vec![true; 70_000])), 1.0);
    }
}

#[test]
fn partials_follow_their_definition_in_any_layout() {
    let (row_major, column_major) = ([1, 2, 3, 4, 5, 6, 7, 8], [1, 5, 2, 6, 3, 7, 4, 8]);
    let transposed = View::new(&column_major).strided(0, &[2, 4], &[1, 2]).unwrap();
    for input in [View::new(&row_major), transposed] {
        for (pack, expected) in [(1, [16, 20]), (2, [14, 22]), (4, [10, 26])] {
            let mut out = [0_i64; 2];
            let mut kept_axes = ViewMut::new(&mut out).reshape(&[1, 2, 1]).unwrap();
            engines()[0].partials(&input, 4, pack, &mut kept_axes).unwrap();
            assert_eq!(out, expected);
        }
    }
}

/// An engine, an operation and an input of up to `most_axes`.
fn draw<T: Number>(
    dice: &mut Dice,
    most_axes: usize,
) -> (&'static Engine, Op, Vec<usize>, Placed<T>) {
    let (engine, op, rank) = (dice.engine(), dice.op::<T>(true), 1 + dice.below(most_axes));
    let shape = dice.shape(engine, rank);
    let values = dice.values(op, shape.iter().product());
    let input = Placed::new(dice, &shape, values);
    (engine, op, shape, input)
}

fn reduce_groups<T: Number>(
    engine: &Engine,
    op: Op,
    values: &[T],
    groups: &[Vec<usize>],
) -> Vec<T> {
    groups.iter().map(|group| oracle::reduce(op, tile_of(engine), &at(values, group))).collect()
}

fn check_whole<T: Number>(dice: &mut Dice) {
    let (engine, op, _, input) = draw::<T>(dice, 3);
    let expected = [oracle::reduce(op, tile_of(engine), &input.values)];
    assert_same(&[whole(engine, op, &input.view())], &expected, &(engine, op, &input));
    let mut running = Running::new(engine, op, T::TYPE);
    for piece in input.values.chunks(dice.len(20_000).max(1)) {
        running.add(&View::new(piece)).unwrap();
    }
    assert_same(&[running.result().get().unwrap()], &expected, &(engine, op));
}

fn check_along<T: Number>(dice: &mut Dice) {
    let (engine, op, shape, input) = draw::<T>(dice, 4);
    let (reduced, kept): (Vec<_>, Vec<_>) = (0..shape.len()).partition(|_| dice.one_in(2));
    let axes: Vec<_> = reduced.iter().map(|&axis| axis as isize).collect();
    let mut out = Placed::output(dice, &at(&shape, &kept));
    engine.along(op, &input.view(), &axes, &mut out.view_mut()).unwrap();
    out.assert_holds(
        &reduce_groups(engine, op, &input.values, &groups(&shape, &reduced)),
        &(engine, op, &input, axes),
    );
}

fn check_segments<T: Number>(dice: &mut Dice) {
    let (engine, op, mut shape, input) = draw::<T>(dice, 3);
    let width: usize = shape[1..].iter().product();
    let mut offsets = dice.offsets(shape[0]);
    offsets.truncate(2 + 40_000 / width.max(1));
    let offsets = Placed::line(dice, offsets);
    shape[0] = offsets.values.len() - 1;
    let mut out = Placed::output(dice, &shape);
    engine.reduce_segments(op, &input.view(), &offsets.view(), &mut out.view_mut()).unwrap();
    out.assert_holds(
        &reduce_groups(engine, op, &input.values, &segment_groups(&offsets.values, width)),
        &(engine, op, &input),
    );
}

fn check_arg<T: Number>(dice: &mut Dice) {
    let (engine, _, mut shape, input) = draw::<T>(dice, 3);
    let (op, axis) = (dice.pick(&[Op::Min, Op::Max]), dice.below(shape.len()));
    let first_best = |values: &[T]| {
        let best = oracle::serial(op, values).key();
        values.iter().position(|value| value.key() == best)
    };
    assert_eq!(engine.arg(op, &input.view()).ok(), first_best(&input.values));
    let indices = groups(&shape, &[axis])
        .into_iter()
        .map(|group| Some(first_best(&at(&input.values, &group))? as i32));
    let expected: Option<Vec<_>> = indices.collect();
    shape[axis] = 1;
    let mut out = Placed::<i32>::output(dice, &shape);
    let done = engine.arg_along(op, &input.view(), axis as isize, &mut out.view_mut());
    assert_eq!(done.is_ok(), expected.is_some());
    let expected = expected.unwrap_or(out.values.clone());
    out.assert_holds(&expected, &(engine, op, &input, axis));
}

fn check_widening<T: Number + num_traits::AsPrimitive<f64>>(dice: &mut Dice) {
    let (engine, op, _, input) = draw::<T>(dice, 2);
    let wide: Vec<f64> = input.values.iter().map(|value| value.as_()).collect();
    let found = engine.whole(op, &input.view(), ElementType::F64).unwrap();
    assert_same(
        &[found.get().unwrap()],
        &[oracle::reduce(op, tile_of(engine), &wide)],
        &(engine, op, &input),
    );
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn whole_views_and_pieces_match_the_oracle(seed: u64) { on_some_type!(check_whole, seed) }

    #[test]
    fn axes_match_the_oracle(seed: u64) { on_some_type!(check_along, seed) }

    #[test]
    fn segments_match_the_oracle(seed: u64) { on_some_type!(check_segments, seed) }

    #[test]
    fn indices_are_the_first_that_hold_the_result(seed: u64) { on_some_type!(check_arg, seed) }

    #[test]
    fn values_are_widened_before_the_arithmetic(seed: u64) { on_some_type!(check_widening, seed) }
}
