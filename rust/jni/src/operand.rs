//! Reading the operands of a call, in the forms that `Operand.java` and `Description.java` describe.

use std::cell::Cell;
use std::ops::Range;

use smallvec::SmallVec;
use tilefold::backend::Loan;
use tilefold::{ByteOrder, Layout, Result, View};

use crate::env::{Env, Object};
use crate::heap;
use crate::tag::{self, Primitive};

const SWAPPED: u64 = 1 << 8;
const DENSELY_GATHERED: u64 = 1 << 9;
const RANK_SHIFT: u32 = 10;
const START_SHIFT: u32 = 12;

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
    pub layout: Layout,
    /// It is a table of which a gather takes so much that it pays to copy it whole.
    pub is_densely_gathered: bool,
    /// Its number is the part's index.
    pub loan: Loan,
    /// The elements of its array while that is pinned, and otherwise null.
    pub pinned: Cell<*mut u8>,
}

impl Part {
    /// The bytes of the storage that the part spans.
    #[inline]
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.layout.bytes().end
    }
}

/// A step of a derived view.
pub struct Step {
    /// How many parts come before it.
    pub after: usize,
    words: [i64; 4],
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
        let (start, matrix) = ((head >> START_SHIFT) as usize, [shape >> 32, shape & 0xffff_ffff]);
        let shape = match head >> RANK_SHIFT & 3 {
            0 => &[][..],
            1 => &[shape],
            2 => &matrix,
            // SAFETY: the caller vouches for the operand.
            _ => return unsafe { self.add_general(env, operand.object, start, shape) },
        };
        let layout = Layout::contiguous(tag::encoding(head >> 4 & 15)?, order(head), 0, shape)?;
        self.push(operand.object, head, start, layout)
    }

    #[inline(always)]
    fn push(&mut self, object: Object, format: u64, start: usize, layout: Layout) -> Result<()> {
        let storage = match format & 15 {
            NATIVE => Storage::Native,
            kind => Storage::Array(object, tag::primitive(kind as i32)?),
        };
        let (is_densely_gathered, loan) =
            (format & DENSELY_GATHERED != 0, Loan::new(self.parts.len()));
        let pinned = Cell::default();
        self.parts.push(Part { storage, start, layout, is_densely_gathered, loan, pinned });
        Ok(())
    }

    /// # Safety
    ///
    /// `objects` must be an `Object[]` of a program of `len` words, and then of its `memories`.
    unsafe fn add_general(
        &mut self,
        env: Env,
        objects: Object,
        memories: usize,
        len: usize,
    ) -> Result<()> {
        let is_first = self.parts.is_empty();
        // With room for the compact operands that may follow.
        heap::reserve(&mut self.parts, memories + if memories > 1 { 4 } else { 0 })?;
        let mut program = SmallVec::<[i64; 64]>::new();
        heap::reserve(&mut program, len)?;
        program.resize(len, 0);
        env.reserve_references(memories);
        // SAFETY: the caller vouches for the array and the length of its program.
        unsafe {
            env.read(Primitive::Long, env.element(objects, 0), 0..len, program.as_mut_ptr().cast())
        };
        let (mut rest, mut memories) = (&program[..], 1..=memories);
        while let Some((&words, more)) = rest.split_first_chunk::<4>() {
            rest = more;
            let [LOAD, format, start, origin] = words else {
                heap::push(&mut self.steps, Step { after: self.parts.len(), words })?;
                self.is_first_derived |= is_first;
                continue;
            };
            let (shape, strides);
            (shape, rest) = rest[1..].split_at(rest[0] as usize);
            (strides, rest) = rest.split_at(shape.len());
            let axes = shape.iter().zip(strides).map(|(&len, &step)| (len as usize, step as isize));
            let format = format.cast_unsigned();
            let encoding = tag::encoding(format >> 4 & 15)?;
            let mut layout = Layout::encoded(encoding, order(format), origin as usize, axes)?;
            let start = start as usize + layout.bytes().start;
            layout.rebase();
            // SAFETY: the caller vouches for that many memories.
            let object = unsafe { env.element(objects, memories.next().expect("a memory")) };
            self.push(object, format, start, layout)?;
        }
        Ok(())
    }
}

#[inline]
fn order(format: u64) -> ByteOrder {
    if format & SWAPPED == 0 { ByteOrder::Native } else { ByteOrder::Swapped }
}

// The constants of `Step.java`.
const LOAD: i64 = 0;
const PLUS: i64 = 1;
const MINUS: i64 = 2;
const TIMES: i64 = 3;
const DIVIDED_BY: i64 = 4;
const ABS: i64 = 5;
const AS: i64 = 6;
const BETWEEN: i64 = 7;
const ROWS: i64 = 8;
const WHERE: i64 = 9;
const SKIP_NAN: i64 = 10;

// What a step's two numbers are.
const NO_NUMBERS: i64 = 0;
const LONGS: i64 = 1;

impl Step {
    /// Derives a view from the one or two that it takes from a stack.
    pub fn derive<'a>(&self, mut pop: impl FnMut() -> View<'a>) -> Result<View<'a>> {
        let ([step, numbers, x, y], last) = (self.words, pop());
        let double = |bits: i64| f64::from_bits(bits.cast_unsigned());
        macro_rules! arithmetic {
            ($method:ident) => {
                match numbers {
                    NO_NUMBERS => pop().$method(&last),
                    LONGS => last.$method(x),
                    _ => last.$method(double(x)),
                }
            };
        }
        match step {
            PLUS => arithmetic!(plus),
            MINUS => arithmetic!(minus),
            TIMES => arithmetic!(times),
            DIVIDED_BY => arithmetic!(divided_by),
            ABS => last.abs(),
            AS => last.widened(tag::element(x as i32)?),
            BETWEEN if numbers == LONGS => last.between(x, y),
            BETWEEN => last.between(double(x), double(y)),
            ROWS => pop().rows(&last),
            WHERE => pop().present_where(&last),
            SKIP_NAN => last.skip_nan(),
            _ => Err(tag::unknown("step", step as i32)),
        }
    }
}
