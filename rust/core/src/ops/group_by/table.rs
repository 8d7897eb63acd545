//! The totals of all groups: a slot of integers for each, and what those could not hold.
//!
//! Each thread fills a table of its own while that is small, and those are then merged. A large table
//! is shared: a thread orders its rows by stripes of groups, and locks each stripe in turn.

use std::{ops::Range, sync::Mutex, sync::atomic::AtomicU8, sync::atomic::Ordering::Relaxed};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{base::*, exec::Engine, groups::*, loops::slots::*, ops::exact::*, simd::*};

/// The most stripes of a shared table.
const MAX_STRIPES: usize = 64;

/// Where one total lies in a slot.
pub(super) struct Total {
    pub place: usize,
    pub scale: Scale,
    pub is_floating: bool,
    /// For each group of a floating total: a bit for +∞ and one for -∞, if it has met them. A NaN is both.
    infinities: Vec<AtomicU8>,
}

impl Total {
    pub fn new(scale: Scale, is_floating: bool, groups: usize) -> Result<Self> {
        let infinities = try_zeroed(if is_floating { groups } else { 0 })?;
        Ok(Self { place: 0, scale, is_floating, infinities })
    }

    pub fn add_non_finite(&self, group: u32, value: f64) {
        let bits = u8::from(value != f64::NEG_INFINITY) | u8::from(value != f64::INFINITY) << 1;
        // Only a first one writes, so that threads can share the cache line.
        let _ = self.infinities[group as usize]
            .fetch_update(Relaxed, Relaxed, |old| (old | bits != old).then_some(old | bits));
    }
}

/// A total, a group, and the exponent of a digit.
type Place = (u16, u32, i16);

/// Digits of 32 bits for the few values that a scale doesn't hold, wherever they are needed.
#[derive(Default)]
pub(super) struct Outliers(FxHashMap<Place, i128>);

impl Outliers {
    /// Adds a term of up to 53 bits.
    pub fn add(&mut self, total: usize, group: u32, (value, exponent): Term) -> Result<()> {
        let digits = &mut self.0;
        digits
            .try_reserve(1)
            .map_err(|_| Error::out_of_memory::<(Place, i128)>(2 * digits.len()))?;
        let place = (total as u16, group, (exponent & !31) as i16);
        *digits.entry(place).or_default() += value << (exponent & 31);
        Ok(())
    }
}

/// What one thread adds to.
pub(super) struct Share {
    /// Its own table, unless that is shared.
    slots: Option<Zeros>,
    is_used: bool,
    pub outliers: Outliers,
}

/// A table while rows are added to it.
pub(super) struct Filling<'a> {
    pub totals: &'a [Total],
    slot: Slot,
    /// The slots of each group in a thread's own table.
    copies: usize,
    shares: Rooms<Share>,
    /// A shared table, in stripes of two to the power of `stripe_bits` groups.
    stripes: Vec<Mutex<&'a mut [i64]>>,
    stripe_bits: u32,
}

impl Filling<'_> {
    pub fn with_share<R>(&self, work: impl FnOnce(&mut Share) -> R) -> R {
        self.shares.with(work)
    }

    /// Adds a column of `lanes` to each of `groups`. As many lanes again follow as room.
    pub fn add(
        &self,
        target: Target,
        share: &mut Share,
        groups: &[u32],
        lanes: &mut [Lane],
        following: &[(*const u8, usize)],
    ) {
        let (mut slots, (lanes, room)) = ([0; KEYED_ROWS], lanes.split_at_mut(self.slot.len));
        share.is_used = true;
        if let Some(table) = &mut share.slots {
            let (shift, turns) = (self.copies.ilog2(), self.copies as u32 - 1);
            vectorized!(target, _isa => {
                let (shift, turns) = (shift, turns);
                for (row, (slot, &group)) in slots.iter_mut().zip(groups).enumerate() {
                    *slot = group << shift | row as u32 & turns;
                }
            });
            let rows = 0..groups.len();
            return self.slot.update(target, lanes, &slots, rows, table.items(), following);
        }
        let (mut ends, mut order) = ([0; MAX_STRIPES + 1], [0; KEYED_ROWS]);
        groups.iter().for_each(|&group| ends[(group >> self.stripe_bits) as usize + 1] += 1);
        (1..ends.len()).for_each(|stripe| ends[stripe] += ends[stripe - 1]);
        let starts = ends;
        for (row, &group) in groups.iter().enumerate() {
            let end = &mut ends[(group >> self.stripe_bits) as usize];
            (order[*end], slots[*end]) = (row, group & ((1 << self.stripe_bits) - 1));
            *end += 1;
        }
        for (to, from) in room.iter_mut().zip(&*lanes) {
            to.iter_mut().zip(&order[..groups.len()]).for_each(|(to, &row)| *to = from[row]);
        }
        // Stripes that another thread has are left for a second turn.
        for waits in [false, true] {
            for (number, stripe) in self.stripes.iter().enumerate() {
                let rows = starts[number]..ends[number];
                let lock = || if waits { stripe.lock().ok() } else { stripe.try_lock().ok() };
                if let Some(mut table) = (!rows.is_empty()).then(lock).flatten() {
                    self.slot.update(target, room, &slots, rows, &mut table, following);
                    ends[number] = starts[number];
                }
            }
        }
    }
}

/// The totals of all groups.
pub(super) struct Table {
    pub totals: Vec<Total>,
    pub groups: usize,
    /// The integers from one group's slot to the next.
    pitch: usize,
    slots: Zeros,
    /// Those of each thread, in order.
    outliers: Vec<Vec<(Place, i128)>>,
}

