// Runs a formula on groups. A team of work-items takes a group, or a part of a long one.
//
// A short group is read once, by one launch. For long ones each pass is two launches, and the
// output a last. A group is one column of a segment; with no `bounds`, all members are one segment.

// The lengths that end in _bits are logarithms.
typedef struct {
    Divisor columns;
    ulong segments, members;
    ulong team_bits;
    ulong is_across;  // memory runs from group to group, so neighbours are in different teams
    Options options;
} Teams;

typedef struct {
    uint team, position;
    uint pitch;  // between the work-items of the team
    ulong column, unit;
    ulong segment, start, len;
    ulong first_slot, parts;
} Task;

INLINE Task task_of(Teams teams, uint team_bits, bool is_across) {
    const uint item = get_local_id(0), side_by_side = GROUP >> team_bits;
    Task task;
    task.team = is_across ? item & (side_by_side - 1) : item >> team_bits;
    task.position = is_across ? item / side_by_side : item & ((1u << team_bits) - 1);
    task.pitch = is_across ? side_by_side : 1;
    task.unit = get_group_id(0) * side_by_side + task.team;
    task.column = split(&task.unit, teams.columns);
    return task;
}

INLINE void find_segment(Task *task, Teams teams, global const long *bounds, ulong segment) {
    const uint part_bits = teams.team_bits + DEPTH_BITS;
    task->segment = segment = min(segment, teams.segments - 1);
    task->start = bounds ? bounds[segment] : 0;
    task->len = bounds ? bounds[segment + 1] - task->start : teams.members;
    task->first_slot = task->start >> (part_bits - 1);
    task->parts = (task->len + (1ul << part_bits) - 1) >> part_bits;
}

// Takes the unit as a slot, and returns whether a part of a long group has it.
INLINE bool find_part(Task *task, Teams teams, global const long *bounds) {
    const uint shift = teams.team_bits + DEPTH_BITS - 1;
    find_segment(task, teams, bounds, owner_of(bounds, teams.segments, shift, task->unit));
    return task->parts > 1 && task->unit - task->first_slot < task->parts;
}

// Totals and states are kept by slot.
#define ENTRY(slot, task, teams) ((slot) * (teams).columns.len + (task).column)

INLINE void take_share(
    const Grid *grid, const Task *task, Teams teams, ulong part, bool has_work, Share *share) {
    const uint block = task->position >> LANE_BITS, lane = task->position % (1u << LANE_BITS);
    const ulong first =
        (part << (teams.team_bits + DEPTH_BITS)) + (block << (LANE_BITS + DEPTH_BITS)) + lane;
    const uint count = has_work && first < task->len
        ? min(((task->len - first - 1) >> SPACING_BITS) + 1, (ulong)DEPTH)
        : 0;
    const Place group = at_group(grid, task->column);
    share->run = run_of(grid, group, 0, task->start + first, 1u << SPACING_BITS, count);
    load_share(grid, share);
}

INLINE Member member_of(const Share *share, uint i) {
    return (Member){share->values[i], IS_PRESENT(i, share), i << SPACING_BITS};
}

INLINE Total with(bool is_first, State state, Total total, Share *share, uint i, Options options) {
    Member member = member_of(share, i);
    total = add(is_first, state, total, &member, options);
    share->values[i] = member.value;
    return total;
}

INLINE Total own_total(bool is_first, State state, Share *share, Options options) {
#if ALONE
    Total lanes[16];
    UNROLL for (uint lane = 0; lane < 16; lane++) {
        lanes[lane] = NOTHING(share);
    }
    EACH_VALUE(i, share) {
        lanes[i % 16] = with(is_first, state, lanes[i % 16], share, i, options);
    }
    UNROLL for (uint lane = 15; lane > 0; lane--) {
        const uint lower = lane - (lane >= 8 ? 8 : lane >= 4 ? 4 : lane >= 2 ? 2 : 1);
        lanes[lower] = merge(is_first, lanes[lower], lanes[lane]);
    }
    return lanes[0];
#else
    Total total = NOTHING(share);
    if (UNROLLS && share->present == UINT_MAX) {
        // The usual case, in which the compiler drops every test for an absent member.
        share->present = UINT_MAX;
        UNROLL for (uint i = 0; i < DEPTH; i++) {
            total = with(is_first, state, total, share, i, options);
        }
        return total;
    }
    EACH_VALUE(i, share) {
        total = with(is_first, state, total, share, i, options);
    }
    return total;
#endif
}

// As a later pass of own_total, but from memory. Unrolling a pass that few groups need would take the
// registers of half the work-groups that a unit can hold.
INLINE Total total_again(const Grid *grid, State state, Share *share, Options options) {
#if ALONE
    return own_total(false, state, share, options);
#else
    Total total = NOTHING(share);
    UNROLL_BY(4) for (uint i = 0; i < (state.is_done ? 0 : share->run.count); i++) {
        Member member = {0, true, i << SPACING_BITS};
        member.value = load(grid, at_step(grid, &share->run, i), &member.is_present);
        total = add(false, state, total, &member, options);
    }
    return total;
#endif
}

