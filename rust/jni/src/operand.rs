//! Reading the operands of a call, in the forms that `Operand.java` and `Description.java` describe.

use std::cell::Cell;
use std::ops::Range;

use smallvec::{Array, SmallVec};
use tilefold::backend::Loan;
use tilefold::{ByteOrder, Encoding, Layout, Result};

use crate::env::{Env, Object};
use crate::heap;
use crate::steps::Step;
use crate::tag::{self, Primitive};

const SWAPPED: u64 = 1 << 8;
const RANK_SHIFT: u32 = 10;
const START_SHIFT: u32 = 12;

/// The instruction that pushes a view of the next memory.
const LOAD: i64 = -1;

/// The kind of memory that has an address. The kinds below it are arrays.
const NATIVE: u64 = 8;

/// A view or a list of views, as it crosses JNI. A null object stands for none.
#[derive(Clone, Copy)]
pub struct Operand {
    pub object: Object,
    pub head: i64,
    pub shape: i64,
}

#[derive(Clone, Copy)]
pub enum Storage {
    Array(Object, Primitive),
    /// Memory that never moves. The object that Java passed keeps it alive during the call.
    Native,
}

/// A stored view, which is an operand or one of those that an operand is derived from.
pub struct Part {
    pub storage: Storage,
    /// Where byte 0 of the layout is: a byte of the array, or an address.
    pub start: usize,
    /// How many bytes it spans.
    pub len: usize,
    pub form: Form,
    format: u64,
    /// How often the core has asked for a piece of it, while it had no address.
    pub requests: Cell<usize>,
    /// Its number is the part's index.
    pub loan: Loan,
    /// The elements of its array while that is pinned, and otherwise null.
    pub pinned: Cell<*mut u8>,
}

/// A part's shape. Moving whole layouts around would take a third of a short call.
pub enum Form {
    Line(usize),
    Matrix(u32, u32),
    Any(Box<Layout>),
}

impl Part {
    /// The bytes of the storage that the part spans.
    #[inline]
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.len
    }

    /// Whether its elements fill the bytes that it spans.
    #[inline]
    pub fn is_contiguous(&self) -> bool {
        !matches!(&self.form, Form::Any(layout) if !layout.is_contiguous() || layout.encoding() == Encoding::Bit)
    }

    pub fn layout(&self) -> Result<Layout> {
        let contiguous = |shape: &[usize]| {
            Layout::contiguous(encoding(self.format)?, order(self.format), 0, shape)
        };
        match self.form {
            Form::Line(len) => contiguous(&[len]),
            Form::Matrix(rows, len) => contiguous(&[rows as usize, len as usize]),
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
        let (encoding, order, count) = (encoding(self.format)?, order(self.format), views.len());
        debug_assert!(count < views.capacity());
        let place = views.as_mut_ptr().wrapping_add(count);
        // SAFETY: the caller vouches for the place, which then holds a view.
        unsafe {
            match self.form {
                Form::Line(len @ 2..0x8000_0000) => {
                    place.write(view(Layout::contiguous(encoding, order, 0, &[len])?));
                }
                Form::Matrix(rows @ 2..0x2_0000, len @ 2..0x2_0000) => {
                    let shape = [rows as usize, len as usize];
                    place.write(view(Layout::contiguous(encoding, order, 0, &shape)?));
                }
                _ => place.write(view(self.layout()?)),
            }
            views.set_len(count + 1);
        }
        Ok(())
    }
}

/// The operands of one call. Every part lies inside its storage.
#[derive(Default)]
pub struct Operands {
    pub parts: SmallVec<[Part; 5]>,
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
        let format = head & ((1 << RANK_SHIFT) - 1);
        self.push(operand.object, format, start..start + size * encoding(head)?.width(), form)
    }

    #[inline(always)]
    fn push(&mut self, object: Object, format: u64, span: Range<usize>, form: Form) -> Result<()> {
        let storage = match format & 15 {
            NATIVE => Storage::Native,
            kind => Storage::Array(object, tag::primitive(kind as i32)?),
        };
        let (start, len) = (span.start, span.end - span.start);
        let (requests, loan, pinned) = (Cell::new(0), Loan::new(self.parts.len()), Cell::default());
        self.parts.push(Part { storage, start, len, form, format, requests, loan, pinned });
        Ok(())
    }

    /// # Safety
    ///
    /// `all` must be an `Object[]` of a program of `len` words, and then of its `memories`.
    #[inline(never)]
    unsafe fn add_any(&mut self, env: Env, all: Object, memories: usize, len: usize) -> Result<()> {
        let is_first = self.parts.is_empty();
        // With room for the compact operands that may follow.
        heap::reserve(&mut self.parts, memories + if memories > 1 { 4 } else { 0 })?;
        let mut program = SmallVec::<[i64; 64]>::new();
        heap::reserve(&mut program, len)?;
        program.resize(len, 0);
        env.reserve_references(memories);
        let words = program.as_mut_ptr().cast();
        // SAFETY: the caller vouches for the array and the length of its program.
        unsafe { env.read(Primitive::Long, env.element(all, 0), 0..len, words) };
        let (mut rest, mut memories) = (&program[..], 1..=memories);
        while let Some(instruction) = Instruction::take(&mut rest, self.parts.len())? {
            match instruction {
                Instruction::Step(step) => {
                    heap::push(&mut self.steps, step)?;
                    self.is_first_derived |= is_first;
                }
                Instruction::Load { format, start, mut layout } => {
                    let span = start + layout.bytes().start..start + layout.bytes().end;
                    layout.rebase();
                    // SAFETY: the caller vouches for that many memories.
                    let object = unsafe { env.element(all, memories.next().expect("a memory")) };
                    self.push(object, format, span, Form::Any(Box::new(layout)))?;
                }
            }
        }
        Ok(())
    }
}

/// An entry of the program of a `Description`.
pub enum Instruction {
    Load { format: u64, start: usize, layout: Layout },
    Step(Step),
}

impl Instruction {
    /// Takes the first one off a `program`, which has had `loads` before it.
    #[inline]
    pub fn take(program: &mut &[i64], loads: usize) -> Result<Option<Self>> {
        let Some((&[tag, count], rest)) = program.split_first_chunk() else { return Ok(None) };
        let words;
        (words, *program) = rest.split_at(count as usize);
        let (LOAD, &[format, start, origin, ref axes @ ..]) = (tag, words) else {
            let words = SmallVec::from_slice(words);
            return Ok(Some(Self::Step(Step { after: loads, tag, words })));
        };
        let (shape, strides) = axes.split_at(axes.len() / 2);
        let axes = shape.iter().zip(strides).map(|(&len, &step)| (len as usize, step as isize));
        let format = format.cast_unsigned();
        let layout = Layout::encoded(encoding(format)?, order(format), origin as usize, axes)?;
        Ok(Some(Self::Load { format, start: start as usize, layout }))
    }
}

#[inline]
fn encoding(format: u64) -> Result<Encoding> {
    tag::encoding(format >> 4 & 15)
}

#[inline]
fn order(format: u64) -> ByteOrder {
    if format & SWAPPED == 0 { ByteOrder::Native } else { ByteOrder::Swapped }
}
