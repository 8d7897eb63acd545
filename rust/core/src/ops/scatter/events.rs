//! Scatter along the edges of the rows that fired, as a spiking network does at each step.

use std::ops::Range;

use super::{Values, check_line, edges::Edges, index::*, runs::*};
use crate::{base::*, exec::Engine, groups::*, simd::*, view::*};
use crate::{loops::compact::selection::MAX_ROWS, loops::scatter::*, ops::compact::Mask};

impl Engine {
    /// Adds the weight of each edge `e` of each row that fired to `out[post[e]]`. Row `r` has fired if
    /// `fired[r]` is present and not zero, and has the edges `offsets[r]..offsets[r + 1]`. Only those
    /// rows are checked or visited.
    ///
    /// ```
    /// use tilefold::{Engine, Values, View, ViewMut};
    ///
    /// let (offsets, post) = (View::new(&[0, 2, 3]), View::new(&[0, 1, 1]));
    /// let (fired, weight) = (View::mask(&[true, false]), Values::Constant(2.0_f32.into()));
    /// let mut out = [0.0_f32; 2];
    /// Engine::new().events(&fired, &offsets, &post, weight, &mut ViewMut::new(&mut out))?;
    /// assert_eq!(out, [2.0, 2.0]);
    /// # Ok::<(), tilefold::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there isn't one more offset than rows, a fired row's offsets decrease or pass the edges, one
    /// of its indices is out of range, or the weights don't suit `post` and `out`.
    pub fn events(
        &self,
        fired: &View<'_>,
        offsets: &View<'_>,
        post: &View<'_>,
        weights: Values<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        let edges = weights.along(self, post, out.layout())?;
        self.call(&[fired, offsets, post, weights.view().unwrap_or(post)], || {
            edges.deliver(&RunFinder::new(self, offsets, edges.runs.len)?.of_mask(fired)?, out)
        })
    }

    /// As [`events`](Self::events), for the `rows` of a list, in its order. Repeats count.
    ///
    /// # Errors
    ///
    /// As `events`, and if a row has no offsets.
    pub fn events_from_list(
        &self,
        rows: &View<'_>,
        offsets: &View<'_>,
        post: &View<'_>,
        weights: Values<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        let edges = weights.along(self, post, out.layout())?;
        self.call(&[rows, offsets, post, weights.view().unwrap_or(post)], || {
            edges.deliver(&RunFinder::new(self, offsets, edges.runs.len)?.of_list(rows)?, out)
        })
    }
}

impl<'a> Values<'a> {
    /// The edges of all rows, which carry these weights.
    fn along(self, engine: &'a Engine, post: &'a View<'a>, out: &Layout) -> Result<Edges<'a>> {
        let targets = Index::new("post", post, check_line(out)?)?;
        self.check("weights", out)?.map_or(Ok(()), |len| targets.check_len("weights", len))?;
        Ok(Edges::new(engine, self, targets, 1))
    }
}

impl Edges<'_> {
    /// Checks and adds those of some `runs`.
    fn deliver(&self, runs: &[Range<usize>], out: &mut ViewMut<'_>) -> Result<()> {
        // The rows are far apart, and would otherwise be fetched one after another.
        if let Some(post) = self.targets.view.as_slice::<i32>() {
            for run in runs.iter().take(PREFETCHED_ROWS) {
                prefetch_run(post.as_ptr().wrapping_add(run.start), run.len().min(128));
            }
        }
        let edges = Edges { runs: Runs::listed(runs), ..*self };
        self.targets.check_runs(self.engine, edges.runs)?;
        edges.scatter(Op::Sum, Start::Output, out).map(drop)
    }
}

/// Collects the edges of rows, and joins those that follow each other.
struct RunFinder<'a> {
    engine: &'a Engine,
    offsets: &'a View<'a>,
    row_count: usize,
    edge_count: usize,
    /// The positions of the offsets that `copy` holds.
    copied: Range<usize>,
    copy: Scratch<i64>,
    runs: Vec<Range<usize>>,
}

impl<'a> RunFinder<'a> {
    fn new(engine: &'a Engine, offsets: &'a View<'a>, edge_count: usize) -> Result<Self> {
        let (row_count, copy) = (check_offsets(offsets)?, Scratch::default());
        Ok(Self { engine, offsets, row_count, edge_count, copied: 0..0, copy, runs: Vec::new() })
    }

    fn of_mask(mut self, fired: &View<'_>) -> Result<Vec<Range<usize>>> {
        let (mask, mut stage) = (Mask::new(self.engine, "fired", fired)?, Scratch::default());
        let (rows, len) = (mask.len(), self.row_count + 1);
        require!(len == rows + 1, "offsets has {len} elements, but {rows} rows need {}", rows + 1);
        for piece in rounds(self.engine, rows).flat_map(|round| pieces(round, MAX_ROWS)) {
            let selection = mask.select(piece.clone(), &mut stage);
            self.add(selection.count(), selection.rows().map(|row| Ok(piece.start + row)))?;
        }
        Ok(self.runs)
    }

