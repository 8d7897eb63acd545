use half::{bf16, f16};
use proptest::prelude::*;

use super::oracle::{self, Number, assert_same};
use super::recipes::{Known, cast};
use super::sample::{Dice, Placed, at, groups, segment_groups};
use super::{engines, on_some_type, seeded, tile_of};
use crate::base::with_type;
use crate::{ElementType, Engine, ErrorKind, ExactSum, Op, ScanMode, View, ViewMut};

/// The contract's result for a group: an absent value is the identity, and a mean leaves it out.
fn reduce<T: Number>(op: Op, tile: usize, group: &[Option<T>]) -> T {
    oracle::reduce_present(op, tile, &filled(op, group), group.iter().flatten().count())
}

fn filled<T: Number>(op: Op, values: &[Option<T>]) -> Vec<T> {
    values.iter().map(|value| value.unwrap_or(oracle::serial(op, &[]))).collect()
}

fn derived_views_in_every_call<T: Number>(dice: &mut Dice) {
    let (engine, op, rank) = (dice.engine(), dice.op::<T>(true), 1 + dice.below(3));
    let (shape, axis, tile) = (dice.shape(engine, rank), dice.below(rank), tile_of(engine));
    let narrower =
        dice.pick(&[ElementType::Bool, ElementType::I16, ElementType::F32, T::TYPE, T::TYPE]);
    let (element, depth) =
        (if narrower.widens_to(T::TYPE) { narrower } else { T::TYPE }, dice.below(4));
    let Known { view, values: exact, skips_nan } = Known::draw(dice, element, &shape, depth);
    let values: Vec<Option<T>> = exact.iter().map(|value| value.map(cast)).collect();
    let empty = match op {
        Op::Min | Op::Max if skips_nan && T::TYPE.is_float() => Some(T::drawn(f64::NAN)),
        Op::Min | Op::Max if view.layout().element_type() == ElementType::Bool => {
            Some(T::from(op == Op::Min))
        }
        _ => None,
    };
    let reduce = |op, tile, group: &[Option<T>]| {
        empty
            .filter(|_| group.iter().all(Option::is_none))
            .unwrap_or_else(|| reduce(op, tile, group))
    };
    let (context, lines) = ((op, &view, view.recipe(), engine), groups(&shape, &[axis]));
    let reduced = |groups: &[Vec<usize>]| -> Vec<T> {
        groups.iter().map(|group| reduce(op, tile, &at(&values, group))).collect()
    };

    let mut out = Placed::<T>::output(dice, &shape);
    let expected: Vec<T> =
        values.iter().zip(&out.values).map(|(new, &old)| new.unwrap_or(old)).collect();
    engine.copy_to(&view, &mut out.view_mut()).unwrap();
    out.assert_holds(&expected, &("copy", context));

    let whole = engine.whole(op, &view, T::TYPE).unwrap().get().unwrap();
    assert_same(&[whole], &[reduce(op, tile, &values)], &("whole", context));

    let mut out = Placed::output(dice, &[lines.len()]);
    engine.along(op, &view, &[axis as isize], &mut out.view_mut()).unwrap();
    out.assert_holds(&reduced(&lines), &("along", axis, context));

    let (mut offsets, width) = (dice.offsets(shape[0]), shape[1..].iter().product());
    offsets.truncate(2 + 40_000 / (width + 1));
    let expected = reduced(&segment_groups(&offsets, width));
    let mut out = Placed::output(dice, &[expected.len()]);
    engine.reduce_segments(op, &view, &View::new(&offsets), &mut out.view_mut()).unwrap();
    out.assert_holds(&expected, &("segments", context));

    if op != Op::Mean {
        let mode = dice.pick(&[
            ScanMode::Inclusive,
            ScanMode::Exclusive,
            ScanMode::ReverseInclusive,
            ScanMode::ReverseExclusive,
        ]);
        let (is_by_segment, mut out) = (dice.one_in(3), Placed::output(dice, &shape));
        let mut expected = out.values.clone();
        for mut line in if is_by_segment { segment_groups(&offsets, width) } else { lines.clone() }
        {
            if mode.is_reverse() {
                line.reverse();
            }
            let (group, skipped) = (at(&values, &line), usize::from(mode.is_exclusive()));
            let unseen = group.iter().take_while(|value| value.is_none()).count() + skipped;
            let scanned = [T::identity(op)]
                .into_iter()
                .chain(oracle::inclusive_scan(op, tile, &filled(op, &group)))
                .skip(1 - skipped);
            for (step, (&position, value)) in line.iter().zip(scanned).enumerate() {
                expected[position] = empty.filter(|_| step < unseen).unwrap_or(value);
            }
        }
        match is_by_segment {
            true => engine
                .scan_segments(op, mode, &view, &View::new(&offsets), &mut out.view_mut())
                .map(drop),
            false => engine.scan(op, mode, &view, axis as isize, &mut out.view_mut()),
        }
        .unwrap();
        out.assert_holds(&expected, &("scan", axis, mode, is_by_segment, context));
    }

    with_type!(view.layout().element_type().is_float(), E => {
    let exact: Vec<Option<E>> = exact.iter().map(|value| value.map(cast)).collect();
    if matches!(op, Op::Min | Op::Max) && !values.is_empty() {
        let arg = |line: &Vec<usize>| {
            let group = at(&exact, line);
            let best = oracle::serial(op, &filled(op, &group));
            let is_best = |value: &Option<E>| value.is_some_and(|value| value.key() == best.key());
            group.iter().position(is_best).map_or(-1, |at| at as i64)
        };
        let mut out = Placed::output(dice, &[lines.len()]);
        engine.arg_along(op, &view, axis as isize, &mut out.view_mut()).unwrap();
        out.assert_holds(&lines.iter().map(arg).collect::<Vec<_>>(), &("arg", axis, context));
    }
    let present: Vec<E> = exact.into_iter().flatten().collect();
    assert_eq!(engine.exact_sum(&view).to_digits(), engine.exact_sum(&View::new(&present)).to_digits());
}, true => f64, false => i64);
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_derived_view_gives_the_bits_of_its_copy(seed: u64) {
        on_some_type!(derived_views_in_every_call, seed);
    }
}

