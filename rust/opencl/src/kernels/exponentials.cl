// The logarithm of a sum of exponentials, and softmax, by the formulas of the core's `Stat`. The
// first pass finds the greatest member. The choice is not zero for logSoftmax.

#define LN2_HIGH 0x1.62e42feep-1
#define LN2_LOW 0x1.a39ef35793c76p-33

// 2^64 times the exponential of t, which is not above 0.
INLINE T biased_exp(T t) {
#if WIDTH == 4
    const T magic = 12583103.0f, shifted = t * 0x1.715476p+0f + magic, k = shifted - magic;
    const T r = (t - k * 0x1.62e4p-1f) - k * 0x1.7f7d1cp-20f, q = r * r;
    const T h = (0x1.fffffcp-2f + 0x1.555492p-3f * r)
        + q * ((0x1.5558b2p-5f + 0x1.12398cp-7f * r) + q * 0x1.6a4b36p-10f);
    const T result = (1 + (r + q * h)) * as_float(as_uint(shifted) << 23);
    return t < -104.0f ? 0 : result;
#else
    const T magic = 6755399441056831.0, shifted = t * 0x1.71547652b82fep+0 + magic;
    const T k = shifted - magic, r = (t - k * LN2_HIGH) - k * LN2_LOW, q = r * r;
    T h = 1.0 / 479001600 + 1.0 / 6227020800 * r;
    h = (1.0 / 3628800 + 1.0 / 39916800 * r) + q * h;
    h = (1.0 / 40320 + 1.0 / 362880 * r) + q * h;
    h = (1.0 / 720 + 1.0 / 5040 * r) + q * h;
    h = (1.0 / 24 + 1.0 / 120 * r) + q * h;
    h = (1.0 / 2 + 1.0 / 6 * r) + q * h;
    const T result = (1 + (r + q * h)) * as_double(as_ulong(shifted) << 52);
    return t < -746.0 ? 0 : result;
#endif
}

// The logarithm of sum / 2^64.
INLINE double unbiased_log(double sum) {
    const ulong exponent = (as_ulong(sum) - 0x3fe6a09e667f3bcd) >> 52;
    const double k = (int)exponent - 64, f = as_double(as_ulong(sum) - (exponent << 52)) - 1;
    const double v = f / (2 + f), w = v * v;
    double h = 2.0 / 21;
    ALWAYS_UNROLL for (int j = 19; j >= 3; j -= 2) {
        h = 2.0 / j + w * h;
    }
    return sum != sum ? sum : k * LN2_HIGH + (f - (v * (f - w * h) - k * LN2_LOW));
}

typedef struct {
    double sum;
    T greatest;
} Total;

typedef struct {
    T greatest;
    T result;  // for softmax: its factor, or the logarithm that it subtracts
    uint is_done;
} State;

#define START ((State){0, 0, false})
#define NOTHING(share) ((Total){0, -INFINITY})

INLINE Total merge(bool is_first, Total a, Total b) {
    if (is_first) {
        a.greatest = b.greatest > a.greatest | b.greatest != b.greatest ? b.greatest : a.greatest;
    } else {
        a.sum += b.sum;
    }
    return a;
}

INLINE Total add(bool is_first, State state, Total total, Member *member, Options options) {
    const T value = member->is_present ? member->value : -INFINITY;
    if (is_first) {
        return merge(true, total, (Total){0, value});
    }
    const T term = biased_exp(value - state.greatest);
    member->value = options.choice ? value - state.greatest : term;
    return merge(false, total, (Total){term, 0});
}

INLINE State advance(bool is_first, State state, Total total, ulong len, Options options) {
    if (is_first) {
        return (State){total.greatest, 0, false};
    }
#if MAPS
    state.result = options.choice ? unbiased_log(total.sum) : 1 / total.sum;
#else
    const double log = unbiased_log(total.sum);
    state.result = isinf(state.greatest) || log == 0 ? state.greatest : state.greatest + log;
#endif
    state.is_done = true;
    return state;
}

INLINE T output_of(const Grid *grid, Place place, State state, Member member, Options options) {
    const T absent = options.choice ? -INFINITY : 0;
    const T output = options.choice ? member.value - state.result : member.value * state.result;
    return IS_MASKED && !member.is_present ? absent : output;
}
