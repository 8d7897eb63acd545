//! Cutting a call's groups into batches, and sharing those among threads.

use std::ops::Range;

use super::{batch::Batch, part::*, segments::Segments, shape::*};
use crate::{base::*, exec::Engine, view::*};

/// What an operation asks of the batches that it gets.
#[derive(Clone)]
pub(crate) struct Needs {
    /// The work of one element, in bytes read from the cache.
    pub cost: usize,
    /// The elements in a batch of short groups.
    pub elements: usize,
    /// A batch of rows has a multiple of this many, where there are enough.
    pub row_multiple: usize,
    /// The least and the greatest width of a batch of long columns.
    pub widths: Range<usize>,
    /// Fewer groups than this never lie in columns.
    pub least_columns: usize,
    /// Groups shorter than this lie in columns, however they lie in memory.
    pub short: usize,
    /// The longest group, in rows and in columns, that is not worth passes of its own on all threads.
    pub whole: [usize; 2],
    /// Segments are packed into batches of up to this many members.
    pub packed: usize,
}

impl Needs {
    /// For an operation that takes whole rows, a few or one at a time.
    pub fn rows(cost: usize) -> Self {
        Self {
            cost,
            elements: STAGE,
            row_multiple: 1,
            widths: 1..1,
            least_columns: usize::MAX,
            short: 0,
            whole: [usize::MAX; 2],
            packed: 0,
        }
    }
}

/// What an operation does with each batch, and the claim on its outputs. Those for elements lie as its
/// buffer does. Results have a column for each, and a row for each of their places.
pub(crate) type Work<'w> = &'w (dyn Fn(&mut Batch<'_>, Claim<'_>) + Sync);

impl<'a> Groups<'a> {
    /// A bound on the members of one group, for the memory that it needs. Each element has that `cost`.
    pub fn longest(&mut self, engine: &Engine, cost: usize) -> Result<usize> {
        self.segments = self.cut(engine, cost)?;
        let len = self.segments.as_ref().map_or(self.members.len(), Segments::longest);
        Ok(if self.groups.len() == 0 { 0 } else { len })
    }

    fn cut(&self, engine: &Engine, cost: usize) -> Result<Option<Segments<'a>>> {
        let row_bytes = self.groups.len().saturating_mul(cost);
        let cut = |offsets| Segments::new(engine, offsets, self.members.len(), row_bytes);
        self.offsets.map(cut).transpose()
    }

    /// Gives `work` every group once, and returns the members that the call covers.
    ///
    /// It fails, if it does, before the first batch. The layout of `sink` must be the one that the groups
    /// were checked against.
    pub fn run(
        &self,
        engine: &Engine,
        needs: &Needs,
        sink: Sink<'_>,
        work: Work<'_>,
    ) -> Result<Range<usize>> {
        let (grid, all) = (self.grid(), 0..self.members.len());
        let job = Job { engine, groups: self, grid: &grid, needs, sink, work };
        let cut = if self.segments.is_none() { self.cut(engine, needs.cost)? } else { None };
        let segments = self.segments.as_ref().or(cut.as_ref());
        match segments {
            _ if grid.groups.len() == 0 => {}
            None => job.run_groups(all.clone(), 0),
            Some(cut) => cut.for_each(engine, &|first, bounds| job.run_segments(first, bounds)),
        }
        Ok(segments.map_or(all, |segments| segments.rows.clone()))
    }
}

