// Stores the elements that are present. Each is a group of its own, and the host defines LOADS, the
// number that a work-item takes.

KERNEL copy(GRID_PARAMETERS, ulong size) {
    const Grid grid = THE_GRID;
    const ulong first = get_group_id(0) * (GROUP * LOADS) + get_local_id(0);
    if (first >= size) {
        return;
    }
    // Most copies have one axis, and need no division.
    const bool is_flat = GROUP_AXES == 2 && grid.numbers.groups[0].size.len == 1;
    Place places[LOADS];
    T values[LOADS];
    bool is_present[LOADS];
    UNROLL for (uint i = 0; i < LOADS; i++) {
        const ulong element = first + i * GROUP < size ? first + i * GROUP : first;
        places[i] = is_flat ? at_row(&grid, 0, element) : at_group(&grid, element);
    }
    UNROLL for (uint i = 0; i < LOADS; i++) {
        values[i] = load(&grid, places[i], &is_present[i]);
    }
    UNROLL for (uint i = 0; i < LOADS; i++) {
        if (is_present[i] && first + i * GROUP < size) {
            store(&grid, places[i], values[i]);
        }
    }
}
