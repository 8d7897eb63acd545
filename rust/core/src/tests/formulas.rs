//! The formulas of `ops/stats/formulas.md`, as plain loops that share no code with the kernels.
//!
//! A float is held in a double here. Rounding a double's sum or product to a float gives the float's own.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};
use std::sync::LazyLock;

use crate::Stat;

/// A group's members, of which some may be absent.
pub type Group = [Option<f64>];

/// The formulas for a `float` or a `double` output.
#[derive(Clone, Copy)]
pub struct Formulas {
    pub is_double: bool,
}

struct Moments {
    count: f64,
    scale: f64,
    centre: f64,
    offset: f64,
    sum_of_squares: f64,
    spread: f64,
}

const LN_2: [f64; 2] = [6.931_471_803_691_238e-1, 1.908_214_929_270_587_7e-10];

static DOUBLE_SERIES: LazyLock<Vec<f64>> =
    LazyLock::new(|| (2..14).map(|j| 1.0 / (1..=j).map(f64::from).product::<f64>()).collect());

static FLOAT_SERIES: LazyLock<[f64; 6]> = LazyLock::new(|| {
    [0x3eff_fffe, 0x3e2a_aa49, 0x3d2a_ac59, 0x3c09_1cc6, 0x3ab5_259b, 0].map(float)
});

fn float(bits: u32) -> f64 {
    f32::from_bits(bits).into()
}

fn sum(group: &Group, term: impl Fn(f64) -> f64) -> f64 {
    let block_total = |block: &Group| {
        let mut lanes = [0.0; 16];
        for (index, member) in block.iter().enumerate() {
            lanes[index % 16] += member.map_or(0.0, &term);
        }
        for half in [8, 4, 2, 1] {
            (0..half).for_each(|lane| lanes[lane] += lanes[lane + half]);
        }
        lanes[0]
    };
    let mut totals: Vec<f64> = group.chunks(512).map(block_total).collect();
    while totals.len() > 1 {
        totals = totals.chunks(2).map(|pair| pair[0] + pair.get(1).unwrap_or(&0.0)).collect();
    }
    totals.first().copied().unwrap_or(0.0)
}

fn log(biased: f64) -> f64 {
    if biased.is_nan() || biased == 0.0 {
        return f64::NAN;
    }
    let (mut fraction, mut k) = (biased, -64.0);
    while fraction >= 2.0 * FRAC_1_SQRT_2 {
        (fraction, k) = (fraction / 2.0, k + 1.0);
    }
    let f = fraction - 1.0;
    let v = f / (2.0 + f);
    let w = v * v;
    let h = (1..=10).rev().fold(0.0, |h, j| 2.0 / f64::from(2 * j + 1) + w * h);
    k * LN_2[0] + (f - (v * (f - w * h) - k * LN_2[1]))
}

