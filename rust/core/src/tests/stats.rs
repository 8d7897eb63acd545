use proptest::prelude::*;

use super::formulas::{Formulas, Group};
use super::lending::Mover;
use super::oracle::{Number, assert_same};
use super::sample::{Dice, Placed, at, groups, segment_groups};
use super::{engines, on_some_type, seeded};
use crate::simd::{EXP_STEP, Real, exponentiate, unbiased_log};
use crate::{Engine, Input, Op, Stat, View, ViewMut};

const STATS: [Stat; 6] = [
    Stat::Variance,
    Stat::SampleVariance,
    Stat::Deviation,
    Stat::SampleDeviation,
    Stat::Norm,
    Stat::LogSumExp,
];

/// Values of one of the kinds that take different passes.
fn group_values<T: Real + Number>(dice: &mut Dice, len: usize) -> Vec<T> {
    let extreme = if T::IS_DOUBLE { 1e305 } else { 1e36 };
    let (mean, spread) = dice.pick(&[
        (0.0, 3.0),
        (0.0, 3.0),
        (0.0, 3.0),
        (0.5, 0.5),
        (0.0, 500.0),
        (1e6, 1.0),
        (4e15, 2.0),
        (0.7, 0.0),
        (0.0, 0.0),
        (0.0, 100.0 * extreme),
        (extreme, extreme / 1e5),
        (0.0, 1e-5 / extreme),
        (1.0 / extreme, 1e-5 / extreme),
    ]);
    let mut values: Vec<T> = (0..len)
        .map(|_| T::drawn(mean + spread * (dice.below(1 << 30) as f64 / 536_870_909.0 - 1.0)))
        .collect();
    while len > 0 && dice.one_in(6) {
        let special = dice.pick(&[f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 1e4]);
        values[dice.below(len)] = T::drawn(special);
    }
    values
}

/// An input whose groups are of mixed kinds, and sometimes a mask for it.
struct Sample<T> {
    values: Placed<T>,
    mask: Option<Placed<i8>>,
}

impl<T: Real + Number> Sample<T> {
    const FORMULAS: Formulas = Formulas { is_double: T::IS_DOUBLE };

    fn new(dice: &mut Dice, shape: &[usize], groups: &[Vec<usize>], may_mask: bool) -> Self {
        let mut values = vec![T::ONE; shape.iter().product()];
        for group in groups {
            let members = group_values(dice, group.len());
            group.iter().zip(members).for_each(|(&position, value)| values[position] = value);
        }
        let mask = (may_mask && dice.one_in(3)).then(|| mask(dice, shape));
        Self { values: Placed::new(dice, shape, values), mask }
    }

    fn view(&self) -> View<'_> {
        masked(&self.values, &self.mask)
    }

    fn group(&self, positions: &[usize]) -> Vec<Option<f64>> {
        let is_present = |at: usize| self.mask.as_ref().is_none_or(|mask| mask.values[at] != 0);
        positions.iter().map(|&at| is_present(at).then(|| self.values.values[at].into())).collect()
    }

    fn stats<O: Number>(&self, stat: Stat, groups: &[Vec<usize>]) -> Vec<O> {
        let stat = |group: &Vec<usize>| O::drawn(Self::FORMULAS.stat(stat, &self.group(group)));
        groups.iter().map(stat).collect()
    }

    /// Checks that `call`, in place or not, writes what `formula` gives for each group.
    fn assert_maps(
        &self,
        dice: &mut Dice,
        groups: &[Vec<usize>],
        formula: impl Fn(&Group) -> Vec<f64>,
        call: impl Fn(&Engine, Input<'_>, &mut ViewMut<'_>),
    ) {
        let (engine, view) = (dice.engine(), self.view());
        let (input, mut out) = match self.mask.is_none() && dice.one_in(3) {
            true => (Input::InPlace, self.values.clone()),
            false => (Input::Apart(&view), Placed::output(dice, &view.layout().shape())),
        };
        let mut expected = out.values.clone();
        for group in groups {
            for (&position, output) in group.iter().zip(formula(&self.group(group))) {
                expected[position] = T::drawn(output);
            }
        }
        if self.mask.is_none() && matches!(input, Input::Apart(_)) && dice.one_in(3) {
            Mover::run(dice, &[self.values.parts()], &mut out, |inputs, out| {
                call(engine, Input::Apart(&inputs[0]), out);
            });
        } else {
            call(engine, input, &mut out.view_mut());
        }
        out.assert_holds(&expected, &(engine, input));
    }
}

