// The arithmetic of floating products, whose exponents have no limits. The host defines REAL, the
// type of the factors.

// The bits of a mantissa from 1/2 to 1, and an exponent. Zeros, infinities and NaN are their own mantissas.
typedef long2 Scaled;

#define WITH_OP(op, statement) { const uint OP = PRODUCT; statement; }

INLINE REAL mantissa_of(Scaled value) {
    return AS(REAL, (BITS)value.x);
}

INLINE Scaled scaled(REAL value) {
    int exponent;
    const REAL mantissa = frexp(value, &exponent);
    return isfinite(value) ? (Scaled)(AS(BITS, mantissa), exponent) : (Scaled)(AS(BITS, value), 0);
}

// The first step is exact, so only the second rounds.
INLINE REAL rounded(Scaled value) {
    const int bias = WIDTH == 4 ? 127 : 1023, limit = WIDTH == 4 ? 200 : 1200;
    const int exponent = clamp(value.y, (long)-limit, (long)limit), first = exponent / 2;
    const uint shift = WIDTH == 4 ? 23 : 52;
    const REAL part = mantissa_of(value) * AS(REAL, (BITS)(first + bias) << shift);
    return part * AS(REAL, (BITS)(exponent - first + bias) << shift);
}

INLINE T combine(uint op, T a, T b) {
    return scaled(mantissa_of(a) * mantissa_of(b)) + (Scaled)(0, a.y + b.y);
}

INLINE T identity(uint op) {
    return scaled(1);
}

INLINE T padding(uint op) {
    return identity(op);
}
