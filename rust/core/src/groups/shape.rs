//! How a call's input falls into groups, and where their outputs go.

use super::{part::Grid, segments::*};
use crate::{base::*, view::*};

/// The groups of one call, whose output has been checked against them.
pub(crate) struct Groups<'a> {
    pub(super) groups: Walk,
    pub(super) members: Walk,
    /// If there are any, they cut the members of each group into segments, which are the real groups.
    pub(super) offsets: Option<&'a View<'a>>,
    /// The offsets, if they have been checked already.
    pub(super) segments: Option<Segments<'a>>,
    pub(super) is_reversed: bool,
    pub(super) outputs: Outputs,
}

pub(super) enum Outputs {
    /// The same number of `places` for each group, or for each segment and group in turn.
    Results { results: Walk, places: Axis },
    /// One for each element.
    Elements { groups: Walk, members: Walk },
}

impl<'a> Groups<'a> {
    /// One result for each group along `axes`. `out` has the shape that is left, or keeps the axes with
    /// length 1, or is flat.
    pub fn along(input: &Layout, axes: &[isize], out: &Layout) -> Result<Self> {
        Self::of(&Split::of(input.axes(), input.resolve_axes(axes)?), out)
    }

    /// As [`along`](Self::along).
    pub fn of(split: &Split, out: &Layout) -> Result<Self> {
        Ok(Self::with_places(split, &split.fit(out)?, Axis::POINT))
    }

    /// Several results for each group. The output has the strides `to` along the kept axes.
    pub fn with_places(split: &Split, to: &[Axis], places: Axis) -> Self {
        let (groups, results) = Walk::pair_in_memory_order(&split.kept, to);
        let members = Walk::new(0, &split.reduced);
        let outputs = Outputs::Results { results, places };
        Self { groups, members, offsets: None, segments: None, is_reversed: false, outputs }
    }

    /// A row of results for each segment of the rows of `input`.
    pub fn segments(input: &Layout, offsets: &'a View<'a>, out: &Layout) -> Result<Self> {
        let to = out.fit(&Self::segment_axes(input, offsets)?)?;
        Ok(Self::segments_with_places(input, offsets, &to, Axis::POINT))
    }

    /// The lengths of an output with a row for each segment.
    pub fn segment_axes(input: &Layout, offsets: &View<'_>) -> Result<Axes> {
        input.rows("in")?;
        let mut axes = Axes::from_slice(input.axes());
        axes[0].len = group_count(offsets.layout())?;
        Ok(axes)
    }

    /// Several results for each segment and column. The output has the strides `to` along those.
    pub fn segments_with_places(
        input: &Layout,
        offsets: &'a View<'a>,
        to: &[Axis],
        places: Axis,
    ) -> Self {
        let mut groups = Self::with_places(&Split::of(input.axes(), 1), &to[1..], places);
        if let Outputs::Results { results, .. } = &mut groups.outputs {
            *results = results.within(&Walk::new(0, &to[..1]));
        }
        Self { offsets: Some(offsets), ..groups }
    }

    /// An output for each element of the lines along `axis`, or of their segments. `out` has the input's
    /// shape, or is flat.
    pub fn lines(
        input: &Layout,
        axis: usize,
        offsets: Option<&'a View<'a>>,
        out: &Layout,
    ) -> Result<Self> {
        let (mut from, mut to) = (copy_axes(input.axes()), out.fit(input.axes())?);
        let members = Walk::new(0, &[from.remove(axis)]);
        let to_members = Walk::new(0, &[to.remove(axis)]);
        let (groups, to_groups) = Walk::pair_in_memory_order(&from, &to);
        let outputs = Outputs::Elements { groups: to_groups, members: to_members };
        Ok(Self { groups, members, offsets, segments: None, is_reversed: false, outputs })
    }

    /// Takes the members of lines from the far end, if that `is_wanted`.
    pub fn reversed_if(mut self, is_wanted: bool) -> Self {
        if let (Outputs::Elements { members, .. }, true) = (&mut self.outputs, is_wanted) {
            (*members, self.members) = (members.clone().reversed(), self.members.reversed());
            self.is_reversed = true;
        }
        self
    }

    /// Takes the members in the order that memory likes best, for results in which no order shows.
    pub fn in_any_order(mut self) -> Self {
        if self.offsets.is_none() {
            self.members = self.members.sorted();
        }
        self
    }

    /// The input's elements, before any offsets cut them.
    pub fn grid(&self) -> Grid<'_> {
        Grid { groups: self.groups.all(), members: self.members.all() }
    }

    /// The outputs of [`lines`](Self::lines), in the order of the input's elements.
    pub fn output_grid(&self) -> Grid<'_> {
        let Outputs::Elements { groups, members } = &self.outputs else {
            unreachable!("they are lines")
        };
        Grid { groups: groups.all(), members: members.all() }
    }

    /// The offsets, for [`Engine::call`](crate::Engine::call) to check.
    pub fn offsets(&self) -> Option<&'a View<'a>> {
        self.offsets
    }
}

/// An input's axes, sorted into those that stay and those that are reduced.
pub(crate) struct Split {
    pub kept: Axes,
    pub reduced: Axes,
    /// Bit `i` is set if axis `i` is reduced.
    mask: u32,
}

impl Split {
    /// One group of all elements.
    pub fn whole(input: &Layout) -> Self {
        Self::of(input.axes(), u32::MAX)
    }

    pub fn of(axes: &[Axis], mask: u32) -> Self {
        let chosen = |mask: u32| (0..axes.len()).filter(move |index| mask >> index & 1 == 1);
        let select = |mask| chosen(mask).map(|index| axes[index]).collect();
        Self { kept: select(!mask), reduced: select(mask), mask }
    }

    /// The strides of `out` along the kept axes.
    pub fn fit(&self, out: &Layout) -> Result<Axes> {
        if out.rank() == self.kept.len() + self.reduced.len() {
            let Self { kept, reduced, .. } = Self::of(out.axes(), self.mask);
            if same_shape(&kept, &self.kept) && Axis::count(&reduced) == 1 {
                return Ok(kept);
            }
        }
        out.fit(&self.kept)
    }
}
