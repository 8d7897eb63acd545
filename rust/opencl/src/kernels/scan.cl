// The scan in tile order.
//
// The tile-order result of a prefix is c4 + (c3 + (c2 + (c1 + p))). There p is the running total
// inside the element's tile, and the carry c1 is the total of the earlier tiles among the 128 that
// make up one tile of the next level, c2 the same one level up, and so on. So each level's carries
// are an exclusive scan, tile by tile, of its totals: this same kernel, without carries.

#define LEVELS 4

// The operands after the output. Any may be null. A group's entries are side by side in each.
enum { TOTALS = 1, CARRIES };

INLINE T scan_tile(uint op, bool is_exclusive, const T carries[LEVELS], local T *values, uint len) {
    T total = identity(op);
#if UNROLLS
#pragma unroll 16
#endif
    for (uint i = 0; i < len; i++) {
        const T before = total;
        total = combine(op, total, values[i]);
        T result = is_exclusive ? before : total;
#pragma unroll
        for (uint level = 0; level < LEVELS; level++) {
            result = combine(op, carries[level], result);
        }
        values[i] = result;
    }
    return total;
}

// Scans each tile, applies the carries, and writes the tile's total. The output may be the input.
KERNEL scan_tiles(GRID_PARAMETERS, Patches patches, uint op, uint is_exclusive) {
    local T stage[STAGE_LEN];
    const Grid grid = THE_GRID;
    const Patch patch = patch_of(&grid, patches);

    // These loads come first so that they wait for memory together with the patch's. Where there are
    // carries the tiles are whole, and no work-item has two.
    const Tile own = tile_of(&grid, &patch, OWN_TILE);
    T carries[LEVELS];
#pragma unroll
    for (uint level = 0; level < LEVELS; level++) {
        carries[level] = own.exists && grid.memory[CARRIES + level]
            ? ADDRESS(T, &grid, own.group, CARRIES + level)[own.number >> level * TILE_BITS]
            : identity(op);
    }
    load_patch(&grid, &patch, identity(op), stage);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    EACH_TILE(index, patch) {
        const Tile tile = tile_of(&grid, &patch, index);
        if (tile.exists) {
            local T *values = stage + tile.first;
            const T head = values[0];
            T total;
            WITH_OP(op, total = scan_tile(OP, is_exclusive, carries, values, tile.len));
            if (tile.number == 0 && is_exclusive < tile.len) {
                // The result of one element is that element, even if it is -0.
                values[is_exclusive] = head;
            }
            if (grid.memory[TOTALS]) {
                ADDRESS(T, &grid, tile.group, TOTALS)[tile.number] = total;
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    store_patch(&grid, &patch, stage);
}
