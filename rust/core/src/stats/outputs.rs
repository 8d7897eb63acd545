//! The inner loops that turn a tile's values into normalised ones.

use fearless_simd::Simd;

use super::part::Tile;
use super::sums::Lanes;
use crate::simd::{Isa, LANES, Pack, Real, Target, biased_exp, vectorized};

/// How a value `x` becomes its output. The slices have a number for each group.
#[derive(Clone, Copy)]
pub(super) enum Formula<'a> {
    /// `x · factor`.
    Product { factor: &'a [f64] },
    /// The biased exponential of `x - greatest`, times `factor`.
    Softmax { greatest: &'a [f64], factor: &'a [f64] },
    /// `(x - greatest) - log`.
    LogSoftmax { greatest: &'a [f64], log: &'a [f64] },
    /// `((x · scale - high) - low) · factor`, with these four in that order.
    Standard([&'a [f64]; 4]),
}

/// A norm's scale and shift for each member of a tile.
#[derive(Clone, Copy)]
pub(super) struct Affine<'a, T> {
    pub scale: Option<&'a [T]>,
    pub shift: Option<&'a [T]>,
}

impl Formula<'_> {
    /// Fills `out`, a dense buffer of the tile's part.
    pub fn run<T: Real>(
        self,
        target: Target,
        tile: Tile<'_, T>,
        affine: Affine<'_, T>,
        out: &mut [T],
    ) {
        let plain = Affine { scale: None, shift: None };
        macro_rules! map {
            ($affine:expr, $numbers:expr, |$simd:pat_param, $parameters:pat_param, $x:ident| $y:expr) => {
                vectorized!(target, isa => {
                    map(isa.simd(), tile, $numbers, $affine, out, #[inline(always)] |$simd, $parameters, $x| $y)
                })
            };
        }
        match self {
            Self::Product { factor } => map!(plain, [factor], |_, [factor], x| x * factor),
            Self::Softmax { greatest, factor } => {
                map!(plain, [greatest, factor], |simd, [greatest, factor], x| {
                    biased_exp(simd, x - greatest) * factor
                });
            }
            Self::LogSoftmax { greatest, log } => {
                map!(plain, [greatest, log], |_, [greatest, log], x| (x - greatest) - log);
            }
            Self::Standard(numbers) => map!(affine, numbers, |_, [scale, high, low, factor], x| {
                ((x * scale - high) - low) * factor
            }),
        }
    }
}

/// A row's last pack may spill into the next row, which is written afterwards.
#[inline(always)]
fn map<S: Simd, T: Real, const N: usize>(
    simd: S,
    tile: Tile<'_, T>,
    numbers: [&[f64]; N],
    affine: Affine<'_, T>,
    out: &mut [T],
    formula: impl Fn(S, [Pack<S, T>; N], Pack<S, T>) -> Pack<S, T>,
) {
    let (count, members) = (tile.part.count(), tile.part.members.len());
    if tile.part.is_columns() {
        for member in 0..members {
            let (values, out) = (&tile.values[member * tile.pitch..], &mut out[member * count..]);
            let mut group = 0;
            while group < count {
                let parameters = parameters(Lanes { simd, group, is_columns: true }, numbers);
                let y = formula(simd, parameters, Pack::load_start(simd, &values[group..]));
                let y = affine.apply(
                    y,
                    #[inline(always)]
                    |all| Pack::splat(simd, all[member].into()),
                );
                y.store_start(&mut out[group..]);
                group += LANES;
            }
        }
        return;
    }
    for group in 0..count {
        let parameters = parameters(Lanes { simd, group, is_columns: false }, numbers);
        let row = tile.part.row(group);
        let (values, out) = (&tile.values[row.start..], &mut out[row.start..]);
        let mut member = 0;
        while member < row.len() {
            let y = formula(simd, parameters, Pack::load_start(simd, &values[member..]));
            let y = affine.apply(
                y,
                #[inline(always)]
                |all| Pack::load_start(simd, &all[member..]),
            );
            y.store_start(&mut out[member..]);
            member += LANES;
        }
    }
}

#[inline(always)]
fn parameters<S: Simd, T: Real, const N: usize>(
    lanes: Lanes<S>,
    numbers: [&[f64]; N],
) -> [Pack<S, T>; N] {
    let mut packs = [lanes.of(numbers[0]); N];
    for index in 1..N {
        packs[index] = lanes.of(numbers[index]);
    }
    packs
}

impl<T: Real> Affine<'_, T> {
    #[inline(always)]
    fn apply<S: Simd>(self, mut y: Pack<S, T>, pick: impl Fn(&[T]) -> Pack<S, T>) -> Pack<S, T> {
        if let Some(scale) = self.scale {
            y = y * pick(scale);
        }
        if let Some(shift) = self.shift {
            y = y + pick(shift);
        }
        y
    }
}
