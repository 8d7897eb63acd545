//! Inner loops that combine each edge's value into its slot, in edge order.
//!
//! The indices may be the caller's own memory, which another thread could be changing. So each is
//! loaded once, by a volatile load, and that copy is both checked and used.

use crate::Element;
use crate::kernel::{Kernel, specialized};
use crate::op::{Operator, with_operator};
use crate::simd::{Isa, lanes, prefetch, prefetch_run};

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

/// What some edges carry.
#[derive(Clone, Copy)]
pub(super) enum Load<'a, T> {
    /// Edge `i` carries row `i`.
    Each(&'a [T]),
    /// Edge `i` carries row `picks[i]`.
    Picked {
        table: &'a [T],
        picks: &'a [i32],
    },
    Constant(T),
}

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

impl<T: Element> Kernel<T> {
    /// Combines single values. Stops, and returns `false`, at the first index that is out of range.
    pub(super) fn scatter_values(
        self,
        load: Load<'_, T>,
        targets: &[i32],
        out: &mut Slots<'_, T>,
    ) -> bool {
        let footprint = size_of_val(out.values);
        with_operator!(self.op, O => match load {
            Load::Each(values) => {
                combine::<T, O, _>(targets, values, out, footprint, |&value| Some(value), |_| ())
            }
            Load::Picked { table, picks } => {
                let value = |pick: &i32| table.get(load_once(pick)).copied();
                let touch = |pick: &i32| prefetch(table.as_ptr().wrapping_add(load_once(pick)));
                combine::<T, O, _>(targets, picks, out, footprint + size_of_val(table), value, touch)
            }
            Load::Constant(value) => {
                combine::<T, O, _>(targets, targets, out, footprint, |_| Some(value), |_| ())
            }
        })
    }

    /// Combines whole rows, and skips the edges whose slot is not in `out`.
    pub(super) fn scatter_rows(
        self,
        table: &[T],
        picks: Option<&[i32]>,
        targets: &[i32],
        out: &mut Slots<'_, T>,
    ) {
        specialized!(self, O, isa => combine_rows::<_, T, O>(isa, table, picks, targets, out));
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
    let origin = slots.as_ptr().wrapping_sub(first);
    let mut step = |(target, key): (&i32, &K), first: usize| {
        let slot = slots.get_mut(load_once(target).wrapping_sub(first))?;
        *slot = O::apply(*slot, value(key)?);
        Some(())
    };
    let edges_from = |edge: usize| targets[edge..].iter().zip(&keys[edge..]);
    let mut all = || {
        let mut done = 0;
        if footprint > CACHED_BYTES && targets.len() > LOOKAHEAD {
            for (edge, (target, key)) in edges_from(0).zip(edges_from(LOOKAHEAD)) {
                prefetch(origin.wrapping_add(load_once(target)));
                touch(key);
                step(edge, first)?;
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
                targets.iter().zip(keys).try_for_each(|edge| step(edge, 0))?;
            }
            done = targets.len() / UNROLL * UNROLL;
        }
        edges_from(done).try_for_each(|edge| step(edge, first))
    };
    all().is_some()
}

#[inline(always)]
fn combine_rows<I: Isa, T: Element, O: Operator>(
    isa: I,
    table: &[T],
    picks: Option<&[i32]>,
    targets: &[i32],
    out: &mut Slots<'_, T>,
) {
    let (lanes, width) = (lanes::<I, T>(), out.width);
    let (table_rows, slot_count) = (table.len() / width, out.values.len() / width);
    for (edge, target) in targets.iter().enumerate() {
        if let Some(later) =
            targets.get(edge + 8).map(|later| load_once(later).wrapping_sub(out.first))
            && later < slot_count
        {
            prefetch_run(out.values[later * width..].as_ptr(), width.min(256 / size_of::<T>()));
        }
        let slot = load_once(target).wrapping_sub(out.first);
        let row = picks.map_or(edge, |picks| load_once(&picks[edge]));
        if slot >= slot_count || row >= table_rows {
            continue;
        }
        let mut totals = out.values[slot * width..][..width].chunks_exact_mut(lanes);
        let mut values = table[row * width..][..width].chunks_exact(lanes);
        for (totals, values) in (&mut totals).zip(&mut values) {
            isa.store(O::lanewise::<I, T>(isa.load(totals), isa.load(values)), totals);
        }
        for (total, &value) in totals.into_remainder().iter_mut().zip(values.remainder()) {
            *total = O::apply(*total, value);
        }
    }
}
