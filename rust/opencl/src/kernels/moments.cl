// The variances, the Euclidean norm, and the layer and RMS norms, by the formulas of the core's
// `Stat`. SCALES and SHIFTS say whether a norm has those two inputs, and LONGS whether each value holds the
// bits of a long.

// The bits of the choice.
#define CENTRED (options.choice & 1)
#define IS_ROOT (options.choice & 2)
#define LOST (options.choice & 4 ? 1 : 0)

#define HIGH (WIDTH == 4 ? 0x1p100 : 0x1p900)
#define LOW (WIDTH == 4 ? 0x1p-100 : 0x1p-700)
#define STEP (WIDTH == 4 ? 0x1p70 : 0x1p600)
#define SHARE (WIDTH == 4 ? 1 - 0x1p-16 : 0.25)
#define FINITE_MAX (WIDTH == 4 ? (double)FLT_MAX : DBL_MAX)

typedef struct {
    double sum, squares;
#if IS_MASKED
    ulong count;
#endif
#if LONGS
    ulong is_inexact;
#endif
} Total;

typedef struct {
    double scale;
    T centre;
    T low;     // for a norm: what the scaled centre lacks of the mean
    T result;  // for a norm: its factor
    uint moves, is_done;
#if LONGS
    long pivot;
#endif
} State;

#define START ((State){1, 0, 0, 0, 0, false})
#define NOTHING(share) ((Total){0})

INLINE Total add(bool is_first, State state, Total total, Member *member, Options options) {
#if LONGS
    const long whole = as_long(member->value);
    const double size = abs_diff(whole, state.pivot), own = whole < state.pivot ? -size : size;
    const bool is_inexact = whole == LONG_MAX || convert_long_sat((double)whole) != whole;
    total.is_inexact |= member->is_present & is_inexact;
#else
    const double own = member->value;
#endif
    const double value = member->is_present ? own : state.centre;
    const double distance = is_first ? value : value * state.scale - state.centre * state.scale;
    total.sum += distance;
    total.squares += distance * distance;
#if IS_MASKED
    total.count += member->is_present;
#endif
    return total;
}

INLINE Total merge(bool is_first, Total a, Total b) {
    a.sum += b.sum;
    a.squares += b.squares;
#if LONGS
    a.is_inexact |= b.is_inexact;
#endif
#if IS_MASKED
    a.count += b.count;
#endif
    return a;
}

INLINE State advance(bool is_first, State state, Total total, ulong len, Options options) {
#if IS_MASKED
    len = total.count;
#endif
    const double count = len, epsilon = as_double(options.epsilon), scale = state.scale;
#if LONGS
    if (is_first && total.is_inexact) {
        state.pivot = convert_long_sat(total.sum / count);
        return state;
    }
#endif
    if (is_first && (total.squares > HIGH || total.squares + epsilon < LOW)) {
        state.scale = total.squares > HIGH ? 1 / STEP : STEP;
        return state;
    }
    const double unit = scale == 1 ? 1 : scale == STEP ? 1 / STEP : STEP;
    const double centre = (double)state.centre * scale, offset = CENTRED ? total.sum / count : 0;
    const bool is_finite = total.squares < INFINITY;
    const bool is_off = total.sum != 0 && is_finite && total.sum * offset >= SHARE * total.squares;
    if (CENTRED && is_off && state.moves++ < 2) {
        state.centre = clamp((centre + offset) * unit, -FINITE_MAX, FINITE_MAX);
        return state;
    }
    const double squares = CENTRED ? total.squares - total.sum * offset : total.squares;
#if MAPS
    const double factor = 1 / sqrt(squares / count + epsilon * scale * scale);
    state.result = !is_finite ? NAN : epsilon > 0 && factor > FINITE_MAX ? FINITE_MAX : factor;
    state.centre = centre + offset;
    state.low = (centre - (double)state.centre) + offset;
#else
    const double mean = CENTRED ? squares / (count - LOST) : squares;
    state.result = IS_ROOT ? sqrt(mean) * unit : mean * unit * unit;
#endif
    state.is_done = true;
    return state;
}

INLINE T output_of(const Grid *grid, Place place, State state, Member member, Options options) {
    T value = ((member.value * (T)state.scale - state.centre) - state.low) * state.result;
#if SCALES
    value *= load_scale(grid, place, &member.is_present);
#endif
#if SHIFTS
    value += load_shift(grid, place, &member.is_present);
#endif
    return value;
}
