// Compaction in two passes: count what each block keeps, and, once the host has scanned the
// counts, write each block's elements to their place.

// The group adds up its counts in rows of this many.
#define ROW (GROUP < 16 ? GROUP : 16)

typedef union {
    uint4 bits[RUN / LANES];
    T element[RUN];
} Run;

// Loads this work-item's consecutive elements, and returns how many of them stay.
INLINE uint load_run(Run *run, global const T *in, ulong n) {
    const ulong first = (ulong)get_global_id(0) * RUN;
    if (first + RUN <= n) {
        ALWAYS_UNROLL for (uint v = 0; v < RUN / LANES; v++) {
            run->bits[v] = ((global const uint4 *)(in + first))[v];
        }
    } else {
        ALWAYS_UNROLL for (uint i = 0; i < RUN; i++) {
            run->element[i] = first + i < n ? in[first + i] : (T)INFINITY;
        }
    }
    uint kept = 0;
    ALWAYS_UNROLL for (uint i = 0; i < RUN; i++) {
        kept += !isinf(run->element[i]);
    }
    return kept;
}

// Returns the sum of `count` over this work-item and those before it in the group.
INLINE uint running_count(uint count, local uint counts[GROUP]) {
    const uint item = get_local_id(0);
    counts[item] = count;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < GROUP / ROW) {
        uint sum = 0;
        for (uint i = item * ROW; i < (item + 1) * ROW; i++) {
            sum += counts[i];
            counts[i] = sum;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    uint sum = counts[item];
    for (uint row = 0; row < item / ROW; row++) {
        sum += counts[row * ROW + ROW - 1];
    }
    return sum;
}

// The blocks of all streams are numbered together, this stream's from `first_block`.
KERNEL count_kept(global const T *in, ulong n, ulong first_block, global ulong *kept) {
    local uint counts[GROUP];
    Run run;
    const uint count = running_count(load_run(&run, in, n), counts);
    if (get_local_id(0) == GROUP - 1) {
        kept[first_block + get_group_id(0)] = count;
    }
}

// `ends` is the inclusive scan of what count_kept wrote.
KERNEL write_kept(
    global const T *in, ulong n, ulong first_block, global const ulong *ends, global T *out) {
    local uint counts[GROUP];
    local T stage[BLOCK];
    const ulong block = first_block + get_group_id(0);
    const ulong begin = block == 0 ? 0 : ends[block - 1];
    const uint block_kept = ends[block] - begin;

    Run run;
    const uint kept = load_run(&run, in, n);
    uint place = running_count(kept, counts) - kept;
    ALWAYS_UNROLL for (uint i = 0; i < RUN; i++) {
        if (!isinf(run.element[i])) {
            stage[place++] = run.element[i];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_local_id(0); i < block_kept; i += GROUP) {
        out[begin + i] = stage[i];
    }
}

// Sets elements `begin` to `end` to infinity. NVIDIA's clEnqueueFillBuffer takes twice as long.
KERNEL fill_rest(ulong begin, ulong end, global T *out) {
    // Groups start on whole blocks, which aligns their stores.
    const ulong first = (begin / BLOCK + get_group_id(0)) * BLOCK + get_local_id(0);
#pragma unroll 8
    for (uint step = 0; step < RUN; step++) {
        const ulong i = first + step * GROUP;
        if (begin <= i && i < end) {
            out[i] = INFINITY;
        }
    }
}
