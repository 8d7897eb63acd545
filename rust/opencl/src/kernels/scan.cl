// The scan in tile order.
//
// The tile-order result of a prefix is c4 + (c3 + (c2 + (c1 + p))). There p is the running total
// inside the element's tile, and the carry c1 is the total of the earlier tiles among the 128 that
// make up one tile of the next level, c2 the same one level up, and so on. So each level's carries
// are an exclusive scan, tile by tile, of its totals: this same kernel, without carries.

#define LEVELS 4

// A short scan has no more levels than this, and its last may be left unscanned.
#define UNSCANNED_LEVELS 2

// The operands after the output. Any may be null. A group's entries are side by side in each.
enum { TOTALS = 1, CARRIES };

INLINE T scan_tile(
    uint op, bool is_exclusive, const T carries[LEVELS], local Piece *pieces, uint len) {
    T total = identity(op);
    UNROLL_PIECES for (uint i = 0; i < PIECES_OF(len); i++) {
        Piece piece = {pieces[i].bits};
        UNROLL for (uint lane = 0; lane < PIECE_LEN; lane++) {
            const T before = total;
            total = combine(op, total, piece.lane[lane]);
            T result = is_exclusive ? before : total;
            ALWAYS_UNROLL for (uint level = 0; level < LEVELS; level++) {
                result = combine(op, carries[level], result);
            }
            piece.lane[lane] = result;
        }
        pieces[i].bits = piece.bits;
    }
    return total;
}

// The carry of a tile's entry at some level. If that was left unscanned, it holds one tile of totals.
INLINE T carry_of(uint op, global const T *entries, ulong entry, bool is_unscanned) {
    if (!is_unscanned) {
        return entries[entry];
    }
    T carry = identity(op);
    UNROLL_BY(8) for (uint i = 0; i < entry; i++) {
        carry = combine(op, carry, entries[i]);
    }
    return carry;
}

// Scans each tile, applies the carries, and writes the tile's total. The output may be the input.
KERNEL scan_tiles(GRID_PARAMETERS, Patches patches, uint op, uint is_exclusive, uint unscanned) {
    local Piece stage[STAGE_LEN];
    const Grid grid = THE_GRID;
    // Backwards, since the launch before this one left the end of the input in the cache.
    const Patch patch = patch_of(&grid, patches, get_num_groups(0) - 1 - get_group_id(0));

    // These loads come first so that they wait for memory together with the patch's. Where there are
    // carries the tiles are whole, and no work-item has two.
    const Tile own = tile_of(&grid, &patch, OWN_TILE);
    T carries[LEVELS];
    ALWAYS_UNROLL for (uint level = 0; level < LEVELS; level++) {
        carries[level] = own.exists && grid.memory[CARRIES + level]
            ? carry_of(op, ADDRESS(T, &grid, own.group, CARRIES + level),
                own.number >> level * TILE_BITS, level < UNSCANNED_LEVELS && level == unscanned)
            : identity(op);
    }
    load_patch(&grid, &patch, op, stage);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    EACH_TILE(index, patch) {
        const Tile tile = tile_of(&grid, &patch, index);
        if (tile.exists) {
            local Piece *pieces = stage + tile.first;
            const T head = pieces[0].lane[0];
            T total;
            WITH_OP(op, total = scan_tile(OP, is_exclusive, carries, pieces, tile.len));
            if (tile.number == 0 && is_exclusive < tile.len) {
                // The result of one element is that element, even if it is -0.
                pieces[is_exclusive / PIECE_LEN].lane[is_exclusive % PIECE_LEN] = head;
            }
            if (grid.memory[TOTALS]) {
                ADDRESS(T, &grid, tile.group, TOTALS)[tile.number] = total;
            }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    store_patch(&grid, &patch, stage);
}