#[test]
fn halves_read_exactly_and_round_to_nearest_even() {
    let all: Vec<i16> = (0..=u16::MAX).map(|bits| bits as i16).collect();
    for (engine, is_brain) in engines().iter().flat_map(|engine| [(engine, false), (engine, true)])
    {
        let decode = |bits: i16| match is_brain {
            true => bf16::from_bits(bits as u16).to_f32_const(),
            false => f16::from_bits(bits as u16).to_f32_const(),
        };
        let (view, mut floats) = (View::new(&all), vec![0.0_f32; all.len()]);
        let view = if is_brain { view.as_bfloat16() } else { view.as_float16() };
        engine.copy(&view.unwrap(), &mut ViewMut::new(&mut floats)).unwrap();
        assert_same(&floats, &all.iter().map(|&bits| decode(bits)).collect::<Vec<_>>(), engine);

        // Each tie between neighbours, and the floats on either side of it. The last one overflows.
        let finite = floats.iter().position(|value| value.is_infinite()).unwrap();
        let (mut ties, mut expected) = (Vec::new(), Vec::new());
        for low in 0..finite {
            let step = floats[low.min(finite - 2) + 1] - floats[low.min(finite - 2)];
            let tie = floats[low] + step / 2.0;
            ties.extend([tie.next_down(), tie, tie.next_up()]);
            expected.extend([low, low + low % 2, low + 1].map(|bits| bits as i16));
        }
        let mut found = vec![0_i16; ties.len()];
        let out = ViewMut::new(&mut found);
        let out = if is_brain { out.as_bfloat16() } else { out.as_float16() };
        engine.copy(&View::new(&ties), &mut out.unwrap()).unwrap();
        assert_same(&found, &expected, engine);
    }
}

#[test]
fn a_bad_index_is_refused_unless_it_is_absent() {
    let (table, index) = (View::new(&[1, 2, 3]), View::new(&[2, 3, -1]));
    let (engine, mut out, mut sum) = (&engines()[0], [9; 3], ExactSum::new());
    let error =
        engine.copy_to(&table.rows(&index).unwrap(), &mut ViewMut::new(&mut out)).unwrap_err();
    assert_eq!(
        (error.kind(), error.to_string(), out),
        (ErrorKind::OutOfBounds, "index[1] = 3 is outside 0..2".into(), [9; 3])
    );
    let only = |flags| index.present_where(&View::mask(flags)).unwrap();
    sum.try_add(engine, &table.rows(&only(&[true, false, false])).unwrap()).unwrap();
    let nothing = View::new::<i32>(&[]);
    sum.try_add(engine, &nothing.rows(&only(&[false; 3])).unwrap()).unwrap();
    assert!(sum.try_add(engine, &nothing.rows(&View::new(&[0])).unwrap()).is_err());
    assert_eq!(sum.to_f64(), 3.0);
}

