//! Storing the elements of any view.

use crate::call::Scratch;
use crate::element::with_element;
use crate::error::require;
use crate::exec::pieces;
use crate::view::{Axes, Axis, Region, STAGE, Sink, Source, Span, Walk};
use crate::{Element, Engine, Result, View, ViewMut};

/// The side of the squares in which a transposition goes, so that it uses up its cache lines.
const SIDE: usize = 64;

impl Engine {
    /// Copies the elements of `input` to `out`, which has its shape or is flat, and may be of a wider
    /// type. Where an element is absent, `out` is left as it is.
    ///
    /// ```
    /// use tilefold::{Engine, View, ViewMut};
    ///
    /// let matrix = View::new(&[1, 2, 3, 4, 5, 6]).reshape(&[2, 3])?;
    /// let mut out = [0_i64; 6];
    /// Engine::new().copy_to(&matrix.transpose()?.times(10)?, &mut ViewMut::new(&mut out))?;
    /// assert_eq!(out, [10, 40, 20, 50, 30, 60]);
    /// # Ok::<(), tilefold::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the type or shape of `out` doesn't fit, or it overlaps itself.
    pub fn copy_to(&self, input: &View<'_>, out: &mut ViewMut<'_>) -> Result<()> {
        let to = out.layout().fit(input.layout().axes())?;
        self.copy_with(input, Some(&to), out)
    }

    /// As [`copy_to`](Self::copy_to), in row-major order, whatever the two shapes are.
    ///
    /// # Errors
    ///
    /// If the type or size of `out` doesn't fit, or it overlaps itself.
    pub fn copy(&self, input: &View<'_>, out: &mut ViewMut<'_>) -> Result<()> {
        let (size, room) = (input.layout().size(), out.layout().size());
        require!(size == room, "out has {room} elements, but needs {size}");
        let to = out.layout().fit(input.layout().axes()).ok();
        self.copy_with(input, to.as_deref(), out)
    }

    /// `to` has the strides of `out` in the input's shape, if there are any.
    fn copy_with(
        &self,
        input: &View<'_>,
        to: Option<&[Axis]>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        let (from, element) = (input.layout().axes(), out.layout().element_type());
        input.layout().element_type().check_widens_to(element)?;
        out.layout().check_writable()?;
        let (to_walk, from_walk) = match to {
            Some(to) => Walk::pair_in_memory_order(to, from),
            None => (out.layout().walk(), input.layout().walk()),
        };
        let crossing = to.and_then(|to| Crossing::find(from, to)).filter(|_| !input.is_masked());
        self.call(&[input], || {
            with_element!(element, T => {
                let (source, sink) = (Source::<T>::new(self, input), Sink::new(self, out));
                // SAFETY: `out` is borrowed uniquely, and does not overlap itself.
                unsafe {
                    match &crossing {
                        Some(crossing) => crossing.copy(self, &source, &sink),
                        None => copy_span(self, &source, from_walk.all(), &sink, to_walk.all()),
                    }
                }
            });
            Ok(())
        })
    }
}

/// # Safety
///
/// Nothing else may use the elements of `to`, and they must be distinct.
unsafe fn copy_span<T: Element>(
    engine: &Engine,
    source: &Source<'_, T>,
    from: Span<'_>,
    sink: &Sink<'_, T>,
    to: Span<'_>,
) {
    engine.crew(source.cost(from) + to.len() * size_of::<T>()).split(from.len(), |part| {
        let (from, to) = (from.slice(part.clone()), to.slice(part));
        let (mut stage, mut flags) = (Scratch::default(), Scratch::default());
        let presence = source.presence();
        for piece in pieces(0..to.len(), presence.map_or(sink.piece_len(to), |_| STAGE)) {
            let (from, to) = (from.slice(piece.clone()), to.slice(piece));
            // SAFETY: the pieces are disjoint parts of the caller's elements.
            unsafe {
                match (presence, source.borrow(from)) {
                    (Some(presence), _) => {
                        sink.copy_where(
                            to,
                            source.read(from, &mut stage),
                            presence.read(from, &mut flags),
                        );
                    }
                    (None, Some(values)) => sink.copy(to, values),
                    (None, None) => sink.write(to, &mut stage, |values| source.copy(from, values)),
                }
            }
        }
    });
}

/// A copy whose two sides run along different axes. The output runs along the columns, and the
/// input along the innermost of the rows.
struct Crossing {
    rows: [Walk; 2],
    columns: [Axis; 2],
}

impl Crossing {
    fn find(from: &[Axis], to: &[Axis]) -> Option<Self> {
        let closest = |axes: &[Axis]| (0..axes.len()).min_by_key(|&axis| axes[axis].spread());
        let (down, across) = (closest(from)?, closest(to)?);
        let is_long = from[down].len >= 8 && from[across].len >= 16 && from[across].stride != 0;
        let rows = |axes: &[Axis]| {
            let others = (0..axes.len()).filter(|&axis| axis != down && axis != across);
            Walk::new(0, &others.chain([down]).map(|axis| axes[axis]).collect::<Axes>())
        };
        (down != across && is_long)
            .then(|| Self { rows: [rows(from), rows(to)], columns: [from[across], to[across]] })
    }

    /// # Safety
    ///
    /// Nothing else may use the elements of the output, and they must be distinct.
    unsafe fn copy<T: Element>(&self, engine: &Engine, source: &Source<'_, T>, sink: &Sink<'_, T>) {
        let (rows, columns) = (self.rows[0].len(), self.columns[0].len);
        let width = STAGE / SIDE.min(rows);
        let across = columns.div_ceil(width);
        engine.crew(source.staged_cost(rows * columns)).split(
            rows.div_ceil(SIDE) * across,
            |squares| {
                let mut stage = Scratch::default();
                for square in squares {
                    let (row, column) = (square / across * SIDE, square % across * width);
                    let [from, to] = [0, 1].map(|side| Region {
                        rows: self.rows[side].span(row..rows.min(row + SIDE)),
                        columns: Span::along(0, &self.columns[side])
                            .slice(column..columns.min(column + width)),
                    });
                    // SAFETY: the squares are disjoint parts of the caller's elements.
                    unsafe { sink.write(to, &mut stage, |values| source.copy(from, values)) };
                }
            },
        );
    }
}
