//! Putting private copies in the place of the stored views that a call's output would overwrite.

use std::ops::Range;

use super::{Action, Leaf, Recipe, Step};
use crate::base::*;
use crate::view::{Axis, Backing, ByteOrder, Contents, Layout, Memory, Stored, View};

/// Copies a view's elements to contiguous memory of their type that outlasts the call, and returns where.
type Store<'s> = &'s mut dyn FnMut(&View<'_>) -> Result<*mut u8>;

impl<'a> View<'a> {
    /// Whether it reads a loan that an output overlaps.
    pub(crate) fn is_overwritten(&self) -> bool {
        let is_written = |stored: Stored| !stored.memory.written().is_empty();
        match self.contents() {
            Contents::Stored(stored) => is_written(stored),
            Contents::Derived(recipe) => recipe.leaves.iter().any(|leaf| is_written(leaf.stored)),
        }
    }

    /// The same elements, from copies of what an output overlaps. What is just the elements of the output
    /// `in_place` stays. Each copy is the smaller of the span that a step reads, and the elements themselves.
    ///
    /// # Safety
    ///
    /// The memory that `store` returns must outlive the result.
    pub(crate) unsafe fn detached(&self, in_place: Option<&Layout>, store: Store) -> Result<Self> {
        if self.layout().size() == 0 {
            return Ok(self.clone());
        }
        let (axes, mut recipe) = (self.layout().axes(), Recipe::of(self));
        let (mut spans, mut copies) = (Vec::<(Stored, Range<isize>, Stored)>::new(), Vec::new());
        for (position, &step) in recipe.steps.iter().enumerate() {
            let Some(leaf) = step.action.leaf().map(|leaf| &recipe.leaves[leaf]) else { continue };
            let (stored, reach) = (leaf.stored, leaf.reach(step, axes));
            let (bytes, written) = (stored.bytes(reach.clone()), stored.memory.written());
            let lost = written.start.max(bytes.start as isize)..written.end.min(bytes.end as isize);
            let out = in_place.filter(|_| matches!(step.action, Action::Load(_)));
            if lost.is_empty() || out.is_some_and(|out| leaf.is_output(out, written.start, axes)) {
                continue;
            }
            let read = recipe.part(position.into(), axes)?;
            // A span is quicker to copy, and keeps the order that the elements have in memory.
            if bytes.len() <= 2 * read.layout().size() * step.element.width() {
                let copy = match spans.iter().find(|span| span.0 == stored && span.1 == reach) {
                    Some(&(.., copy)) => copy,
                    None => stored.copied_to(store(&raw_view(stored, &bytes)?)?, reach.clone()),
                };
                spans.push((stored, reach, copy));
                copies.push((position, step, Leaf { stored: copy, ..leaf.copy() }));
            } else {
                let (encoding, shape) = (step.element.into(), read.layout().shape());
                let layout = Layout::contiguous(encoding, ByteOrder::Native, 0, &shape)?;
                let copy = Stored::new(Memory::At(store(&read)?), &layout);
                let load = Step { action: Action::Load(0), ..step };
                copies.push((position, load, Leaf::new(copy, layout.axes())));
            }
        }
        if let (Contents::Stored(_), [(.., leaf)]) = (self.contents(), &copies[..]) {
            let Stored { memory, encoding, order, origin, .. } = leaf.stored;
            let layout = Layout::of(encoding, order, origin as usize, leaf.axes(axes))?;
            return Ok(Self { memory: &[], backing: Backing::Foreign(memory), layout });
        }
        if copies.is_empty() {
            return Ok(self.clone());
        }
        for (position, step, leaf) in copies {
            recipe.steps[position] = recipe.with_leaf(step, leaf);
        }
        let mut pruned = Recipe::new();
        pruned.result = pruned.merge(&recipe, None, &mut |_, _, _| ());
        pruned.finish(self.layout().element_type(), axes)
    }
}

/// Some `bytes` of the memory of `stored`, as integers of its width.
fn raw_view<'a>(stored: Stored, bytes: &Range<usize>) -> Result<View<'a>> {
    use ElementType::{I8, I16, I32, I64};
    let width = stored.encoding.width();
    let (encoding, len) = ([I8, I16, I32, I64][width.ilog2() as usize].into(), bytes.len() / width);
    let layout = Layout::contiguous(encoding, ByteOrder::Native, bytes.start, &[len])?;
    Ok(View { memory: &[], backing: Backing::Foreign(stored.memory), layout })
}

impl Leaf {
    /// The offsets from the lowest element that `step` can read to the highest, in a view with these `axes`.
    fn reach(&self, step: Step, axes: &[Axis]) -> Range<isize> {
        let mut axes = self.axes(axes);
        if let Action::Gather { rows, stride, .. } = step.action {
            axes.push(Axis { len: rows, stride });
        }
        axes.iter().fold(0..1, |reach, axis| axis.sweep(reach))
    }

    /// Whether each index names the same element in `out`, whose memory starts at byte `start` of its own.
    fn is_output(&self, out: &Layout, start: isize, axes: &[Axis]) -> bool {
        let Stored { encoding, order, origin, .. } = self.stored;
        let is_same = |(own, to): (&Axis, &Axis)| own.len == 1 || own.stride == to.stride;
        let out_origin = out.origin as isize + (start << encoding.place_bits());
        (encoding, order, origin) == (out.encoding, out.order, out_origin)
            && out.fit(axes).is_ok_and(|to| self.axes(axes).iter().zip(&to).all(is_same))
    }
}
