use proptest::prelude::*;

use super::oracle::{self, Number};
use super::sample::{Dice, Holed, Placed, groups};
use super::scan::MODES;
use super::{on_some_type, seeded};
use crate::{Input, Op, Stat, ViewMut};

/// The sum of a whole window: one stretch for each bit of its width, the shortest at its end.
fn window_sum(values: &[f64]) -> f64 {
    let earlier =
        if values.len().is_power_of_two() { values.len() / 2 } else { 1 << values.len().ilog2() };
    if earlier == 0 {
        values[0]
    } else {
        window_sum(&values[..earlier]) + window_sum(&values[earlier..])
    }
}

fn check_windows<T: Number>(dice: &mut Dice) {
    let (engine, rank, op) = (dice.engine(), 1 + dice.below(3), dice.pick(&[Op::Min, Op::Max]));
    let (shape, axis) = (dice.shape(engine, rank), dice.below(rank));
    let size: usize = shape.iter().product();
    let (values, width) =
        (dice.values::<T>(Op::Sum, size), dice.len(200_000 / size.max(100)).max(1));
    let input = Holed::new(dice, &shape, values);
    let context = (engine, &input, axis, width);
    let mut windows = vec![Vec::new(); size];
    for line in groups(&shape, &[axis]) {
        (0..line.len()).for_each(|end| {
            windows[line[end]] = line[(end + 1).saturating_sub(width)..=end].to_vec()
        });
    }

    let sum =
        |window: &Vec<usize>| {
            let mut padded = vec![0.0; width - window.len()];
            padded.extend(window.iter().map(|&at| {
                if input.is_present(at) { input.placed.values[at].to_f64() } else { 0.0 }
            }));
            window_sum(&padded) + 0.0
        };
    input
        .run(dice, &shape, |view, out| engine.rolling(Op::Sum, view, axis as isize, width, out))
        .assert_holds(&windows.iter().map(sum).collect::<Vec<_>>(), &context);

    let windows: Vec<_> = windows.iter().map(|window| input.present(window)).collect();
    let counts: Vec<_> = windows.iter().map(|window| window.len() as i32).collect();
    input
        .run(dice, &shape, |view, out| engine.rolling(Stat::Count, view, axis as isize, width, out))
        .assert_holds(&counts, &context);
    let extremes: Vec<_> = windows.iter().map(|window| oracle::extreme(op, window)).collect();
    input
        .run(dice, &shape, |view, out| engine.rolling(op, view, axis as isize, width, out))
        .assert_holds(&extremes, &context);
    if (0..size).all(|position| input.is_present(position)) {
        let mut out = input.placed.clone();
        engine.rolling(op, Input::InPlace, axis as isize, width, &mut out.view_mut()).unwrap();
        out.assert_holds(&extremes, &context);
    }
    let mut deviations = vec![0.0; size];
    engine
        .rolling(
            Stat::Deviation,
            &input.view(&input.placed.view()),
            axis as isize,
            width,
            &mut ViewMut::new(&mut deviations),
        )
        .unwrap();
    windows
        .iter()
        .zip(deviations)
        .for_each(|(window, found)| oracle::assert_deviation(found, window, &context));
}

fn check_recurrence<T: Number>(dice: &mut Dice) {
    let (engine, rank, mode) = (dice.engine(), 1 + dice.below(3), dice.pick(&MODES));
    let (shape, axis) = (dice.shape(engine, rank), dice.below(rank));
    let (size, kept) = (shape.iter().product(), dice.below(rank + 1));
    let (a, b) = (
        dice.values::<T>(Op::Product, shape[kept..].iter().product()),
        dice.values::<T>(Op::Sum, size),
    );
    let (a, b) = (Placed::new(dice, &shape[kept..], a), Placed::new(dice, &shape, b));
    let mut expected = b.values.clone();
    for mut line in groups(&shape, &[axis]) {
        if mode.is_reverse() {
            line.reverse();
        }
        line.into_iter().fold(0.0, |before, at| {
            let after = a.values[at % a.values.len()].to_f64() * before + b.values[at].to_f64();
            expected[at] = T::drawn(if mode.is_exclusive() { before } else { after });
            after
        });
    }
    let (view, is_in_place) = (b.view(), dice.one_in(3));
    let (input, mut out) = if is_in_place {
        (Input::InPlace, b.clone())
    } else {
        (Input::Apart(&view), Placed::output(dice, &shape))
    };
    engine.linear(mode, &a.view(), input, axis as isize, &mut out.view_mut()).unwrap();
    out.assert_holds(&expected, &(engine, &a, &b, axis, mode));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn each_window_is_folded_from_its_own_elements(seed: u64) { on_some_type!(check_windows, seed) }

    #[test]
    fn recurrences_give_the_serial_loop(seed: u64) {
        check_recurrence::<f32>(&mut Dice::new(seed));
        check_recurrence::<f64>(&mut Dice::new(!seed));
    }
}
