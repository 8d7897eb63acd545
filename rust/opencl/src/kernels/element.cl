// The arithmetic that every program starts with.
//
// The host defines:
//   T        the type of the results, in which the arithmetic happens
//   WIDTH    its size in bytes
//   BITS     the unsigned integer type as wide as T
//   LOWEST, HIGHEST   the ends of T's range; FLOATING is 1 if they are infinities
//   GROUP    the number of work-items in a group, a power of two
//   BLOCK    the number of elements that a group stages in local memory at a time
//   UNROLLS  1 on a GPU, where only unrolled loops keep arrays in registers and loads in flight
//
// No kernel waits for another work-group: steps that depend on each other are separate launches.

#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#define INLINE static inline __attribute__((always_inline))

#if UNROLLS
#define UNROLL _Pragma("unroll")
#else
#define UNROLL _Pragma("nounroll")
#endif

#define TILE_BITS 7
#define TILE (1u << TILE_BITS)

#define PASTE_TOKENS(a, b) a##b
#define PASTE(a, b) PASTE_TOKENS(a, b)
#define AS(type, value) PASTE(as_, type)(value)

// Sixteen bytes: the widest load or store that a GPU's work-item makes at once.
#define LANES (16 / (uint)sizeof(T))
typedef union {
    uint4 bits;
    T lane[LANES];
} Vector;

enum { SUM, PRODUCT, MIN, MAX };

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

// What a tile of a sequence of `len` values starts from. A single value is its own result.
INLINE T seed(uint op, ulong len) {
    return len == 1 ? padding(op) : identity(op);
}
