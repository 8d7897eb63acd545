// The arithmetic of plain values.

// Sixteen bytes: the widest load or store that a GPU's work-item makes at once.
#define LANES (16 / (uint)sizeof(T))
typedef union {
    uint4 bits;
    T lane[LANES];
} Vector;

// Runs a statement with OP standing for `op` as a constant. One program then serves all four
// operations, and its inner loops do not branch on them.
#define WITH_OP(op, statement)                                   \
    switch (op) {                                                \
    case SUM: { const uint OP = SUM; statement; } break;         \
    case PRODUCT: { const uint OP = PRODUCT; statement; } break; \
    case MIN: { const uint OP = MIN; statement; } break;         \
    default: { const uint OP = MAX; statement; } break;          \
    }

#if FLOATING
#define HIGHEST INFINITY
#define LOWEST -INFINITY

// Equal values differ at most in the sign of a zero, which the bitwise operation settles.
INLINE T combine(uint op, T a, T b) {
    switch (op) {
    case SUM: return a + b;
    case PRODUCT: return a * b;
    case MIN: return a == b ? AS(T, AS(BITS, a) | AS(BITS, b)) : (a < b || a != a) ? a : b;
    default: return a == b ? AS(T, AS(BITS, a) & AS(BITS, b)) : (a > b || a != a) ? a : b;
    }
}

#else
#define HIGHEST (LONG_MAX >> (64 - 8 * WIDTH))
#define LOWEST ~HIGHEST

// Only unsigned arithmetic is defined to wrap.
INLINE T combine(uint op, T a, T b) {
    switch (op) {
    case SUM: return AS(T, (BITS)((ulong)a + (ulong)b));
    case PRODUCT: return AS(T, (BITS)((ulong)a * (ulong)b));
    case MIN: return min(a, b);
    default: return max(a, b);
    }
}

#endif

// What a tile starts from.
INLINE T identity(uint op) {
    return op == SUM ? (T)0 : op == PRODUCT ? (T)1 : op == MIN ? (T)HIGHEST : (T)LOWEST;
}

// Padding, which changes no result. A sum's is -0, because adding +0 would turn -0 into +0.
INLINE T padding(uint op) {
    return op == SUM ? (T)-0.0f : identity(op);
}
