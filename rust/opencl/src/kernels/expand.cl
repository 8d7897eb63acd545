// Kernels that only move elements. The host builds them for one integer type of each width.

// `ends` is the inclusive scan of the `n` counts, and `total` its last element. A group fills one
// block of the output, so uneven counts do not make for uneven work.
KERNEL repeat(global const T *in, global const ulong *ends, ulong n, ulong total, global T *out) {
    local ulong bounds[2];
    const uint item = get_local_id(0);
    const ulong first = (ulong)get_group_id(0) * BLOCK;
    const ulong last = min(first + BLOCK, total) - 1;
    for (uint side = item; side < 2; side += GROUP) {
        bounds[side] = first_past(ends, 0, 0, n - 1, side == 0 ? first : last);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    ulong source = bounds[0];
    for (ulong position = first + item; position <= last; position += GROUP) {
        source = first_past(ends, 0, source, bounds[1], position);
        out[position] = in[source];
    }
}

// Writes `count` streams of `n` elements, at most four, as columns `first` and on of an output
// with `columns` columns. A group takes BLOCK / 4 rows.
KERNEL interleave(
    global const T *s0, global const T *s1, global const T *s2, global const T *s3, uint count,
    ulong n, ulong first, ulong columns, global T *out) {
    const ulong first_row = (ulong)get_group_id(0) * (BLOCK / 4);
    const uint elements = min(n - first_row, (ulong)(BLOCK / 4)) * count;
#pragma unroll 4
    for (uint i = get_local_id(0); i < elements; i += GROUP) {
        const ulong row = first_row + i / count;
        const uint column = i % count;
        global const T *stream = column == 0 ? s0 : column == 1 ? s1 : column == 2 ? s2 : s3;
        out[row * columns + first + column] = stream[row];
    }
}