fn two_to(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

impl Formulas {
    pub fn round(self, value: f64) -> f64 {
        if self.is_double { value } else { f64::from(value as f32) }
    }

    fn largest(self) -> f64 {
        if self.is_double { f64::MAX } else { f32::MAX.into() }
    }

    fn exp(self, t: f64) -> f64 {
        if t.is_nan() || t < if self.is_double { -746.0 } else { -104.0 } {
            return if t.is_nan() { t } else { 0.0 };
        }
        let (magic, ln_2, series) = match self.is_double {
            true => (6_755_399_441_056_831.0, LN_2, &DOUBLE_SERIES[..]),
            false => (12_583_103.0, [float(0x3f31_7200), float(0x35bf_be8e)], &FLOAT_SERIES[..]),
        };
        let add_product = |a: f64, b: f64, c: f64| self.round(a + self.round(b * c));
        let k = add_product(magic, t, self.round(LOG2_E)) - magic;
        let r = add_product(add_product(t, -k, ln_2[0]), -k, ln_2[1]);
        let q = self.round(r * r);
        let pairs = series.chunks(2).rev().map(|pair| add_product(pair[0], pair[1], r));
        let h = pairs.fold(0.0, |h, pair| add_product(pair, q, h));
        self.round(1.0 + add_product(r, q, h)) * two_to(k as i32 + 64)
    }

    fn moments(self, group: &Group, is_centred: bool, epsilon: f64) -> Moments {
        let (low, high, step, share) = match self.is_double {
            true => (two_to(-700), two_to(900), two_to(600), 0.25),
            false => (two_to(-100), two_to(100), two_to(70), 1.0 - two_to(-16)),
        };
        let count = group.iter().flatten().count() as f64;
        let (mut scale, mut centre) = (1.0, 0.0);
        let squares = sum(group, |x| x * x);
        if squares > high {
            scale = 1.0 / step;
        } else if squares + epsilon < low {
            scale = step;
        }
        for moves in 0.. {
            let distance = |x: f64| x * scale - centre * scale;
            let squares = sum(group, |x| distance(x) * distance(x));
            let total = if is_centred { sum(group, distance) } else { 0.0 };
            let offset = if is_centred { total / count } else { 0.0 };
            if moves == 2
                || total == 0.0
                || !squares.is_finite()
                || total * offset < share * squares
            {
                let spread = squares - total * offset;
                return Moments { count, scale, centre, offset, sum_of_squares: squares, spread };
            }
            let mean = (centre * scale + offset) / scale;
            centre = self.round(mean.clamp(-self.largest(), self.largest()));
        }
        unreachable!()
    }

    /// The greatest member, and the biased sum of exponentials.
    fn exponentials(self, group: &Group) -> (f64, f64) {
        let greatest = group.iter().flatten().fold(f64::NEG_INFINITY, |a, &b| a.max(b));
        (greatest, sum(group, |x| self.exp(self.round(x - greatest))))
    }

    pub fn stat(self, stat: Stat, group: &Group) -> f64 {
        let variance = |lost: f64| {
            let Moments { count, scale, spread, .. } = self.moments(group, true, 0.0);
            (spread / (count - lost), scale)
        };
        let whole = |(variance, scale): (f64, f64)| variance / scale / scale;
        let root = |(variance, scale): (f64, f64)| variance.sqrt() / scale;
        self.round(match stat {
            Stat::Count => return group.iter().flatten().count() as f64,
            Stat::Variance => whole(variance(0.0)),
            Stat::SampleVariance => whole(variance(1.0)),
            Stat::Deviation => root(variance(0.0)),
            Stat::SampleDeviation => root(variance(1.0)),
            Stat::Norm => {
                let Moments { spread, scale, .. } = self.moments(group, false, 0.0);
                root((spread, scale))
            }
            Stat::LogSumExp if group.iter().flatten().any(|x| x.is_nan()) => f64::NAN,
            Stat::LogSumExp => match self.exponentials(group) {
                (greatest, sum) if greatest.is_infinite() || log(sum) == 0.0 => greatest,
                (greatest, sum) => greatest + log(sum),
            },
        })
    }

    pub fn softmax(self, group: &Group) -> Vec<f64> {
        let (greatest, sum) = self.exponentials(group);
        let output = |x| self.round(self.exp(self.round(x - greatest)) * self.round(1.0 / sum));
        group.iter().map(|member| member.map_or(0.0, output)).collect()
    }

    pub fn log_softmax(self, group: &Group) -> Vec<f64> {
        let (greatest, sum) = self.exponentials(group);
        let log = self.round(log(sum));
        let output = |x| self.round(self.round(x - greatest) - log);
        group.iter().map(|member| member.map_or(f64::NEG_INFINITY, output)).collect()
    }

    /// A layer norm or an RMS norm, before its scale and shift.
    pub fn norm(self, group: &Group, is_centred: bool, epsilon: f64) -> Vec<f64> {
        let Moments { count, scale, centre, offset, sum_of_squares, spread } =
            self.moments(group, is_centred, epsilon);
        let factor = match 1.0 / (spread / count + epsilon * scale * scale).sqrt() {
            _ if !sum_of_squares.is_finite() => f64::NAN,
            factor if epsilon > 0.0 && factor > self.largest() => self.largest(),
            factor => self.round(factor),
        };
        let high = self.round(centre * scale + offset);
        let low = self.round((centre * scale - high) + offset);
        let output =
            |x| self.round(self.round(self.round(self.round(x * scale) - high) - low) * factor);
        group.iter().flatten().map(|&x| output(x)).collect()
    }
}
