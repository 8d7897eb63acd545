// The logarithm of a sum of exponentials, and softmax, by the formulas of the core's `Stat`. The
// first pass finds the greatest member. The choice is not zero for logSoftmax.
//
// The host writes `biased_exp` and `unbiased_log` from its own formulas.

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
