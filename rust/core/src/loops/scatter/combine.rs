//! Inner loops that combine each edge's value into its slot, in edge order.
//!
//! The indices may be the caller's own memory, which another thread could be changing. So each is
//! loaded once, by a volatile load, and that copy is both checked and used.

use std::{iter::zip, ops::Range};

use super::{Carried, EdgeBatch, Slots, load_once};
use crate::{base::*, loops::*, simd::*};

impl<T: Element> Kernel<T> {
    /// Combines the edges that end in `out`. Returns `true` if they were single values, of which it
    /// skipped none.
    pub(crate) fn scatter(self, batch: EdgeBatch<'_, T>, out: &mut Slots<'_, T>) -> bool {
        if out.width > 1 {
            let is_cached = out.bytes() < CACHED_BYTES;
            let is_cached_sum = is_cached && matches!(self.op, Op::Sum | Op::Mean);
            match out.width {
                2 if is_cached => with_operator!(self.op, O => out.combine_short::<O, 2>(batch)),
                3 if is_cached => with_operator!(self.op, O => out.combine_short::<O, 3>(batch)),
                4 if is_cached => with_operator!(self.op, O => out.combine_short::<O, 4>(batch)),
                5 if is_cached_sum => out.combine_short::<Add, 5>(batch),
                6 if is_cached_sum => out.combine_short::<Add, 6>(batch),
                7 if is_cached_sum => out.combine_short::<Add, 7>(batch),
                8 if is_cached_sum => out.combine_short::<Add, 8>(batch),
                _ => with_operator!(self.op, O => {
                    vectorized!(narrow self.target, isa => out.combine_rows::<_, O>(isa, batch))
                }),
            }
            return false;
        }
        let (targets, footprint) = (batch.targets, out.bytes());
        with_operator!(self.op, O => match batch.carried {
            Carried::Each(values) => {
                combine::<T, O, _>(targets, values, out, footprint, |&value| Some(value), |_| ())
            }
            Carried::Picked { table, picks } => {
                let value = |pick: &i32| table.get(load_once(pick)).copied();
                let touch = |pick: &i32| prefetch(table.as_ptr().wrapping_add(load_once(pick)));
                let footprint = footprint + size_of_val(table);
                combine::<T, O, _>(targets, picks, out, footprint, value, touch)
            }
            // Constants are only ever added.
            Carried::Constant(value) => {
                debug_assert_eq!(self.op, Op::Sum);
                combine::<T, Add, _>(targets, targets, out, footprint, move |_| Some(value), |_| ())
            }
        })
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
    let (first, keys) = (out.first, &keys[..targets.len()]);
    let (origin, len) = (out.address(0).wrapping_sub(first), out.len());
    let (mut slots, mut is_valid) = (out.reborrow(), true);
    if !O::ROUNDS && footprint <= CACHED_BYTES && len <= targets.len() / SETTLING_EDGES {
        // Such an extreme seldom changes, and an edge that stores nothing keeps no later one waiting.
        let mut step = |(target, key): (&i32, &K)| match (
            slots.element(load_once(target).wrapping_sub(first)),
            value(key),
        ) {
            (Some(&mut total), Some(value)) if O::absorbs(total, value) => {}
            (Some(slot), Some(value)) => (*slot, _) = (O::apply(*slot, value), rarely_false()),
            _ => is_valid = rarely_false(),
        };
        let ((pairs, last), keys) = (targets.as_chunks::<2>(), keys.as_chunks::<2>());
        for ([a, b], [a_key, b_key]) in zip(pairs, keys.0) {
            step((a, a_key));
            step((b, b_key));
        }
        if let ([last], [key]) = (last, keys.1) {
            step((last, key));
        }
        return is_valid;
    }
    let mut step = |(target, key): (&i32, &K), first: usize| {
        if let Some(slot) = slots.element(load_once(target).wrapping_sub(first))
            && let Some(value) = value(key)
        {
            *slot = O::apply(*slot, value);
        } else {
            is_valid = rarely_false();
        }
    };
    let edges_from = |edge: usize| targets[edge..].iter().zip(&keys[edge..]);
    let mut done = 0;
    if footprint > CACHED_BYTES && targets.len() > SLOT_LOOKAHEAD {
        for (edge, (target, key)) in edges_from(0).zip(edges_from(SLOT_LOOKAHEAD)) {
            prefetch(origin.wrapping_add(load_once(target)));
            touch(key);
            step(edge, first);
        }
        done = targets.len() - SLOT_LOOKAHEAD;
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

/// Keeps the branch that calls it out of the loop's way.
#[cold]
pub(super) fn rarely_false() -> bool {
    false
}

impl<T: Element> Slots<'_, T> {
    /// Combines rows so short that finding each would take longer than combining it.
    #[inline(never)]
    fn combine_short<O: Operator, const WIDTH: usize>(&mut self, batch: EdgeBatch<'_, T>) {
        let (table, picks) = batch.carried.rows();
        let (table, mut slots) = (table.as_chunks::<WIDTH>().0, self.reborrow());
        let (first, count) = (slots.first, slots.len() / WIDTH);
        let step = |(target, row): (&i32, Option<&[T; WIDTH]>)| {
            let slot = load_once(target).wrapping_sub(first);
            if let Some(&row) = row.filter(|_| slot < count) {
                let totals = slots.run(slot * WIDTH, WIDTH);
                (0..WIDTH).for_each(|at| totals[at] = O::apply(totals[at], row[at]));
            }
        };
        let (targets, picked) = (batch.targets, |pick| table.get(load_once(pick)));
        match picks.map(|picks| &picks[..targets.len()]) {
            Some(picks) => zip(targets, picks.iter().map(picked)).for_each(step),
            None => zip(targets, table.iter().map(Some)).for_each(step),
        }
    }

    #[inline(always)]
    fn combine_rows<I: Isa, O: Operator>(&mut self, isa: I, batch: EdgeBatch<'_, T>) {
        let (table, picks) = batch.carried.rows();
        let (lanes, width, pitch) = (lanes::<I, T>(), batch.width, self.width);
        let bounds = [table.len() / width, self.len() / pitch];
        let head = width.min(ROW_HEAD_BYTES / size_of::<T>());
        let picked_bytes = picks.map_or(0, |_| size_of_val(table));
        let prefetches = width >= lanes || self.bytes() + picked_bytes > CACHED_BYTES;
        let column = batch.first_column;
        let starts = |[row, slot]: [u32; 2]| (row as usize * width, slot as usize * pitch + column);
        let mut block = [[0; 2]; ROW_BLOCK];
        for edges in pieces(0..batch.targets.len(), ROW_BLOCK) {
            let own = select_rows(edges, picks, batch.targets, self.first, bounds, &mut block);
            for (edge, &ends) in own.iter().enumerate() {
                if prefetches && let Some(&later) = own.get(edge + ROW_LOOKAHEAD) {
                    let (from, to) = starts(later);
                    prefetch_run(table.as_ptr().wrapping_add(from), head);
                    prefetch_run(self.address(to), head);
                }
                let (from, to) = starts(ends);
                let (mut totals, mut values) = (self.run(to, width), &table[from..][..width]);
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
