//! One pass over the rows, which turns each into the integers of its slot.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::table::{Filling, Outliers, Table, Total};
use crate::{base::*, exec::Engine, groups::*, simd::*, view::*};
use crate::{loops::slots::*, ops::exact::*, ops::extremes::*, view::derive::*};

/// The distances whose squares are far from the ends of the normal range.
const ORDINARY: Range<f64> = 1e-150..1e150;

/// What the rows of each group are folded into. Equal ones are made once.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Need {
    kind: Kind,
    /// Readings of the [`Joint`].
    values: usize,
    flags: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Count,
    /// Of that many bytes.
    Integers(usize),
    Doubles,
    /// The squared distances from that list of centres, which are of the type of the values.
    Squares(usize),
    Extreme(Extremes),
}

pub(super) struct Pass<'a> {
    joint: Joint<'a>,
    keys: Need,
    has_long_keys: bool,
    len: usize,
    groups: usize,
    needs: Vec<Need>,
    /// Each list, and whether it has longs and not doubles.
    centres: Vec<(&'a [i64], bool)>,
}

/// The flags of a column that has no absent elements.
static ALL_PRESENT: [i8; KEYED_ROWS] = [1; KEYED_ROWS];

/// Some rows, as they were read.
struct Block<'b> {
    readings: Readings<'b>,
    groups: &'b [u32],
}

impl<'b> Block<'b> {
    fn values<T: Element>(&self, need: &Need) -> &'b [T] {
        self.readings.get(need.values)
    }

    fn flags(&self, need: &Need) -> &'b [i8] {
        need.flags.map_or(&ALL_PRESENT[..self.groups.len()], |flags| self.readings.get(flags))
    }
}

/// Each method that asks for a total returns its number in the [`Table`].
impl<'a> Pass<'a> {
    pub fn new(keys: &View<'a>, groups: usize) -> Self {
        let (mut joint, has_long_keys) = (Joint::default(), keys.value_type() == ElementType::I64);
        let element = if has_long_keys { ElementType::I64 } else { ElementType::I32 };
        let (values, len) = (joint.values(keys, element), keys.layout().size());
        let keys = Need { kind: Kind::Count, values, flags: joint.presence(keys) };
        Self { joint, keys, has_long_keys, len, groups, needs: Vec::new(), centres: Vec::new() }
    }

    pub fn count(&mut self, values: &View<'a>) -> usize {
        let flags = self.joint.presence(values);
        position_or_push(&mut self.needs, Need { flags, ..self.keys })
    }

    pub fn sum(&mut self, values: &View<'a>) -> usize {
        let own = values.value_type();
        let kind = if own.is_float() { Kind::Doubles } else { Kind::Integers(own.width()) };
        self.column(values, kind)
    }

    pub fn extreme(&mut self, values: &View<'a>, extremes: Extremes) -> usize {
        self.column(values, Kind::Extreme(extremes))
    }

    /// There is one more of the `centres` than there are groups. Rows of a centre that is NaN add nothing.
    pub fn squares(&mut self, values: &View<'a>, centres: &'a [i64]) -> usize {
        self.centres.push((centres, !values.value_type().is_float()));
        self.column(values, Kind::Squares(self.centres.len() - 1))
    }

    fn column(&mut self, view: &View<'a>, kind: Kind) -> usize {
        let values = self.joint.values(view, widest(view.value_type()));
        let flags = self.joint.presence(view);
        position_or_push(&mut self.needs, Need { kind, values, flags })
    }

