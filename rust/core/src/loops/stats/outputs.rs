//! The inner loops that turn a tile's values into normalised ones.

use fearless_simd::Simd;

use super::{Tile, sums::Lanes};
use crate::{base::*, simd::*};

/// A row of this length is worth a loop with no checks in it.
const LONG_ROW: usize = 6 * LANES;

/// How a value `x` becomes its output. The slices have a number for each group.
#[derive(Clone, Copy)]
pub(crate) enum Formula<'a> {
    /// `x · factor`.
    Product { factor: &'a [f64] },
    /// `x - greatest`.
    Difference { greatest: &'a [f64] },
    /// `(x - greatest) - log`.
    LogSoftmax { greatest: &'a [f64], log: &'a [f64] },
    /// `((x · scale - high) - low) · factor`, with these four in that order.
    Standard([&'a [f64]; 4]),
}

/// A norm's scale and shift for each member of a tile.
#[derive(Clone, Copy)]
pub(crate) struct Affine<'a, T> {
    pub scale: Option<&'a [T]>,
    pub shift: Option<&'a [T]>,
}

impl<T> Affine<'_, T> {
    pub const NONE: Self = Self { scale: None, shift: None };
}

impl Formula<'_> {
    /// Fills `out`, a dense buffer of the tile's part.
    pub fn run<T: Real>(self, target: Target, tile: Tile<T>, affine: Affine<T>, out: &mut [T]) {
        macro_rules! map {
            ($affine:expr, $numbers:expr, |$parameters:pat_param, $x:ident| $y:expr) => {
                vectorized!(target, isa => {
                    let simd = isa.simd();
                    map(simd, tile, $numbers, $affine, out, #[inline(always)] |$parameters, $x| $y)
                })
            };
        }
        match self {
            Self::Product { factor } => map!(None, [factor], |[factor], x| x * factor),
            Self::Difference { greatest } => map!(None, [greatest], |[greatest], x| x - greatest),
            Self::LogSoftmax { greatest, log } => {
                map!(None, [greatest, log], |[greatest, log], x| (x - greatest) - log);
            }
            Self::Standard(numbers) => {
                map!(Some(affine), numbers, |[scale, high, low, factor], x| {
                    ((x * scale - high) - low) * factor
                })
            }
        }
    }
}

/// Scales and shifts `$y`, where `$pick` takes a pack from `$all` of the numbers of either kind.
macro_rules! apply {
    ($affine:expr, $y:ident, |$all:ident| $pick:expr) => {{
        let y = if let Some($all) = $affine.scale { $y * $pick } else { $y };
        if let Some($all) = $affine.shift { y + $pick } else { y }
    }};
}

/// A row's last pack may spill into the next row, which is written afterwards.
#[inline(always)]
fn map<S: Simd, T: Real, const N: usize>(
    simd: S,
    tile: Tile<'_, T>,
    numbers: [&[f64]; N],
    affine: Option<Affine<'_, T>>,
    out: &mut [T],
    formula: impl Fn([Pack<S, T>; N], Pack<S, T>) -> Pack<S, T>,
) {
    let (is_norm, affine) = (affine.is_some(), affine.unwrap_or(Affine::NONE));
    let (count, members) = (tile.part.count(), tile.part.members.len());
    if tile.part.is_columns() {
        for member in 0..members {
            let out = &mut out[member * count..];
            let mut group = 0;
            while group < count {
                let parameters = Lanes { simd, group, is_columns: true }.of_each(numbers);
                let later = (member + ROWS_AHEAD) * tile.rows.pitch + group;
                prefetch_run(tile.rows.address(later), LANES);
                let y = formula(parameters, tile.pack(simd, member, group));
                let y = apply!(affine, y, |all| Pack::splat(simd, all[member].into()));
                y.store_start(&mut out[group..]);
                group += LANES;
            }
        }
        return;
    }
    // A norm has no other loop in which to wait for the memory of the next tile's outputs.
    let (next_tile, all) = (is_norm.then_some(out.len()), tile.rows.row(0));
    if let Some(len) = tile.part.short_row_len() {
        let scale = Pack::load_start(simd, affine.scale.unwrap_or_default());
        let shift = Pack::load_start(simd, affine.shift.unwrap_or_default());
        let (mut values, mut out) = (all, out);
        for group in 0..count {
            fetch_later(out.as_ptr(), next_tile);
            let parameters = Lanes { simd, group, is_columns: false }.of_each(numbers);
            let y = formula(parameters, Pack::load_start(simd, values));
            let y = if affine.scale.is_some() { y * scale } else { y };
            let y = if affine.shift.is_some() { y + shift } else { y };
            y.store_start(out);
            (values, out) = (&values[len..], &mut out[len..]);
        }
        return;
    }
    for (group, row) in tile.part.rows().enumerate() {
        let parameters = Lanes { simd, group, is_columns: false }.of_each(numbers);
        let (values, out) = (&all[row.start..], &mut out[row.start..]);
        let mut member = 0;
        macro_rules! map_one_pack {
            () => {{
                let y = formula(parameters, Pack::load_start(simd, &values[member..]));
                let y = apply!(affine, y, |all| Pack::load_start(simd, &all[member..]));
                y.store_start(&mut out[member..]);
            }};
        }
        if row.len() >= LONG_ROW {
            // From here on no store straddles two cache lines.
            map_one_pack!();
            member = LANES - out.as_ptr().addr() / size_of::<T>() % LANES;
            let packs = values[member..row.len()].as_chunks().0;
            let places = out[member..row.len()].as_chunks_mut().0;
            let len = packs.len() * LANES;
            let scale = affine.scale.map(|scale| &scale[member..][..len]);
            let affine = Affine { scale, shift: affine.shift.map(|shift| &shift[member..][..len]) };
            for (index, (pack, place)) in packs.iter().zip(places).enumerate() {
                fetch_later(place.as_ptr(), next_tile);
                let y = formula(parameters, Pack::load(simd, pack));
                let y = apply!(affine, y, |all| Pack::load(simd, &all.as_chunks().0[index]));
                y.store(place);
            }
            member += len;
        }
        while member < row.len() {
            fetch_later(out.as_ptr().wrapping_add(member), next_tile);
            map_one_pack!();
            member += LANES;
        }
    }
}

fn fetch_later<T>(place: *const T, distance: Option<usize>) {
    if let Some(distance) = distance {
        prefetch_later(place.wrapping_add(distance), LANES);
    }
}