// The first of a team gets its total: the lanes folded in halves, and then the blocks in pairs.
INLINE Total team_total(
    const Task *task, Teams teams, bool is_first, Total own, local Total *totals) {
    const uint item = get_local_id(0);
    uint folded = 0;
    for (uint step = 0; !ALONE && step < teams.team_bits; step++) {
        const uint distance = 1u << (step < LANE_BITS ? LANE_BITS - 1 - step : step);
        if ((task->position & (folded | distance)) == distance) {
            totals[item] = own;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        folded |= distance;
        if ((task->position & folded) == 0) {
            own = merge(is_first, own, totals[item + distance * task->pitch]);
        }
    }
    return own;
}

#if MAPS

// The last pass must have seen the share.
INLINE void write_share(const Grid *grid, State state, Share *share, Options options) {
    // All loads come before the first store, which they could not pass.
    EACH_VALUE(i, share) {
        const Place place = along(grid, &share->run, i);
        share->values[i] = output_of(grid, place, state, member_of(share, i), options);
    }
    EACH_VALUE(i, share) {
        if (i < share->run.count) {
            store(grid, at_step(grid, &share->run, i), share->values[i]);
        }
    }
}

#endif

// The members of such an output are the segments.
INLINE void write_result(const Grid *grid, const Task *task, State state) {
#if !MAPS
    store(grid, at_member(grid, at_group(grid, task->column), task->segment), state.result);
#endif
}

// Ends a pass over a short group, whose new state the whole team learns.
INLINE State share_state(
    const Task *task, Teams teams, bool is_first, State state, Total own, local Total *totals,
    local State *states) {
    const Total total = team_total(task, teams, is_first, own, totals);
    if (task->position == 0 && !state.is_done) {
        state = advance(is_first, state, total, task->len, teams.options);
    }
#if ALONE
    return state;
#else
    if (task->position == 0) {
        states[task->team] = state;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return states[task->team];
#endif
}

// Teams that share barriers must make the same passes.
INLINE bool are_all_done(Teams teams, State own, local const State *states) {
    bool are_done = ALONE ? own.is_done : true;
    for (uint team = 0; !ALONE && team < GROUP >> teams.team_bits; team++) {
        are_done &= states[team].is_done;
    }
    return are_done;
}

KERNEL short_groups(GRID_PARAMETERS, Teams teams, global const long *bounds) {
    local Total totals[GROUP];
    local State states[GROUP >> LANE_BITS];
    const Grid grid = THE_GRID;
    Task task = task_of(teams, teams.team_bits, teams.is_across);
    find_segment(&task, teams, bounds, task.unit);
    const bool has_work = task.unit < teams.segments && task.parts <= 1;
    Share share;
    take_share(&grid, &task, teams, 0, has_work, &share);

    State state = START;
    state.is_done = !has_work;
    Total own = own_total(true, state, &share, teams.options);
    state = share_state(&task, teams, true, state, own, totals, states);
#if LEAST_PASSES == 2
    own = own_total(false, state, &share, teams.options);
    state = share_state(&task, teams, false, state, own, totals, states);
#elif MOST_PASSES > 1
    while (!are_all_done(teams, state, states)) {
        own = total_again(&grid, state, &share, teams.options);
        state = share_state(&task, teams, false, state, own, totals, states);
    }
#endif

#if MAPS
    write_share(&grid, state, &share, teams.options);
#endif
    if (has_work && task.position == 0) {
        write_result(&grid, &task, state);
    }
}

#if !ALONE

KERNEL total_parts(
    GRID_PARAMETERS, Teams teams, global const long *bounds, global State *states,
    global Total *parts, uint pass) {
    local Total totals[GROUP];
    const Grid grid = THE_GRID;
    Task task = task_of(teams, teams.team_bits, teams.is_across);
    const bool is_part = find_part(&task, teams, bounds);
    const State state = is_part && pass > 0 ? states[ENTRY(task.first_slot, task, teams)] : START;
    const bool has_work = is_part && !state.is_done;
    Share share;
    take_share(&grid, &task, teams, task.unit - task.first_slot, has_work, &share);
    const Total own = pass == 0 || MOST_PASSES == 1
        ? own_total(true, START, &share, teams.options)
        : own_total(false, state, &share, teams.options);
    const Total total = team_total(&task, teams, pass == 0, own, totals);
    if (has_work && task.position == 0) {
        parts[ENTRY(task.unit, task, teams)] = total;
    }
}

// Adds each long group's parts in pairs, with teams of a size of their own. `passes` learns how many
// are known to be needed.
KERNEL end_pass(
    GRID_PARAMETERS, Teams teams, global const long *bounds, global State *states,
    global Total *parts, uint pass, uint team_bits, ulong most_parts, global uint *passes) {
    const Grid grid = THE_GRID;
    Task task = task_of(teams, team_bits, false);
    find_segment(&task, teams, bounds, task.unit);
    const bool is_long = task.unit < teams.segments && task.parts > 1;
    const ulong first = ENTRY(task.first_slot, task, teams), pitch = teams.columns.len;
    State state = is_long && pass > 0 ? states[first] : START;
    const ulong count = is_long && !state.is_done ? task.parts : 0;
    for (ulong distance = 1; distance < most_parts; distance *= 2) {
        const ulong step = 2 * distance << team_bits;
        for (ulong part = 2 * distance * task.position; part + distance < count; part += step) {
            global Total *left = parts + first + part * pitch;
            *left = merge(pass == 0, *left, left[distance * pitch]);
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
    if (count > 0 && task.position == 0) {
        states[first] = state = advance(pass == 0, state, parts[first], task.len, teams.options);
        if (state.is_done) {
            write_result(&grid, &task, state);
        } else {
            atomic_max(passes, pass + 2);
        }
    }
}

#if MAPS

KERNEL write_parts(GRID_PARAMETERS, Teams teams, global const long *bounds, global State *states) {
    const Grid grid = THE_GRID;
    Task task = task_of(teams, teams.team_bits, teams.is_across);
    if (find_part(&task, teams, bounds)) {
        const State state = states[ENTRY(task.first_slot, task, teams)];
        Share share;
        take_share(&grid, &task, teams, task.unit - task.first_slot, true, &share);
        own_total(false, state, &share, teams.options);
        write_share(&grid, state, &share, teams.options);
    }
}

#endif
#endif
