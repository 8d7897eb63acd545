use std::cmp::Ordering;

use proptest::prelude::*;

use super::oracle::Number;
use super::sample::{Dice, Holed, Placed, groups, segment_groups};
use super::{on_some_type, seeded};
use crate::{Engine, Input, Op, Order, Side, View, ViewMut};

/// As Java's `Double.compare`.
fn compare<T: Number>(a: T, b: T) -> Ordering {
    let positive = |value: T| if value.to_f64().is_nan() { f64::NAN } else { value.to_f64() };
    if T::TYPE.is_float() {
        positive(a).total_cmp(&positive(b))
    } else {
        a.key().cast_signed().cmp(&b.key().cast_signed())
    }
}

/// Random, few-valued or sorted values.
fn values<T: Number>(dice: &mut Dice, len: usize) -> Vec<T> {
    let mut values = dice.values::<T>(Op::Sum, len);
    match dice.below(4) {
        0 => values = (0..len).map(|_| values[dice.below(len.min(3))]).collect(),
        1 => values.sort_by(|&a, &b| compare(a, b)),
        _ => {}
    }
    values
}

/// The indices into `line` of its elements that are present, in a stable `order`.
fn ranking<T: Number>(input: &Holed<T>, line: &[usize], order: Order) -> Vec<usize> {
    let mut ranking: Vec<_> =
        (0..line.len()).filter(|&index| input.is_present(line[index])).collect();
    ranking.sort_by(|&a, &b| {
        let ascending = compare(input.placed.values[line[a]], input.placed.values[line[b]]);
        if order == Order::Ascending { ascending } else { ascending.reverse() }
    });
    ranking
}

fn check_sort<T: Number>(dice: &mut Dice) {
    let (engine, rank, order) =
        (dice.engine(), 1 + dice.below(3), dice.pick(&[Order::Ascending, Order::Descending]));
    let (shape, axis) = (dice.shape(engine, rank), dice.below(rank));
    let values = values::<T>(dice, shape.iter().product());
    let input = Holed::new(dice, &shape, values);
    let sorted =
        input.run::<T>(dice, &shape, |view, out| engine.sort(order, view, axis as isize, out));
    let positions = input
        .run::<i32>(dice, &shape, |view, out| engine.arg_sort(order, view, axis as isize, out));
    let (mut expected, mut indices) = (sorted.values.clone(), vec![-1; sorted.values.len()]);
    for line in groups(&shape, &[axis]) {
        for (&place, index) in line.iter().zip(ranking(&input, &line, order)) {
            (expected[place], indices[place]) = (input.placed.values[line[index]], index as i32);
        }
    }
    let context = (engine, &input, axis, order);
    sorted.assert_holds(&expected, &context);
    positions.assert_holds(&indices, &context);
    if (0..expected.len()).all(|position| input.is_present(position)) {
        let mut out = input.placed.clone();
        engine.sort(order, Input::InPlace, axis as isize, &mut out.view_mut()).unwrap();
        out.assert_holds(&expected, &context);
    }
}

/// Small whole values, between which a double holds every point at these fractions.
fn check_quantiles<T: Number>(dice: &mut Dice) {
    let (engine, rank, range) = (dice.engine(), 1 + dice.below(2), dice.pick(&[2, 100, 1 << 20]));
    let (shape, axis) = (dice.shape(engine, rank), dice.below(rank));
    let mut values: Vec<T> =
        (0..shape.iter().product()).map(|_| T::drawn(dice.below(range) as f64 - 1.0)).collect();
    if let (Some(first), true) = (values.first_mut(), dice.one_in(8)) {
        *first = T::drawn(f64::NAN);
    }
    let q: Vec<_> = (0..dice.len(16)).map(|_| dice.below(65) as f64 / 64.0).collect();
    let (input, mut offsets) = (Holed::new(dice, &shape, values), dice.offsets(shape[0]));
    let width: usize = shape[1..].iter().product();
    offsets.truncate(2 + 4_000 / width.max(1));
    let has_segments = dice.one_in(2);
    let groups =
        if has_segments { segment_groups(&offsets, width) } else { groups(&shape, &[axis]) };
    let out = input.run::<f64>(dice, &[groups.len() * q.len()], |view, out| match has_segments {
        true => engine.quantiles_of_segments(&q, view, &View::new(&offsets), out),
        false => engine.quantiles(&q, view, &[axis as isize], out),
    });
    let mut expected = Vec::new();
    for group in groups {
        let mut sorted: Vec<_> = input.present(&group).iter().map(|value| value.to_f64()).collect();
        sorted.sort_by(|&a, &b| compare(a, b));
        expected.extend(q.iter().map(|q| match sorted.last() {
            Some(last) if !last.is_nan() => {
                let place = q * (sorted.len() - 1) as f64;
                let [a, b] = [place.floor(), place.ceil()].map(|rank| sorted[rank as usize]);
                a + place.fract() * (b - a)
            }
            _ => f64::NAN,
        }));
    }
    out.assert_holds(&expected, &(engine, &input, axis, has_segments, &q));
}

