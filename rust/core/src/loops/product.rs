//! Floating products in tile order, with an exponent that has no limits.
//!
//! Each factor is split into a mantissa from √½ to √2, and a power of two. A tile of such mantissas can't
//! leave the range of a float, and rounds as the factors themselves would. The exponents are only added.
//! Vectors always run across sequences, so the tiles of a single one are first turned into columns.

use bytemuck::{Pod, Zeroable};

use super::{BLOCK_LEVEL, Kernel, sequence::Sequence, tally::LEVELS};
use crate::{base::*, simd::*, view::*};

/// `mantissa · 2^exponent`. The mantissa is a value of the product's type.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Scaled {
    mantissa: f64,
    exponent: i64,
}

// SAFETY: it is two plain numbers, with no padding.
unsafe impl Zeroable for Scaled {}
// SAFETY: as above.
unsafe impl Pod for Scaled {}

/// Beyond this exponent any mantissa rounds to zero or infinity, whatever one tile adds to it.
const FAR_EXPONENT: i64 = 1 << 24;

/// Returns the mantissa and the exponent. Zeros, infinities and NaN are their own mantissas.
#[inline(always)]
fn split<T: Real>(value: T) -> (T, i32) {
    let is_tiny = value.magnitude() < T::nearest(T::MIN_POSITIVE);
    let normal = value.times(if is_tiny { T::nearest(2_f64.powi(64)) } else { T::ONE });
    let (mantissa, exponent) = normal.split_near_one();
    #[allow(clippy::neg_cmp_op_on_partial_ord, reason = "it must hold for NaN")]
    let is_special = (value == T::ZERO) | !(value.magnitude() < T::GREATEST);
    if is_special { (value, 0) } else { (mantissa, exponent - if is_tiny { 64 } else { 0 }) }
}

/// Rounds `mantissa · 2^exponent` once. The mantissa is within `2^±70`.
#[inline(always)]
fn join<T: Real>(mantissa: T, exponent: i32) -> T {
    let power = |exponent: i32| f64::from_bits(((i64::from(exponent) + 1023) as u64) << 52);
    if T::IS_DOUBLE {
        let exponent = exponent.clamp(-1200, 1200);
        T::nearest(mantissa.to_f64() * power(exponent >> 1) * power(exponent - (exponent >> 1)))
    } else {
        T::nearest(mantissa.to_f64() * power(exponent.clamp(-300, 300)))
    }
}

impl Scaled {
    const ONE: Self = Self { mantissa: 1.0, exponent: 0 };

    fn of<T: Real>(mantissa: T, exponent: i64) -> Self {
        let (mantissa, more) = split(mantissa);
        Self { mantissa: mantissa.to_f64(), exponent: exponent + i64::from(more) }
    }

    fn times<T: Real>(self, other: Self) -> Self {
        let mantissa = T::nearest(self.mantissa).times(T::nearest(other.mantissa));
        Self::of(mantissa, self.exponent + other.exponent)
    }

    pub fn rounded<T: Real>(self) -> T {
        join(T::nearest(self.mantissa), self.exponent.clamp(-FAR_EXPONENT, FAR_EXPONENT) as i32)
    }
}

/// The open tile at each level of one product: see [`Tally`](super::tally::Tally).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Levels {
    count: usize,
    open: [Scaled; LEVELS],
}

impl Levels {
    pub const EMPTY: Self = Self { count: 0, open: [Scaled::ONE; LEVELS] };

    /// Takes in an entry of `level`. All lower levels must be empty.
    pub fn push<T: Real>(&mut self, kernel: Kernel<T>, level: usize, entry: Scaled) {
        self.open[level] = self.open[level].times::<T>(entry);
        self.count += kernel.span(level);
        let is_full = |level: &usize| self.count & (kernel.span(level + 1) - 1) == 0;
        for level in (level..LEVELS - 1).take_while(is_full) {
            self.open[level + 1] = self.open[level + 1].times::<T>(self.open[level]);
            self.open[level] = Scaled::ONE;
        }
    }

