// What the kernels of the tile order share.
//
// A tile is added left to right, so one work-item takes a whole tile. If each read its own from
// global memory, neighbours would be far apart. So a work-group first copies a patch of BLOCK elements
// to a stage in local memory, with neighbours on neighbouring addresses.
//
// Either rectangle.cl or stretch.cl follows, and defines:
//
//   Piece, PIECE_LEN, STAGE_LEN    what the stage is made of
//   PIECES_OF, UNROLL_PIECES       the loop over a tile of some length
//   Patch, patch_of, load_patch, store_patch, tile_of

// The lengths that end in _bits are logarithms.
typedef struct {
    Divisor near, far;       // the numbers of patches, first in the direction that memory runs
    ulong members;           // of each group
    ulong span_bits;         // the members in a row of the patch
    ulong lane_bits;         // the work-items side by side in the direction of memory
    ulong step_bits;         // the distance between the elements of one work-item
    ulong is_across;         // memory runs from group to group
    ulong is_step_across;    // those elements are in different groups
} Patches;

// A group with no members has one tile, which is empty.
typedef struct {
    bool exists;
    Place group;
    ulong number;  // among the tiles of its group
    uint first, len;
} Tile;

// Few work-items have a tile. Work-groups take turns at which, to load a GPU's schedulers evenly.
#define OWN_TILE ((uint)(get_local_id(0) + get_group_id(0) * 32) % GROUP)
#define EACH_TILE(tile, patch) \
    for (uint tile = OWN_TILE; tile < BLOCK >> (patch).tile_bits; tile += GROUP)
