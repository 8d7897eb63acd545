//! Inner loops that combine each edge's value into its slot, in edge order.
//!
//! The indices may be the caller's own memory, which another thread could be changing. So each is
//! loaded once, by a volatile load, and that copy is both checked and used.

use std::ops::Range;

use super::batch::{Batch, Carried};
use super::output::Output;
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

/// The edges in one turn of the cached loop, which the compiler won't unroll past its exits.
const UNROLL: usize = 8;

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
        for slot in targets.iter().map(|target| load_once(target).wrapping_sub(self.first)) {
            let start = slot.saturating_mul(self.width);
            match self.values.get_mut(start..start.saturating_add(self.width)) {
                Some([single]) => *single = value,
                Some(row) => row.fill(value),
                None => {}
            }
        }
    }
}

impl<T: Element> Kernel<T> {
    /// Combines the edges that end in `out`. Returns `true` if they were single values, of which it
    /// skipped none.
    pub(super) fn scatter(self, batch: Batch<'_, T>, out: &mut Slots<'_, T>) -> bool {
        if out.width > 1 {
            specialized!(self, O, isa => combine_rows::<_, T, O>(isa, batch, out));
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
        let columns = batch.first_column..batch.first_column + batch.width;
        let width = batch.width;
        let value = |edge: usize, column: usize| match &batch.carried {
            Carried::Each(values) => values.get(edge * width + column).copied(),
            Carried::Picked { table, picks } => table
                .get(load_once(&picks[edge]).saturating_mul(width).saturating_add(column))
                .copied(),
            Carried::Constant(value) => Some(*value),
        };
        with_operator!(self.op, O => out.update(batch.targets, columns, |edge, column, total| {
            value(edge, column).map_or(total, |value| O::apply(total, value))
        }));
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
    } else if first == 0 {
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

/// Keeps the branch that calls it out of the loop's way.
#[cold]
#[inline]
fn rarely_false() -> bool {
    false
}

#[inline(always)]
fn combine_rows<I: Isa, T: Element, O: Operator>(
    isa: I,
    batch: Batch<'_, T>,
    out: &mut Slots<'_, T>,
) {
    let (table, picks) = match &batch.carried {
        Carried::Each(table) => (*table, None),
        Carried::Picked { table, picks } => (*table, Some(*picks)),
        Carried::Constant(_) => unreachable!("a constant is a single value"),
    };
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
