//! Reading the operands of a call, in the forms that `Operand.java` and `Description.java` describe.

use std::{cell::Cell, ops::Range};

use smallvec::{Array, SmallVec};
use tilefold::{ByteOrder, Encoding, Layout, Result, backend::*};

use crate::tag::{self, Primitive};
use crate::{env::*, steps::Step};

const SWAPPED: u64 = 1 << 8;
const RANK_SHIFT: u32 = 10;
const START_SHIFT: u32 = 12;

/// The instruction that pushes a view of the next memory.
const LOAD: i64 = -1;

/// The kind of memory that has an address. The kinds below it are arrays.
const NATIVE: u64 = 8;

/// The most that one JNI call copies. No collection can start during such a call, so every thread
/// that needs one waits for it.
const PIECE_BYTES: usize = 256 << 10;

/// A view or a list of views, as it crosses JNI. A null object stands for none.
#[derive(Clone, Copy)]
pub struct Operand {
    pub object: Object,
    pub head: i64,
    pub shape: i64,
}

/// A stored view, which is an operand or one of those that an operand is derived from.
pub struct Part {
    /// None for native memory, which never moves. The object that Java passed keeps that alive.
    pub array: Option<JavaArray>,
    /// Where byte 0 of the layout is: a byte of the array, or an address.
    pub start: usize,
    /// How many bytes it spans.
    pub len: usize,
    form: Form,
    coding: (Encoding, ByteOrder),
    /// How often the core has asked for a piece of it, while it had no address.
    pub requests: Cell<usize>,
    /// Its number is the part's index.
    pub loan: Loan,
    /// The elements of its array while that is pinned, and otherwise null.
    pub pinned: Cell<*mut u8>,
}

/// A part's shape. Moving whole layouts around would take a third of a short call.
enum Form {
    Line(usize),
    Matrix(u32, u32),
    Any(Box<Layout>),
}

impl Part {
    /// The bytes of the storage that the part spans.
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.len
    }

    /// Whether its elements fill the bytes that it spans.
    pub fn is_contiguous(&self) -> bool {
        let Form::Any(layout) = &self.form else { return true };
        layout.is_contiguous() && layout.encoding() != Encoding::Bit
    }

    #[inline(always)]
    fn contiguous(&self, shape: &[usize]) -> Result<Layout> {
        Layout::contiguous(self.coding.0, self.coding.1, 0, shape)
    }

    pub fn layout(&self) -> Result<Layout> {
        match self.form {
            Form::Line(len) => self.contiguous(&[len]),
            Form::Matrix(rows, len) => self.contiguous(&[rows as usize, len as usize]),
            Form::Any(ref layout) => Ok(Layout::clone(layout)),
        }
    }

    /// Adds a `view` of the [`layout`](Self::layout) to `views`. The usual ones are built in their
    /// place, which a `push` that might unwind would rule out.
    ///
    /// # Safety
    ///
    /// `views` must have room for it.
    #[inline(always)]
    pub unsafe fn push_view<A: Array>(
        &self,
        views: &mut SmallVec<A>,
        view: impl Fn(Layout) -> A::Item,
    ) -> Result<()> {
        let count = views.len();
        debug_assert!(count < views.capacity());
        let place = views.as_mut_ptr().wrapping_add(count);
        // SAFETY: the caller vouches for the place, which then holds a view.
        unsafe {
            match self.form {
                Form::Line(len @ 2..0x8000_0000) => place.write(view(self.contiguous(&[len])?)),
                Form::Matrix(rows @ 2..0x2_0000, len @ 2..0x2_0000) => {
                    place.write(view(self.contiguous(&[rows as usize, len as usize])?));
                }
                _ => place.write(view(self.layout()?)),
            }
            views.set_len(count + 1);
        }
        Ok(())
    }

    /// Copies some `bytes` between a part of an array and `buffer`.
    ///
    /// # Safety
    ///
    /// They must be whole elements inside its span, `buffer` aligned room for them, and no array pinned.
    #[inline(always)]
    pub unsafe fn copy<const WAY: bool>(&self, env: Env, bytes: Range<usize>, buffer: *mut u8) {
        let array = self.array.expect("native memory is used where it is");
        let (first, last) = (self.start + bytes.start, self.start + bytes.end);
        debug_assert!(bytes.end <= self.len);
        debug_assert!(bytes.is_empty() || (first | last).is_multiple_of(array.1.width()));
        let (mut start, shift) = (first, array.1.width().trailing_zeros());
        while start < last {
            let end = last.min(start + PIECE_BYTES);
            let elements = start >> shift..end >> shift;
            // SAFETY: a part is inside its array, and the caller vouches for the rest.
            unsafe { env.copy::<WAY>(array, elements, buffer.add(start - first)) };
            start = end;
        }
    }
}

