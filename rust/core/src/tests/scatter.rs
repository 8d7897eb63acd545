use std::fmt::Debug;

use proptest::prelude::*;

use super::lending::Mover;
use super::oracle::{Number, mean};
use super::sample::{Dice, Placed};
use super::{engines, on_some_type, seeded};
use crate::{
    ByteOrder, EdgeWeights, ElementType, Encoding, Engine, Events, Layout, Op, Result, ScatterPlan,
    Values, View, ViewMut,
};

/// Uniform, sorted, power-law or all-to-one indices, or ones of which a slot takes half.
fn indices(dice: &mut Dice, len: usize, limit: usize) -> Vec<i32> {
    let pattern = dice.below(6);
    let draw = |edge: usize| match pattern {
        0 => edge * limit / len,
        1 => limit / (1 + dice.below(limit)) - 1,
        2 => limit - 1,
        3 if dice.one_in(2) => limit / 2,
        _ => dice.below(limit),
    };
    (0..len).map(draw).map(|index| index as i32).collect()
}

/// Indices in any layout and of any type that holds them. Some may be absent, and are then out of range.
struct PlacedIndex {
    slots: Vec<Option<usize>>,
    memory: Vec<u64>,
    layout: Layout,
    flags: Option<Vec<i8>>,
}

impl PlacedIndex {
    fn new(dice: &mut Dice, len: usize, limit: usize, may_be_absent: bool) -> Self {
        let flags = flags(dice, len, may_be_absent);
        let is_present = |edge: usize| flags.as_ref().is_none_or(|flags| flags[edge] != 0);
        let slots = indices(dice, len, limit).into_iter().enumerate();
        let slots: Vec<_> =
            slots.map(|(edge, slot)| is_present(edge).then_some(slot as usize)).collect();
        let (memory, layout) = match dice.below(4) {
            0 if limit < 100 => Self::place::<i8>(dice, &slots),
            1 if limit < 30_000 => Self::place::<i16>(dice, &slots),
            2 => Self::place::<i64>(dice, &slots),
            _ => Self::place::<i32>(dice, &slots),
        };
        Self { slots, memory, layout, flags }
    }

    fn place<I: Number>(dice: &mut Dice, slots: &[Option<usize>]) -> (Vec<u64>, Layout) {
        let stored =
            |slot: &Option<usize>| slot.map_or(I::GREATEST, |slot| I::from_raw(slot as u64));
        let placed = Placed::line(dice, slots.iter().map(stored).collect());
        (placed.parts().0.to_vec(), placed.parts().1.clone())
    }

    fn parts(&self) -> (&[u64], &Layout) {
        (&self.memory, &self.layout)
    }
}

/// Sometimes, a flag for each of `len` elements.
fn flags(dice: &mut Dice, len: usize, is_allowed: bool) -> Option<Vec<i8>> {
    let odds = dice.pick(&[1, 2, 20]);
    (is_allowed && dice.one_in(4)).then(|| (0..len).map(|_| i8::from(!dice.one_in(odds))).collect())
}

fn masked<'a>(view: &View<'a>, flags: &'a Option<Vec<i8>>) -> View<'a> {
    let Some(flags) = flags else { return view.clone() };
    view.present_where(&View::new(flags).reshape(&view.layout().shape()).unwrap()).unwrap()
}

/// Rows of values in any layout, of which some elements may be absent.
struct Rows<T> {
    placed: Placed<T>,
    flags: Option<Vec<i8>>,
    width: usize,
}

impl<T: Number> Rows<T> {
    fn new(dice: &mut Dice, op: Op, shape: &[usize]) -> Self {
        let values = dice.values::<T>(op, shape.iter().product());
        let flags = flags(dice, values.len(), true);
        Self { placed: Placed::new(dice, shape, values), flags, width: shape[1..].iter().product() }
    }

    /// The elements of `row` that are present, each with its place in an output's `slot`.
    fn sent(&self, row: usize, slot: Option<usize>) -> impl Iterator<Item = (usize, T)> {
        (0..self.width).filter_map(move |column| {
            let at = row * self.width + column;
            let is_present = self.flags.as_ref().is_none_or(|flags| flags[at] != 0);
            is_present.then_some((slot? * self.width + column, self.placed.values[at]))
        })
    }
}

