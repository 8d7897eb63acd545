use proptest::prelude::*;

use super::oracle::{self, Number, assert_same};
use super::sample::{Dice, Holed, Placed};
use super::{engines, on_some_type, seeded};
use crate::{Engine, ErrorKind, GroupBy, Op, Stat, View, ViewMut};

fn check_folds<T: Number>(dice: &mut Dice) {
    let (engine, len, groups) = (dice.engine(), dice.len(20_000), 1 + dice.len(3000));
    let keys: Vec<_> = (0..len).map(|_| dice.below(groups) as i32).collect();
    let op = dice.pick(&[Op::Sum, Op::Sum, Op::Mean, Op::Product]);
    let values = dice.values::<T>(op, len);
    let (keys, values) = (Holed::new(dice, &[len], keys), Holed::new(dice, &[len], values));
    let mut rows = vec![Vec::new(); groups];
    (0..len)
        .filter(|&row| keys.is_present(row))
        .for_each(|row| rows[keys.placed.values[row] as usize].push(row));
    let rows: Vec<_> = rows.iter().map(|rows| values.present(rows)).collect();

    let [mut sums, mut deviations] = [(); 2].map(|()| Placed::<f64>::output(dice, &[groups]));
    let (mut least, mut counts) =
        (Placed::<T>::output(dice, &[groups]), Placed::<i32>::output(dice, &[groups]));
    let view = values.view(&values.placed.view());
    GroupBy::new(&keys.view(&keys.placed.view()), groups)
        .fold(Op::Sum, &view)
        .fold(Op::Min, &view)
        .fold(Stat::Count, &view)
        .fold(Stat::Deviation, &view)
        .run(
            engine,
            &mut [sums.view_mut(), least.view_mut(), counts.view_mut(), deviations.view_mut()],
        )
        .unwrap();

    let context = (engine, &keys, &values);
    let sum = |rows: &Vec<T>| match T::TYPE.is_float() {
        true => engines()[0].exact_sum(&View::new(rows)).to_f64(),
        false => {
            rows.iter().map(|value| i128::from(value.key().cast_signed())).sum::<i128>() as f64
        }
    };
    sums.assert_holds(&rows.iter().map(sum).collect::<Vec<_>>(), &context);
    least.assert_holds(
        &rows.iter().map(|rows| oracle::extreme(Op::Min, rows)).collect::<Vec<_>>(),
        &context,
    );
    counts.assert_holds(&rows.iter().map(|rows| rows.len() as i32).collect::<Vec<_>>(), &context);
    let mut found = vec![0.0; groups];
    engine.copy(&deviations.view(), &mut ViewMut::new(&mut found)).unwrap();
    rows.iter()
        .zip(found)
        .for_each(|(rows, found)| oracle::assert_deviation(found, rows, &context));
}

#[test]
fn sums_at_and_beside_a_tie_round_once() {
    let (engine, keys) = (Engine::new(), View::new(&[0, 0, 0, 1, 1, 1, 2, 2, 2]));
    for sign in [1, -1] {
        // Doubles are 2^11 apart here, so the totals lie below, at and above a tie.
        let (large, half) = ((1_i64 << 62) + (1 << 9), 1_i64 << 10);
        let values = [-1, 0, 1].map(|off| [large, large - half, half + off]).concat();
        let values: Vec<i64> = values.iter().map(|value| value * sign).collect();
        let mut sums = [0.0_f64; 3];
        let folds = GroupBy::new(&keys, 3).fold(Op::Sum, &View::new(&values));
        folds.run(&engine, &mut [ViewMut::new(&mut sums)]).unwrap();
        assert_eq!(sums, [0.0, 0.0, 2048.0].map(|more| (2_f64.powi(63) + more) * sign as f64));

        // A double would round the third to the tie, and a float then the wrong way.
        let values = [-1.0, 0.0, 1.0].map(|off| [1.0, 2_f32.powi(-24), off * 2_f32.powi(-60)]);
        let values: Vec<f32> = values.concat().iter().map(|value| value * sign as f32).collect();
        let mut sums = [0.0_f32; 3];
        let folds = GroupBy::new(&keys, 3).fold(Op::Sum, &View::new(&values));
        folds.run(&engine, &mut [ViewMut::new(&mut sums)]).unwrap();
        assert_eq!(sums, [1.0, 1.0, 1.0 + f32::EPSILON].map(|sum| sum * sign as f32));
    }
}

#[test]
fn a_failure_at_the_very_end_changes_no_output() {
    let (mut keys, mut values) = (vec![1; 50_000], vec![0; 50_000]);
    values[49_998..].fill(i32::MAX);
    for kind in [ErrorKind::Overflow, ErrorKind::OutOfBounds] {
        for engine in engines() {
            let (mut counts, mut sums) = ([7; 2], [7; 2]);
            let folds = GroupBy::new(&View::new(&keys), 2)
                .fold(Stat::Count, &View::new(&values))
                .fold(Op::Sum, &View::new(&values));
            let outcome =
                folds.run(engine, &mut [ViewMut::new(&mut counts), ViewMut::new(&mut sums)]);
            assert_eq!(outcome.unwrap_err().kind(), kind);
            assert_same(&[counts, sums].concat(), &[7; 4], engine);
        }
        keys[49_999] = 2;
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn each_group_has_the_exact_folds_of_its_rows(seed: u64) { on_some_type!(check_folds, seed) }
}