fn check_top_of_segments<T: Number>(dice: &mut Dice) {
    let (engine, k) = (dice.engine(), dice.len(16));
    let (len, (op, order)) = (
        dice.shape(engine, 1)[0],
        dice.pick(&[(Op::Min, Order::Ascending), (Op::Max, Order::Descending)]),
    );
    let values = values::<T>(dice, len);
    let (input, offsets) = (Holed::new(dice, &[len], values), dice.offsets(len));
    let mut expected = Vec::new();
    for line in segment_groups(&offsets, 1) {
        let best = ranking(&input, &line, order).into_iter().map(|index| line[index] as i64);
        expected.extend(best.chain(std::iter::repeat(-1)).take(k));
    }
    let mut out = Placed::new(dice, &[offsets.len() - 1, k], vec![7; expected.len()]);
    engine
        .top_of_segments(
            op,
            &input.view(&input.placed.view()),
            &View::new(&offsets),
            &mut out.view_mut(),
        )
        .unwrap();
    out.assert_holds(&expected, &(engine, &input, op, k));
}

fn check_places<T: Number>(dice: &mut Dice) {
    let (engine, side, len) =
        (dice.engine(), dice.pick(&[Side::Left, Side::Right]), dice.len(5000));
    let (is_even, bins) = (dice.one_in(2), 1 + dice.len(200));
    let mut edges: Vec<_> = (0..=bins)
        .map(
            |edge| {
                if is_even { edge as f64 * 0.1 - 3.0 } else { dice.below(40) as f64 / 2.0 - 9.0 }
            },
        )
        .collect();
    edges.sort_by(f64::total_cmp);
    let values: Vec<T> = (0..len)
        .map(|_| {
            T::drawn(if dice.one_in(99) {
                f64::NAN
            } else {
                (dice.below(300) as f64 - 99.0) / 10.0
            })
        })
        .collect();
    let is_before = |edge: f64, value: f64| {
        value.is_nan() || edge < value || edge == value && side == Side::Right
    };
    let places: Vec<_> = values
        .iter()
        .map(|value| edges.iter().filter(|&&edge| is_before(edge, value.to_f64())).count() as i32)
        .collect();
    let (input, mut out) = (Holed::new(dice, &[len], values), Placed::output(dice, &[len]));
    engine.search(side, &View::new(&edges), &input.placed.view(), &mut out.view_mut()).unwrap();
    out.assert_holds(&places, &(engine, &input, side));

    let present = input.present(&Vec::from_iter(0..len));
    let holds = |bin: usize, value: f64| {
        edges[bin] <= value && (value < edges[bin + 1] || bin + 1 == bins && value == edges[bins])
    };
    let counts: Vec<_> = (0..bins)
        .map(|bin| present.iter().filter(|value| holds(bin, value.to_f64())).count() as i64)
        .collect();
    input
        .run(dice, &[bins], |view, out| engine.histogram(view, &View::new(&edges), out))
        .assert_holds(&counts, &(engine, &input, is_even));
}

#[test]
fn lines_that_span_few_values_are_sorted_on_both_sides_of_the_limit_for_counting() {
    let engine = Engine::new();
    for (least, span) in [(-100, 255), (-100, 256), (i32::MIN, 3), (i32::MAX - 255, 255), (7, 0)] {
        for len in [63, 64, 1000, 100_000] {
            let mut values: Vec<i32> = (0..len).map(|at| least + at * 37 % (span + 1)).collect();
            values[len as usize / 2] = least + span;
            let (mut expected, mut out) = (values.clone(), values.clone());
            expected.sort_unstable();
            for order in [Order::Ascending, Order::Descending] {
                engine.sort(order, &View::new(&values), 0, &mut ViewMut::new(&mut out)).unwrap();
                assert_eq!(out, expected, "{order:?}, {len} from {least}");
                expected.reverse();
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn sorts_match_a_stable_one(seed: u64) { on_some_type!(check_sort, seed) }

    #[test]
    fn quantiles_match_those_of_a_sorted_copy(seed: u64) { on_some_type!(check_quantiles, seed) }

    #[test]
    fn the_top_of_a_segment_starts_its_ranking(seed: u64) { on_some_type!(check_top_of_segments, seed) }

    #[test]
    fn searches_and_histograms_match_counting(seed: u64) { on_some_type!(check_places, seed) }
}
