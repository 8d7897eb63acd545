//! Elementary functions made of plain IEEE operations, which any device can repeat.
//!
//! Every constant and every parenthesis here is part of the results' bits. No formula has a branch, so a
//! loop over one becomes vector code.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

use super::floating::{Bitwise, Floating};

/// Exponentials that may be tiny are first made `2^BIAS` times too large, since subnormal numbers are slow
/// and would round twice.
const BIAS: i32 = 64;
const UNBIAS: f64 = 1.0 / (1_u128 << BIAS) as f64;

/// What differs between the two types. Each polynomial starts with its lowest coefficient.
struct Constants {
    /// The bits of 1, of √½, and of the sign.
    one: u64,
    root_half: u64,
    sign: u64,
    /// The logarithm of 2 in two parts. The first is so short that its multiples are exact.
    ln_2: [f64; 2],
    /// The exponential rounds to zero below the first, and overflows from the second.
    exp_limits: [f64; 2],
    /// `(exp(r) - 1 - r) / r²`, for `|r|` up to half of `ln 2`.
    exp: &'static [f64],
    /// `(2 atanh(v) - 2v) / v³` in powers of `v²`, which is Taylor's series.
    atanh: &'static [f64],
    /// `-log(erfc(a)) / a - 1`, up to the limit at which `erf` rounds to 1.
    erf: (&'static [f64], f64),
    /// `Φ(-a) · exp(a² / 2)` as a quotient, up to the limit at which `a · Φ(-a)` rounds to 0.
    tail: ([&'static [f64]; 2], f64),
}

/// 2/3, 2/5, 2/7 and so on.
const ATANH: [f64; 10] = {
    let (mut series, mut at) = ([0.0; 10], 0);
    while at < series.len() {
        (series[at], at) = (2.0 / (2 * at + 3) as f64, at + 1);
    }
    series
};

/// But for `atanh`, the polynomials are minimax fits for the relative error of the result.
#[rustfmt::skip]
const FLOAT: Constants = Constants {
    one: 1_f32.to_bits() as u64,
    root_half: (FRAC_1_SQRT_2 as f32).to_bits() as u64,
    sign: 1 << 31,
    ln_2: [0.693_145_752, 1.428_606_77e-6],
    exp_limits: [-104.0, 89.0],
    exp: &[0.499_999_94, 0.166_665_211, 0.041_668_269_8, 0.008_368_676_53, 0.001_382_041_14],
    atanh: ATANH.split_at(4).0,
    erf: (&[
        0.12837917, 0.63661754, 0.10280743, -0.01930213, 1.7883799e-4, 1.2706845e-3, -3.8754373e-4,
        4.1581414e-5,
    ], 4.0),
    tail: ([
        &[0.5, 0.43760255, 0.18269578, 0.040443715, 0.004085885],
        &[1.0, 1.67309, 1.2003202, 0.46803984, 0.10138394, 0.010241671],
    ], 14.5),
};

/// Here `exp` is Taylor's series too.
#[rustfmt::skip]
const DOUBLE: Constants = Constants {
    one: 1_f64.to_bits(),
    root_half: FRAC_1_SQRT_2.to_bits(),
    sign: 1 << 63,
    ln_2: [f64::from_bits(0x3fe6_2e42_fee0_0000), f64::from_bits(0x3dea_39ef_3579_3c76)],
    exp_limits: [-746.0, 710.0],
    exp: &[
        1. / 2., 1. / 6., 1. / 24., 1. / 120., 1. / 720., 1. / 5040., 1. / 40_320., 1. / 362_880.,
        1. / 3_628_800., 1. / 39_916_800., 1. / 479_001_600., 1. / 6_227_020_800.,
    ],
    atanh: &ATANH,
    erf: (&[
        0.1283791670955126, 0.63661977236759, 0.10277260330125985, -0.019128446990540823,
        -2.0919489517291567e-4, 1.6962080319681582e-3, -5.901344364371209e-4, 2.591209987918132e-5,
        6.439977347875959e-5, -2.9533731065747066e-5, 3.1049192025287795e-6, 3.2104790416147046e-6,
        -2.110001704575732e-6, 6.247156466647925e-7, -4.360095353050898e-8, -5.0796270478796875e-8,
        2.9047455524978353e-8, -9.161435750463157e-9, 1.9971063331251698e-9,
        -3.1400529506992366e-10, 3.526753304654117e-11, -2.6977621827573523e-12,
        1.2623432945196697e-13, -2.7290344327245955e-15,
    ], 6.0),
    tail: ([
        &[
            0.5, 0.7744271092386626, 0.5933918370218823, 0.28886054039219444, 0.09748528780609311,
            0.023556300948143427, 4.075093849368056e-3, 4.883311579427583e-4, 3.706133037743012e-5,
            1.3769102696428878e-6,
        ],
        &[
            1.0, 2.346738779280184, 2.55921031426904, 1.7122676090112314, 0.7806995211021438,
            0.2543883143192164, 0.06026405232158787, 0.010307644431719424, 1.227516090301812e-3,
            9.289897861729454e-5, 3.4514022135273928e-6,
        ],
    ], 38.7),
};

#[inline(always)]
const fn constants<R: Floating>() -> &'static Constants {
    if R::IS_DOUBLE { &DOUBLE } else { &FLOAT }
}

/// Horner's rule on pairs of terms, which is half as deep as on single ones. It is written out, since after
/// a loop the compiler no longer interleaves the vectors of a pack.
macro_rules! polynomial {
    ($x:ident, $terms:expr) => { polynomial!($x, $terms, 22 20 18 16 14 12 10 8 6 4 2 0) };
    ($x:ident, $terms:expr, $($at:literal)+) => {{
        const { assert!($terms.len() <= 24) };
        let (square, term, mut sum) = ($x * $x, #[inline(always)] |at: usize| $x.like($terms[at]), $x);
        $(match const { $terms.len().saturating_sub($at) } {
            0 => _ = sum,
            1 => sum = term($at),
            2 => sum = term($at) + term($at + 1) * $x,
            _ => sum = (term($at) + term($at + 1) * $x) + square * sum,
        })+
        sum
    }};
}

/// Adding it rounds to a whole number `k`, and leaves the exponent field of `2^(k + bias)` in the low bits.
#[inline(always)]
fn magic<R: Floating>(like: R, bias: i32) -> R {
    let one = if R::IS_DOUBLE { 1023 } else { 127 };
    like.like((3_u64 << (R::FRACTION_BITS - 1)) as f64 + f64::from(one + bias))
}

/// Splits `exp(t + extra)` into `(1 + q) · 2^k`, and returns `q` and the power with the bias of `magic`.
#[inline(always)]
fn exp_parts<R: Floating>(t: R, extra: Option<R>, magic: R) -> (R, R) {
    let Constants { ln_2, .. } = constants::<R>();
    let rounded = if let Some(extra) = extra { t + extra } else { t } * t.like(LOG2_E) + magic;
    let k = rounded - magic;
    let r = (t - k * t.like(ln_2[0])) - k * t.like(ln_2[1]);
    let r = if let Some(extra) = extra { r + extra } else { r };
    (r + (r * r) * polynomial!(r, constants::<R>().exp), rounded.to_exponent())
}

/// `2^64 · exp(t)`, for a `t` that is at most 0, or NaN.
#[inline(always)]
pub(crate) fn biased_exp<R: Floating>(t: R) -> R {
    let (q, power) = exp_parts(t, None, magic(t, BIAS));
    t.if_below(t.like(constants::<R>().exp_limits[0]), t.like(0.0), (t.like(1.0) + q) * power)
}

/// `exp(t) - 1`, for a `t` of modest size.
#[inline(always)]
fn exp_minus_one<L: Bitwise>(t: L) -> L {
    let (q, power) = exp_parts(t, None, magic(t, 0));
    power * q + (power - t.like(1.0))
}

/// `|x|`, but no more than `limit`. A NaN stays.
#[inline(always)]
fn magnitude_to<L: Bitwise>(limit: f64, x: L) -> L {
    let (a, limit) = (x.and(L::with_bits(constants::<L>().sign - 1)), x.like(limit));
    limit.if_below(a, limit, a)
}

/// `a`, which is not negative, with the sign of `x`.
#[inline(always)]
fn signed_as<L: Bitwise>(x: L, a: L) -> L {
    a.or(x.and(L::with_bits(constants::<L>().sign)))
}

/// `2^k · exp(r)`, with the power applied in two steps, so that only the last can leave the normal range.
#[inline(always)]
pub(crate) fn exp<L: Bitwise>(x: L) -> L {
    let ([low, high], zero) = (constants::<L>().exp_limits, x.like(0.0));
    let (low, high) = (x.like(low), x.like(high));
    let t = high.if_below(x, high, x);
    let (q, power) =
        exp_parts(t.if_below(low, low, t), None, x.if_below(zero, magic(x, BIAS), magic(x, -1)));
    (x.like(1.0) + q) * power * x.if_below(low, zero, x.if_below(zero, x.like(UNBIAS), x.like(2.0)))
}

/// `log(x) - bias · log(2)` for a normal `x = 2^k · (1 + f)`, from `log(1 + f) = 2 atanh(v)`.
#[inline(always)]
fn normal_log<L: Bitwise>(x: L, bias: L) -> L {
    let &Constants { one, root_half, ln_2, atanh, .. } = constants::<L>();
    let (moved, whole) = (x.plus_bits(L::with_bits(one - root_half)), magic(x, 0));
    let k = x.like((3_u64 << (L::FRACTION_BITS - 1)) as f64).or(moved.exponent_field())
        - (whole + bias);
    let fraction = moved.and(L::with_bits((1 << L::FRACTION_BITS) - 1));
    let f = fraction.plus_bits(L::with_bits(root_half)) - x.like(1.0);
    // 2v is f - vf, which keeps the rounding of v out of the leading term.
    let v = f / (x.like(2.0) + f);
    let (w, mut series) = (v * v, x.like(atanh[atanh.len() - 1]));
    for at in (0..atanh.len() - 1).rev() {
        series = x.like(atanh[at]) + w * series;
    }
    k * x.like(ln_2[0]) + (f - (v * (f - w * series) - k * x.like(ln_2[1])))
}

/// `log(sum / 2^64)`, where `sum` is at least `2^64`, or NaN.
#[inline(always)]
pub(crate) fn unbiased_log<L: Bitwise>(sum: L) -> L {
    sum.if_below(sum.like(f64::INFINITY), normal_log(sum, sum.like(BIAS.into())), sum)
}

/// See [`normal_log`]. A subnormal number is scaled up first.
#[inline(always)]
pub(crate) fn log<L: Bitwise>(x: L) -> L {
    let (least, zero) = (L::with_bits(1 << L::FRACTION_BITS), x.like(0.0));
    let scaled = x * x.if_below(least, x.like(1.0 / UNBIAS), x.like(1.0));
    let log = normal_log(scaled, x.if_below(least, x.like(BIAS.into()), zero));
    let special = x.if_below(zero, x.like(f64::NAN), x.like(f64::NEG_INFINITY));
    x.if_below(x.like(f64::INFINITY), zero.if_below(x, log, special), x)
}

/// `e / (e + 2)`, with `e = exp(2|x|) - 1`.
#[inline(always)]
pub(crate) fn tanh<L: Bitwise>(x: L) -> L {
    let a = magnitude_to(20.0, x);
    let e = exp_minus_one(a + a);
    signed_as(x, e / (e + x.like(2.0)))
}

/// `1 / (1 + e)`, or below zero `e / (1 + e)`, with `e = exp(-|x|)`.
#[inline(always)]
pub(crate) fn sigmoid<L: Bitwise>(x: L) -> L {
    let (one, limit) = (x.like(1.0), -constants::<L>().exp_limits[0]);
    let a = magnitude_to(limit, x);
    let (q, power) = exp_parts(x.like(0.0) - a, None, magic(x, BIAS));
    let e = (one + q) * power * a.if_below(x.like(limit), x.like(UNBIAS), x.like(0.0));
    x.if_below(x.like(0.0), e, one) / (one + e)
}

/// `1 - exp(log erfc |x|)`, with a polynomial for the logarithm.
#[inline(always)]
pub(crate) fn erf<L: Bitwise>(x: L) -> L {
    let (a, zero) = (magnitude_to(constants::<L>().erf.1, x), x.like(0.0));
    signed_as(x, zero - exp_minus_one((zero - a) - a * polynomial!(a, constants::<L>().erf.0)))
}

/// `max(x, 0) - a · Φ(-a)`, with `a = |x|`, so the lower tail never cancels.
#[inline(always)]
pub(crate) fn gelu<L: Bitwise>(x: L) -> L {
    let limit = constants::<L>().tail.1;
    let (a, zero, half) = (magnitude_to(limit, x), x.like(0.0), x.like(-0.5));
    // The exponential magnifies the rounding of a², so the square of a's leading bits is kept apart, exact.
    let head = a.and(L::with_bits(u64::MAX << (L::FRACTION_BITS / 2 + 1)));
    let (q, power) =
        exp_parts(half * head * head, Some(half * (a + head) * (a - head)), magic(x, BIAS));
    let (above, below) =
        (polynomial!(a, constants::<L>().tail.0[0]), polynomial!(a, constants::<L>().tail.0[1]));
    let scaled = (x.like(1.0) + q) * power * a * (above / below);
    let tail = scaled * a.if_below(x.like(limit), x.like(UNBIAS), zero);
    x.if_below(zero, x.like(-0.0), x) - tail
}
