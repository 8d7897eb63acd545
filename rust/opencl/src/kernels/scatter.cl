// Planned scatter. Row j of the output takes row sources[e] of the input for e from offsets[j] to
// offsets[j + 1], one at a time, so one work-item does the additions of each of its elements. The
// rows are the grid's members, and the columns its groups. The host defines:
//   BATCH    how many edges a work-item fetches at once; `sources` is padded to a multiple of it
//   CROWDED  the number of edges above which an output is left to scatter_crowded
//   CROWD    unless it is 0, a float sum of more contributions than this is taken in doubles
//   WEIGHT   the bytes of a weight, or 0 if there are none

#if WEIGHT == 4
#define WEIGHED(value, edge) ((value) * (T)((global const float *)weights)[edge])
#elif WEIGHT == 8
#define WEIGHED(value, edge) ((value) * (T)((global const double *)weights)[edge])
#else
#define WEIGHED(value, edge) (value)
#endif

INLINE T carried(
    const Grid *grid, Place column, uint source, global const void *weights, ulong edge, T pad,
    bool *is_present) {
    const T value = WEIGHED(load(grid, at_member(grid, column, source), is_present), edge);
    return *is_present ? value : pad;
}

// One work-item for each element of the output.
KERNEL scatter_outputs(
    GRID_PARAMETERS, uint op, Divisor columns, global const uint *offsets,
    global const uint4 *sources, global const void *weights, ulong outputs) {
    const Grid grid = THE_GRID;
    ulong output = get_global_id(0);
    const Place column = at_group(&grid, split(&output, columns));
    if (output >= outputs) {
        return;
    }
    const uint begin = offsets[output];
    const uint edges = offsets[output + 1] - begin;
    if (edges == 0 || edges > CROWDED) {
        return;
    }
    const T pad = padding(op);
    global T *out = ADDRESS(T, &grid, at_member(&grid, column, output), 0);
    T total = *out;
    // Aligned batches take whole memory sectors, and keep many gathers in flight.
    for (uint first = begin / BATCH * BATCH; first < begin + edges; first += BATCH) {
        union {
            uint4 quad[BATCH / 4];
            uint source[BATCH];
        } batch;
        T gathered[BATCH];
        ALWAYS_UNROLL for (uint q = 0; q < BATCH / 4; q++) {
            batch.quad[q] = sources[first / 4 + q];
        }
        UNROLL for (uint i = 0; i < BATCH; i++) {
            // An edge before `begin` wraps to a large number.
            const bool is_own = first + i - begin < edges;
            const uint source = is_own ? batch.source[i] : 0;
            bool is_present;
            const T value = carried(&grid, column, source, weights, first + i, pad, &is_present);
            gathered[i] = is_own ? value : pad;
        }
        WITH_OP(op, FOLD(OP, total, gathered, BATCH));
    }
    *out = total;
}

INLINE T fold_vectors(uint op, T total, local const Vector *vectors, uint count) {
    UNROLL_BY(4) for (uint v = 0; v < count; v++) {
        const Vector vector = {vectors[v].bits};
        FOLD(op, total, vector.lane, LANES);
    }
    return total;
}

// One group for each element of the rows listed in `crowded`: all of it gathers, and one work-item
// adds.
KERNEL scatter_crowded(
    GRID_PARAMETERS, uint op, Divisor columns, global const uint *offsets,
    global const uint *sources, global const void *weights, global const uint *crowded) {
    local Vector stage[BLOCK / LANES];
    const Grid grid = THE_GRID;
    ulong listed = get_group_id(0);
    const Place column = at_group(&grid, split(&listed, columns));
    const uint item = get_local_id(0), output = crowded[listed];
    const ulong end = offsets[output + 1];
    const T pad = padding(op);
    global T *out = ADDRESS(T, &grid, at_member(&grid, column, output), 0);
#if CROWD
    local uint present;
    local double wide;
    if (item == 0) {
        present = end - offsets[output];
        wide = *out;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    for (ulong first = offsets[output]; first < end; first += BLOCK) {
        const uint count = min(end - first, (ulong)BLOCK);
        const uint vectors = (count + LANES - 1) / LANES;
        UNROLL_BY(4) for (uint i = item; i < vectors * LANES; i += GROUP) {
            const ulong edge = first + min(i, count - 1);
            bool is_present;
            const T value = carried(&grid, column, sources[edge], weights, edge, pad, &is_present);
#if CROWD
            if (i < count && !is_present) {
                atomic_dec(&present);
            }
#endif
            stage[i / LANES].lane[i % LANES] = i < count ? value : pad;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        // A total that is kept for a store after the loop crashes the compiler of PoCL 5.
        if (item == 0) {
#if CROWD
            T narrow = *out;
            double sum = wide;
            for (uint v = 0; v < vectors; v++) {
                const Vector vector = {stage[v].bits};
                UNROLL for (uint lane = 0; lane < LANES; lane++) {
                    narrow += vector.lane[lane];
                    sum += vector.lane[lane];
                }
            }
            wide = sum;
            *out = first + BLOCK >= end && present > CROWD ? (T)sum : narrow;
#else
            WITH_OP(op, *out = fold_vectors(OP, *out, stage, vectors));
#endif
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