fn mask(dice: &mut Dice, shape: &[usize]) -> Placed<i8> {
    let (odds, rare) = (dice.pick(&[2, 10, 1000]), dice.one_in(2));
    let flags = (0..shape.iter().product()).map(|_| i8::from(dice.one_in(odds) == rare)).collect();
    Placed::new(dice, shape, flags)
}

fn masked<'a, T: Number>(values: &'a Placed<T>, mask: &'a Option<Placed<i8>>) -> View<'a> {
    match mask {
        Some(mask) => values.view().present_where(&mask.view()).unwrap(),
        None => values.view(),
    }
}

/// A shape, now and then one whose groups take several tiles or a wide strip.
fn shape(dice: &mut Dice) -> Vec<usize> {
    if dice.one_in(16) {
        return dice.pick(&[[1, 70_001], [60_000, 3], [1100, 150], [9000, 9], [70, 1100]]).into();
    }
    let rank = 1 + dice.below(3);
    dice.shape(&engines()[0], rank)
}

fn stats_along<T: Real + Number>(dice: &mut Dice) {
    let (engine, shape, stat) = (dice.engine(), shape(dice), dice.pick(&STATS));
    let (reduced, kept): (Vec<_>, Vec<_>) = (0..shape.len()).partition(|_| dice.one_in(2));
    let (groups, out_shape) = (groups(&shape, &reduced), at(&shape, &kept));
    let sample = Sample::<T>::new(dice, &shape, &groups, true);
    let (input, axes) =
        (sample.view(), reduced.iter().map(|&axis| axis as isize).collect::<Vec<_>>());
    let (mut out, mut counts) =
        (Placed::<T>::output(dice, &out_shape), Placed::<i32>::output(dice, &out_shape));
    engine.stat_along(stat, &input, &axes, &mut out.view_mut()).unwrap();
    engine.stat_along(Stat::Count, &input, &axes, &mut counts.view_mut()).unwrap();
    let (expected, context) = (sample.stats(stat, &groups), (stat, &input, &axes, engine));
    out.assert_holds(&expected, &context);
    counts.assert_holds(&sample.stats(Stat::Count, &groups), &context);
    if kept.is_empty() {
        assert_same(&[engine.stat(stat, &input).unwrap().get().unwrap()], &expected, &context);
    }
}

fn by_segment<T: Real + Number>(dice: &mut Dice) {
    let (engine, shape, stat) = (dice.engine(), shape(dice), dice.pick(&STATS));
    let width: usize = shape[1..].iter().product();
    let mut offsets = dice.offsets(shape[0]);
    offsets.truncate(2 + 40_000 / width.max(1));
    let (groups, offsets) = (segment_groups(&offsets, width), Placed::line(dice, offsets));
    let sample = Sample::<T>::new(dice, &shape, &groups, true);
    let out_shape = [&[offsets.values.len() - 1], &shape[1..]].concat();
    let (mut out, mut counts) =
        (Placed::<T>::output(dice, &out_shape), Placed::<i64>::output(dice, &out_shape));
    let (input, offsets) = (sample.view(), offsets.view());
    engine.stat_segments(stat, &input, &offsets, &mut out.view_mut()).unwrap();
    engine.stat_segments(Stat::Count, &input, &offsets, &mut counts.view_mut()).unwrap();
    out.assert_holds(&sample.stats(stat, &groups), &(stat, &input, engine));
    counts.assert_holds(&sample.stats(Stat::Count, &groups), &(&input, engine));
    sample.assert_maps(
        dice,
        &groups,
        |group| Sample::<T>::FORMULAS.softmax(group),
        |engine, input, out| {
            engine.softmax_segments(input, &offsets, out).unwrap();
        },
    );
}

