// Where a kernel finds its operands.
//
// A call's elements form a grid of groups and their members. Every operand has a stride along each
// axis of both, so one `Place` names an element in all of them. The output is operand 0.
//
// The host defines OPERANDS, GROUP_AXES (2 or more), MEMBER_AXES and CONSTANTS, and MEMORIES and
// MEMORY_PARAMETERS, which list the buffers. After this file it writes `store`, and a function for
// each input that runs the steps of its view:
//
//   T load(const Grid *grid, Place place, bool *is_present)

typedef struct {
    ulong len;
    ulong reciprocal;  // (2^64 - 1) / len
} Divisor;

// In bytes.
typedef struct {
    long at[OPERANDS];
} Place;

typedef struct {
    Divisor size;
    Place stride;
} Axis;

// Axes are listed from the outermost.
typedef struct {
    Place origin;
    Axis groups[GROUP_AXES];
    Axis members[MEMBER_AXES];
    ulong constants[CONSTANTS];
} Numbers;

typedef struct {
    Numbers numbers;
    global uchar *memory[OPERANDS];
} Grid;

// The numbers come in a buffer only if they are too many for a kernel's arguments.
#if NUMBERS_IN_BUFFER
#define GRID_PARAMETERS MEMORY_PARAMETERS, global const Numbers *numbers
#define THE_GRID {*numbers, {MEMORIES}}
#else
#define GRID_PARAMETERS MEMORY_PARAMETERS, Numbers numbers
#define THE_GRID {numbers, {MEMORIES}}
#endif

#define ADDRESS(type, grid, place, operand) \
    ((global type *)((grid)->memory[operand] + (place).at[operand]))

// Divides `index`, and returns the remainder. A GPU has no instruction for this.
INLINE ulong split(ulong *index, Divisor by) {
    const ulong quotient = mul_hi(*index, by.reciprocal);
    const ulong rest = *index - quotient * by.len;
    const bool is_short = rest >= by.len;
    *index = quotient + is_short;
    return is_short ? rest - by.len : rest;
}

INLINE Place moved(Place place, Place stride, ulong steps) {
    ALWAYS_UNROLL for (uint i = 0; i < OPERANDS; i++) {
        place.at[i] += stride.at[i] * (long)steps;
    }
    return place;
}

// The first member of group `row` along the innermost axis, and `outer` along the others.
INLINE Place at_row(const Grid *grid, ulong outer, ulong row) {
    const Numbers *numbers = &grid->numbers;
    Place place = moved(numbers->origin, numbers->groups[GROUP_AXES - 1].stride, row);
    ALWAYS_UNROLL for (uint axis = GROUP_AXES - 2; axis > 0; axis--) {
        const ulong steps = split(&outer, numbers->groups[axis].size);
        place = moved(place, numbers->groups[axis].stride, steps);
    }
    return moved(place, numbers->groups[0].stride, outer);
}

INLINE Place at_group(const Grid *grid, ulong group) {
    const ulong row = split(&group, grid->numbers.groups[GROUP_AXES - 1].size);
    return at_row(grid, group, row);
}

INLINE Place at_member(const Grid *grid, Place group, ulong member) {
    ALWAYS_UNROLL for (uint axis = MEMBER_AXES - 1; axis > 0; axis--) {
        const ulong steps = split(&member, grid->numbers.members[axis].size);
        group = moved(group, grid->numbers.members[axis].stride, steps);
    }
    return moved(group, grid->numbers.members[0].stride, member);
}

// The `count` evenly spaced elements that one work-item takes.
typedef struct {
    Place start, stride;
    ulong member;
    uint member_step, count;
} Run;

INLINE Run run_of(
    const Grid *grid, Place group, uint row_step, ulong member, uint member_step, uint count) {
    const Place nowhere = {{0}};
    const Place stride = moved(nowhere, grid->numbers.groups[GROUP_AXES - 1].stride, row_step);
    Run run = {group, stride, member, member_step, count};
    if (MEMBER_AXES == 1) {
        run.start = at_member(grid, group, member);
        run.stride = at_member(grid, stride, member_step);
    }
    return run;
}

INLINE Place at_step(const Grid *grid, const Run *run, uint step) {
    const Place place = moved(run->start, run->stride, step);
    return MEMBER_AXES == 1 ? place : at_member(grid, place, run->member + step * run->member_step);
}

// Past its end a run repeats its last element. Loads then need no branch, and so overlap.
INLINE Place along(const Grid *grid, const Run *run, uint step) {
    return at_step(grid, run, min(step, run->count - 1));
}

// Rounds to nearest even. A NaN keeps a bit that makes it one.
INLINE ushort to_bfloat16(float value) {
    const uint bits = as_uint(value);
    return value != value ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

// Segments of any lengths are cut into parts of 2^(shift + 1) members. If one has several parts,
// they get the slots from `start >> shift` on. Those end before the next segment's begin, so no
// scan is needed to number them. Returns the only segment that may own `slot`.
INLINE ulong owner_of(global const long *bounds, ulong segments, uint shift, ulong slot) {
    return first_past((global const ulong *)bounds, shift, 1, segments, slot) - 1;
}
