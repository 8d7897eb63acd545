// What one work-item holds of a group, for the formulas that make passes over it.
//
// Statistics cut a group into blocks of 512 members, and add each in 16 interleaved lanes. A
// work-item keeps one lane of one block in its registers. If the host sets ALONE, no group has more
// than DEPTH members, and it keeps all the lanes of one.

#define LANE_BITS 4
#define SPACING_BITS (ALONE ? 0 : LANE_BITS)
#define DEPTH_BITS 5
#define DEPTH (1u << DEPTH_BITS)
#define LOADS 8

typedef struct {
    Run run;
    T values[DEPTH];
    uint present;  // a bit for each value
} Share;

// Goes in batches, and so a little past the end.
#define EACH_VALUE(i, share) \
    UNROLL for (uint batch = 0; batch < DEPTH; batch += LOADS) \
        if (batch < (share)->run.count) \
            UNROLL for (uint i = batch; i < batch + LOADS; i++)

#define IS_PRESENT(i, share) ((share)->present >> (i) & 1)

INLINE void load_share(const Grid *grid, Share *share) {
    uint absent = 0;
    bool is_present;
    if (UNROLLS && share->run.count == DEPTH) {
        // The usual case, with less arithmetic for each load.
        UNROLL for (uint i = 0; i < DEPTH; i++) {
            share->values[i] = load(grid, at_step(grid, &share->run, i), &is_present);
            absent |= (uint)!is_present << i;
        }
    } else {
        EACH_VALUE(i, share) {
            share->values[i] = load(grid, along(grid, &share->run, i), &is_present);
            absent |= (uint)!is_present << i;
        }
    }
    share->present = (uint)((1ul << share->run.count) - 1) & ~absent;
}

// A member, as a pass sees it. A formula may replace the value by what its output needs.
typedef struct {
    T value;
    bool is_present;
    uint offset;  // from the first of its share
} Member;

// What a formula is told.
typedef struct {
    ulong choice;
    ulong epsilon;  // the bits of a double, a type that the device may lack
} Options;

// The formula that follows this file defines:
//
//   Total, NOTHING, add, merge   what a pass finds in some members
//   State, START, advance        what is known of a group between passes. It has `is_done`
//   State.result or, if MAPS, output_of   a group's one result, or that of each of its members
