//! The results of a batch of groups, from the loop that suits how they lie.

use crate::{base::*, exec::*, groups::*, loops::*, ops::sequence::extend, view::*};

/// Combines the elements of a source. It is no floating product.
#[derive(Clone, Copy)]
pub(super) struct Folder<'a, T> {
    pub kernel: Kernel<T>,
    pub source: Source<'a, T>,
}

impl<'a, T: Element> Folder<'a, T> {
    pub fn new(kernel: Kernel<T>, source: Source<'a, T>) -> Self {
        Self { kernel, source: source.absent_as(kernel.identity()) }
    }

    pub fn needs(&self, engine: &Engine, grid: &Grid<'_>) -> Needs {
        // Long streams get more from memory.
        let (elements, strip) = match self.kernel.is_streaming {
            true => (32 * STAGE, STREAMED_STRIP_BYTES / size_of::<T>().max(4)),
            false => (16 * STAGE, STRIP_BYTES / size_of::<T>()),
        };
        Needs {
            elements,
            row_multiple: 2 * MAX_GROUP,
            widths: 256..strip,
            least_columns: 2,
            whole: [self.kernel.span(BLOCK_LEVEL), self.kernel.tile()],
            packed: STAGE / engine.weigh(1).min(256) / grid.groups.len().max(1),
            ..Needs::rows(self.source.cost(grid.has_neighbours()))
        }
    }

    /// Stores the result of each group. `empty` comes from [`empty_value`].
    pub fn results(&self, batch: &mut Batch<'_>, empty: Option<T>, results: &mut [T]) {
        self.totals(batch, results);
        let empty = empty.filter(|_| results.contains(&self.kernel.identity()));
        let is_mean = const { T::TYPE.is_float() } && self.kernel.op == Op::Mean;
        if empty.is_none() && !is_mean {
            return;
        }
        let (mut counts, mut shrunk) = (Scratch::default(), Scratch::default());
        let counts = counts.take(results.len());
        count_present(batch, self.source.presence(), counts);
        if let Some(empty) = empty {
            let absent = results.iter_mut().zip(counts).filter(|(_, count)| **count == 0);
            absent.for_each(|(result, _)| *result = empty);
        } else if results.iter().fold(true, |are_finite, sum| are_finite & sum.is_finite()) {
            results.iter_mut().zip(counts).for_each(|(sum, count)| *sum = mean_of(*sum, *count));
        } else {
            let shrunk = shrunk.take(results.len());
            Self { source: self.source.shrunk(), ..*self }.totals(batch, shrunk);
            for ((sum, &shrunk), &count) in results.iter_mut().zip(&*shrunk).zip(&*counts) {
                *sum = match sum.is_finite() {
                    true => mean_of(*sum, count),
                    false => mean_of_shrunk(shrunk, count),
                };
            }
        }
    }

    /// Stores the total of each group.
    fn totals(&self, batch: &mut Batch<'_>, totals: &mut [T]) {
        let kernel = self.kernel;
        if !batch.is_cut() {
            self.fold(&batch.part, totals);
        } else if let [total] = totals {
            let mut tally = Tally::new(kernel);
            extend(&mut tally, batch, &self.source);
            *total = tally.result();
        } else {
            let radix = if kernel.is_ordered() { kernel.tile() } else { 2 };
            let tree = Tree { leaf: kernel.tile(), radix, longest: usize::MAX };
            let merge = |rows: &mut [T], totals: &mut [T]| kernel.fold_long_columns(rows, totals);
            batch.fold(tree, totals, &|part, totals| self.fold(part, totals), &merge);
        }
    }

    /// As [`totals`](Self::totals), on this thread.
    pub fn fold(&self, part: &Part<'_>, totals: &mut [T]) {
        match (part.arrangement, part.members.len()) {
            (_, 0) => totals.fill(self.kernel.identity()),
            (Arrangement::Ragged(bounds), _) => self.fold_segments(part, bounds, totals),
            (_, 1) => self.source.copy(part.region().transposed_if(!part.runs_down()), totals),
            _ if part.runs_down() => self.fold_columns(part.region(), totals),
            _ => self.fold_rows(part.region(), totals),
        }
    }

    fn fold_segments(&self, part: &Part<'_>, bounds: &[i64], totals: &mut [T]) {
        let (kernel, width, mut stage) = (self.kernel, part.groups.len(), Scratch::default());
        let values = self.source.read(part.region(), &mut stage);
        if !kernel.fold_segments(values, width, bounds, totals) {
            return;
        }
        for (rows, totals) in part.segment_rows().zip(totals.chunks_exact_mut(width)) {
            match (&values[rows.start * width..rows.end * width], totals) {
                _ if rows.len() <= kernel.tile() => {}
                (values, [total]) => *total = kernel.fold(values),
                (values, totals) => kernel.fold_long_columns(values, totals),
            }
        }
    }

