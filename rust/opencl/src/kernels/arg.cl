// The first member that holds the extreme. The choice has all bits set for the least, and none for
// the greatest.

#if WIDTH == 8
#define KEY long
#else
#define KEY int
#endif
#define KEY_MAX ((KEY)(ULONG_MAX >> (65 - 8 * sizeof(KEY))))

#define NONE UINT_MAX

// The member's number is in two parts, so that a share's loop has only the short one to update.
typedef struct {
    ulong first;
    uint offset;
    KEY key;
} Total;

// Only an integer can have the key of nothing, which spares floats a test for each member.
INLINE bool is_nothing(Total total) {
    return !FLOATING && total.offset == NONE;
}

INLINE ulong number_of(Total total) {
    return is_nothing(total) ? ULONG_MAX : total.first + total.offset;
}

typedef struct {
    long result;
    uint is_done;
} State;

// The better a value, the greater its key. All NaNs share the greatest.
INLINE KEY key_of(T value, KEY flip) {
#if FLOATING
    const KEY bits = AS(KEY, value);
    return value != value ? KEY_MAX : (bits ^ flip) ^ (bits >> (8 * sizeof(KEY) - 1) & KEY_MAX);
#else
    return (KEY)value ^ flip;
#endif
}

#define START ((State){-1, false})
#define NOTHING(share) ((Total){(share)->run.member, NONE, ~KEY_MAX})

INLINE Total add(bool is_first, State state, Total total, Member *member, Options options) {
    const KEY key = key_of(member->value, options.choice);
    const bool is_better = member->is_present & (key > total.key | is_nothing(total));
    return is_better ? (Total){total.first, member->offset, key} : total;
}

INLINE Total merge(bool is_first, Total a, Total b) {
    const bool is_earlier = number_of(b) < number_of(a);
    return b.key > a.key || (b.key == a.key && is_earlier) ? b : a;
}

INLINE State advance(bool is_first, State state, Total total, ulong len, Options options) {
    return (State){total.offset == NONE ? -1 : (long)number_of(total), true};
}
