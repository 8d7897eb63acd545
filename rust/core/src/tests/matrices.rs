use proptest::prelude::*;

use super::lending::Mover;
use super::oracle::{self, Number};
use super::sample::{Dice, Placed};
use super::{on_some_type, seeded, tile_of};
use crate::{Engine, Metric, Op};

/// The number of matrices, of their rows and their columns, and of the terms of each result.
fn lens(dice: &mut Dice, engine: &Engine) -> [usize; 4] {
    let (mut room, mut lens) = (400_000, [0; 4]);
    for len in &mut lens {
        *len = dice
            .len(room.min(tile_of(engine).pow(5)).min(20_000))
            .max(usize::from(!dice.one_in(20)));
        room /= (*len).max(1);
    }
    lens.rotate_left(dice.below(4));
    lens
}

fn check_product<T: Number>(dice: &mut Dice) {
    let engine = dice.engine();
    let [stack, rows, columns, depth] = lens(dice, engine);
    let [a, b] = [[stack, rows, depth], [stack, depth, columns]].map(|shape| {
        let values = dice.values::<T>(Op::Sum, shape.iter().product());
        Placed::new(dice, &shape, values)
    });
    let result = |at: usize| {
        let (row, column) =
            (at / columns * depth, at / columns / rows * depth * columns + at % columns);
        let term =
            |step| T::step(Op::Product, a.values[row + step], b.values[column + step * columns]);
        oracle::reduce(Op::Sum, tile_of(engine), &(0..depth).map(term).collect::<Vec<_>>())
    };
    let expected: Vec<_> = (0..stack * rows * columns).map(result).collect();
    let (mut out, way) = (Placed::output(dice, &[stack, rows, columns]), dice.below(3));
    match way {
        0 => engine.mat_mul(&a.view(), &b.view(), &mut out.view_mut()),
        1 => Mover::run(dice, &[a.parts(), b.parts()], &mut out, |inputs, out| {
            engine.mat_mul(&inputs[0], &inputs[1], out)
        }),
        _ => {
            let (a, b) = (
                a.view().reshape(&[stack, rows, depth, 1]).unwrap(),
                b.view().reshape(&[stack, 1, depth, columns]).unwrap(),
            );
            engine.along(Op::Sum, &a.times(&b).unwrap(), &[2], &mut out.view_mut())
        }
    }
    .unwrap();
    out.assert_holds(&expected, &(engine, &a, &b, way));
}

fn check_distances<T: Number>(dice: &mut Dice) {
    let engine = dice.engine();
    let [_, rows, columns, depth] = lens(dice, engine);
    let [a, b] = [rows, columns].map(|lines| {
        let values = dice.values::<T>(Op::Sum, lines * depth);
        Placed::new(dice, &[lines, depth], values)
    });
    let pairs = |at: usize| {
        a.values[at / columns * depth..][..depth].iter().zip(&b.values[at % columns * depth..])
    };
    let square = |(a, b): (&T, &T)| T::step(Op::Product, a.minus(*b), a.minus(*b));
    let distance =
        |at| oracle::reduce(Op::Sum, tile_of(engine), &pairs(at).map(square).collect::<Vec<_>>());
    let mut out = Placed::output(dice, &[rows, columns]);
    engine.distances(Metric::SquaredEuclidean, &a.view(), &b.view(), &mut out.view_mut()).unwrap();
    out.assert_holds(&(0..rows * columns).map(distance).collect::<Vec<_>>(), &(engine, &a, &b));

    if !T::TYPE.is_float() {
        let bits = |(a, b): (&T, &T)| ((a.key() ^ b.key()) << (64 - T::BITS)).count_ones() as i32;
        let mut out = Placed::output(dice, &[rows, columns]);
        engine.distances(Metric::Hamming, &a.view(), &b.view(), &mut out.view_mut()).unwrap();
        out.assert_holds(
            &(0..rows * columns).map(|at| pairs(at).map(bits).sum()).collect::<Vec<i32>>(),
            &(engine, &a, &b),
        );
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn each_product_is_a_dot_in_tile_order(seed: u64) { on_some_type!(check_product, seed) }

    #[test]
    fn each_distance_is_a_dot_of_differences(seed: u64) { on_some_type!(check_distances, seed) }
}