fn softmaxes<T: Real + Number>(dice: &mut Dice) {
    let (shape, formulas) = (shape(dice), Sample::<T>::FORMULAS);
    let axis = dice.below(shape.len());
    let (groups, axis) = (groups(&shape, &[axis]), axis as isize);
    let sample = Sample::<T>::new(dice, &shape, &groups, true);
    sample.assert_maps(
        dice,
        &groups,
        |group| formulas.softmax(group),
        |engine, input, out| {
            engine.softmax(input, axis, out).unwrap();
        },
    );
    sample.assert_maps(
        dice,
        &groups,
        |group| formulas.log_softmax(group),
        |engine, input, out| {
            engine.log_softmax(input, axis, out).unwrap();
        },
    );
}

fn norms<T: Real + Number>(dice: &mut Dice) {
    let (shape, formulas, is_centred) = (shape(dice), Sample::<T>::FORMULAS, dice.one_in(2));
    let (groups, len) = (groups(&shape, &[shape.len() - 1]), shape[shape.len() - 1]);
    let epsilon = dice.pick(&[1e-5, 1e-5, 0.0, 5e-324, 1e300, f64::INFINITY]);
    let sample = Sample::<T>::new(dice, &shape, &groups, false);
    let [scale, shift] = [true, is_centred].map(|is_allowed| {
        let values = dice.values::<T>(Op::Sum, len);
        (is_allowed && dice.one_in(2)).then(|| Placed::line(dice, values))
    });
    let formula = |group: &Group| {
        let mut outputs = formulas.norm(group, is_centred, epsilon);
        for (member, y) in outputs.iter_mut().enumerate() {
            *y =
                scale.as_ref().map_or(*y, |scale| formulas.round(*y * scale.values[member].into()));
            *y =
                shift.as_ref().map_or(*y, |shift| formulas.round(*y + shift.values[member].into()));
        }
        outputs
    };
    let [scale, shift] = [&scale, &shift].map(|placed| placed.as_ref().map(Placed::view));
    sample.assert_maps(dice, &groups, formula, |engine, input, out| match is_centred {
        true => engine.layer_norm(input, scale.as_ref(), shift.as_ref(), epsilon, out).unwrap(),
        false => engine.rms_norm(input, scale.as_ref(), epsilon, out).unwrap(),
    });
}

fn tops<T: Number>(dice: &mut Dice) {
    let (engine, mut shape, op) = (dice.engine(), shape(dice), dice.pick(&[Op::Min, Op::Max]));
    let (axis, size) = (dice.below(shape.len()), shape.iter().product());
    let values = match dice.below(4) {
        0 => (0..size).map(|_| T::drawn(dice.below(3) as f64)).collect(),
        1 => (0..size).map(|index| T::drawn(index as f64)).collect(),
        _ => dice.values::<T>(Op::Sum, size),
    };
    let (values, mask) =
        (Placed::new(dice, &shape, values), dice.one_in(3).then(|| mask(dice, &shape)));
    let from = groups(&shape, &[axis]);
    let limit = shape[axis].min(dice.pick(&[3, 60, usize::MAX]));
    shape[axis] = if limit == 0 { 0 } else { dice.len(limit) };
    let mut expected = vec![-1_i32; shape.iter().product()];
    for (from, to) in from.iter().zip(groups(&shape, &[axis])) {
        let is_present =
            |&index: &usize| mask.as_ref().is_none_or(|mask| mask.values[from[index]] != 0);
        let mut order: Vec<usize> = (0..from.len()).filter(is_present).collect();
        order.sort_by(|&a, &b| {
            let (a, b) = (values.values[from[a]], values.values[from[b]]);
            let (greater, is_nan) =
                (T::step(Op::Max, a, b).key(), |value: T| value.to_f64().is_nan());
            let order =
                is_nan(a).cmp(&is_nan(b)).then((a.key() == greater).cmp(&(b.key() == greater)));
            if op == Op::Max { order.reverse() } else { order }
        });
        to.iter().zip(order).for_each(|(&place, index)| expected[place] = index as i32);
    }
    let (input, mut out) =
        (masked(&values, &mask), Placed::new(dice, &shape, vec![7; expected.len()]));
    engine.top(op, &input, axis as isize, &mut out.view_mut()).unwrap();
    out.assert_holds(&expected, &(op, &input, axis, engine));
}

