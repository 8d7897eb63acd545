//! The totals of one block of results: staging its operands for the loop that suits its shape.

use std::ops::Range;

use super::Pairing;
use crate::base::tuning::{MAX_GROUP, PANEL_DEPTH_BYTES, STAGE};
use crate::base::{Element, Scratch, pieces};
use crate::groups::{Block, Matrices};
use crate::loops::matrices::{BYTE_DEPTH, Totals, add_byte_rows};
use crate::loops::tally::LEVELS;
use crate::loops::{BLOCK_LEVEL, Kernel};
use crate::simd::{Ahead, Target, WIDEST};
use crate::view::{Region, Rows, Source};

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
        if let Some(level) = (BLOCK_LEVEL..LEVELS).rfind(|&level| kernel.span(level) < terms.len())
        {
            let mut room = Scratch::default();
            totals.fill(T::ZERO);
            for terms in pieces(terms, kernel.span(level)) {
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

    fn region(
        &self,
        operand: usize,
        block: &Block,
        lines: Range<usize>,
        terms: &Range<usize>,
    ) -> Region<'_> {
        self.lines[operand].region(block.matrix, lines, terms.clone())
    }

    /// The whole tiles that take about that many `bytes` of a line, in even pieces of `terms`.
    fn depth(&self, terms: &Range<usize>, bytes: usize) -> usize {
        terms
            .len()
            .div_ceil(terms.len().div_ceil(bytes / size_of::<T>()))
            .next_multiple_of(self.kernel.tile())
    }

    fn panels(&self, block: &Block, terms: Range<usize>, totals: &mut [T]) {
        let ([first, second], [_, width]) = (&self.sources, self.kernel.panel_shape());
        let (mut stage, mut packed, pitch) =
            (Scratch::default(), Scratch::default(), block.columns.len());
        if block.rows.len() == 1 && self.stream(block, terms.clone(), totals).is_some() {
            return;
        }
        let depth = self.depth(&terms, PANEL_DEPTH_BYTES);
        for some in pieces(terms.clone(), depth) {
            let a = first.rows(self.region(0, block, block.rows.clone(), &some), &mut stage);
            for columns in pieces(block.columns.clone(), width) {
                let len = some.len() * columns.len();
                let panel = packed.take(len + WIDEST);
                second.copy(
                    self.region(1, block, columns.clone(), &some).transposed_if(true),
                    &mut panel[..len],
                );
                let next = match columns.end < block.columns.end {
                    true => self.region(
                        1,
                        block,
                        columns.end..block.columns.end.min(columns.end + width),
                        &some,
                    ),
                    false => self.region(
                        1,
                        block,
                        block.columns.start..block.columns.start + width.min(pitch),
                        &(some.end..terms.end.min(some.end + depth)),
                    ),
                };
                let values = &mut totals[columns.start - block.columns.start..];
                let totals = Totals {
                    values,
                    pitch,
                    rows: block.rows.len(),
                    are_new: some.start == terms.start,
                };
                self.kernel.add_panel(
                    self.pairing,
                    a,
                    Rows::dense(panel, columns.len()),
                    totals,
                    second.ahead(next),
                );
            }
        }
    }

    /// One row times a matrix whose own rows are long: those are read in turn, as memory likes best.
    fn stream(&self, block: &Block, terms: Range<usize>, totals: &mut [T]) -> Option<()> {
        let (kernel, [first, second]) = (self.kernel, &self.sources);
        (kernel.fuses() && self.pairing == Pairing::Product && totals.len() >= 64).then_some(())?;
        let (mut room, mut stages) = (Scratch::default(), [Scratch::default(), Scratch::default()]);
        let (sums, [scales, stage]) = (room.take(totals.len()), &mut stages);
        let scales = first.read(self.region(0, block, block.rows.clone(), &terms), scales);
        totals.fill(T::ZERO);
        for tile in pieces(terms.clone(), kernel.tile()) {
            sums.fill(T::ZERO);
            for some in pieces(
                tile,
                if second.is_plain() {
                    usize::MAX
                } else {
                    (STAGE / sums.len()).next_multiple_of(4).max(1)
                },
            ) {
                let region =
                    self.region(1, block, block.columns.clone(), &some).transposed_if(true);
                let scales = Rows::dense(&scales[some.start - terms.start..], 1);
                match region.as_patch().and_then(|patch| second.patch(patch)) {
                    Some(rows) => kernel.add_scaled_rows([rows, scales], some.len(), sums),
                    None if second.is_plain() => return None,
                    None => kernel.add_scaled_rows(
                        [second.rows(region, stage), scales],
                        some.len(),
                        sums,
                    ),
                }
            }
            kernel.combine(totals, sums);
        }
        Some(())
    }

    fn queries(&self, block: &Block, terms: Range<usize>, totals: &mut [T]) {
        let ([first, second], pitch) = (&self.sources, block.columns.len());
        let (mut queries, mut stage) = (Scratch::default(), Scratch::default());
        let queries = first.rows(self.region(0, block, block.rows.clone(), &terms), &mut queries);
        let is_in_place = self
            .region(1, block, block.columns.clone(), &terms)
            .as_patch()
            .and_then(|patch| second.patch(patch))
            .is_some();
        let depth = if is_in_place { terms.len() } else { self.depth(&terms, PANEL_DEPTH_BYTES) };
        totals.fill(T::ZERO);
        for band in pieces(block.columns.clone(), MAX_GROUP) {
            for some in pieces(terms.clone(), depth) {
                let rows = second.rows(self.region(1, block, band.clone(), &some), &mut stage);
                let later = band.end..self.lines[1].rows.len().min(band.end + MAX_GROUP);
                let mut ahead = second.ahead(self.region(1, block, later, &some));
                for (query, totals) in totals.chunks_exact_mut(pitch).enumerate() {
                    let query = &queries.row(query)[some.start - terms.start..][..some.len()];
                    let totals = &mut totals[band.start - block.columns.start..][..band.len()];
                    self.kernel.add_rows(
                        self.pairing,
                        query,
                        rows,
                        totals,
                        std::mem::replace(&mut ahead, Ahead::NOTHING),
                    );
                }
            }
        }
    }

    fn dots(&self, block: &Block, terms: Range<usize>, totals: &mut [T]) {
        let [mut a, mut b, mut room] = [(); 3].map(|()| Scratch::default());
        let (products, mut totals) = (room.take(terms.len()), totals.iter_mut());
        for row in block.rows.clone() {
            let a = self.sources[0].read(self.region(0, block, row..row + 1, &terms), &mut a);
            for (column, total) in block.columns.clone().zip(&mut totals) {
                let b =
                    self.sources[1].read(self.region(1, block, column..column + 1, &terms), &mut b);
                products.fill(T::ZERO);
                self.kernel.add_terms(self.pairing, a, b, products);
                *total = self.kernel.fold(products);
            }
        }
    }

    /// A lone term is its own sum. Adding it to -0.0 keeps even its sign.
    fn lone(&self, block: &Block, terms: Range<usize>, totals: &mut [T]) {
        let [mut a, mut b, mut room] = [(); 3].map(|()| Scratch::default());
        let a = self.sources[0].read(self.region(0, block, block.rows.clone(), &terms), &mut a);
        let b = self.sources[1].read(self.region(1, block, block.columns.clone(), &terms), &mut b);
        totals.fill(T::from_f64(-0.0));
        for (&a, totals) in a.iter().zip(totals.chunks_exact_mut(b.len())) {
            let repeated = room.take(b.len());
            repeated.fill(a);
            self.kernel.add_terms(self.pairing, repeated, b, totals);
        }
    }

    fn tiny(&self, [rows, columns]: [usize; 2], matrices: Range<usize>, totals: &mut [T]) {
        let (mut stages, width, depth) =
            ([Scratch::default(), Scratch::default()], matrices.len(), self.lines[0].columns.len());
        let [a, b] = stages.each_mut().map({
            let mut operands = self.lines.iter().zip(&self.sources);
            move |stage| {
                let (lines, source) = operands.next().expect("there are two");
                let elements = lines.columns.within(&lines.rows);
                &*source.stage(
                    Region { rows: elements.all(), columns: lines.stack.span(matrices.clone()) },
                    stage,
                )
            }
        });
        totals.fill(if depth == 1 { T::from_f64(-0.0) } else { T::ZERO });
        let (a, b) = (Rows::dense(a, width), Rows::dense(b, width));
        for (place, totals) in totals.chunks_exact_mut(width).enumerate().take(rows * columns) {
            let (row, column) = (place / columns * depth, place % columns * depth);
            (0..depth).for_each(|term| {
                self.kernel.add_terms(self.pairing, a.row(row + term), b.row(column + term), totals)
            });
        }
    }
}