    pub fn run(mut self, engine: &Engine) -> Result<Table> {
        let cost = self.joint.finish(self.len);
        let (totals, slot) = self.lay_out(engine)?;
        let (cost, room) = (cost + 24 * slot.len, self.joint.count() + 2 * slot.len + 2);
        let (space, failure) = (Space::for_threads::<Lane>(engine, room)?, Earliest::default());
        let fill = |filling: &Filling<'_>| {
            for_each_piece(engine, self.len, cost, &|rows| {
                space.with(room, |room| {
                    failure.note(self.add_rows(engine.target, rows.clone(), filling, room).err())
                })
            });
        };
        let bytes = self.len.saturating_mul(cost);
        let table = Table::filled(engine, self.groups, totals, slot, bytes, &fill)?;
        failure.check().map(|()| table)
    }

    /// Chooses the scale of each total from some of the rows, and its place in a slot.
    fn lay_out(&self, engine: &Engine) -> Result<(Vec<Total>, Slot)> {
        let ([stretches, rows], mut samples) = (SCALE_SAMPLE, vec![Vec::new(); self.needs.len()]);
        let is_floating = |need: &Need| matches!(need.kind, Kind::Doubles | Kind::Squares(_));
        let (room, apart) = (self.joint.count() + 1, self.len.div_ceil(stretches).max(KEYED_ROWS));
        Space::for_threads::<Lane>(engine, room)?.with(room, |room: &mut [Lane]| {
            let (squares, readings) = room.split_first_mut().expect("there is room");
            let none = self.groups as u32;
            let sampled = if self.needs.iter().any(is_floating) { self.len } else { 0 };
            for first in (0..sampled).step_by(apart) {
                let (stretch, groups) = (first..self.len.min(first + rows), &mut [0; KEYED_ROWS]);
                let (block, _) = self.read(engine.target, stretch, readings, groups);
                let needs = self.needs.iter().zip(&mut samples);
                for (need, sample) in needs.filter(|(need, _)| is_floating(need)) {
                    let values = self.doubles(engine.target, need, &block, squares);
                    let rows = block.flags(need).iter().zip(block.groups).zip(values);
                    let kept = rows.filter(|&((&flag, &group), _)| flag != 0 && group != none);
                    sample.extend(kept.map(|(_, &value)| value));
                }
            }
        });
        let scale = |(need, sample): (&Need, &Vec<f64>)| match need.kind {
            Kind::Count | Kind::Extreme(_) => Scale::of_integers(1, 1),
            Kind::Integers(width) => Scale::of_integers(self.len, width),
            Kind::Doubles | Kind::Squares(_) => Scale::of_doubles(self.len, sample),
        };
        let total = |pair: (&Need, _)| Total::new(scale(pair), is_floating(pair.0), self.groups);
        let mut totals = self.needs.iter().zip(&samples).map(total).collect::<Result<Vec<_>>>()?;
        let mut place = |mut end: usize, are_extremes: bool| {
            for (total, need) in totals.iter_mut().zip(&self.needs) {
                if matches!(need.kind, Kind::Extreme(_)) == are_extremes {
                    (total.place, end) = (end, end + total.scale.parts);
                }
            }
            end
        };
        let sums = place(0, false).max(1).next_multiple_of(BUNDLE);
        let len = place(sums, true).next_multiple_of(2);
        Ok((totals, Slot { sums, len }))
    }

    /// Also returns whether all keys that are present are inside the groups.
    fn read<'b>(
        &'b self,
        target: Target,
        rows: Range<usize>,
        rooms: &'b mut [Lane],
        groups: &'b mut [u32],
    ) -> (Block<'b>, bool) {
        let (groups, readings) = (&mut groups[..rows.len()], self.joint.read(target, rows, rooms));
        let (keys, count) = (self.keys.values, self.groups as u32);
        let flags = self.keys.flags.map_or(&ALL_PRESENT[..], |flags| readings.get(flags));
        let are_inside = match self.has_long_keys {
            true => find_groups::<i64>(target, readings.get(keys), flags, count, groups),
            false => find_groups::<i32>(target, readings.get(keys), flags, count, groups),
        };
        (Block { readings, groups }, are_inside)
    }

    /// The first row of `block` with a key outside the groups. The block starts at the row `first`.
    #[cold]
    fn find_stray(&self, block: &Block<'_>, first: usize) -> (usize, Error) {
        let key = |row: usize| match self.has_long_keys {
            true => block.values::<i64>(&self.keys)[row],
            false => block.values::<i32>(&self.keys)[row].into(),
        };
        let present = block.flags(&self.keys).iter().enumerate().filter(|(_, flag)| **flag != 0);
        let mut keys = present.map(|(row, _)| (first + row, key(row)));
        match keys.find(|&(_, key)| key.cast_unsigned() >= self.groups as u64) {
            Some((row, key)) => (row, Error::outside("keys", row, key, self.groups)),
            None => (first, invalid!("keys was changed by another thread during the call")),
        }
    }

    /// Fails with the first row that has a fault.
    fn add_rows(
        &self,
        target: Target,
        rows: Range<usize>,
        filling: &Filling<'_>,
        room: &mut [Lane],
    ) -> std::result::Result<(), (usize, Error)> {
        let ([squares, rests], room) = room.split_first_chunk_mut().expect("there is room");
        let (readings, lanes) = room.split_at_mut(self.joint.count());
        let (mut groups, rests) = (Scratch::<i32>::default(), bytemuck::cast_mut(rests));
        let (groups, mut is_first) = (cast_slice_mut(groups.take(KEYED_ROWS)), true);
        filling.with_share(|share| {
            for rows in pieces(rows, KEYED_ROWS) {
                let (block, are_inside) = self.read(target, rows.clone(), readings, groups);
                if !are_inside {
                    return Err(self.find_stray(&block, rows.start));
                }
                for (number, (need, total)) in self.needs.iter().zip(filling.totals).enumerate() {
                    let (flags, lanes) = (block.flags(need), &mut lanes[total.place..]);
                    match need.kind {
                        Kind::Count if need.flags.is_none() && !is_first => {}
                        Kind::Count => count_flags(target, flags, &mut lanes[0]),
                        Kind::Integers(_) => {
                            total.scale.split_integers(target, block.values(need), flags, lanes)
                        }
                        Kind::Extreme(extremes) => {
                            lanes[0][..flags.len()].copy_from_slice(block.values(need));
                            extremes.to_keys(target, flags, &mut lanes[0]);
                        }
                        Kind::Doubles | Kind::Squares(_) => {
                            let values = self.doubles(target, need, &block, squares);
                            if total.scale.split_doubles(target, values, flags, lanes, rests) {
                                self.add_rests(number, &block, rests, filling, &mut share.outliers)
                                    .map_err(|error| (rows.start, error))?;
                            }
                        }
                    }
                }
                filling.add(target, share, block.groups, lanes, &block.readings.following);
                is_first = false;
            }
            Ok(())
        })
    }

    /// The values that a floating total sums. A square that is not ordinary is NaN.
    fn doubles<'b>(
        &self,
        target: Target,
        need: &Need,
        block: &'b Block<'_>,
        room: &'b mut Lane,
    ) -> &'b [f64] {
        let values = block.values::<i64>(need);
        let Kind::Squares(list) = need.kind else { return cast_slice(values) };
        let ((centres, are_whole), room) = (self.centres[list], &mut room[..values.len()]);
        room.iter_mut().zip(block.groups).for_each(|(to, &group)| *to = centres[group as usize]);
        vectorized!(target, _isa => if are_whole {
            for (place, &value) in room.iter_mut().zip(values) {
                let distance = value.abs_diff(*place) as f64;
                *place = word(distance * distance);
            }
        } else {
            for (place, &value) in room.iter_mut().zip(values) {
                let distance = (double(value) - double(*place)).abs();
                let is_odd = (distance >= ORDINARY.end) | (distance < ORDINARY.start) & (distance > 0.0);
                let square = if distance.is_nan() { 0.0 } else { distance * distance };
                *place = word(if is_odd { f64::NAN } else { square });
            }
        });
        cast_slice(room)
    }

    /// The slow path, for what a total's scale could not hold.
    #[cold]
    fn add_rests(
        &self,
        total: usize,
        block: &Block<'_>,
        rests: &[f64; KEYED_ROWS],
        filling: &Filling<'_>,
        outliers: &mut Outliers,
    ) -> Result<()> {
        let need = &self.needs[total];
        for (row, (&rest, &group)) in rests.iter().zip(block.groups).enumerate() {
            match need.kind {
                _ if rest == 0.0 || group as usize == self.groups => {}
                Kind::Squares(list) if rest.is_nan() => {
                    let value = double(block.values(need)[row]);
                    let centre = double(self.centres[list].0[group as usize]);
                    // The same two roundings, nearer to 1.
                    let (distance, exponent) = match (value - centre).abs() < 1.0 {
                        true => (scaled(value - centre, 600), -600),
                        false => (scaled(value, -600) - scaled(centre, -600), 600),
                    };
                    let (square, own) = term_of(distance * distance);
                    outliers.add(total, group, (square, own + 2 * exponent))?;
                }
                _ if rest.is_finite() => outliers.add(total, group, term_of(rest))?,
                _ => filling.totals[total].add_non_finite(group, rest),
            }
        }
        Ok(())
    }
}
