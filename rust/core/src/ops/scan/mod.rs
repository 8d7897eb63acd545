//! Scans. Element `i` of an inclusive scan has the bits of the tile-order result of `0..=i`.

mod lines;

pub(super) use lines::Scanner;

use std::ops::Range;

use smallvec::SmallVec;

use super::call::check_output;
use super::reduce::product_needs;
use crate::base::{Op, Result, with_element, with_float};
use crate::exec::Engine;
use crate::groups::{Groups, Needs};
use crate::view::{Input, Sink, View, ViewMut};

/// Which values a scan's element covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScanMode {
    /// Itself and all before it.
    Inclusive,
    /// All before it. The first element is the identity.
    Exclusive,
    /// Itself and all after it, taken from the far end.
    ReverseInclusive,
    /// All after it, taken from the far end. The last element is the identity.
    ReverseExclusive,
}

impl ScanMode {
    /// Whether an element leaves out its own value.
    pub fn is_exclusive(self) -> bool {
        matches!(self, Self::Exclusive | Self::ReverseExclusive)
    }

    /// Whether the scan starts at the far end.
    pub fn is_reverse(self) -> bool {
        matches!(self, Self::ReverseInclusive | Self::ReverseExclusive)
    }
}

/// What a scan computes.
#[derive(Clone, Copy)]
pub(crate) struct Scan<'a> {
    pub op: Op,
    pub mode: ScanMode,
    pub input: Input<'a>,
}

impl Scan<'_> {
    pub fn check(self, out: &ViewMut<'_>) -> Result<()> {
        self.op.check_not_mean("a scan")?;
        check_output(self.op, self.input.layout(out), out.layout())
    }
}

impl Engine {
    /// Scans `input` along `axis`, with the arithmetic in the type of `out`. A negative axis counts
    /// from the end. `out` has the input's shape, or is flat.
    ///
    /// ```
    /// use tilefold::{Engine, Input, Op, ScanMode, ViewMut};
    ///
    /// let mut counts = [3, 1, 4];
    /// let mut out = ViewMut::new(&mut counts);
    /// Engine::new().scan(Op::Sum, ScanMode::Exclusive, Input::InPlace, 0, &mut out)?;
    /// assert_eq!(counts, [0, 3, 4]);
    /// # Ok::<(), tilefold::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `op` is `Mean`, the axis is missing, or the type or shape of `out` doesn't fit.
    #[inline]
    pub fn scan<'a>(
        &self,
        op: Op,
        mode: ScanMode,
        input: impl Into<Input<'a>>,
        axis: isize,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        let input = input.into();
        let axis = input.layout(out).resolve_axis("axis", axis)?;
        self.scan_lines(Scan { op, mode, input }, axis, None, out).map(drop)
    }

    /// Scans the rows `offsets[s]..offsets[s + 1]` of `input` for each `s`, and returns the rows that
    /// the offsets cover. The other rows of `out` are left as they are.
    ///
    /// # Errors
    ///
    /// As [`scan`](Self::scan), or if the offsets decrease or leave the input.
    #[inline]
    pub fn scan_segments<'a>(
        &self,
        op: Op,
        mode: ScanMode,
        input: impl Into<Input<'a>>,
        offsets: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<Range<usize>> {
        let input = input.into();
        input.layout(out).rows("in")?;
        self.scan_lines(Scan { op, mode, input }, 0, Some(offsets), out)
    }

    /// Not generic, so that other crates don't compile the kernels again.
    fn scan_lines(
        &self,
        scan @ Scan { op, mode, input }: Scan<'_>,
        axis: usize,
        offsets: Option<&View<'_>>,
        out: &mut ViewMut<'_>,
    ) -> Result<Range<usize>> {
        scan.check(out)?;
        let groups = Groups::lines(input.layout(out), axis, offsets, out.layout())?;
        let may_copy = offsets.is_none() && !mode.is_exclusive();
        let is_copy = |view: &&View| view.layout().axes()[axis].len == 1 && !view.is_masked();
        if let Some(view) = input.view().filter(|_| may_copy).filter(is_copy) {
            return self.copy_to(view, out).map(|()| 0..1);
        }
        let groups = groups.reversed_if(mode.is_reverse());
        let (grid, size, sink) = (groups.grid(), out.layout().size(), Sink::new(self, out));
        let inputs: SmallVec<[_; 2]> = input.view().into_iter().chain(offsets).collect();
        self.call(&inputs, || match sink.element() {
            element if op == Op::Product && element.is_float() => with_float!(element, T => {
                let scanner = Scanner::<T>::new(self, scan, sink, size);
                let needs = product_needs(scanner.kernel, &scanner.source, &grid);
                let needs = Needs { whole: [needs.whole[0], usize::MAX], ..needs };
                groups.run(self, &needs, sink, &|batch, out| scanner.scan_products(batch, out))
            }),
            element => with_element!(element, T => {
                let scanner = Scanner::<T>::new(self, scan, sink, size);
                let needs = scanner.needs(&grid);
                groups.run(self, &needs, sink, &|batch, out| scanner.scan(batch, out))
            }),
        })
    }
}