/// Two operands whose bytes are paired. Integer sums need no order, so vectors run along the lines.
pub(super) struct Bytes<'a, T> {
    pub target: Target,
    pub pairing: Pairing,
    pub sources: [Source<'a, T>; 2],
    pub lines: &'a [Matrices; 2],
}

impl<T: Element> Bytes<'_, T> {
    pub fn totals(&self, block: &Block, terms: Range<usize>, totals: &mut [i64]) {
        let (mut queries, mut stage) = (Scratch::default(), Scratch::default());
        totals.fill(0);
        for some in pieces(terms, BYTE_DEPTH / size_of::<T>()) {
            let region = |operand: usize, lines| {
                self.lines[operand].region(block.matrix, lines, some.clone())
            };
            let queries = self.sources[0].rows(region(0, block.rows.clone()), &mut queries).bytes();
            for band in pieces(block.columns.clone(), BYTE_DEPTH / queries.len) {
                let rows = self.sources[1].rows(region(1, band.clone()), &mut stage).bytes();
                for (query, totals) in totals.chunks_exact_mut(block.columns.len()).enumerate() {
                    let totals = &mut totals[band.start - block.columns.start..][..band.len()];
                    add_byte_rows(self.target, self.pairing, queries.row(query), rows, totals);
                }
            }
        }
    }
}
