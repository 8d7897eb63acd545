// Products of matrices. The groups are the matrices, and the axes of members are those below.
//
// A work-group takes a block of results through one part of the terms: a tile, or a tile of tiles.
// A work-item keeps EACH by EACH of them in registers, so every value that it reads serves EACH terms.
//
// The host defines `load_a` and `load_b`, and:
//   SQUARES   1 if a term is a squared difference, and 0 if it is a product
//   A_RUNS_DEEP, B_RUNS_DEEP   1 if the operand's memory runs along the terms

enum { TERMS, ROWS, COLUMNS };

#define LEN(axis) grid->numbers.members[axis].size.len
#define STRIDE(axis) grid->numbers.members[axis].stride

// The work-items side by side along the columns: the square root of GROUP, rounded up.
#define ACROSS (GROUP > 64 ? 16 : GROUP > 16 ? 8 : GROUP > 4 ? 4 : GROUP > 1 ? 2 : 1)
#define EACH (2 * LANES)
#define EACH_RESULT(i, j) \
    UNROLL for (uint i = 0; i < EACH; i++) UNROLL for (uint j = 0; j < EACH; j++)

// A panel is DEPTH terms of a block's lines, which are rows of a or columns of b.
#define DEPTH 8
#define ITEMS(axis) (axis == ROWS ? GROUP / ACROSS : ACROSS)
#define LINES(axis) (ITEMS(axis) * EACH)
#define LOADS(axis) (LINES(axis) * DEPTH / GROUP)
// The gap puts the same line of successive terms in different banks.
#define PITCH(axis) (LINES(axis) / LANES + 1)

// The line and the term that a work-item fetches at some step. Neighbours are close in memory.
INLINE uint2 fetched(uint axis, uint step) {
    const uint index = get_local_id(0) % GROUP + step * GROUP;
    return (axis == ROWS ? A_RUNS_DEEP : B_RUNS_DEEP)
        ? (uint2)(index / DEPTH, index % DEPTH)
        : (uint2)(index % LINES(axis), index / LINES(axis));
}

// Lines past the end repeat the last. Terms past it are +0, which changes no sum of two terms or more.
INLINE void fetch(const Grid *grid, uint axis, Place corner, uint lines, uint terms, T *values) {
    UNROLL for (uint step = 0; step < LOADS(axis); step++) {
        const uint2 at = fetched(axis, step);
        const Place line = moved(corner, STRIDE(axis), min(at.x, lines - 1));
        const Place place = moved(line, STRIDE(TERMS), at.y);
        bool unused;
        values[step] = at.y >= terms ? 0
            : axis == ROWS ? load_a(grid, place, &unused) : load_b(grid, place, &unused);
    }
}

INLINE void stage(uint axis, const T *values, local Vector *panel) {
    UNROLL for (uint step = 0; step < LOADS(axis); step++) {
        const uint2 at = fetched(axis, step);
        ((local T *)panel)[at.y * PITCH(axis) * LANES + at.x] = values[step];
    }
}

// A work-item's lines are two vectors, half a block apart, so that neighbours read neighbouring ones.
INLINE uint own_vector(uint axis, uint i) {
    const uint item = get_local_id(0);
    return (axis == ROWS ? item / ACROSS : item % ACROSS) + i * ITEMS(axis);
}

INLINE void add_terms(local const Vector *a, local const Vector *b, T sums[EACH][EACH]) {
    UNROLL for (uint term = 0; term < DEPTH; term++) {
        Vector x[2], y[2];
        UNROLL for (uint i = 0; i < 2; i++) {
            x[i].bits = a[term * PITCH(ROWS) + own_vector(ROWS, i)].bits;
            y[i].bits = b[term * PITCH(COLUMNS) + own_vector(COLUMNS, i)].bits;
        }
        EACH_RESULT(i, j) {
            const T p = x[i / LANES].lane[i % LANES], q = y[j / LANES].lane[j % LANES];
            sums[i][j] += SQUARES ? (p - q) * (p - q) : p * q;
        }
    }
}

// The output's members along the terms are the parts, each of `span` terms.
KERNEL multiply(GRID_PARAMETERS, Divisor down, Divisor across, Divisor parts, uint span) {
    // Two of each, so that one barrier a panel is enough.
    local Vector a[2][DEPTH * PITCH(ROWS)], b[2][DEPTH * PITCH(COLUMNS)];
    const Grid own = THE_GRID, *grid = &own;
    ulong number = get_group_id(0);
    const ulong row = split(&number, down) * LINES(ROWS);
    const ulong column = split(&number, across) * LINES(COLUMNS);
    const ulong part = split(&number, parts);
    const uint rows = min(LEN(ROWS) - row, (ulong)LINES(ROWS));
    const uint columns = min(LEN(COLUMNS) - column, (ulong)LINES(COLUMNS));
    const uint terms = min(LEN(TERMS) - part * span, (ulong)span);
    const Place corner =
        moved(moved(at_group(grid, number), STRIDE(ROWS), row), STRIDE(COLUMNS), column);

    T totals[EACH][EACH] = {{0}}, sums[EACH][EACH] = {{0}};
    T next_a[LOADS(ROWS)], next_b[LOADS(COLUMNS)];
    Place next = moved(corner, STRIDE(TERMS), part * span);
    fetch(grid, ROWS, next, rows, terms, next_a);
    fetch(grid, COLUMNS, next, columns, terms, next_b);
    for (uint end = DEPTH, side = 0; end < terms + DEPTH; end += DEPTH, side ^= 1) {
        stage(ROWS, next_a, a[side]);
        stage(COLUMNS, next_b, b[side]);
        barrier(CLK_LOCAL_MEM_FENCE);
        // The next panel travels while this one is added.
        next = moved(next, STRIDE(TERMS), DEPTH);
        fetch(grid, ROWS, next, rows, sub_sat(terms, end), next_a);
        fetch(grid, COLUMNS, next, columns, sub_sat(terms, end), next_b);
        add_terms(a[side], b[side], sums);
        if (end % TILE == 0 || end >= terms) {
            EACH_RESULT(i, j) {
                totals[i][j] += sums[i][j];
                sums[i][j] = 0;
            }
        }
    }

    const Place first = moved(corner, STRIDE(TERMS), part);
    EACH_RESULT(i, j) {
        const uint y = own_vector(ROWS, i / LANES) * LANES + i % LANES;
        const uint x = own_vector(COLUMNS, j / LANES) * LANES + j % LANES;
        if (y < rows && x < columns) {
            store(grid, moved(moved(first, STRIDE(ROWS), y), STRIDE(COLUMNS), x), totals[i][j]);
        }
    }
}
