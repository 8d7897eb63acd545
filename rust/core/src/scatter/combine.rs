//! Inner loops that combine each edge's value into its slot, in edge order.
//!
//! The indices may be the caller's own memory, which another thread could be changing. So each is
//! loaded once, by a volatile load, and that copy is both checked and used.

use std::ops::Range;

use super::batch::{Batch, Carried};
use super::output::{COLUMN_BLOCK, Output};
use crate::exec::pieces;
use crate::kernel::{Kernel, specialized};
use crate::op::{Add, Operator, with_operator};
use crate::simd::{Isa, lanes, prefetch, prefetch_run};
use crate::{Element, Op};

/// An array larger than this is prefetched, and worth sharing out among threads. It is about the
/// second-level cache. The `scatter` benchmark shows the step as the output grows.
pub(super) const CACHED_BYTES: usize = 512 << 10;

/// How many edges ahead a slot is prefetched.
const LOOKAHEAD: usize = 32;

/// How many edges ahead the cached loop prefetches the edges themselves, which the hardware does too
/// late. `GatherScatterBenchmark` with 2^16 outputs shows the effect.
const EDGE_LOOKAHEAD: usize = 256;

/// The edges in one turn of the cached loop, which the compiler won't unroll past its checks. Only
/// sums have it: the other steps take too long for it to show.
const UNROLL: usize = 8;

/// With this many edges to a slot, so few of them change its extreme that a branch is well predicted.
const SETTLING_EDGES: usize = 128;

/// The rows whose edges are selected at a time.
const ROW_BLOCK: usize = 256;

/// How many edges ahead rows are prefetched, and how much of each. The hardware finds the rest.
const ROW_LOOKAHEAD: usize = 8;
const ROW_HEAD_BYTES: usize = 256;

/// Consecutive slots of an output, of `width` elements each.
pub(super) struct Slots<'a, T> {
    pub first: usize,
    pub width: usize,
    pub values: &'a mut [T],
}

/// A negative index comes out as 2^31 or more, which is past any array.
#[inline(always)]
pub(super) fn load_once(index: &i32) -> usize {
    // SAFETY: a reference is valid for reads.
    unsafe { std::ptr::read_volatile(index) }.cast_unsigned() as usize
}

impl<T: Element> Slots<'_, T> {
    /// Sets the rows that `targets` name to `value`.
    pub fn fill(&mut self, targets: &[i32], value: T) {
        let (first, width, values) = (self.first, self.width, &mut *self.values);
        let slots = targets.iter().map(|target| load_once(target).wrapping_sub(first));
        if width == 1 {
            for slot in slots {
                if let Some(single) = values.get_mut(slot) {
                    *single = value;
                }
            }
        } else {
            let count = values.len() / width;
            for slot in slots.filter(|&slot| slot < count) {
                values[slot * width..][..width].fill(value);
            }
        }
    }
}

impl<T: Element> Kernel<T> {
    /// Combines the edges that end in `out`. Returns `true` if they were single values, of which it
    /// skipped none.
    pub(super) fn scatter(self, batch: Batch<'_, T>, out: &mut Slots<'_, T>) -> bool {
        if out.width > 1 {
            let is_cached = size_of_val(out.values) < CACHED_BYTES;
            macro_rules! by_width {
                ($($any:literal)+, $($sum:literal)+) => {
                    match out.width {
                        $($any if is_cached => {
                            with_operator!(self.op, O => combine_short_rows::<T, O, $any>(batch, out))
                        })+
                        $($sum if is_cached && matches!(self.op, Op::Sum | Op::Mean) => {
                            combine_short_rows::<T, Add, $sum>(batch, out)
                        })+
                        _ => specialized!(self, O, isa => combine_rows::<_, T, O>(isa, batch, out)),
                    }
                };
            }
            by_width!(2 3 4, 5 6 7 8);
            return false;
        }
        let (targets, footprint) = (batch.targets, size_of_val(out.values));
        with_operator!(self.op, O => match batch.carried {
            Carried::Each(values) => {
                combine::<T, O, _>(targets, values, out, footprint, |&value| Some(value), |_| ())
            }
            Carried::Picked { table, picks } => {
                let value = |pick: &i32| table.get(load_once(pick)).copied();
                let touch = |pick: &i32| prefetch(table.as_ptr().wrapping_add(load_once(pick)));
                combine::<T, O, _>(targets, picks, out, footprint + size_of_val(table), value, touch)
            }
            // Constants are only ever added.
            Carried::Constant(value) => {
                debug_assert_eq!(self.op, Op::Sum);
                combine::<T, Add, _>(targets, targets, out, footprint, move |_| Some(value), |_| ())
            }
        })
    }

