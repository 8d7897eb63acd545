//! Linear recurrences. One line is serial, so only separate lines share vectors and threads.

use super::{scan::ScanMode, stats::check_floating};
use crate::{base::*, exec::Engine, groups::*, loops::windows::recur, simd::*, view::*};

impl Engine {
    /// Writes `h = a·h + b` along `axis`, from `h = 0`, with the bits of the serial loop in `f64`. The exclusive
    /// modes give `h` before the step. `a` broadcasts to the shape of `b`, which `out` has too, unless it is flat.
    ///
    /// ```
    /// use tilefold::{Engine, ScanMode, View, ViewMut};
    ///
    /// let (discount, rewards, mut returns) = (View::new(&[0.5]), View::new(&[1.0, 0.0, 4.0]), [0.0; 3]);
    /// Engine::new().linear(ScanMode::ReverseInclusive, &discount, &rewards, 0, &mut ViewMut::new(&mut returns))?;
    /// assert_eq!(returns, [2.0, 2.0, 4.0]);
    /// # Ok::<(), tilefold::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the axis is missing, an element may be absent, or the types or shapes don't fit.
    pub fn linear<'a>(
        &self,
        mode: ScanMode,
        a: &View<'_>,
        b: impl Into<Input<'a>>,
        axis: isize,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        self.linear_along(mode, a, b.into(), axis, out)
    }

    fn linear_along(
        &self,
        mode: ScanMode,
        a: &View<'_>,
        b: Input<'_>,
        axis: isize,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        let (own, layout) = (a.layout(), b.layout(out));
        let axis = layout.resolve_axis("axis", axis)?;
        a.check_all_present("a")?;
        b.view().map_or(Ok(()), |b| b.check_all_present("b"))?;
        [own, layout].into_iter().try_for_each(|input| check_floating(input, out.layout()))?;
        let fits =
            broadcast(own.axes(), layout.axes()).is_ok_and(|both| same_shape(&both, layout.axes()));
        let [from, to] = [own, layout].map(Layout::shape);
        require!(fits, "a has shape {from:?}, which doesn't broadcast to b's {to:?}");
        // Only its strides count, so it may lie anywhere.
        let axes = stretched(own.axes(), layout.axes());
        let factors = Layout::of(own.encoding(), ByteOrder::Native, 1 << 62, axes)?;
        let lines = |other: &Layout| {
            Ok(Groups::lines(layout, axis, None, other)?.reversed_if(mode.is_reverse()))
        };
        let (groups, factors) = (lines(out.layout())?, lines(&factors)?);
        let (sink, inputs) = (Sink::new(self, out), [a, b.view().unwrap_or(a)]);
        self.call(&inputs, || with_float!(sink.element(), T => {
            let (a, b) = (Source::<T>::new(self, a), b.source(self, sink));
            let grids = [factors.output_grid(), groups.grid(), groups.output_grid()];
            let cost = 32 + a.cost(true) + b.cost(true);
            // Threads gain nothing from halves of a short row. Each line that is staged is one more stream.
            let are_adjacent = groups.grid().groups.is_contiguous();
            let widths = if are_adjacent { ADJACENT_LINES..ADJACENT_LINES } else { 16..LINE_LANES / 2 };
            let (short, whole) = (usize::MAX, [STAGE, usize::MAX]);
            let needs = Needs { widths, least_columns: 2, short, whole, ..Needs::rows(cost) };
            groups.run(self, &needs, sink, &|batch, out| {
                recur_batch(batch, mode, [&a, &b, &sink.source()], &grids, out)
            })
        })).map(drop)
    }
}

/// `sources` are `a`, `b` and the output, each with its one of the `grids`.
fn recur_batch<T: Real>(
    batch: &mut Batch<'_>,
    mode: ScanMode,
    sources: [&Source<'_, T>; 3],
    grids: &[Grid<'_>; 3],
    mut out: Claim<'_>,
) {
    let (mut states, mut stages) = (Scratch::default(), [(); 3].map(|()| Scratch::default()));
    let (states, [a_stage, b_stage, stage]) = (states.take(batch.part.count()), &mut stages);
    let (len, end) = ((Source::<T>::PIECE / states.len()).max(16), batch.part.members.end);
    states.fill(0.0);
    batch.in_rounds(len, &mut |round| {
        let (part, members) = (&round.part, round.part.members.clone());
        let inputs = [(0, &mut *a_stage), (1, &mut *b_stage)]
            .map(|(side, stage)| sources[side].rows(part.region_in(&grids[side]), stage));
        let next = part.with_members(members.end..end.min(members.end + len));
        let ahead = [0, 1, 2].map(|side| match next.len() {
            0 => Ahead::NOTHING,
            _ => sources[side].ahead(next.region_in(&grids[side])),
        });
        let out = if part.runs_down() { out.rows(members) } else { out.columns(members) };
        out.write(stage, |out| {
            recur(round.engine.target, inputs, mode.is_exclusive(), states, out, ahead)
        });
    });
}