    pub fn total<T: Real>(&self) -> Scaled {
        self.open[1..].iter().fold(self.open[0], |total, &above| above.times::<T>(total))
    }
}

/// The open tiles of products that advance together, and what lies before those.
pub(crate) struct Products<T> {
    kernel: Kernel<T>,
    width: usize,
    count: usize,
    mantissas: [T; PRODUCT_LANES],
    exponents: [i32; PRODUCT_LANES],
    /// The mantissas of the higher levels, and the sum of their exponents.
    carries: [[T; PRODUCT_LANES]; LEVELS - 1],
    carried: [i32; PRODUCT_LANES],
    above: [Levels; PRODUCT_LANES],
}

impl<T: Real> Products<T> {
    pub fn new(kernel: Kernel<T>) -> Self {
        let (mantissas, exponents) = ([T::ONE; PRODUCT_LANES], [0; PRODUCT_LANES]);
        let (carries, above) = ([mantissas; LEVELS - 1], [Levels::EMPTY; PRODUCT_LANES]);
        let carried = exponents;
        Self { kernel, width: 0, count: 0, mantissas, exponents, carries, carried, above }
    }

    /// Starts `width` new products.
    pub fn restart(&mut self, width: usize) {
        if self.count >= self.kernel.tile() {
            (0..self.width).for_each(|lane| self.carry(lane, Levels::EMPTY));
        }
        self.mantissas[..width].fill(T::ONE);
        self.exponents[..width].fill(0);
        (self.width, self.count) = (width, 0);
    }

    /// Takes in the first `count` rows. With `scanned`, it stores the results after, or before, each
    /// in rows of the same pitch.
    pub fn take(&mut self, rows: Rows<'_, T>, count: usize, mut scanned: Option<(bool, &mut [T])>) {
        let (tile, mut done) = (self.kernel.tile(), 0);
        while done < count {
            let (rows, now) = (rows.skip(done), (tile - self.count % tile).min(count - done));
            match &mut scanned {
                Some((is_exclusive, out)) => {
                    self.scan_tile(rows, now, *is_exclusive, &mut out[done * rows.pitch..]);
                }
                None => self.fold_tile(rows, now),
            }
            (done, self.count) = (done + now, self.count + now);
            let closed = if self.count.is_multiple_of(tile) { self.width } else { 0 };
            for lane in 0..closed {
                let mut levels = self.above[lane];
                levels.push(self.kernel, 1, self.open(lane));
                self.carry(lane, levels);
            }
        }
    }

    pub fn total(&self, lane: usize) -> Scaled {
        let mut levels = self.above[lane];
        levels.open[0] = self.open(lane);
        if self.count < self.kernel.tile() { levels.open[0] } else { levels.total::<T>() }
    }

    fn open(&self, lane: usize) -> Scaled {
        Scaled::of(self.mantissas[lane], self.exponents[lane].into())
    }

    /// Starts a new tile in `lane`, after what `levels` have had.
    fn carry(&mut self, lane: usize, levels: Levels) {
        for (carries, open) in self.carries.iter_mut().zip(&levels.open[1..]) {
            carries[lane] = T::nearest(open.mantissa);
        }
        let carried: i64 = levels.open[1..].iter().map(|open| open.exponent).sum();
        self.carried[lane] = carried.clamp(-FAR_EXPONENT, FAR_EXPONENT) as i32;
        (self.mantissas[lane], self.exponents[lane], self.above[lane]) = (T::ONE, 0, levels);
    }

    #[inline(never)]
    fn fold_tile(&mut self, rows: Rows<'_, T>, count: usize) {
        let mantissas = &mut self.mantissas[..self.width];
        let exponents = &mut self.exponents[..self.width];
        vectorized!(self.kernel.target, _isa => {
            for row in 0..count {
                let products = mantissas.iter_mut().zip(&mut *exponents);
                for ((mantissa, exponent), &value) in products.zip(rows.row(row)) {
                    let (factor, power) = split(value);
                    (*mantissa, *exponent) = (mantissa.times(factor), exponent.wrapping_add(power));
                }
            }
        });
    }