macro_rules! on_a_real {
    ($test:ident, $seed:expr) => {
        if $seed % 2 == 0 {
            $test::<f32>(&mut Dice::new($seed))
        } else {
            $test::<f64>(&mut Dice::new($seed))
        }
    };
}

proptest! {
    #![proptest_config(seeded(160))]

    #[test]
    fn statistics_follow_their_formulas(seed: u64) {
        on_a_real!(stats_along, seed);
    }

    #[test]
    fn segments_follow_the_formulas(seed: u64) {
        on_a_real!(by_segment, seed);
    }

    #[test]
    fn softmaxes_follow_their_formulas(seed: u64) {
        on_a_real!(softmaxes, seed);
    }

    #[test]
    fn norms_follow_their_formulas(seed: u64) {
        on_a_real!(norms, seed);
    }

    #[test]
    fn top_is_the_start_of_a_stable_sort(seed: u64) {
        on_some_type!(tops, seed);
    }
}

/// The greatest relative error of the exponential, beside the standard library's in doubles.
fn exp_error<T: Real>(arguments: impl Iterator<Item = T>) -> f64 {
    let (target, mut arguments, mut worst) = (Engine::new().target, arguments.peekable(), 0.0_f64);
    while arguments.peek().is_some() {
        let pack: [T; EXP_STEP] = std::array::from_fn(|_| arguments.next().unwrap_or(T::ZERO));
        let mut found = pack;
        exponentiate(target, &mut found, [pack.as_ptr(); 2]);
        for (t, found) in pack.into_iter().zip(found) {
            let error = (found.into() / 2_f64.powi(64) / t.into().exp() - 1.0).abs();
            assert!(!error.is_nan(), "exp({t}) is {found}");
            worst = worst.max(error);
        }
    }
    worst
}

fn assert_float_exp_is_close(step: usize) {
    let all = (-0.0_f32).to_bits()..=(-104.0_f32).to_bits();
    let roundings = exp_error(all.step_by(step).map(f32::from_bits)) * 2_f64.powi(24);
    println!("the worst error is {roundings} times 2^-24");
    assert!(roundings < 1.5, "{roundings}");
}

#[test]
fn exp_is_close_on_a_sample() {
    assert_float_exp_is_close(4999);
    // The standard library's own error is up to one unit in the last place.
    let error = exp_error((0..200_000).map(|step| f64::from(step) * -0.003_531_7));
    assert!(error <= 2.0 * f64::EPSILON, "{error}");
}

#[test]
#[ignore = "takes a minute in a release build"]
fn exp_is_close_on_every_float() {
    assert_float_exp_is_close(1);
}

#[test]
fn log_is_close() {
    assert_eq!(unbiased_log(2_f64.powi(64)).to_bits(), 0);
    let near_one = (1..53).map(|bits| 1.0 + 0.5_f64.powi(bits));
    for sum in near_one.chain((1..200_000).map(|step| 1.000_123_f64.powi(step))) {
        let error = (unbiased_log(sum * 2_f64.powi(64)) / sum.ln() - 1.0).abs();
        assert!(error <= 2.0 * f64::EPSILON, "log({sum}) is off by {error}");
    }
}