fn serial<T: Number>(
    op: Op,
    replaces: bool,
    sent: impl Iterator<Item = (usize, T)>,
    out: &[T],
) -> Vec<T> {
    let mut contributions = vec![Vec::new(); out.len()];
    sent.for_each(|(place, value)| contributions[place].push(value));
    let result = |(&held, values): (&T, Vec<T>)| {
        let (start, count) = (if replaces { T::identity(op) } else { held }, values.len());
        let fold = |change: &dyn Fn(T) -> T| {
            values.iter().fold(start, |total, &value| T::step(op, total, change(value)))
        };
        let wide = || values.iter().fold(start.to_f64(), |sum, value| sum + value.to_f64());
        match (op, T::TYPE == ElementType::F32 && count > 4096) {
            _ if count == 0 => held,
            (Op::Sum, true) => T::drawn(wide()),
            (Op::Mean, true) => T::drawn(wide() / count as f64),
            (Op::Mean, false) => mean(count, fold),
            _ => fold(&|value| value),
        }
    };
    out.iter().zip(contributions).map(result).collect()
}

/// Makes the `call` on memory that stays, or on memory that moves and loses its address.
fn check_call<T: Number>(
    dice: &mut Dice,
    inputs: &[(&[u64], &Layout)],
    (mut out, expected): (Placed<T>, &[T]),
    context: &dyn Debug,
    call: impl FnOnce(&[View<'_>], &mut ViewMut<'_>) -> Result<()>,
) {
    let is_lent = dice.one_in(2);
    if is_lent {
        Mover::run(dice, inputs, &mut out, call).unwrap();
    } else {
        let view = |&(memory, layout): &(_, &Layout)| {
            View::with_layout(bytemuck::cast_slice::<u64, u8>(memory), layout.clone()).unwrap()
        };
        call(&inputs.iter().map(view).collect::<Vec<_>>(), &mut out.view_mut()).unwrap();
    }
    out.assert_holds(expected, &(context, is_lent));
}

/// A row's shape, and numbers of edges and slots that go with it.
fn sizes(dice: &mut Dice) -> (&'static [usize], usize, usize) {
    let row = dice.pick::<&[usize]>(&[
        &[],
        &[],
        &[],
        &[1],
        &[2],
        &[3],
        &[4],
        &[2, 7],
        &[70],
        &[135],
        &[4100],
    ]);
    let width: usize = row.iter().product();
    (row, dice.len(40_000 / width), dice.len(12_000 / width).max(1))
}

fn shape(rows: usize, row: &[usize]) -> Vec<usize> {
    [&[rows], row].concat()
}

fn check_scatter<T: Number>(dice: &mut Dice) {
    let (engine, replaces, (row, edges, slots)) = (dice.engine(), dice.one_in(2), sizes(dice));
    let op = dice.op::<T>(replaces);
    let (values, index) =
        (Rows::<T>::new(dice, op, &shape(edges, row)), PlacedIndex::new(dice, edges, slots, true));
    let out = Placed::output(dice, &shape(slots, row));
    let sent = (0..edges).flat_map(|edge| values.sent(edge, index.slots[edge]));
    let expected = serial(op, replaces, sent, &out.values);
    let scatter = if replaces { Engine::scatter_reduce } else { Engine::scatter_into };
    let context = (engine, op, replaces, &values.placed);
    check_call(
        dice,
        &[values.placed.parts(), index.parts()],
        (out, &expected),
        &context,
        |views, out| {
            scatter(
                engine,
                op,
                &masked(&views[0], &values.flags),
                &masked(&views[1], &index.flags),
                out,
            )
        },
    );
}

fn check_plan<T: Number>(dice: &mut Dice) {
    let (engine, replaces, (row, edges, slots)) = (dice.engine(), dice.one_in(2), sizes(dice));
    let op = dice.op::<T>(replaces);
    // Half of all plans have edges enough to be grouped.
    let (rows, slots) = match dice.below(4) {
        0 => (edges.max(1), slots),
        1 => (dice.len(edges + 2).max(1), slots),
        _ => (dice.len(edges / 2 + 1).max(1), dice.len(edges / 2 + 1).max(1)),
    };
    let pre = if rows == edges { (0..edges as i32).collect() } else { indices(dice, edges, rows) };
    let post = PlacedIndex::new(dice, edges, slots, false);
    let weights = (T::TYPE.is_float() && dice.one_in(2)).then(|| dice.values::<f32>(op, edges));
    let wide: Vec<_> = weights.iter().flatten().map(|&weight| f64::from(weight)).collect();
    let (placed_pre, narrow) =
        (Placed::line(dice, pre.clone()), Placed::line(dice, weights.clone().unwrap_or_default()));
    let (is_wide, mut unused) =
        (T::TYPE == ElementType::F64 && dice.one_in(2), Placed::<T>::output(dice, &[0]));
    let plan = Mover::run(
        dice,
        &[placed_pre.parts(), post.parts(), narrow.parts()],
        &mut unused,
        |views, _| {
            let stored = if is_wide { View::new(&wide) } else { views[2].clone() };
            match weights {
                Some(_) => {
                    ScatterPlan::weighted(engine, &views[0], &views[1], &stored, rows, slots)
                }
                None => ScatterPlan::new(engine, &views[0], &views[1], rows, slots),
            }
        },
    )
    .unwrap();
    let weight_bytes = plan.weight_type().map_or(0, ElementType::width);
    assert!(plan.heap_bytes() <= (9 + weight_bytes) * edges + 24, "{plan:?}");
    check_groups(&plan, &pre, &post.slots, &wide);

    let (values, out) =
        (Rows::<T>::new(dice, op, &shape(rows, row)), Placed::output(dice, &shape(slots, row)));
    let sent = (0..edges).flat_map(|edge| {
        let weight = wide.get(edge).map(|&weight| T::drawn(weight));
        let weigh = move |value| weight.map_or(value, |weight| T::step(Op::Product, value, weight));
        values
            .sent(pre[edge] as usize, post.slots[edge])
            .map(move |(place, value)| (place, weigh(value)))
    });
    let expected = serial(op, replaces, sent, &out.values);
    let scatter = if replaces { ScatterPlan::scatter_reduce } else { ScatterPlan::scatter_into };
    let (is_derived, all_rows) = (dice.one_in(3), (0..rows as i32).collect::<Vec<_>>());
    let context = (engine, op, replaces, is_derived, &plan, &values.placed);
    check_call(dice, &[values.placed.parts()], (out, &expected), &context, |views, out| {
        let view =
            if is_derived { views[0].rows(&View::new(&all_rows))? } else { views[0].clone() };
        scatter(&plan, engine, op, &masked(&view, &values.flags), out)
    });
}

/// The edges that have a slot, sorted by it, and where each of `limit` slots starts.
fn sorted(slots: &[Option<usize>], limit: usize) -> (Vec<usize>, Vec<usize>) {
    let mut order: Vec<_> = (0..slots.len()).filter(|&edge| slots[edge].is_some()).collect();
    order.sort_by_key(|&edge| slots[edge]);
    let offsets =
        (0..=limit).map(|slot| order.partition_point(|&edge| slots[edge] < Some(slot))).collect();
    (order, offsets)
}

fn check_groups(plan: &ScatterPlan, pre: &[i32], post: &[Option<usize>], weights: &[f64]) {
    let ((order, offsets), groups) = (sorted(post, plan.out_size()), plan.groups().unwrap());
    assert!(groups.offsets.iter().map(|&offset| offset as usize).eq(offsets), "{plan:?}");
    assert!(groups.sources.into_iter().eq(order.iter().map(|&edge| pre[edge] as u32)), "{plan:?}");
    let found = match plan.grouped_weights().unwrap() {
        Some(EdgeWeights::F32(weights)) => weights.into_iter().map(f64::from).collect(),
        Some(EdgeWeights::F64(weights)) => weights,
        None => Vec::new(),
    };
    let expected = order.iter().filter_map(|&edge| weights.get(edge)).map(|weight| weight.key());
    assert!(found.into_iter().map(Number::key).eq(expected), "{plan:?}");
}

fn check_sum<T: Number>(dice: &mut Dice) {
    let (engine, edges, slots) = (dice.engine(), dice.len(40_000), dice.len(6000).max(1));
    let rows = dice.pick(&[1, 300, 40_000]);
    let (pre, post) =
        (PlacedIndex::new(dice, edges, rows, false), PlacedIndex::new(dice, edges, slots, true));
    let (mut values, out) =
        (Rows::<T>::new(dice, Op::Sum, &[rows]), Placed::output(dice, &[slots]));
    values.flags.take_if(|_| rows == 1);
    let sent = (0..edges).flat_map(|edge| values.sent(pre.slots[edge].unwrap(), post.slots[edge]));
    let expected = serial(Op::Sum, false, sent, &out.values);
    check_call(
        dice,
        &[values.placed.parts(), pre.parts(), post.parts()],
        (out, &expected),
        engine,
        |views, out| {
            let (table, post) = (masked(&views[0], &values.flags), masked(&views[2], &post.flags));
            match rows {
                1 => engine.scatter_sum(
                    Values::Constant(values.placed.values[0].into()),
                    None,
                    &post,
                    out,
                ),
                _ => engine.scatter_sum(Values::Of(&table), Some(&views[1]), &post, out),
            }
        },
    );
}

fn check_events<T: Number>(dice: &mut Dice) {
    let (engine, edges, slots) = (dice.engine(), dice.len(5000), dice.len(3000).max(1));
    let (offsets, odds) = (dice.offsets(edges), dice.pick(&[1, 2, 50]));
    let fired: Vec<_> = (1..offsets.len()).map(|_| dice.one_in(odds)).collect();
    let is_listed = dice.one_in(2) && !fired.is_empty();
    let rows: Vec<_> = match is_listed {
        true => (0..dice.len(40)).map(|_| dice.below(fired.len()) as i32).collect(),
        false => (0..fired.len() as i32).filter(|&row| fired[row as usize]).collect(),
    };
    let (post, weights) =
        (PlacedIndex::new(dice, edges, slots, true), Rows::<T>::new(dice, Op::Sum, &[edges]));
    let live = rows.iter().flat_map(|&row| offsets[row as usize]..offsets[row as usize + 1]);
    let sent = live.flat_map(|edge| weights.sent(edge as usize, post.slots[edge as usize]));
    let out = Placed::output(dice, &[slots]);
    let expected = serial(Op::Sum, false, sent, &out.values);
    let (wide, narrow) = (
        Placed::line(dice, offsets.clone()),
        offsets.iter().map(|&offset| offset as i32).collect(),
    );
    let narrow = Placed::<i32>::line(dice, narrow);
    let inputs = [dice.pick(&[wide.parts(), narrow.parts()]), post.parts(), weights.placed.parts()];
    check_call(dice, &inputs, (out, &expected), engine, |views, out| {
        let (post, weights) = (masked(&views[1], &post.flags), masked(&views[2], &weights.flags));
        match is_listed {
            true => engine.events_from_list(
                &View::new(&rows),
                &views[0],
                &post,
                Values::Of(&weights),
                out,
            ),
            false => {
                engine.events(&View::mask(&fired), &views[0], &post, Values::Of(&weights), out)
            }
        }
    });
}

fn check_arg<T: Number>(dice: &mut Dice) {
    let (engine, op, (row, edges, slots)) =
        (dice.engine(), dice.pick(&[Op::Min, Op::Max]), sizes(dice));
    let mut values = Rows::<T>::new(dice, op, &shape(edges, row));
    if dice.one_in(2) {
        let choices = [T::LEAST, T::GREATEST, T::ZERO, T::ONE];
        let ties = values.placed.values.iter().map(|_| dice.pick(&choices)).collect();
        values.placed = Placed::new(dice, &shape(edges, row), ties);
    }
    let index = PlacedIndex::new(dice, edges, slots, true);
    let mut best = vec![(T::ZERO, -1); slots * values.width];
    for edge in 0..edges {
        for (place, value) in values.sent(edge, index.slots[edge]) {
            let (extreme, first) = best[place];
            if first < 0 || T::step(op, extreme, value).key() != extreme.key() {
                best[place] = (value, edge as i32);
            }
        }
    }
    let expected: Vec<_> = best.into_iter().map(|(_, first)| first).collect();
    let inputs = [values.placed.parts(), index.parts()];
    let call = |views: &[View<'_>], out: &mut ViewMut<'_>| {
        engine.scatter_arg(
            op,
            &masked(&views[0], &values.flags),
            &masked(&views[1], &index.flags),
            out,
        )
    };
    let (narrow, wide) =
        (Placed::output(dice, &shape(slots, row)), Placed::output(dice, &shape(slots, row)));
    check_call(dice, &inputs, (narrow, &expected), &(engine, op), call);
    let expected: Vec<_> = expected.into_iter().map(i64::from).collect();
    check_call(dice, &inputs, (wide, &expected), &(engine, op), call);
}

fn check_group<I: Number, J: Number>(dice: &mut Dice) {
    let (engine, edges, slots) = (dice.engine(), dice.len(40_000), dice.len(6000).max(1));
    let index = PlacedIndex::new(dice, edges, slots, true);
    let (order, mut offsets) =
        (Placed::<I>::output(dice, &[edges]), Placed::<J>::output(dice, &[slots + 1]));
    let (sorted, starts) = sorted(&index.slots, slots);
    let mut expected: Vec<_> = sorted.into_iter().map(|edge| I::from_raw(edge as u64)).collect();
    expected.extend_from_slice(&order.values[expected.len()..]);
    check_call(dice, &[index.parts()], (order, &expected), engine, |views, order| {
        engine.group(&masked(&views[0], &index.flags), order, &mut offsets.view_mut())
    });
    offsets.assert_holds(
        &starts.into_iter().map(|start| J::from_raw(start as u64)).collect::<Vec<_>>(),
        engine,
    );
}

#[test]
fn a_bad_index_at_the_very_end_is_named_on_every_path() {
    let (ones, all) = (vec![1.0_f32; 20_000], [0, 20_000]);
    for (engine, bad) in
        engines().iter().flat_map(|engine| [-1, 5000, (1 << 32) + 1].map(|bad| (engine, bad)))
    {
        let mut index: Vec<i64> = (0..20_000).map(|edge| edge % 5000).collect();
        let good = index.clone();
        index[19_999] = bad;
        let (values, index, good) = (View::new(&ones), View::new(&index), View::new(&good));
        let (mut sums, mut order, mut positions) =
            (vec![0.0_f32; 5000], vec![0; 20_000], vec![0; 5001]);
        let named = |name: &str, result: Result<()>| {
            assert_eq!(
                result.unwrap_err().to_string(),
                format!("{name}[19999] = {bad} is outside 0..4999")
            );
        };
        let out = &mut ViewMut::new(&mut sums);
        named("index", engine.scatter_into(Op::Sum, &values, &index, out));
        named("index", engine.scatter_reduce(Op::Mean, &values, &index, out));
        named(
            "post",
            engine.events(&View::mask(&[true]), &View::new(&all), &index, Values::Of(&values), out),
        );
        named(
            "index",
            engine.scatter_arg(Op::Min, &values, &index, &mut ViewMut::new(&mut positions[1..])),
        );
        named(
            "index",
            engine.group(&index, &mut ViewMut::new(&mut order), &mut ViewMut::new(&mut positions)),
        );
        let (out, table) = (&mut ViewMut::new(&mut sums), View::new(&ones[..5000]));
        named("index", engine.scatter_sum(Values::Of(&values), None, &index, out));
        named("index", engine.count(&index, out));
        named("pre", engine.scatter_sum(Values::Of(&table), Some(&index), &good, out));
        named(
            "pre",
            engine.scatter_sum(Values::Of(&table.plus(1).unwrap()), Some(&index), &good, out),
        );
        assert!(
            sums.iter().all(|&sum| sum == 0.0) && order.iter().chain(&positions).all(|&at| at == 0)
        );
        for other_size in [5000, 50_000] {
            named("pre", ScatterPlan::new(engine, &index, &good, 5000, other_size).map(drop));
            named(
                "post",
                ScatterPlan::weighted(engine, &good, &index, &values, other_size, 5000).map(drop),
            );
        }
    }
}

#[test]
fn unsuitable_arguments_are_refused() {
    let (engine, zero, one) = (Engine::new(), View::new(&[0]), View::new(&[1.0_f32]));
    let refused = |result: Result<()>, message: &str| {
        let found = result.unwrap_err().to_string();
        assert!(found.starts_with(message), "{found}");
    };
    let mut bytes = [0; 2];
    let halves = Layout::encoded(Encoding::Float16, ByteOrder::Native, 0, [(1, 1)]).unwrap();
    let halves = &mut ViewMut::with_layout(&mut bytes[..], halves).unwrap();
    let plan = ScatterPlan::weighted(&engine, &zero, &zero, &View::new(&[1.0_f64]), 1, 1).unwrap();
    let (fired, offsets) = (View::mask(&[true]), View::new(&[0, 1]));
    refused(engine.scatter_into(Op::Sum, &one, &zero, halves), "out holds float16");
    refused(plan.scatter_reduce(&engine, Op::Sum, &one, halves), "out holds float16");
    refused(engine.events(&fired, &offsets, &zero, Values::Of(&one), halves), "out holds float16");

    let (mut floats, mut ints) = ([0.0_f32], [0]);
    let (floats, ints) = (&mut ViewMut::new(&mut floats), &mut ViewMut::new(&mut ints));
    let absent = zero.present_where(&fired).unwrap();
    refused(
        plan.scatter_into(&engine, Op::Sum, &one, floats),
        "out holds float, but the plan's double weights need double",
    );
    refused(
        ScatterPlan::weighted(&engine, &zero, &zero, &zero, 1, 1).map(drop),
        "weights holds int",
    );
    refused(ScatterPlan::new(&engine, &zero, &absent, 1, 1).map(drop), "post has a where");
    refused(engine.scatter_arg(Op::Sum, &one, &zero, ints), "op = SUM");
    refused(engine.scatter_arg(Op::Max, &one, &zero, floats), "out holds float");
    refused(engine.group(&offsets, ints, &mut ViewMut::new(&mut [0; 3])), "order has 1 elements");
    refused(
        engine.events_from_list(&View::new(&[0, 1]), &offsets, &zero, Values::Of(&one), floats),
        "rows[1] = 1",
    );
    refused(
        engine.scatter_into(Op::Sum, &one.rows(&View::new(&[1])).unwrap(), &zero, floats),
        "index[0] = 1",
    );
}

#[test]
fn a_present_index_is_checked_beside_an_absent_value() {
    let (none, mut out) = (View::new(&[f32::NAN]).skip_nan().unwrap(), [-0.0_f32]);
    let mut scatter = |index| {
        Engine::new().scatter_into(
            Op::Sum,
            &none,
            &View::new(&[index]),
            &mut ViewMut::new(&mut out),
        )
    };
    assert_eq!(scatter(1).unwrap_err().to_string(), "index[0] = 1 is outside 0..0");
    scatter(0).unwrap();
    assert!(out[0].is_sign_negative());
}

#[test]
fn events_may_be_found_first_and_packed() {
    let (engine, mut out) = (Engine::new(), [0.0_f32; 2]);
    let events = Events::new(
        &engine,
        &View::mask(&[false, true, true, false, true]),
        &[0, 1, 2, 3, 4, 5],
        5,
    )
    .unwrap();
    assert_eq!(events.runs(), [1..3, 4..5]);
    let (all, packed) =
        (View::new(&[1.0_f32, 2.0, 4.0, 8.0, 16.0]), View::new(&[2.0_f32, 4.0, 16.0]));
    events.add(&[9, 0, 1, 9, 0], Values::Of(&all), &mut ViewMut::new(&mut out)).unwrap();
    events.add_packed(&[0, 1, 0], Values::Of(&packed), &mut ViewMut::new(&mut out)).unwrap();
    let bad = events.add_packed(&[0, 1, 2], Values::Of(&packed), &mut ViewMut::new(&mut out));
    assert_eq!(
        (bad.unwrap_err().to_string().as_str(), out),
        ("post[4] = 2 is outside 0..1", [36.0, 8.0])
    );
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn calls_give_the_serial_loop(seed: u64) { on_some_type!(check_scatter, seed) }

    #[test]
    fn plans_give_the_serial_loop(seed: u64) { on_some_type!(check_plan, seed) }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn sums_of_picked_and_constant_values_give_the_serial_loop(seed: u64) { on_some_type!(check_sum, seed) }

    #[test]
    fn events_add_the_edges_that_fired(seed: u64) { on_some_type!(check_events, seed) }

    #[test]
    fn arg_names_the_first_edge_with_the_result(seed: u64) { on_some_type!(check_arg, seed) }

    #[test]
    fn group_is_a_stable_sort(seed: u64) {
        let check = [check_group::<i32, i32>, check_group::<i32, i64>, check_group::<i64, i32>];
        check[seed as usize % 3](&mut Dice::new(seed));
    }
}