    fn of_list(mut self, rows: &View<'_>) -> Result<Vec<Range<usize>>> {
        let (list, limit) = (Integers::new(self.engine, "rows", rows)?, self.row_count);
        list.try_for_each(self.engine, 0..list.len(), |start, rows| {
            let checked = |(position, &row)| check_index("rows", position, row, limit);
            self.add(rows.len(), (start..).zip(&*rows).map(checked))
        })?;
        Ok(self.runs)
    }

    fn add(&mut self, count: usize, mut rows: impl Iterator<Item = Result<usize>>) -> Result<()> {
        try_grow(&mut self.runs, count)?;
        let slice = self.offsets.as_slice::<i32>();
        rows.try_for_each(|row| {
            let row = row?;
            let [start, end] = match slice {
                Some(offsets) => [row, row + 1].map(|at| (load_once(&offsets[at]) as i32).into()),
                None => self.copy_offsets(row)?,
            };
            let start = check_offset(row, start, 0, self.edge_count)?;
            let end = check_offset(row + 1, end, start, self.edge_count)?;
            match self.runs.last_mut() {
                Some(run) if run.end == start => run.end = end,
                _ => self.runs.push(start..end),
            }
            Ok(())
        })
    }

    fn copy_offsets(&mut self, row: usize) -> Result<[i64; 2]> {
        if row < self.copied.start || row + 2 > self.copied.end {
            self.copied = row..(row + OFFSET_WINDOW).min(self.row_count + 1);
            let offsets = Integers::new(self.engine, "offsets", self.offsets)?;
            offsets.copy(self.copied.clone(), &mut self.copy);
        }
        let copy = &self.copy.take(self.copied.len())[row - self.copied.start..];
        Ok([copy[0], copy[1]])
    }
}

/// The edges of the rows that fired, for a caller that wants to see them, or to add them more than
/// once. [`Engine::events`] does both steps in one call.
///
/// ```
/// use tilefold::{Engine, Events, Values, View, ViewMut};
///
/// let (engine, offsets, post) = (Engine::new(), [0, 2, 3], [0, 1, 1]);
/// let mut out = [0.0_f32; 2];
/// let events = Events::new(&engine, &View::mask(&[true, false]), &offsets, post.len())?;
/// events.add(&post, Values::Constant(2.0_f32.into()), &mut ViewMut::new(&mut out))?;
/// assert_eq!(out, [2.0, 2.0]);
/// # Ok::<(), tilefold::Error>(())
/// ```
#[derive(Debug)]
pub struct Events<'a> {
    engine: &'a Engine,
    runs: Vec<Range<usize>>,
    edge_count: usize,
}

impl<'a> Events<'a> {
    /// Row `r` has fired if `fired[r]` is not zero, and has the edges `offsets[r]..offsets[r + 1]`.
    ///
    /// # Errors
    ///
    /// If there isn't one more offset than rows, or a fired row's decrease or pass `edge_count`.
    pub fn new(
        engine: &'a Engine,
        fired: &View<'_>,
        offsets: &[i32],
        edge_count: usize,
    ) -> Result<Self> {
        let offsets = View::new(offsets);
        let find = || RunFinder::new(engine, &offsets, edge_count)?.of_mask(fired);
        Ok(Self { engine, runs: engine.call(&[fired], find)?, edge_count })
    }

    /// The edges that fired, in order.
    pub fn runs(&self) -> &[Range<usize>] {
        &self.runs
    }

    /// Adds the weight of each edge `e` that fired to `out[post[e]]`.
    ///
    /// # Errors
    ///
    /// If such an index is out of range, or there isn't an index and a weight for each edge.
    pub fn add(&self, post: &[i32], weights: Values<'_>, out: &mut ViewMut<'_>) -> Result<()> {
        check_edge_count(post, self.edge_count)?;
        self.add_runs(&self.runs, post, weights, out)
    }

    /// As [`add`](Self::add), where `post` and `weights` hold only the [`runs`](Self::runs), back to
    /// back. It is for callers that must copy the edges to reach them.
    pub fn add_packed(&self, post: &[i32], weights: Values, out: &mut ViewMut) -> Result<()> {
        check_edge_count(post, Runs::listed(&self.runs).len)?;
        // An error names the edge's place among all edges.
        let limit = check_line(out.layout())?;
        if !are_below(self.engine.target, [post], limit) {
            for (edge, &index) in self.runs.iter().cloned().flatten().zip(post) {
                check_index("post", edge, index.into(), limit)?;
            }
        }
        self.add_runs(std::slice::from_ref(&(0..post.len())), post, weights, out)
    }

    fn add_runs(
        &self,
        runs: &[Range<usize>],
        post: &[i32],
        weights: Values<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        let post = View::new(post);
        let edges = weights.along(self.engine, &post, out.layout())?;
        self.engine.call(weights.view().as_slice(), || edges.deliver(runs, out))
    }
}

fn check_edge_count(post: &[i32], edges: usize) -> Result<()> {
    require!(post.len() == edges, "post has {} elements, but there are {edges} edges", post.len());
    Ok(())
}