    /// Combines the edges into an output of any layout, an element at a time.
    pub(super) fn scatter_cells(self, batch: Batch<'_, T>, out: &mut Output<'_, T>) {
        let (mut room, width) = ([T::ZERO; COLUMN_BLOCK], batch.width);
        for edges in pieces(0..batch.targets.len(), COLUMN_BLOCK) {
            let Batch { targets, carried, .. } = batch.slice(edges);
            for column in 0..width {
                let values = carried.column(column, width, &mut room[..targets.len()]);
                let column = batch.first_column + column;
                with_operator!(self.op, O => out.update(column, targets, values, O::apply));
            }
        }
    }
}

impl<'a, T: Element> Carried<'a, T> {
    /// One `column` of rows of `width`, for as many edges as `room` has elements.
    fn column(self, column: usize, width: usize, room: &'a mut [T]) -> &'a [T] {
        match self {
            Self::Each(values) if width == 1 => return values,
            Self::Each(values) => {
                room.iter_mut()
                    .zip(values.chunks_exact(width))
                    .for_each(|(value, row)| *value = row[column]);
            }
            Self::Picked { table, picks } => {
                for (value, pick) in room.iter_mut().zip(picks) {
                    // A pick out of range makes the call fail, whatever it carries.
                    let at = load_once(pick).wrapping_mul(width).wrapping_add(column);
                    *value = table.get(at).copied().unwrap_or(T::ZERO);
                }
            }
            Self::Constant(value) => room.fill(value),
        }
        room
    }

    /// The rows, and which of them each edge carries if not its own.
    #[inline(always)]
    fn rows(self) -> (&'a [T], Option<&'a [i32]>) {
        match self {
            Self::Each(table) => (table, None),
            Self::Picked { table, picks } => (table, Some(picks)),
            Self::Constant(_) => unreachable!("a constant is a single value"),
        }
    }
}

/// Each edge has a target and a key, from which `value` finds what it carries. `touch` prefetches that.
#[inline(always)]
fn combine<T: Element, O: Operator, K>(
    targets: &[i32],
    keys: &[K],
    out: &mut Slots<'_, T>,
    footprint: usize,
    value: impl Fn(&K) -> Option<T>,
    touch: impl Fn(&K),
) -> bool {
    let (first, slots, keys) = (out.first, &mut *out.values, &keys[..targets.len()]);
    if !O::ROUNDS && footprint <= CACHED_BYTES && slots.len() <= targets.len() / SETTLING_EDGES {
        return keep_extremes::<T, O, K>(targets, keys, out, value);
    }
    let (origin, mut is_valid) = (slots.as_ptr().wrapping_sub(first), true);
    let mut step = |(target, key): (&i32, &K), first: usize| {
        if let Some(slot) = slots.get_mut(load_once(target).wrapping_sub(first))
            && let Some(value) = value(key)
        {
            *slot = O::apply(*slot, value);
        } else {
            is_valid = rarely_false();
        }
    };
    let edges_from = |edge: usize| targets[edge..].iter().zip(&keys[edge..]);
    let mut done = 0;
    if footprint > CACHED_BYTES && targets.len() > LOOKAHEAD {
        for (edge, (target, key)) in edges_from(0).zip(edges_from(LOOKAHEAD)) {
            prefetch(origin.wrapping_add(load_once(target)));
            touch(key);
            step(edge, first);
        }
        done = targets.len() - LOOKAHEAD;
    } else if O::IS_SUM && first == 0 {
        let groups = targets.as_chunks::<UNROLL>().0.iter().zip(keys.as_chunks::<UNROLL>().0);
        let is_long = targets.len() > EDGE_LOOKAHEAD;
        for (targets, keys) in groups {
            if is_long {
                prefetch(targets.as_ptr().wrapping_add(EDGE_LOOKAHEAD));
                prefetch(keys.as_ptr().wrapping_add(EDGE_LOOKAHEAD));
            }
            targets.iter().zip(keys).for_each(|edge| step(edge, 0));
        }
        done = targets.len() / UNROLL * UNROLL;
    }
    edges_from(done).for_each(|edge| step(edge, first));
    is_valid
}

/// As [`combine`], for a minimum or maximum that seldom changes. An edge that stores nothing keeps no
/// later one waiting.
#[inline(always)]
fn keep_extremes<T: Element, O: Operator, K>(
    targets: &[i32],
    keys: &[K],
    out: &mut Slots<'_, T>,
    value: impl Fn(&K) -> Option<T>,
) -> bool {
    let (first, slots, mut is_valid) = (out.first, &mut *out.values, true);
    for (target, key) in targets.iter().zip(keys) {
        match (slots.get_mut(load_once(target).wrapping_sub(first)), value(key)) {
            (Some(&mut total), Some(value)) if O::absorbs(total, value) => {}
            (Some(slot), Some(value)) => *slot = O::apply(*slot, value),
            _ => is_valid = rarely_false(),
        }
    }
    is_valid
}

/// Keeps the branch that calls it out of the loop's way.
#[cold]
#[inline]
fn rarely_false() -> bool {
    false
}

/// Rows so short that finding each would take longer than combining it.
#[inline(never)]
fn combine_short_rows<T: Element, O: Operator, const WIDTH: usize>(
    batch: Batch<'_, T>,
    out: &mut Slots<'_, T>,
) {
    let (table, picks) = batch.carried.rows();
    let (table, first, slots) =
        (table.as_chunks::<WIDTH>().0, out.first, out.values.as_chunks_mut::<WIDTH>().0);
    for (edge, target) in batch.targets.iter().enumerate() {
        if let Some(totals) = slots.get_mut(load_once(target).wrapping_sub(first))
            && let Some(&row) = table.get(picks.map_or(edge, |picks| load_once(&picks[edge])))
        {
            for column in 0..WIDTH {
                totals[column] = O::apply(totals[column], row[column]);
            }
        }
    }
}

#[inline(always)]
fn combine_rows<I: Isa, T: Element, O: Operator>(
    isa: I,
    batch: Batch<'_, T>,
    out: &mut Slots<'_, T>,
) {
    let (table, picks) = batch.carried.rows();
    let (lanes, width, pitch) = (lanes::<I, T>(), batch.width, out.width);
    let bounds = [table.len() / width, out.values.len() / pitch];
    let head = width.min(ROW_HEAD_BYTES / size_of::<T>());
    let picked_bytes = picks.map_or(0, |_| size_of_val(table));
    let prefetches = width >= lanes || size_of_val(out.values) + picked_bytes > CACHED_BYTES;
    let mut block = [[0; 2]; ROW_BLOCK];
    for edges in pieces(0..batch.targets.len(), ROW_BLOCK) {
        let own = select_rows(edges, picks, batch.targets, out.first, bounds, &mut block);
        let starts = |[row, slot]: [u32; 2]| {
            (row as usize * width, slot as usize * pitch + batch.first_column)
        };
        for (edge, &ends) in own.iter().enumerate() {
            if prefetches && let Some(&later) = own.get(edge + ROW_LOOKAHEAD) {
                let (from, to) = starts(later);
                prefetch_run(table.as_ptr().wrapping_add(from), head);
                prefetch_run(out.values.as_ptr().wrapping_add(to), head);
            }
            let (from, to) = starts(ends);
            let (mut totals, mut values) =
                (&mut out.values[to..][..width], &table[from..][..width]);
            while totals.len() >= lanes {
                isa.store(O::lanewise::<I, T>(isa.load(totals), isa.load(values)), totals);
                (totals, values) = (&mut totals[lanes..], &values[lanes..]);
            }
            // Pieces of fixed lengths need no loop, whose set-up would take longer than a short row.
            while combine_piece::<T, O, 4>(&mut totals, &mut values).is_some() {}
            combine_piece::<T, O, 2>(&mut totals, &mut values);
            combine_piece::<T, O, 1>(&mut totals, &mut values);
        }
    }
}

/// Combines and removes the first `N` elements, if there are as many.
#[inline(always)]
fn combine_piece<T: Element, O: Operator, const N: usize>(
    totals: &mut &mut [T],
    values: &mut &[T],
) -> Option<()> {
    let (&piece, rest) = values.split_first_chunk::<N>()?;
    *values = rest;
    let totals: &mut [T; N] = totals.split_off_mut(..N)?.try_into().ok()?;
    *totals = std::array::from_fn(|index| O::apply(totals[index], piece[index]));
    Some(())
}

/// The row and the slot of those `edges` that have both within `bounds`. It takes no branch, since
/// which edges an owner gets is unpredictable.
#[inline(never)]
fn select_rows<'b>(
    edges: Range<usize>,
    picks: Option<&[i32]>,
    targets: &[i32],
    first_slot: usize,
    [rows, slots]: [usize; 2],
    block: &'b mut [[u32; 2]; ROW_BLOCK],
) -> &'b [[u32; 2]] {
    let mut count = 0;
    for edge in edges {
        let row = picks.map_or(edge, |picks| load_once(&picks[edge]));
        let slot = load_once(&targets[edge]).wrapping_sub(first_slot);
        block[count % ROW_BLOCK] = [row as u32, slot as u32];
        count += usize::from((row < rows) & (slot < slots));
    }
    &block[..count]
}
