//! Scans. Element `i` of an inclusive scan has the bits of the tile-order result of `0..=i`.

mod batch;
mod by_segment;
mod columns;
mod ordered;
mod sequence;
mod unordered;

use std::ops::Range;

use crate::call::Scratch;
use crate::element::with_element;
use crate::error::require;
use crate::kernel::Kernel;
use crate::segments::Segments;
use crate::tally::Tally;
use crate::view::{Axes, Axis, Region, Sink, Source, Span, Walk, copy_axes};
use crate::{Element, Engine, Input, Op, Result, Running, View, ViewMut};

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

/// A forward scan of a source. A reverse scan is one over flipped axes.
struct Scanner<'a, T> {
    kernel: Kernel<T>,
    is_exclusive: bool,
    source: Source<'a, T>,
}

/// The buffers of one task.
#[derive(Default)]
struct Buffers<T> {
    input: Scratch<T>,
    output: Scratch<T>,
    prefixes: Scratch<T>,
}

impl<'a, T: Element> Scanner<'a, T> {
    fn new(
        engine: &Engine,
        op: Op,
        is_exclusive: bool,
        input: Input<'a>,
        out: &'a mut ViewMut<'_>,
    ) -> (Self, Sink<'a, T>) {
        let kernel = Kernel::new(engine, op).for_len(engine, out.layout().size());
        let (sink, mut source) = Sink::with_source(engine, out);
        if let Input::Apart(view) = input {
            source = Source::new(engine, view).absent_as(kernel.identity());
        }
        (Self { kernel, is_exclusive, source }, sink)
    }

    /// How the gain from threads compares with that of a sum, though they read the input twice.
    fn cost_factor(&self) -> usize {
        if self.kernel.is_ordered() { 2 } else { 1 }
    }
}

/// Checks a scan's arguments, and returns the axes of its input and of its output.
fn check(op: Op, input: Input<'_>, out: &ViewMut<'_>) -> Result<(Axes, Axes)> {
    let (input, out) = (input.layout(out), out.layout());
    op.check_not_mean("a scan")?;
    op.check_types(input.element_type(), out.element_type())?;
    out.check_writable()?;
    Ok((copy_axes(input.axes()), out.fit(input.axes())?))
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
        let (mut from, mut to) = check(op, input, out)?;
        if out.layout().size() == 0 {
            return self.call(input.views(), || Ok(()));
        }
        if let (1, Input::Apart(view), false) = (from[axis].len, input, mode.is_exclusive())
            && !view.is_masked()
        {
            return self.copy_to(view, out);
        }
        if let ([_], Input::Apart(view), false) = (&from[..], input, mode.is_reverse()) {
            with_element!(out.layout().element_type(), T => {
                if let Some((values, out)) = self.short_slice::<T>(view).zip(out.as_slice_mut()) {
                    let mut tally = Tally::new(Kernel::new(self, op));
                    return self.call(&[], || {
                        tally.scan(mode.is_exclusive(), values, out, &mut Scratch::default());
                        Ok(())
                    });
                }
            });
        }
        let (mut from_steps, mut to_steps) = (from.remove(axis), to.remove(axis));
        let (from_start, to_start) =
            if mode.is_reverse() { (from_steps.flip(), to_steps.flip()) } else { (0, 0) };
        let (from_starts, to_starts) = Walk::pair_in_memory_order(&from, &to);
        let from =
            Region { rows: from_starts.all(), columns: Span::along(from_start, &from_steps) };
        let to = Region { rows: to_starts.all(), columns: Span::along(to_start, &to_steps) };
        self.call(input.views(), || {
            with_element!(out.layout().element_type(), T => {
                let (scanner, sink) = Scanner::<T>::new(self, op, mode.is_exclusive(), input, out);
                // SAFETY: `out` is borrowed uniquely, and does not overlap itself.
                scanner.lines(self, from, unsafe { sink.claim(to) });
                Ok(())
            })
        })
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
        let (from, to) = check(op, input, out)?;
        let element = out.layout().element_type();
        let row_bytes = Axis::count(&from[1..]).saturating_mul(3 * element.width());
        self.call(&[input.views().first().unwrap_or(&offsets), offsets], || {
            let segments = Segments::new(self, offsets, from[0].len, row_bytes)?;
            if out.layout().size() > 0 {
                with_element!(element, T => {
                    let (scanner, sink) = Scanner::<T>::new(self, op, mode.is_exclusive(), input, out);
                    // SAFETY: `out` is borrowed uniquely, and does not overlap itself.
                    unsafe { scanner.segments(self, &segments, mode.is_reverse(), &from, (sink, &to)) };
                });
            }
            Ok(segments.rows)
        })
    }
}

impl Running<'_> {
    /// As [`add`](Self::add), and writes the result after each element, or before it if the `mode`
    /// is exclusive.
    ///
    /// # Errors
    ///
    /// As [`Engine::scan`], or if the `mode` is a reverse one, or `out` has another type.
    pub fn scan(&mut self, mode: ScanMode, input: Input<'_>, out: &mut ViewMut<'_>) -> Result<()> {
        let (engine, op, element) = (self.engine, self.op, self.element);
        let found = out.layout().element_type();
        require!(!mode.is_reverse(), "a running scan goes forward only");
        require!(found == element, "out holds {found}, but the running scan is in {element}");
        self.check(input.layout(out))?;
        let (from, to) = check(op, input, out)?;
        let (from, to) = (Walk::new(0, &from), Walk::new(0, &to));
        engine.call(input.views(), || {
            with_element!(element, T => self.update::<T>(|tally| {
                if let Input::Apart(view) = input
                    && let Some((values, out)) = engine.short_slice(view).zip(out.as_slice_mut())
                {
                    return tally.scan(mode.is_exclusive(), values, out, &mut Scratch::default());
                }
                let (scanner, sink) = Scanner::new(engine, op, mode.is_exclusive(), input, out);
                // SAFETY: `out` is borrowed uniquely, and does not overlap itself.
                scanner.line_in_parallel(engine, tally, from.all(), unsafe { sink.claim(to.all()) });
            }));
            Ok(())
        })
    }
}
