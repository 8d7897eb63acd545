//! The one place where the memory of operands becomes slices.

use std::ops::Range;
use std::slice;

use smallvec::SmallVec;
use tilefold::{Layout, Result, View, ViewMut};

use super::copies::{self, Copies, EMPTY_STACK};
use super::{Access, Overlap, Pins, Use};
use crate::heap;
use crate::operand::Operand;

/// Gets the inputs, the output, and whether the first input is taken in place. Returns the elements
/// that it has written.
type Body<'b> =
    dyn for<'a> FnMut(&'a [View<'a>], Option<(ViewMut<'a>, bool)>) -> Result<Range<usize>> + 'b;

/// Where the core finds an input.
enum Place {
    Own,
    /// A private copy, with a layout of its own if it leaves out the gaps.
    Copy(*mut u8, Option<Box<Layout>>),
    /// In the output's array, which is pinned only once, this many bytes from the output.
    BesideOutput(isize),
    /// It is the output, for an operation in place.
    Output,
}

/// The private copy that the core writes in place of an output.
#[derive(Clone, Copy)]
struct OutputCopy {
    start: *mut u8,
    /// A second copy, where only the elements that change may be written back.
    before: Option<*mut u8>,
}

impl Access {
    /// Makes every copy, then pins the rest, runs `body`, and writes a copied output back.
    pub(super) fn lend(
        &self,
        inputs: &[Operand],
        output: Option<(&Operand, Use)>,
        body: &mut Body<'_>,
    ) -> Result<()> {
        let mut stack = EMPTY_STACK;
        let mut copies = Copies::new(&mut stack);
        let mut places = SmallVec::<[Place; 4]>::new();
        heap::reserve(&mut places, inputs.len())?;
        for (index, input) in inputs.iter().enumerate() {
            places.push(self.place(&mut copies, input, index == 0, output)?);
        }
        let is_in_place = matches!(places.first(), Some(Place::Output));
        let out_copy = match output.filter(|(out, _)| self.copies(out)) {
            Some((out, usage)) => Some(self.copy_output(&mut copies, out, usage, is_in_place)?),
            None => None,
        };

        let mut pins = Pins::new(self.env);
        let mut views = SmallVec::<[View<'_>; 4]>::new();
        heap::reserve(&mut views, inputs.len())?;
        let out_start = match (output, out_copy) {
            (Some((out, _)), None) => pins.start_of(out, true)?,
            (_, copy) => copy.map(|copy| copy.start).unwrap_or_default(),
        };
        for (input, place) in inputs.iter().zip(&places) {
            let (start, layout) = match *place {
                Place::Output => {
                    views.push(View::new::<i8>(&[]));
                    continue;
                }
                Place::Copy(copy, ref packed) => (copy, packed.as_deref().unwrap_or(&input.layout)),
                Place::BesideOutput(distance) => {
                    (out_start.wrapping_offset(distance), &input.layout)
                }
                Place::Own => (pins.start_of(input, false)?, &input.layout),
            };
            // SAFETY: the bytes are inside a private copy, a pinned array or a live buffer until this
            // function ends, and none of them is the output's.
            let bytes = unsafe { slice::from_raw_parts(start, layout.bytes().end) };
            views.push(View::with_layout(bytes, layout.clone())?);
        }
        let out_view = output.map(|(out, _)| {
            // SAFETY: as above, and no other slice has these bytes.
            let bytes = unsafe { slice::from_raw_parts_mut(out_start, out.bytes().len()) };
            // In place, the input has the same elements, and the shape that counts.
            let layout = if is_in_place { &inputs[0].layout } else { &out.layout };
            ViewMut::with_layout(bytes, layout.clone()).map(|view| (view, is_in_place))
        });
        let written = body(&views, out_view.transpose()?)?;
        drop(pins);

        if let (Some((out, _)), Some(OutputCopy { start, before })) = (output, out_copy) {
            // SAFETY: both copies were made for `out`, and the view of the first is gone.
            let bytes = |copy: *mut u8| unsafe { slice::from_raw_parts(copy, out.bytes().len()) };
            copies::write_back(self.env, out, bytes(start), before.map(bytes), written);
        }
        Ok(())
    }

    /// Decides where the core finds `input`, and copies it if it must.
    #[inline]
    fn place(
        &self,
        copies: &mut Copies<'_>,
        input: &Operand,
        is_first: bool,
        output: Option<(&Operand, Use)>,
    ) -> Result<Place> {
        let may_be_output = is_first && matches!(output, Some((_, Use::OverwriteInPlace)));
        Ok(match output.map_or(Overlap::Apart, |(out, _)| Overlap::of(self.env, input, out)) {
            Overlap::Identical if may_be_output => Place::Output,
            Overlap::Beside(distance) if !self.copies(input) => Place::BesideOutput(distance),
            Overlap::Apart if !self.copies(input) => Place::Own,
            _ => {
                let (copy, packed) = copies.of_input(self.env, input)?;
                Place::Copy(copy, packed.map(Box::new))
            }
        })
    }

    #[inline]
    fn copy_output(
        &self,
        copies: &mut Copies<'_>,
        out: &Operand,
        usage: Use,
        is_in_place: bool,
    ) -> Result<OutputCopy> {
        let is_updated = usage == Use::Update;
        let start = if is_in_place || is_updated {
            copies.of(self.env, out)?
        } else {
            copies.zeroed(out)?
        };
        // SAFETY: the copy was made for `out`.
        let before = is_updated.then(|| unsafe { copies.again(out, start) }).transpose()?;
        Ok(OutputCopy { start, before })
    }
}