impl Table {
    /// The table that `fill` makes, in about as long as reading `bytes` takes. Rows with no group go to one more slot.
    pub fn filled(
        engine: &Engine,
        groups: usize,
        totals: Vec<Total>,
        slot: Slot,
        bytes: usize,
        fill: &dyn Fn(&Filling<'_>),
    ) -> Result<Self> {
        let size = engine.weigh((groups + 1) * slot.len * 8);
        let threads = engine.threads_for(bytes);
        let is_shared = threads > 1 && size > PRIVATE_TABLE_BYTES.min(engine.weigh(bytes) / 16);
        let copies =
            if !is_shared && size * TABLE_COPIES <= COPIED_TABLE_BYTES { TABLE_COPIES } else { 1 };
        let (pitch, len) = (copies * slot.len, (groups + 1) * copies * slot.len);
        let new_table = || Zeros::new::<i64>(len);
        let mut shared = is_shared.then(new_table).transpose()?;
        let most_stripes = (STRIPES_PER_THREAD * threads).min(MAX_STRIPES);
        let stripe_bits = (groups + 1).div_ceil(most_stripes).next_power_of_two().ilog2();
        let all = shared.as_mut().map_or(&mut [][..], |table| &mut table.items()[..len]);
        let stripes = all.chunks_mut(slot.len << stripe_bits).map(Mutex::new).collect();
        let shares = Rooms::new(threads, || {
            let slots = (!is_shared).then(new_table).transpose()?;
            Ok(Share { slots, is_used: false, outliers: Outliers::default() })
        })?;
        let filling = Filling { totals: &totals, slot, copies, shares, stripes, stripe_bits };
        fill(&filling);

        let mut shares = filling.shares.into_inner();
        let mut slots =
            shared.or_else(|| shares.last_mut()?.slots.take()).expect("there is a table");
        let used = shares.iter().filter(|share| share.is_used);
        let others: Vec<_> = used.filter_map(|share| Some(share.slots.as_ref()?.read())).collect();
        let crew = engine.crew(size * others.len() * 4);
        let len = crew.task_len(groups) * pitch;
        crew.run(slots.items()[..groups * pitch].chunks_mut(len).enumerate(), |(task, table)| {
            others.iter().for_each(|other| slot.merge(table, &other[task * len..]));
            for group in table.chunks_exact_mut(pitch).filter(|_| copies > 1) {
                let (first, rest) = group.split_at_mut(slot.len);
                rest.chunks_exact(slot.len).for_each(|copy| slot.merge(first, copy));
            }
        });
        drop(crew);

        let mut outliers = Vec::new();
        for Share { outliers: Outliers(digits), .. } in shares {
            let mut list = try_with_capacity(digits.len())?;
            list.extend(digits);
            outliers.push(list);
        }
        outliers.retain(|list| !list.is_empty());
        let crew = engine.crew(outliers.iter().map(Vec::len).sum::<usize>() * 256);
        crew.run(outliers.iter_mut(), |list| list.sort_unstable_by_key(|digit| digit.0));
        Ok(Self { totals, groups, pitch, slots, outliers })
    }

    /// One `total` of some `groups`.
    pub fn column(&self, total: usize, groups: Range<usize>) -> Column<'_> {
        let lists = self.outliers.iter().map(|list| within(list, total, groups.clone()));
        let outliers = lists.filter(|list| !list.is_empty()).collect();
        let Total { place, scale, ref infinities, .. } = self.totals[total];
        let slots = &self.slots.read()[place..];
        Column { total, scale, infinities, pitch: self.pitch, slots, outliers }
    }
}

fn within(list: &[(Place, i128)], total: usize, groups: Range<usize>) -> &[(Place, i128)] {
    let before = |group: usize| {
        list.partition_point(|((own, key, _), _)| (*own, *key) < (total as u16, group as u32))
    };
    &list[before(groups.start)..before(groups.end)]
}

pub(super) struct Column<'a> {
    total: usize,
    scale: Scale,
    infinities: &'a [AtomicU8],
    pitch: usize,
    slots: &'a [i64],
    outliers: SmallVec<[&'a [(Place, i128)]; 16]>,
}

impl Column<'_> {
    /// A count, or a key as a slot keeps it.
    pub fn word(&self, group: usize) -> i64 {
        self.slots[group * self.pitch]
    }

    /// A sum of integers.
    pub fn whole(&self, group: usize) -> i128 {
        let terms = self.scale.terms(&self.slots[group * self.pitch..]);
        terms.map(|(value, exponent)| value << exponent).sum()
    }

    /// As [`Scale::nearest`], for a sum that its slot holds whole.
    pub fn nearest(&self, group: usize, is_single: bool) -> Option<f64> {
        let is_finite = self.infinities.get(group).is_none_or(|bits| bits.load(Relaxed) == 0);
        let sums =
            (is_finite && self.outliers.is_empty()).then(|| &self.slots[group * self.pitch..])?;
        self.scale.nearest(sums, is_single)
    }

    /// A sum with one `more` term, or else the value of one that is not finite.
    pub fn sum(&self, group: usize, more: Term) -> std::result::Result<Leading, f64> {
        if let Some(bits @ 1..) = self.infinities.get(group).map(|bits| bits.load(Relaxed)) {
            return Err([f64::INFINITY, f64::NEG_INFINITY, f64::NAN][usize::from(bits - 1)]);
        }
        let terms = self.scale.terms(&self.slots[group * self.pitch..]).chain([more]);
        if self.outliers.is_empty() {
            return Ok(Leading::of(terms));
        }
        let lists: SmallVec<[_; 16]> =
            self.outliers.iter().map(|list| within(list, self.total, group..group + 1)).collect();
        let digits = lists.iter().copied().flatten().map(|(place, value)| (*value, place.2.into()));
        Ok(Leading::of(terms.chain(digits)))
    }
}
