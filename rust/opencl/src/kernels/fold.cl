// One level of the tile order. The host runs it again on the totals until one is left.

INLINE T fold_tile(uint op, T total, local const Piece *pieces, uint len) {
    UNROLL_PIECES for (uint i = 0; i < PIECES_OF(len); i++) {
        const Piece piece = {pieces[i].bits};
        FOLD(op, total, piece.lane, PIECE_LEN);
    }
    return total;
}

// Stores the totals of each group's tiles side by side, from the group's place in the output.
KERNEL fold_tiles(GRID_PARAMETERS, Patches patches, uint op) {
    local Piece stage[STAGE_LEN];
    const Grid grid = THE_GRID;
    const Patch patch = patch_of(&grid, patches, get_group_id(0));
    load_patch(&grid, &patch, op, stage);
    barrier(CLK_LOCAL_MEM_FENCE);

    EACH_TILE(index, patch) {
        Tile tile = tile_of(&grid, &patch, index);
        if (tile.exists) {
            T total = SEED(op, patches.members);
            WITH_OP(op, total = fold_tile(OP, total, stage + tile.first, tile.len));
            tile.group.at[0] += tile.number * sizeof(T);
            store(&grid, tile.group, total);
        }
    }
}