#[test]
fn steps_that_do_not_fit_are_refused() {
    let (ints, floats, mask) =
        (View::new(&[1, 2]), View::new(&[1.0_f32, 2.0]), View::mask(&[true]));
    let doubled = |view: crate::Result<View<'static>>, _| view.and_then(|view| view.plus(&view));
    let refusals = [
        (ints.plus(&floats), "meet in neither"),
        (ints.plus(View::new(&[1, 2, 3])), "don't broadcast"),
        (ints.times(0.5), "not a whole number"),
        (mask.plus(1e19), "that long holds"),
        (ints.divided_by(2), "needs float or double"),
        (floats.widened(ElementType::I64), "does not widen"),
        (ints.abs().unwrap().strided(0, &[1], &[1]), "derived"),
        ((0..5).fold(Ok(ints.clone()), doubled), "limit of 16"),
        ((0..65).try_fold(ints.clone(), |view, _| view.abs()), "limit of 64"),
    ];
    for (result, words) in refusals {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    let longest = (0..64).try_fold(ints, |view, _| view.plus(1)).unwrap();
    assert_eq!(engines()[0].whole(Op::Sum, &longest, ElementType::I32).unwrap(), 131.into());
}

fn products_have_tile_order<T: Number>(dice: &mut Dice) {
    let engine =
        dice.pick(&engines().iter().filter(|engine| tile_of(engine) == 128).collect::<Vec<_>>());
    let (columns, axis) = (1 + dice.len(20_000), dice.below(2));
    let shape = [1 + dice.len(1 + 60_000 / columns), columns];
    let factor = dice.pick(&[shape, [1, columns], [shape[0], 1]]);
    let [a, b] = [shape, factor].map(|shape| dice.values::<T>(Op::Sum, shape[0] * shape[1]));
    let times =
        |at: usize| a[at].times(b[at / columns % factor[0] * factor[1] + at % columns % factor[1]]);
    let products: Vec<T> = (0..a.len()).map(times).collect();
    let (a, b) = (View::new(&a).reshape(&shape).unwrap(), View::new(&b).reshape(&factor).unwrap());
    let view = if dice.one_in(2) { a.times(&b) } else { b.times(&a) }.unwrap();
    let lines = groups(&shape, &[axis]);
    let expected: Vec<T> =
        lines.iter().map(|line| oracle::reduce(Op::Sum, 128, &at(&products, line))).collect();
    let mut out = Placed::output(dice, &[lines.len()]);
    engine.along(Op::Sum, &view, &[axis as isize], &mut out.view_mut()).unwrap();
    out.assert_holds(&expected, &(shape, factor, axis, engine));
    let whole =
        if shape == factor { engine.dot(&a, &b) } else { engine.whole(Op::Sum, &view, T::TYPE) };
    assert_same(
        &[whole.unwrap().get().unwrap()],
        &[oracle::reduce(Op::Sum, 128, &products)],
        &(shape, factor),
    );
}

/// The engines that scale their work take this matrix to be past the last cache.
fn streamed_products_have_tile_order<T: Number>(engine: &Engine, [rows, columns]: [usize; 2]) {
    let [a, b] = [rows * columns, columns].map(|len| Dice::new(4).values::<T>(Op::Product, len));
    let products = |row: &[T]| row.iter().zip(&b).map(|(a, &b)| a.times(b)).collect::<Vec<_>>();
    let expected: Vec<T> =
        a.chunks(columns).map(|row| oracle::reduce(Op::Sum, 128, &products(row))).collect();
    let view = View::new(&a).reshape(&[rows, columns]).unwrap().times(View::new(&b)).unwrap();
    let mut found = vec![T::ZERO; rows];
    engine.along(Op::Sum, &view, &[1], &mut ViewMut::new(&mut found)).unwrap();
    assert_same(&found, &expected, &(rows, columns, engine));
}

#[test]
fn a_matrix_from_memory_times_a_vector_has_tile_order() {
    for engine in engines().iter().filter(|engine| tile_of(engine) == 128) {
        for shape in [[1100, 128], [600, 300], [200, 2049]] {
            streamed_products_have_tile_order::<f32>(engine, shape);
            streamed_products_have_tile_order::<f64>(engine, shape);
        }
    }
}

#[test]
fn fused_products_give_the_bits_of_stored_ones() {
    for seed in 0..150 {
        products_have_tile_order::<f32>(&mut Dice::new(seed));
        products_have_tile_order::<f64>(&mut Dice::new(seed + 1000));
    }
}