    fn fold_columns(&self, region: Region<'_>, totals: &mut [T]) {
        let (kernel, width, len) = (self.kernel, totals.len(), region.rows.len());
        let (mut stage, mut open) = (Scratch::default(), Scratch::default());
        if !kernel.is_ordered() || len <= kernel.tile() {
            totals.fill(kernel.identity());
            return self.add_rows(region, &mut stage, totals);
        }
        let mut tally = Tally::of_columns(kernel, width, len, &mut open);
        for tile in pieces(0..len, kernel.tile()) {
            self.add_rows(region.rows(tile.clone()), &mut stage, &mut tally.open()[..width]);
            tally.advance(0, tile.len());
        }
        tally.results(totals);
    }

    /// Combines the rows of `region` into `totals`, one after another.
    #[inline(never)]
    fn add_rows(&self, region: Region<'_>, stage: &mut Scratch<T>, totals: &mut [T]) {
        let (kernel, across, down) = (self.kernel, region.columns.inner(), region.rows.inner());
        let (width, len) = (totals.len(), region.rows.len());
        // Runs that are short both ways are quickest to stage a member at a time.
        let is_ragged = |height: usize| across.len < 8 && across.len * height < 64 && width >= 64;
        let factors = kernel.factors(&self.source, region);
        if let Some(factors) = factors.filter(|[_, scales]| scales.len == 1 && width >= 32) {
            kernel.add_scaled_rows(factors, len, totals);
        } else if across.stride == 1
            && down.stride >= 0
            && !is_ragged(down.len)
            && self.source.is_plain()
        {
            region.for_each_rectangle(&mut |patch| {
                let rows = self.source.patch(patch).expect("the source is plain");
                let totals = &mut totals[patch.index % patch.pitch..][..rows.len];
                kernel.fold_columns(rows, patch.rows.len, totals);
            });
        } else {
            let height = STAGE.div_ceil(width);
            for rows in pieces(0..len, if is_ragged(height.min(down.len)) { 1 } else { height }) {
                let values = self.source.read(region.rows(rows.clone()), stage);
                kernel.fold_columns(Rows::dense(values, width), rows.len(), totals);
            }
        }
    }

    #[inline(never)]
    fn fold_rows(&self, region: Region<'_>, totals: &mut [T]) {
        let (kernel, source, len) = (self.kernel, &self.source, region.columns.len());
        let (mut stage, mut room) = (Scratch::default(), Scratch::default());
        let is_forward = || region.columns.is_contiguous() && region.rows.inner().stride >= 0;
        if totals.len() > 1 && is_forward() && source.is_plain() {
            region.for_each_rectangle(&mut |patch| {
                let rows = source.patch(patch).expect("the source is plain");
                let totals = &mut totals[patch.index / len..][..patch.rows.len];
                kernel.fold_long_rows(rows, &mut room, totals);
            });
        } else if (TILE..=TILE * TILE).contains(&len)
            && let Some(factors) = kernel.factors(source, region).filter(|[_, b]| b.len == len)
        {
            kernel.fold_product_rows(factors, &mut room, totals);
        } else if len <= STAGE / 2 && totals.len() > 1 {
            // Short rows fill the lanes with rows, and longer ones with their tiles.
            let height = if len < 4 * TILE { (STAGE / len).max(MAX_GROUP) } else { STAGE / len };
            for rows in pieces(0..totals.len(), height) {
                let values = source.read(region.rows(rows.clone()), &mut stage);
                kernel.fold_long_rows(Rows::dense(values, len), &mut room, &mut totals[rows]);
            }
        } else {
            for (index, total) in totals.iter_mut().enumerate() {
                *total = kernel.fold_span(source, region.row(index), &mut stage);
            }
        }
    }
}

/// What a `Min` or `Max` of `input` gives as a `T` where no element is present, unless that is the identity.
pub(crate) fn empty_value<T: Element>(op: Op, input: &View<'_>) -> Option<T> {
    let skips_nan = T::TYPE.is_float() && input.recipe().is_some_and(|own| own.skips_nan);
    let is_mask = || input.layout().element_type() == ElementType::Bool;
    match op {
        Op::Min | Op::Max if skips_nan => Some(T::from_f64(f64::NAN)),
        Op::Min | Op::Max if is_mask() => Some(T::from(op == Op::Min)),
        _ => None,
    }
}

/// Stores how many members of each group are present.
pub(crate) fn count_present(batch: &mut Batch, presence: Option<Source<i64>>, counts: &mut [i64]) {
    if let Some(presence) = presence {
        return Folder::new(Kernel::new(batch.engine, Op::Sum), presence).totals(batch, counts);
    }
    let lens = batch.part.segment_rows().map(|rows| rows.len() as i64);
    counts.chunks_mut(batch.part.groups.len()).zip(lens).for_each(|(counts, len)| counts.fill(len));
}
