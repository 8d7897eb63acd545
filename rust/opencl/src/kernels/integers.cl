// Checks an index or offsets, whose elements are the members of one group. T is long.
//
// Offsets are the case that has an output, to which they are copied.

typedef struct {
    uint fault;    // the complement of the first work-group that met a bad element, or 0
    uint longest;  // the tiles in the longest segment
    long position, value, previous;
} Report;

INLINE bool is_bad(const Grid *grid, ulong position, ulong limit, long *value, long *previous) {
    bool is_present, unused;
    const Place origin = grid->numbers.origin;
    *value = load(grid, at_member(grid, origin, position), &is_present);
    const bool follows = grid->memory[0] && position > 0;
    *previous = follows ? load(grid, at_member(grid, origin, position - 1), &unused) : *value;
    return is_present && ((ulong)*value >= limit || *value < *previous);
}

KERNEL check(GRID_PARAMETERS, ulong len, ulong limit, volatile global Report *report) {
    const Grid grid = THE_GRID;
    const ulong position = get_global_id(0);
    long value, previous;
    if (position >= len) {
        return;
    }
    if (is_bad(&grid, position, limit, &value, &previous)) {
        atomic_max(&report->fault, ~(uint)get_group_id(0));
    } else if (grid.memory[0]) {
        store(&grid, at_member(&grid, grid.numbers.origin, position), value);
        const uint tiles = ((ulong)value - (ulong)previous + TILE - 1) >> TILE_BITS;
        if (tiles > report->longest) {
            atomic_max(&report->longest, tiles);
        }
    }
}

// After a fault, finds the first bad element.
KERNEL describe(GRID_PARAMETERS, ulong len, ulong limit, global Report *report) {
    const Grid grid = THE_GRID;
    if (get_global_id(0) == 0) {
        ulong position = (ulong)~report->fault * GROUP;
        long value, previous;
        while (!is_bad(&grid, position, limit, &value, &previous) && position + 1 < len) {
            position++;
        }
        *report = (Report){0, 0, position, value, previous};
    }
}
