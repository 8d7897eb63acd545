//! Groups of consecutive rows, given by offsets: their checks, and their sharing among threads.

use std::ops::Range;

use crate::{base::*, exec::Engine, view::*};

/// Offsets that have been checked, and cut into tasks.
pub(crate) struct Segments<'a> {
    offsets: Integers<'a>,
    tasks: Vec<Task>,
    /// The rows that belong to any group.
    pub rows: Range<usize>,
}

struct Task {
    groups: Range<usize>,
    rows: Range<usize>,
    bytes: usize,
}

impl<'a> Segments<'a> {
    /// Checks that `offsets` never decrease and stay within `row_count` rows of `width` bytes.
    pub fn new(engine: &Engine, offsets: &'a View, row_count: usize, width: usize) -> Result<Self> {
        group_count(offsets.layout())?;
        let offsets = Integers::new(engine, "offsets", offsets)?;
        let cost = |groups: usize, rows: usize| {
            (groups * SEGMENT_BYTES).saturating_add(rows.saturating_mul(width))
        };
        let total = cost(offsets.len(), row_count);
        let least = SEGMENT_TASK_BYTES / engine.tuning.work_scale;
        let task_bytes = least.max(total / MOST_SEGMENT_TASKS + 1);
        let mut tasks = try_with_capacity(total / task_bytes + 1)?;
        let (mut first_row, mut previous) = (0, 0);
        let (mut task_group, mut task_row) = (0, 0);
        offsets.try_for_each(engine, 0..offsets.len(), |start, piece| {
            if !rise_within(piece, previous, row_count) {
                for (position, &offset) in (start..).zip(&*piece) {
                    previous = check_offset(position, offset, previous, row_count)?;
                }
            }
            if start == 0 {
                (first_row, task_row) = (piece[0] as usize, piece[0] as usize);
            }
            let end = start + piece.len();
            loop {
                let row = |position: usize| piece[position - start] as usize;
                let bytes = |position: usize| cost(position - task_group, row(position) - task_row);
                let mut cut = task_group.max(start)..end;
                while !cut.is_empty() {
                    let middle = cut.start.midpoint(cut.end);
                    let is_full = bytes(middle) >= task_bytes || middle + 1 == offsets.len();
                    cut = if is_full { cut.start..middle } else { middle + 1..cut.end };
                }
                let cut = cut.start;
                if cut >= end || cut <= task_group {
                    break;
                }
                let (groups, rows) = (task_group..cut, task_row..row(cut));
                tasks.push(Task { groups, rows, bytes: bytes(cut) });
                (task_group, task_row) = (cut, row(cut));
            }
            previous = piece[piece.len() - 1] as usize;
            Ok(())
        })?;
        Ok(Self { offsets, tasks, rows: first_row..previous })
    }

    /// No segment that [`for_each`](Self::for_each) gives has more rows.
    pub fn longest(&self) -> usize {
        self.tasks.iter().map(|task| task.rows.len()).max().unwrap_or(0)
    }

    /// Calls `work` with the number of a first group, and the row bounds of it and some that follow.
    /// Whatever happens to the offsets meanwhile, no two calls get the same group or row.
    pub fn for_each(&self, engine: &Engine, work: &(dyn Fn(usize, &mut [i64]) + Sync)) {
        let run = |task: &Task| {
            let mut scratch = Scratch::default();
            let (mut floor, ceiling) = (task.rows.start as i64, task.rows.end as i64);
            for groups in pieces(task.groups.clone(), INTEGER_PIECE) {
                // SAFETY: `work` borrows its slices itself.
                unsafe { lender::pause_before(0) };
                let bounds = self.offsets.copy(groups.start..groups.end + 1, &mut scratch);
                if !rise_within(bounds, floor as usize, ceiling as usize) {
                    for bound in &mut *bounds {
                        floor = floor.max(ceiling.min(*bound));
                        *bound = floor;
                    }
                }
                floor = bounds[bounds.len() - 1];
                work(groups.start, bounds);
            }
        };
        // A task with a very long group runs alone, so that the group itself can use the threads.
        let add = |sum: usize, task: &Task| sum.saturating_add(task.bytes);
        let share = self.tasks.iter().fold(0, add) / (2 * engine.threads());
        let least = 8 * SEGMENT_TASK_BYTES / engine.tuning.work_scale;
        let limit = share.max(least).min(LONGEST_SEGMENT_TASK_BYTES);
        self.tasks.iter().filter(|task| task.bytes > limit).for_each(run);
        let others = self.tasks.iter().filter(|task| task.bytes <= limit);
        engine.crew(others.clone().fold(0, add)).run(others, run);
    }
}

/// Whether `offsets`, of which there is one at least, never fall and stay from `low` to `high`.
fn rise_within(offsets: &[i64], low: usize, high: usize) -> bool {
    // A test with no branch lets the compiler use vectors.
    let steps = offsets.iter().zip(&offsets[1..]);
    let signs = steps.fold(0, |signs, (&last, &next)| signs | next | next.wrapping_sub(last));
    signs >= 0 && offsets[0] >= low as i64 && offsets[offsets.len() - 1] as usize <= high
}

/// Checks all of `offsets` but its elements, and returns the number of segments.
pub fn check_offsets(offsets: &View<'_>) -> Result<usize> {
    offsets.check_all_present("offsets")?;
    offsets.layout().check_integers("offsets")?;
    group_count(offsets.layout())
}

/// The number of groups that `offsets` bound.
pub(crate) fn group_count(offsets: &Layout) -> Result<usize> {
    let len = offsets.only_axis("offsets")?.len;
    require!(len > 0, "offsets is empty, but needs one more element than there are groups");
    Ok(len - 1)
}

/// Checks `offsets[at]` against the one before it and the number of `rows`.
pub fn check_offset(at: usize, offset: i64, previous: usize, rows: usize) -> Result<usize> {
    let row = usize::try_from(offset).ok().filter(|&row| row <= rows);
    let row = row.ok_or_else(|| Error::outside("offsets", at, offset, rows + 1))?;
    require!(row >= previous, "offsets[{at}] = {row} is below offsets[{}] = {previous}", at - 1);
    Ok(row)
}
