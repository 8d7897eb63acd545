//! Storing the elements of any view.

use crate::{base::*, exec::*, view::*};

impl Engine {
    /// Copies the elements of `input` to `out`, which has its shape or is flat, and may be of a wider
    /// type, or a mask if `input` is one. Where an element is absent, `out` is left as it is.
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
        self.copy_with(input, Some(out.layout().fit(input.layout().axes())?), out)
    }

    /// As [`copy_to`](Self::copy_to), in row-major order, whatever the two shapes are.
    ///
    /// # Errors
    ///
    /// If the type or size of `out` doesn't fit, or it overlaps itself.
    pub fn copy(&self, input: &View<'_>, out: &mut ViewMut<'_>) -> Result<()> {
        let (size, room) = (input.layout().size(), out.layout().size());
        require!(size == room, "out has {room} elements, but needs {size}");
        self.copy_with(input, out.layout().fit(input.layout().axes()).ok(), out)
    }

    /// `view`, with private copies of what it reads of the loans that an output overlaps. It goes on reading
    /// the very elements of the output `in_place`, whose loan must then be marked as read.
    ///
    /// # Safety
    ///
    /// The `copies` must outlive the result.
    #[doc(hidden)]
    pub unsafe fn detach<'a>(
        &self,
        view: &View<'a>,
        in_place: Option<&Layout>,
        copies: &mut Vec<Vec<u64>>,
    ) -> Result<View<'a>> {
        if !view.is_overwritten() {
            return Ok(view.clone());
        }
        let store = &mut |view: &View<'_>| {
            let own = view.layout();
            let layout = Layout::flat(own.element_type().as_number(), own.size())?;
            let mut copy = try_zeroed::<u64>(layout.bytes().end.div_ceil(8))?;
            let bytes = bytemuck::cast_slice_mut(&mut copy);
            self.copy_to(view, &mut ViewMut::with_layout(bytes, layout)?)?;
            let start = copy.as_mut_ptr().cast();
            try_push(copies, copy)?;
            Ok(start)
        };
        // SAFETY: the caller keeps the copies.
        unsafe { view.detached(in_place, store) }
    }

    /// Checks the indices of the gathers in `input`, for a back end that then copies it in parts.
    #[doc(hidden)]
    pub fn check_indices(&self, input: &View<'_>) -> Result<()> {
        self.call(&[input], || Ok(()))
    }

    /// Fills `out` with the row-major elements of `input` from `first` on. It checks no indices.
    #[doc(hidden)]
    pub fn copy_part(&self, input: &View<'_>, first: usize, out: &mut ViewMut<'_>) -> Result<()> {
        let (from, to) = (input.layout().walk(), out.layout().walk());
        let from = from.all().slice(first..first + to.len());
        self.copy_regions(&[], input, [from.into(), to.all().into()], out)
    }

    /// `to` has the strides of `out` in the input's shape, if there are any.
    fn copy_with(&self, input: &View<'_>, to: Option<Axes>, out: &mut ViewMut<'_>) -> Result<()> {
        let from = input.layout().axes();
        let crossing = to.as_deref().and_then(|to| Some((to, crossing(from, to)?)));
        if let Some((to, [down, across])) = crossing.filter(|_| !input.is_masked()) {
            let order = (0..to.len()).filter(|&axis| axis != down && axis != across).chain([down]);
            let rows = |axes: &[Axis]| order.clone().map(|axis| axes[axis]).collect::<Axes>();
            let (from_rows, to_rows) = (Walk::new(0, &rows(from)), Walk::new(0, &rows(to)));
            let from = Region { rows: from_rows.all(), columns: Span::along(0, &from[across]) };
            let to = Region { rows: to_rows.all(), columns: Span::along(0, &to[across]) };
            return self.copy_regions(&[input], input, [from, to], out);
        }
        let (to, from) = match &to {
            Some(to) => Walk::pair_in_memory_order(to, from),
            None => (out.layout().walk(), input.layout().walk()),
        };
        self.copy_regions(&[input], input, [from.all().into(), to.all().into()], out)
    }

    /// The regions are one row, unless they cross.
    fn copy_regions(
        &self,
        checked: &[&View<'_>],
        input: &View<'_>,
        [from, to]: [Region<'_>; 2],
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        out.layout().check_writable_from(input.layout().element_type())?;
        let element = out.layout().element_type().as_number();
        input.layout().element_type().check_widens_to(element)?;
        // A thread would read a byte while another writes its own bits of it.
        let is_lone = out.layout().encoding() == Encoding::Bit && input.is_overwritten();
        let crew = |bytes| if is_lone { self.lone_crew(bytes) } else { self.crew(bytes) };
        self.call(checked, || {
            with_width!(element, T => {
                let source = Source::<T>::bits_as(self, input, element);
                // SAFETY: `out` is borrowed uniquely, and does not overlap itself.
                let to = unsafe { Sink::new(self, out).claim(to) };
                if from.rows.len() == 1 {
                    let cost = source.cost(from.columns.is_contiguous()) + size_of::<T>();
                    copy_sequence(crew(from.len() * cost), &source, from.columns, to);
                } else {
                    copy_squares(crew(from.len() * source.cost(false)), &source, from, to);
                }
            });
            Ok(())
        })
    }
}

fn copy_sequence<T: Element>(crew: Crew<'_>, source: &Source<T>, from: Span<'_>, to: Claim<'_>) {
    crew.run(to.by_columns(crew.task_len(from.len())), |(part, to)| {
        let (from, presence) = (from.slice(part), source.presence::<i8>());
        let (mut stage, mut flags) = (Scratch::default(), Scratch::default());
        let piece_len = presence.map_or(to.piece_len(), |_| STAGE);
        for (piece, to) in to.by_columns(piece_len) {
            let from = from.slice(piece);
            match (presence, source.borrow(from)) {
                (Some(presence), _) => {
                    to.copy_where(source.read(from, &mut stage), presence.read(from, &mut flags))
                }
                (None, Some(values)) => to.copy(values),
                (None, None) => to.write(&mut stage, |values| source.copy(from, values)),
            }
        }
    });
}

fn copy_squares<T: Element>(crew: Crew<'_>, source: &Source<T>, from: Region<'_>, to: Claim<'_>) {
    let rows = from.rows.len();
    let width = STAGE / SQUARE_SIDE.min(rows);
    let copy = |from: Region<'_>, to: Claim<'_>| {
        let mut stage = Scratch::default();
        for (rows, band) in to.by_rows(SQUARE_SIDE) {
            for (columns, square) in band.by_columns(width) {
                let from = from.rows(rows.clone()).columns(columns);
                square.write(&mut stage, |values| source.copy(from, values));
            }
        }
    };
    if rows >= from.columns.len() {
        let task_len = crew.task_len(rows).next_multiple_of(SQUARE_SIDE);
        crew.run(to.by_rows(task_len), |(rows, to)| copy(from.rows(rows), to));
    } else {
        let task_len = crew.task_len(from.columns.len()).next_multiple_of(width);
        crew.run(to.by_columns(task_len), |(columns, to)| copy(from.columns(columns), to));
    }
}

/// The axes that the input and the output run along, if they differ and are long enough for squares.
fn crossing(from: &[Axis], to: &[Axis]) -> Option<[usize; 2]> {
    let closest = |axes: &[Axis]| (0..axes.len()).min_by_key(|&axis| axes[axis].spread());
    let (down, across) = (closest(from)?, closest(to)?);
    let is_long = from[down].len >= 8 && from[across].len >= 16 && from[across].stride != 0;
    (down != across && is_long).then_some([down, across])
}
