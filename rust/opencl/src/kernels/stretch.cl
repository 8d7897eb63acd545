// A patch that is one aligned stretch of a group's stored members. It moves as vectors, and takes
// little arithmetic to find, which would hold back the first load of each work-group.

#define PIECE_LEN LANES
#define UNROLL_PIECES UNROLL_BY(4)
#define PIECES_OF(len) (TILE / LANES)
#define STAGE_LEN (BLOCK / LANES + BLOCK / TILE)
typedef Vector Piece;

#define INPUT (OPERANDS - 1)

typedef struct {
    Place group;
    ulong member;
    uint span;  // how much of it lies inside the group
    uint tile_bits;
} Patch;

INLINE Patch patch_of(const Grid *grid, Patches all, ulong number) {
    Patch patch = {grid->numbers.origin, number, 0, TILE_BITS};
    if (number >= all.near.len) {
        patch.member = split(&number, all.near);
        patch.group = at_group(grid, number);
    }
    patch.member *= BLOCK;
    patch.span = min(all.members - patch.member, (ulong)BLOCK);
    return patch;
}

// The gaps put the same piece of successive tiles in different banks.
INLINE uint staged(uint piece) {
    return piece + piece / (TILE / LANES);
}

#define STAGED(stage, i) (stage)[staged((i) / LANES)].lane[(i) % LANES]
#define EACH_OWN_PIECE(piece) \
    UNROLL for (uint step = 0, piece = get_local_id(0); step < RUN / LANES; step++, piece += GROUP)

// A last tile is filled up with padding.
INLINE void load_patch(const Grid *grid, const Patch *patch, uint op, local Piece *stage) {
    global const T *from = ADDRESS(T, grid, patch->group, INPUT) + patch->member;
    if (patch->span == BLOCK) {
        EACH_OWN_PIECE(piece) {
            stage[staged(piece)].bits = ((global const uint4 *)from)[piece];
        }
        return;
    }
    const uint padded = (max(patch->span, 1u) + TILE - 1) / TILE * TILE;
    for (uint i = get_local_id(0); i < padded; i += GROUP) {
        STAGED(stage, i) = i < patch->span ? from[i] : padding(op);
    }
}

INLINE void store_patch(const Grid *grid, const Patch *patch, local const Piece *stage) {
    global T *to = ADDRESS(T, grid, patch->group, 0) + patch->member;
    if (patch->span == BLOCK) {
        EACH_OWN_PIECE(piece) {
            ((global uint4 *)to)[piece] = stage[staged(piece)].bits;
        }
        return;
    }
    for (uint i = get_local_id(0); i < patch->span; i += GROUP) {
        to[i] = STAGED(stage, i);
    }
}

INLINE Tile tile_of(const Grid *grid, const Patch *patch, uint index) {
    const uint member = index * TILE;
    return (Tile){
        member < max(patch->span, 1u),
        patch->group,
        patch->member / TILE + index,
        staged(member / LANES),
        min(patch->span - member, TILE),
    };
}
