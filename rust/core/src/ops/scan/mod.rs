//! Scans. Element `i` of an inclusive scan has the bits of the tile-order result of `0..=i`.

mod lines;

pub(super) use lines::Scanner;

use std::ops::Range;

use smallvec::SmallVec;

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

/// Checks the types of a scan.
pub(super) fn check_scan(op: Op, input: Input<'_>, out: &ViewMut<'_>) -> Result<()> {
    op.check_not_mean("a scan")?;
    op.check_types(input.layout(out).element_type(), out.layout().element_type())?;
    out.layout().check_writable()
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
        self.scan_along(op, mode, input.into(), axis, out)
    }

    fn scan_along(
        &self,
        op: Op,
        mode: ScanMode,
        input: Input<'_>,
        axis: isize,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        let axis = input.layout(out).resolve_axis("axis", axis)?;
        check_scan(op, input, out)?;
        let groups = Groups::lines(input.layout(out), axis, None, out.layout())?;
        match input {
            Input::Apart(view)
                if view.layout().axes()[axis].len == 1
                    && !mode.is_exclusive()
                    && !view.is_masked() =>
            {
                self.copy_to(view, out)
            }
            _ => self.scan_groups(op, mode, input, groups, out).map(drop),
        }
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
        self.scan_by_segment(op, mode, input.into(), offsets, out)
    }

    fn scan_by_segment(
        &self,
        op: Op,
        mode: ScanMode,
        input: Input<'_>,
        offsets: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<Range<usize>> {
        input.layout(out).rows("in")?;
        check_scan(op, input, out)?;
        let groups = Groups::lines(input.layout(out), 0, Some(offsets), out.layout())?;
        self.scan_groups(op, mode, input, groups, out)
    }

    fn scan_groups(
        &self,
        op: Op,
        mode: ScanMode,
        input: Input<'_>,
        groups: Groups<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<Range<usize>> {
        let (groups, size, sink) =
            (groups.reversed_if(mode.is_reverse()), out.layout().size(), Sink::new(self, out));
        let inputs: SmallVec<[_; 2]> = input.view().into_iter().chain(groups.offsets()).collect();
        self.call(&inputs, || {
if op == Op::Product && sink.element().is_float() {
return with_float!(sink.element(), T => {
    let scanner = Scanner::<T>::new(self, op, mode, input, sink, size);
    let needs = product_needs(scanner.kernel, &scanner.source, &groups.grid());
    let needs = Needs { whole: [needs.whole[0], usize::MAX], ..needs };
    groups.run(self, &needs, sink, &|batch, out| scanner.scan_products(batch, out))
});
}
with_element!(sink.element(), T => {
    let scanner = Scanner::<T>::new(self, op, mode, input, sink, size);
    groups.run(self, &scanner.needs(&groups.grid()), sink, &|batch, out| scanner.scan(batch, out))
})
})
    }
}
