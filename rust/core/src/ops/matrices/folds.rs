//! The totals of one block of results: staging its operands for the loop that suits its shape.

use std::ops::Range;

use super::Pairing;
use crate::{base::*, groups::*, loops::matrices::Totals, loops::*, simd::*, view::*};

/// What the lanes of a vector follow.
#[derive(Clone, Copy)]
pub(super) enum Form {
    /// The columns of a packed panel, for several rows at once.
    Panels,
    /// The lines of the second operand as they lie, for one row at a time.
    Queries,
    /// The tiles of one result.
    Dots,
    /// Whole products with that many rows and columns, each of which is a column of the block.
    Tiny([usize; 2]),
}

/// Two operands that are read as the type of their results.
pub(super) struct Numbers<'a, T> {
    pub kernel: Kernel<T>,
    pub pairing: Pairing,
    pub form: Form,
    pub sources: [Source<'a, T>; 2],
    pub lines: &'a [Matrices; 2],
}

impl<T: Element> Numbers<'_, T> {
    /// Stores the tile-order sum of some `terms` of each result.
    pub fn totals(&self, block: &Block, terms: Range<usize>, totals: &mut [T]) {
        let kernel = self.kernel;
        let spans = (BLOCK_LEVEL..LEVELS).map(|level| kernel.span(level));
        if let Some(span) = spans.rev().find(|&span| span < terms.len()) {
            let mut room = Scratch::default();
            totals.fill(T::ZERO);
            for terms in pieces(terms, span) {
                self.totals(block, terms, room.take(totals.len()));
                kernel.combine(totals, room.take(totals.len()));
            }
            return;
        }
        match self.form {
            _ if terms.is_empty() => totals.fill(T::ZERO),
            Form::Tiny(shape) => self.tiny(shape, block.columns.clone(), totals),
            _ if terms.len() == 1 => self.lone(block, terms, totals),
            Form::Panels => self.panels(block, terms, totals),
            Form::Queries => self.queries(block, terms, totals),
            Form::Dots => self.dots(block, terms, totals),
        }
    }

    /// Some `terms` of the first operand's lines for a `block`.
    fn left(&self, block: &Block, terms: &Range<usize>) -> Region<'_> {
        self.lines[0].region(block.matrix, block.rows.clone(), terms.clone())
    }

    /// Some `terms` of some `lines` of the second operand.
    fn right(&self, block: &Block, lines: &Range<usize>, terms: &Range<usize>) -> Region<'_> {
        self.lines[1].region(block.matrix, lines.clone(), terms.clone())
    }

    /// The whole tiles that take about [`PANEL_DEPTH_BYTES`] of a line, in even pieces of `terms`.
    fn depth(&self, terms: &Range<usize>) -> usize {
        let count = terms.len().div_ceil(PANEL_DEPTH_BYTES / size_of::<T>());
        terms.len().div_ceil(count).next_multiple_of(self.kernel.tile())
    }

    fn panels(&self, block: &Block, terms: Range<usize>, totals: &mut [T]) {
        let ([first, second], [_, width]) = (&self.sources, self.kernel.panel_shape());
        let (mut stage, mut packed) = (Scratch::default(), Scratch::default());
        if block.rows.len() == 1 && self.stream(block, terms.clone(), totals).is_some() {
            return;
        }
        let (depth, rows, pitch) = (self.depth(&terms), block.rows.len(), block.columns.len());
        let strip = |start: usize| start..block.columns.end.min(start + width);
        for some in pieces(terms.clone(), depth) {
            let a = first.rows(self.left(block, &some), &mut stage);
            let later = some.end..terms.end.min(some.end + depth);
            for columns in pieces(block.columns.clone(), width) {
                let (region, width) = (self.right(block, &columns, &some), columns.len());
                let panel = packed.take(some.len() * width + WIDEST);
                second.copy(region.transposed_if(true), &mut panel[..some.len() * width]);
                let next = match columns.end < block.columns.end {
                    true => self.right(block, &strip(columns.end), &some),
                    false => self.right(block, &strip(block.columns.start), &later),
                };
                let values = &mut totals[columns.start - block.columns.start..];
                let totals = Totals { values, pitch, rows, are_new: some.start == terms.start };
                let b = Rows::dense(panel, width);
                self.kernel.add_panel(self.pairing, a, b, totals, second.ahead(next));
            }
        }
    }

    /// One row times a matrix whose own rows are long: those are read in turn, as memory likes best.
    fn stream(&self, block: &Block, terms: Range<usize>, totals: &mut [T]) -> Option<()> {
        let (kernel, [first, second]) = (self.kernel, &self.sources);
        (kernel.fuses() && self.pairing == Pairing::Product && totals.len() >= 64).then_some(())?;
        let [mut room, mut scales, mut stage] = <[Scratch<T>; 3]>::default();
        let (sums, is_plain) = (room.take(totals.len()), second.is_plain());
        let scales = first.read(self.left(block, &terms), &mut scales);
        let most = if is_plain { usize::MAX } else { (STAGE / sums.len()).next_multiple_of(4) };
        totals.fill(T::ZERO);
        for tile in pieces(terms.clone(), kernel.tile()) {
            sums.fill(T::ZERO);
            for some in pieces(tile, most.max(1)) {
                let region = self.right(block, &block.columns, &some).transposed_if(true);
                let scales = Rows::dense(&scales[some.start - terms.start..], 1);
                let rows = match region.as_patch().and_then(|patch| second.patch(patch)) {
                    Some(rows) => rows,
                    None if is_plain => return None,
                    None => second.rows(region, &mut stage),
                };
                kernel.add_scaled_rows([rows, scales], some.len(), sums);
            }
            kernel.combine(totals, sums);
        }
        Some(())
    }

    fn queries(&self, block: &Block, terms: Range<usize>, totals: &mut [T]) {
        let ([first, second], pitch) = (&self.sources, block.columns.len());
        let (mut queries, mut stage) = (Scratch::default(), Scratch::default());
        let queries = first.rows(self.left(block, &terms), &mut queries);
        let patch = self.right(block, &block.columns, &terms).as_patch();
        let is_in_place = patch.and_then(|patch| second.patch(patch)).is_some();
        let depth = if is_in_place { terms.len() } else { self.depth(&terms) };
        totals.fill(T::ZERO);
        for band in pieces(block.columns.clone(), MAX_GROUP) {
            for some in pieces(terms.clone(), depth) {
                let rows = second.rows(self.right(block, &band, &some), &mut stage);
                let later = band.end..self.lines[1].rows.len().min(band.end + MAX_GROUP);
                let mut ahead = second.ahead(self.right(block, &later, &some));
                for (query, totals) in totals.chunks_exact_mut(pitch).enumerate() {
                    let query = &queries.row(query)[some.start - terms.start..][..some.len()];
                    let totals = &mut totals[band.start - block.columns.start..][..band.len()];
                    self.kernel.add_rows(self.pairing, query, rows, totals, ahead);
                    ahead = Ahead::NOTHING;
                }
            }
        }
    }

    fn dots(&self, block: &Block, terms: Range<usize>, totals: &mut [T]) {
        let [mut a, mut b, mut room] = [(); 3].map(|()| Scratch::default());
        let (products, mut totals) = (room.take(terms.len()), totals.iter_mut());
        let line = |of: usize, at| self.lines[of].region(block.matrix, at..at + 1, terms.clone());
        for row in block.rows.clone() {
            let a = self.sources[0].read(line(0, row), &mut a);
            for (column, total) in block.columns.clone().zip(&mut totals) {
                let b = self.sources[1].read(line(1, column), &mut b);
                products.fill(T::ZERO);
                self.kernel.add_terms(self.pairing, a, b, products);
                *total = self.kernel.fold(products);
            }
        }
    }

    /// A lone term is its own sum, with even its sign.
    fn lone(&self, block: &Block, terms: Range<usize>, totals: &mut [T]) {
        let (mut a, mut b) = Default::default();
        let a = self.sources[0].read(self.left(block, &terms), &mut a);
        let b = self.sources[1].read(self.right(block, &block.columns, &terms), &mut b);
        self.pairing.all_terms(a, b, totals);
    }

    fn tiny(&self, [rows, columns]: [usize; 2], matrices: Range<usize>, totals: &mut [T]) {
        let (width, depth) = (matrices.len(), self.lines[0].columns.len());
        let [mut a, mut b] = <[Scratch<T>; 2]>::default();
        let [a, b] = [(0, &mut a), (1, &mut b)].map(|(operand, stage)| {
            let Matrices { stack, rows, columns } = &self.lines[operand];
            let elements = columns.within(rows);
            let region = Region { rows: elements.all(), columns: stack.span(matrices.clone()) };
            Rows::dense(self.sources[operand].stage(region, stage), width)
        });
        totals.fill(if depth == 1 { T::from_f64(-0.0) } else { T::ZERO });
        for (place, totals) in totals.chunks_exact_mut(width).enumerate().take(rows * columns) {
            let (row, column) = (place / columns * depth, place % columns * depth);
            (0..depth).for_each(|term| {
                self.kernel.add_terms(self.pairing, a.row(row + term), b.row(column + term), totals)
            });
        }
    }
}
