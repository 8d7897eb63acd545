// What every program starts with. Its arithmetic follows, from combine.cl or scaled.cl.
//
// The host defines:
//   T        the type of the results, in which the arithmetic happens
//   WIDTH    its size in bytes
//   BITS     the unsigned integer type as wide as T
//   FLOATING 1 if T is float or double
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

#define PRAGMA(words) _Pragma(#words)
#if UNROLLS
#define UNROLL_BY(count) PRAGMA(unroll count)
#else
#define UNROLL_BY(count) PRAGMA(nounroll)
#endif
#define UNROLL UNROLL_BY()
#define ALWAYS_UNROLL PRAGMA(unroll)

#define TILE_BITS 7
#define TILE (1u << TILE_BITS)

// The elements of a block that each work-item takes.
#define RUN (BLOCK / GROUP)

#define PASTE_TOKENS(a, b) a##b
#define PASTE(a, b) PASTE_TOKENS(a, b)
#define AS(type, value) PASTE(as_, type)(value)

// As Java's. Equal values differ at most in the sign of a zero, which an addition settles.
#define LESSER(a, b) (a == b ? (a == 0 ? -(-a + -b) : a) : a < b || a != a ? a : b)
#define GREATER(a, b) (a == b ? (a == 0 ? a + b : a) : a > b || a != a ? a : b)

enum { SUM, PRODUCT, MIN, MAX };

// What a tile of a sequence of `len` values starts from. A single value is its own result.
#define SEED(op, len) ((len) == 1 ? padding(op) : identity(op))

#define FOLD(op, total, values, len) \
    UNROLL for (uint next = 0; next < len; next++) total = combine(op, total, values[next])

// The first index from `low` whose end, shifted right, lies past `position`, or else `high`.
INLINE ulong first_past(
    global const ulong *ends, uint shift, ulong low, ulong high, ulong position) {
    while (low < high) {
        const ulong middle = (low + high) / 2;
        if (ends[middle] >> shift > position) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}