type Parts = SmallVec<[Part; 5]>;

/// The operands of one call. Every part lies inside its storage.
#[derive(Default)]
pub struct Operands {
    pub parts: Parts,
    pub steps: Vec<Step>,
    /// Whether a step belongs to the first operand.
    pub is_first_derived: bool,
}

impl Operands {
    /// # Safety
    ///
    /// Java's `Operand` must have made `operand`, and so have checked it against its memory.
    #[inline(always)]
    pub unsafe fn add(&mut self, env: Env, operand: Operand) -> Result<()> {
        let (head, shape) = (operand.head.cast_unsigned(), operand.shape as usize);
        let (start, rows, len) = ((head >> START_SHIFT) as usize, shape >> 32, shape as u32);
        let (form, size) = match head >> RANK_SHIFT & 3 {
            1 => (Form::Line(shape), shape),
            2 => (Form::Matrix(rows as u32, len), rows * len as usize),
            // SAFETY: the caller vouches for the operand.
            _ => return unsafe { self.add_any(env, operand.object, start, shape) },
        };
        let span = start..start + size * coding(head)?.0.width();
        push(&mut self.parts, operand.object, head, span, form)
    }

    /// # Safety
    ///
    /// `all` must be an `Object[]` of a program of `len` words, and then of its `memories`.
    #[inline(never)]
    unsafe fn add_any(&mut self, env: Env, all: Object, memories: usize, len: usize) -> Result<()> {
        let before = self.parts.len();
        // With room for the compact operands that may follow.
        try_reserve(&mut self.parts, memories + if memories > 1 { 4 } else { 0 })?;
        let mut program = SmallVec::<[i64; 64]>::new();
        try_reserve(&mut program, len)?;
        program.resize(len, 0);
        env.reserve_references(memories);
        // SAFETY: the caller vouches for the array.
        let element = |index| unsafe { env.element(all, index) };
        let words = JavaArray(element(0), Primitive::Long);
        // SAFETY: and for the length of its program.
        unsafe { env.copy::<READ>(words, 0..len, program.as_mut_ptr().cast()) };
        let mut memories = (1..=memories).map(element);
        decode(&program, before, &mut self.steps, |format, start, mut layout| {
            let span = start + layout.bytes().start..start + layout.bytes().end;
            layout.rebase();
            let memory = memories.next().expect("a memory");
            push(&mut self.parts, memory, format, span, Form::Any(Box::new(layout)))
        })?;
        self.is_first_derived |= before == 0 && !self.steps.is_empty();
        Ok(())
    }
}

#[inline(always)]
fn push(to: &mut Parts, memory: Object, format: u64, span: Range<usize>, form: Form) -> Result<()> {
    let array = match format & 15 {
        NATIVE => None,
        kind => Some(JavaArray(memory, tag::primitive(kind as i32)?)),
    };
    let (start, len, coding) = (span.start, span.end - span.start, coding(format)?);
    let (requests, loan, pinned) = (Cell::new(0), Loan::new(to.len()), Cell::default());
    to.push(Part { array, start, len, form, coding, requests, loan, pinned });
    Ok(())
}

/// Reads the `program` of a `Description` that comes `after` some parts. It adds to `steps`, and gives `load`
/// the format, start and layout of each part.
pub fn decode(
    mut program: &[i64],
    mut after: usize,
    steps: &mut Vec<Step>,
    mut load: impl FnMut(u64, usize, Layout) -> Result<()>,
) -> Result<()> {
    while let Some((&[tag, count], rest)) = program.split_first_chunk() {
        let words;
        (words, program) = rest.split_at(count as usize);
        let (LOAD, &[format, start, origin, ref axes @ ..]) = (tag, words) else {
            try_push(steps, Step { after, tag, words: SmallVec::from_slice(words) })?;
            continue;
        };
        let (shape, strides) = axes.split_at(axes.len() / 2);
        let axes = shape.iter().zip(strides).map(|(&len, &step)| (len as usize, step as isize));
        let (encoding, order) = coding(format as u64)?;
        let layout = Layout::encoded(encoding, order, origin as usize, axes)?;
        load(format as u64, start as usize, layout)?;
        after += 1;
    }
    Ok(())
}

fn coding(format: u64) -> Result<(Encoding, ByteOrder)> {
    let order = if format & SWAPPED == 0 { ByteOrder::Native } else { ByteOrder::Swapped };
    Ok((tag::encoding(format >> 4 & 15)?, order))
}