    #[inline(never)]
    fn scan_tile(&mut self, rows: Rows<'_, T>, count: usize, is_exclusive: bool, out: &mut [T]) {
        let width = self.width.min(PRODUCT_LANES);
        vectorized!(self.kernel.target, _isa => {
            for row in 0..count {
                let values = &rows.row(row)[..width];
                let out = &mut out[row * rows.pitch..][..width];
                for lane in 0..width {
                    let before = (self.mantissas[lane], self.exponents[lane]);
                    let (factor, power) = split(values[lane]);
                    let after = (before.0.times(factor), before.1.wrapping_add(power));
                    let (mut mantissa, exponent) = if is_exclusive { before } else { after };
                    for carries in &self.carries {
                        mantissa = carries[lane].times(mantissa);
                    }
                    out[lane] = join(mantissa, exponent.wrapping_add(self.carried[lane]));
                    (self.mantissas[lane], self.exponents[lane]) = after;
                }
            }
        });
    }
}

/// One product.
#[derive(Clone)]
pub(crate) struct Product<T> {
    pub kernel: Kernel<T>,
    pub levels: Levels,
}

impl<T: Real> Product<T> {
    pub fn new(kernel: Kernel<T>) -> Self {
        Self { kernel, levels: Levels::EMPTY }
    }

    /// Takes in `values`. With `scanned`, it stores the result after, or before, each.
    fn extend(&mut self, values: &[T], mut scanned: Option<(bool, &mut [T])>) {
        let (kernel, tile, mut done) = (self.kernel, self.kernel.tile(), 0);
        let (mut lanes, mut room) = (None, Scratch::<T>::default());
        while done < values.len() {
            let tiles = ((values.len() - done) / tile).min(PRODUCT_LANES);
            if tiles == 0 || !self.levels.count.is_multiple_of(tile) {
                let before = self.levels;
                self.levels.push(kernel, 0, Scaled::of(values[done], 0));
                if let Some((is_exclusive, out)) = &mut scanned {
                    let levels = if *is_exclusive { &before } else { &self.levels };
                    out[done] = levels.total::<T>().rounded();
                }
                done += 1;
                continue;
            }
            let lanes = lanes.get_or_insert_with(|| Products::new(kernel));
            let now = done..done + tiles * tile;
            let (columns, results) = room.take(2 * now.len()).split_at_mut(now.len());
            transpose(kernel.target, &values[now.clone()], tile, columns);
            lanes.restart(tiles);
            lanes.fold_tile(Rows::dense(columns, tiles), tile);
            for lane in 0..tiles {
                let before = self.levels;
                self.levels.push(kernel, 1, lanes.open(lane));
                scanned.as_ref().inspect(|_| lanes.carry(lane, before));
            }
            if let Some((is_exclusive, out)) = &mut scanned {
                lanes.scan_tile(Rows::dense(columns, tiles), tile, *is_exclusive, results);
                transpose(kernel.target, results, tiles, &mut out[now.clone()]);
            }
            done = now.end;
        }
    }
}

impl<T: Real> Sequence<T> for Product<T> {
    type Total = Scaled;

    fn kernel(&self) -> Kernel<T> {
        self.kernel
    }

    fn count(&self) -> usize {
        self.levels.count
    }

    fn take(&mut self, source: &Source<'_, T>, span: Span<'_>) {
        source.for_each(span, &mut Scratch::default(), |_, values| self.extend(values, None));
    }

    fn scan(&mut self, is_exclusive: bool, values: &[T], out: &mut [T], _: &mut Scratch<T>) {
        self.extend(values, Some((is_exclusive, out)));
    }

    fn total_blocks(kernel: Kernel<T>, source: &Source<'_, T>, span: Span, totals: &mut [Scaled]) {
        for (block, total) in pieces(0..span.len(), kernel.span(BLOCK_LEVEL)).zip(totals) {
            let mut product = Self::new(kernel);
            product.take(source, span.slice(block));
            *total = product.levels.total::<T>();
        }
    }

    fn take_blocks(&mut self, totals: &[Scaled]) {
        totals.iter().for_each(|&total| self.levels.push(self.kernel, BLOCK_LEVEL, total));
    }
}
