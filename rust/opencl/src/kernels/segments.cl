// One level of the tile order, for segments of any lengths. A work-item takes one column of a tile.
//
// A segment that is down to one tile writes its result, and is left out of the later levels. The
// others write totals to their slots (see `owner_of`), which are the members of the next level.

#define SLOT_SHIFT (TILE_BITS - 1)
#define LOADS 8

// The members of the output are the segments, and those of this operand the slots.
enum { TOTALS = 1 };

// The units are the segments, and then the slots.
KERNEL fold_segments(
    GRID_PARAMETERS, global const long *bounds, ulong segments, Divisor columns, uint op,
    ulong units, uint level) {
    const Grid grid = THE_GRID;
    ulong unit = get_global_id(0);
    const Place column = at_group(&grid, split(&unit, columns));
    if (unit >= units) {
        return;
    }
    const bool is_slot = unit >= segments;
    const ulong slot = unit - segments;
    const ulong segment =
        is_slot ? owner_of(bounds, segments, (level + 1) * SLOT_SHIFT, slot) : unit;
    const ulong start = bounds[segment] >> level * SLOT_SHIFT;
    const ulong len = ((bounds[segment + 1] - bounds[segment] - 1) >> level * TILE_BITS) + 1;
    // A slot before the first segment wraps to a large number.
    const ulong tile = is_slot ? slot - (start >> SLOT_SHIFT) : 0;
    if (is_slot != (len > TILE) || (level > 0 && len <= 1) || tile > (len - 1) >> TILE_BITS) {
        return;
    }

    const uint count = min(len - tile * TILE, (ulong)TILE);
    const Run run = run_of(&grid, column, 0, start + tile * TILE, 1, count);
    T total = SEED(op, len);
    for (uint first = 0; first < count; first += LOADS) {
        T batch[LOADS];
        UNROLL for (uint i = 0; i < LOADS; i++) {
            bool is_present;
            const T value = load(&grid, along(&grid, &run, first + i), &is_present);
            batch[i] = first + i >= count ? padding(op) : is_present ? value : identity(op);
        }
        WITH_OP(op, FOLD(OP, total, batch, LOADS));
    }
    if (is_slot) {
        *ADDRESS(T, &grid, at_member(&grid, column, slot), TOTALS) = total;
    } else {
        store(&grid, at_member(&grid, column, segment), total);
    }
}
