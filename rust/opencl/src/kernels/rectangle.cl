// A patch of any layout and any steps: some groups by some members, whichever way memory runs. Long
// rows, short rows and columns differ only in the rectangle, which the host chooses.

#define LOADS (RUN < 16 ? RUN : 16)

#define PIECE_LEN 1
#define UNROLL_PIECES UNROLL_BY(16)
#define PIECES_OF(len) (len)
#define STAGE_LEN (BLOCK + BLOCK / 32)
typedef union {
    T bits;
    T lane[1];
} Piece;

typedef struct {
    ulong outer, row, member;  // its corner
    uint rows, span;           // how much of it lies inside the grid
    uint span_bits, tile_bits, gap_bits;
    Run run;
    uint index, index_step;    // where in the patch the run lies
} Patch;

INLINE Patch patch_of(const Grid *grid, Patches all, ulong number) {
    Patch patch;
    patch.span_bits = all.span_bits;
    patch.tile_bits = min(patch.span_bits, (uint)TILE_BITS);
    patch.gap_bits = max(patch.tile_bits, 5u);
    patch.outer = number;
    const ulong near = split(&patch.outer, all.near), far = split(&patch.outer, all.far);
    const uint most_rows = BLOCK >> patch.span_bits;
    patch.row = (all.is_across ? near : far) * most_rows;
    patch.member = (all.is_across ? far : near) << patch.span_bits;
    patch.rows = min(grid->numbers.groups[GROUP_AXES - 1].size.len - patch.row, (ulong)most_rows);
    patch.span = min(all.members - patch.member, 1ul << patch.span_bits);

    const uint item = get_local_id(0), lane_bits = all.lane_bits, step_bits = all.step_bits;
    const uint lane = item & ((1u << lane_bits) - 1), line = item >> lane_bits;
    const uint row = all.is_across ? lane : line, member = all.is_across ? line : lane;
    const uint row_step = all.is_step_across ? 1u << step_bits : 0;
    const uint member_step = (1u << step_bits) - row_step;
    const uint left = all.is_step_across ? patch.rows - row : patch.span - member;
    const uint count = row < patch.rows && member < patch.span ? ((left - 1) >> step_bits) + 1 : 0;
    const Place group = at_row(grid, patch.outer, patch.row + row);
    patch.run = run_of(grid, group, row_step, patch.member + member, member_step, count);
    patch.index = (row << patch.span_bits) + member;
    patch.index_step = (row_step << patch.span_bits) + member_step;
    return patch;
}

// The gaps put the same member of successive tiles in different banks.
INLINE uint staged(const Patch *patch, uint index) {
    return index + (index >> patch->gap_bits);
}

// Whether a work-item has all the elements that it can have, evenly spaced in the stage too. A GPU
// is then spared all arithmetic but two additions for each.
INLINE bool is_regular(const Patch *patch) {
    const bool meets_no_gap = patch->index_step * RUN <= 1u << patch->gap_bits;
    const bool meets_all_alike = patch->index_step % (1u << patch->gap_bits) == 0;
    return patch->run.count == RUN && (meets_no_gap || meets_all_alike);
}

INLINE void load_one(const Grid *grid, Place place, uint op, local Piece *to) {
    bool is_present;
    const T value = load(grid, place, &is_present);
    to->bits = is_present ? value : identity(op);
}

INLINE void load_patch(const Grid *grid, const Patch *patch, uint op, local Piece *stage) {
    if (is_regular(patch)) {
        local Piece *to = stage + staged(patch, patch->index);
        UNROLL for (uint i = 0; i < RUN; i++, to += staged(patch, patch->index_step)) {
            load_one(grid, at_step(grid, &patch->run, i), op, to);
        }
        return;
    }
    for (uint first = 0; first < patch->run.count; first += LOADS) {
        UNROLL for (uint step = 0; step < LOADS; step++) {
            const uint i = first + step;
            local Piece *to = stage + staged(patch, patch->index + i * patch->index_step);
            load_one(grid, along(grid, &patch->run, i), op, to);
        }
    }
}

INLINE void store_patch(const Grid *grid, const Patch *patch, local const Piece *stage) {
    if (is_regular(patch)) {
        local const Piece *from = stage + staged(patch, patch->index);
        UNROLL for (uint i = 0; i < RUN; i++, from += staged(patch, patch->index_step)) {
            store(grid, at_step(grid, &patch->run, i), from->bits);
        }
        return;
    }
    UNROLL_BY(4) for (uint i = 0; i < patch->run.count; i++) {
        const T value = stage[staged(patch, patch->index + i * patch->index_step)].bits;
        store(grid, at_step(grid, &patch->run, i), value);
    }
}

INLINE Tile tile_of(const Grid *grid, const Patch *patch, uint index) {
    const uint start = index << patch->tile_bits;
    const uint row = start >> patch->span_bits, member = start - (row << patch->span_bits);
    return (Tile){
        row < patch->rows && member < max(patch->span, 1u),
        at_row(grid, patch->outer, patch->row + row),
        (patch->member + member) >> TILE_BITS,
        staged(patch, start),
        min(patch->span - member, TILE),
    };
}