/// Does the work of some elements.
type Visit<'v> = &'v (dyn Fn(Range<usize>) + Sync);
/// Writes the outputs of some elements.
type Fill<'f> = &'f (dyn Fn(Range<usize>, Claim<'_>) + Sync);

/// Visits pieces of `len` elements, each of which has that `cost`, on any threads.
pub(crate) fn for_each_piece(engine: &Engine, len: usize, cost: usize, visit: Visit) {
    engine.crew(len.saturating_mul(cost)).split(len, visit);
}

/// As [`for_each_piece`], for pieces of the row-major elements of `out` that fit a staging buffer.
pub(crate) fn for_each_output(engine: &Engine, cost: usize, out: &mut ViewMut<'_>, fill: Fill<'_>) {
    let (walk, sink) = (out.layout().walk(), Sink::new(engine, out));
    for_each_piece(engine, walk.len(), cost, &|task| {
        for piece in pieces(task, STAGE / 4) {
            // SAFETY: each element is in one piece.
            fill(piece.clone(), unsafe { sink.claim(walk.span(piece)) });
        }
    });
}

struct Job<'a> {
    engine: &'a Engine,
    groups: &'a Groups<'a>,
    grid: &'a Grid<'a>,
    needs: &'a Needs,
    sink: Sink<'a>,
    work: Work<'a>,
}

impl Job<'_> {
    fn run_segments(&self, mut segment: usize, bounds: &mut [i64]) {
        if self.groups.is_reversed {
            bounds.reverse();
            bounds.iter_mut().for_each(|bound| *bound = self.grid.members.len() as i64 - *bound);
        }
        let (grid, most, mut bounds) = (self.grid, self.needs.packed, &*bounds);
        while let [start, end, ..] = *bounds {
            let near = &bounds[1..bounds.len().min(STAGE / grid.groups.len() + 1)];
            let packed = near.partition_point(|&end| most > 0 && (end - start) as usize <= most);
            if packed > 0 {
                let members = start as usize..bounds[packed] as usize;
                let segments = segment..segment + packed;
                let arrangement = Arrangement::Ragged(&bounds[..=packed]);
                self.run_batch(Part { members, segments, arrangement, ..grid.all() }, false);
            } else {
                self.run_groups(start as usize..end as usize, segment);
            }
            (segment, bounds) = (segment + packed.max(1), &bounds[packed.max(1)..]);
        }
    }

    fn run_groups(&self, members: Range<usize>, segment: usize) {
        let Self { engine, needs, grid, .. } = *self;
        let (groups, len, cost) = (grid.groups.len(), members.len(), needs.cost);
        let (arrangement, batch_lens) = self.arrange(len);
        let is_columns = matches!(arrangement, Arrangement::Columns);
        let run = |task: Range<usize>, batch_len: usize, is_shared: bool| {
            for groups in pieces(task, batch_len) {
                let (members, segments) = (members.clone(), segment..segment + 1);
                self.run_batch(Part { grid, groups, members, segments, arrangement }, is_shared);
            }
        };
        let whole = needs.whole[usize::from(is_columns)];
        if len > whole {
            // Few batches, or large ones, take turns, and each pass over one finds threads for itself.
            let batch_len = if is_columns { batch_lens.end } else { batch_lens.start };
            let enough = (TASKS_PER_THREAD * engine.threads()).min(len / whole + 1);
            let bytes = len.saturating_mul(cost * batch_len.min(groups));
            if groups.div_ceil(batch_len) < enough || engine.weigh(bytes) > LONE_TASK_BYTES {
                return run(0..groups, batch_len, true);
            }
        }
        let crew = engine.crew(groups.saturating_mul(len + GROUP_ELEMENTS).saturating_mul(cost));
        let (share, fair) = (crew.task_len(groups), groups.div_ceil(crew.threads()));
        let batch_len = match share {
            _ if is_columns => fair.next_multiple_of(batch_lens.start),
            ..=MAX_GROUP => share.max(batch_lens.start),
            _ => share.next_multiple_of(needs.row_multiple),
        };
        let batch_len = batch_len.min(batch_lens.end);
        let tasks = pieces(0..groups, share.next_multiple_of(batch_len));
        crew.run(tasks, |task| run(task, batch_len, false));
    }

    /// Chooses the direction of the vectors, and the least and the most groups in a batch.
    fn arrange(&self, len: usize) -> (Arrangement<'static>, Range<usize>) {
        let (needs, groups) = (self.needs, self.grid.groups.len());
        let (across, along) = (self.grid.groups.inner(), self.grid.members.inner());
        let are_interleaved = across.spread() < along.spread();
        // Short runs are staged side by side, unless even that makes tiny patches.
        let has_short_runs = along.len < len.min(16) && (along.len * across.len >= 64 || len < 64);
        let filling = (needs.elements / len.max(1)).clamp(1, BATCH_GROUPS);
        let suits_columns = are_interleaved || has_short_runs || len < needs.short;
        if suits_columns && groups >= needs.least_columns && len > 0 {
            let Range { start, end } = needs.widths;
            return (Arrangement::Columns, start..end.max(filling / start * start));
        }
        let takes_all = are_interleaved && needs.least_columns < usize::MAX && len > 0;
        let least = if takes_all { groups } else { 1 };
        (Arrangement::Rows, least..filling.next_multiple_of(needs.row_multiple).max(least))
    }

    fn run_batch(&self, part: Part<'_>, is_shared: bool) {
        let region = match &self.groups.outputs {
            Outputs::Results { results, places } => {
                let first = part.segments.start * self.grid.groups.len() + part.groups.start;
                let columns = results.span(first..first + part.count());
                Region { rows: Span::along(0, places), columns }
            }
            Outputs::Elements { .. } => part.region_in(&self.groups.output_grid()),
        };
        // SAFETY: each group is in one batch, and so is each of its outputs.
        let out = unsafe { self.sink.claim(region) };
        let mut batch = Batch { engine: self.engine, part, cost: self.needs.cost, is_shared };
        (self.work)(&mut batch, out);
    }
}
