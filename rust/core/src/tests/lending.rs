//! Memory that moves, or loses its address, at every pause.

use std::cell::{Cell, RefCell};
use std::ops::Range;

use proptest::prelude::*;

use super::oracle::{self, Number};
use super::sample::{Dice, Placed, at, groups, segment_groups};
use super::{on_some_type, seeded, tile_of};
use crate::backend::{Lender, Loan, lend};
use crate::{ScanMode, View, ViewMut};

/// A lender that is always due.
pub struct Mover {
    loans: Vec<Loan>,
    memories: RefCell<Vec<Vec<u64>>>,
    /// The last place of each memory, spoiled, so that a stale slice shows without a sanitizer too.
    left: RefCell<Vec<Vec<u64>>>,
    dice: RefCell<Dice>,
    pauses: Cell<usize>,
    /// The bytes of the output's elements. No others may be written.
    writable: Vec<bool>,
}

impl Mover {
    /// Lends `inputs` and `out` to a `call`, and then gives `out` its memory back.
    pub fn run<T: Number, R>(
        dice: &mut Dice,
        inputs: &[(&[u64], &crate::Layout)],
        out: &mut Placed<T>,
        call: impl FnOnce(&[View<'_>], &mut ViewMut<'_>) -> R,
    ) -> R {
        let (memory, layout) = out.parts();
        let mut writable = vec![false; size_of_val(memory)];
        let (walk, width) = (layout.walk(), size_of::<T>());
        let offsets = || (0..layout.size()).map(|index| walk.all().offset(index));
        let lowest = offsets().min().unwrap_or(0);
        for offset in offsets() {
            writable[layout.bytes().start + (offset - lowest) as usize * width..][..width]
                .fill(true);
        }
        let memories = inputs.iter().map(|(memory, _)| memory.to_vec()).chain([memory.to_vec()]);
        let mover = Self {
            loans: (0..=inputs.len()).map(Loan::new).collect(),
            memories: RefCell::new(memories.collect()),
            left: RefCell::default(),
            dice: RefCell::new(Dice::new(dice.below(1 << 30) as u64)),
            pauses: Cell::new(0),
            writable,
        };
        // SAFETY: there is no view yet.
        unsafe { mover.pause() };
        // SAFETY: each loan is a copy of the memory that its layout was checked against.
        let (views, mut view) = unsafe {
            let views = inputs
                .iter()
                .zip(&mover.loans)
                .map(|((_, layout), loan)| View::lent(loan, (*layout).clone()));
            (views.collect::<Vec<_>>(), ViewMut::lent(&mover.loans[inputs.len()], layout.clone()))
        };
        let result = lend(&mover, || call(&views, &mut view));
        out.replace_memory(mover.memories.borrow_mut().pop().unwrap());
        result
    }

    fn address(&self, loan: usize, bytes: &Range<usize>) -> *mut u8 {
        assert!(self.loans[loan].address().is_null());
        let memory = &mut self.memories.borrow_mut()[loan];
        bytemuck::cast_slice_mut::<_, u8>(memory)[bytes.clone()].as_mut_ptr()
    }
}

// SAFETY: the memories move only in `pause` and `release`.
unsafe impl Lender for Mover {
    fn is_held(&self) -> bool {
        self.loans.iter().all(|loan| !loan.address().is_null())
    }

    fn is_due(&self) -> bool {
        self.pauses.get() < 40
    }

    unsafe fn pause(&self) {
        self.pauses.set(self.pauses.get() + 1);
        let (mut memories, mut dice) = (self.memories.borrow_mut(), self.dice.borrow_mut());
        let moved = memories.clone();
        memories.iter_mut().for_each(|memory| memory.fill(u64::MAX));
        self.left.replace(std::mem::replace(&mut memories, moved));
        let holds_all = dice.one_in(2);
        for (loan, memory) in self.loans.iter().zip(memories.iter_mut()) {
            let is_held = holds_all || dice.one_in(4);
            let address = if is_held { memory.as_mut_ptr().cast() } else { std::ptr::null_mut() };
            // SAFETY: the memory is a copy of the loan's, and this is a pause.
            unsafe { loan.set_address(address) };
        }
    }

    unsafe fn release(&self) {
        // SAFETY: the caller has no slice.
        unsafe { self.pause() };
    }

    unsafe fn read(&self, loan: usize, bytes: Range<usize>, to: *mut u8) {
        // SAFETY: the source was checked, and the caller vouches for the destination.
        unsafe { to.copy_from_nonoverlapping(self.address(loan, &bytes), bytes.len()) }
    }

    unsafe fn write(&self, loan: usize, bytes: Range<usize>, from: *const u8) {
        assert!(loan == self.loans.len() - 1 && !self.writable[bytes.clone()].contains(&false));
        // SAFETY: the destination was checked, and the caller vouches for the source.
        unsafe { self.address(loan, &bytes).copy_from_nonoverlapping(from, bytes.len()) }
    }
}

fn calls_on_moving_memory<T: Number>(dice: &mut Dice) {
    let (engine, op, rank) = (dice.engine(), dice.op::<T>(false), 1 + dice.below(3));
    let (shape, axis, tile) = (dice.shape(engine, rank), dice.below(rank), tile_of(engine));
    let values = dice.values::<T>(op, shape.iter().product());
    let input = Placed::new(dice, &shape, values.clone());
    let (lines, width) = (groups(&shape, &[axis]), shape[1..].iter().product());
    let reduced = |groups: &[Vec<usize>]| -> Vec<T> {
        groups.iter().map(|group| oracle::reduce(op, tile, &at(&values, group))).collect()
    };

    let mut out = Placed::output(dice, &[lines.len()]);
    Mover::run(dice, &[input.parts()], &mut out, |inputs, out| {
        engine.along(op, &inputs[0], &[axis as isize], out)
    })
    .unwrap();
    out.assert_holds(&reduced(&lines), &("along", &input, engine));

    let mut expected = values.clone();
    for line in &lines {
        let scanned = oracle::inclusive_scan(op, tile, &at(&values, line));
        line.iter().zip(scanned).for_each(|(&position, value)| expected[position] = value);
    }
    let mut out = Placed::output(dice, &shape);
    Mover::run(dice, &[input.parts()], &mut out, |inputs, out| {
        engine.scan(op, ScanMode::Inclusive, &inputs[0], axis as isize, out)
    })
    .unwrap();
    out.assert_holds(&expected, &("scan", &input, engine));

    let mut offsets = dice.offsets(shape[0]);
    offsets.truncate(2 + 40_000 / (width + 1));
    let (expected, offsets) =
        (reduced(&segment_groups(&offsets, width)), Placed::line(dice, offsets));
    let mut out = Placed::output(dice, &[expected.len()]);
    Mover::run(dice, &[input.parts(), offsets.parts()], &mut out, |inputs, out| {
        engine.reduce_segments(op, &inputs[0], &inputs[1], out)
    })
    .unwrap();
    out.assert_holds(&expected, &("segments", &input, engine));

    let flags: Vec<i8> = (0..shape[0]).map(|_| dice.below(3) as i8).collect();
    let is_kept = |&position: &usize| flags[position / width] != 0;
    let mut expected = at(&values, &(0..values.len()).filter(is_kept).collect::<Vec<_>>());
    let (flags, mut out) = (Placed::line(dice, flags.clone()), Placed::<T>::output(dice, &shape));
    expected.extend_from_slice(&out.values[expected.len()..]);
    Mover::run(dice, &[input.parts(), flags.parts()], &mut out, |inputs, out| {
        engine.filter(&inputs[0], &inputs[1], out)
    })
    .unwrap();
    out.assert_holds(&expected, &("filter", &input, engine));

    let picks: Vec<i32> = (0..shape[0]).map(|_| dice.below(shape[0]) as i32).collect();
    let expected: Vec<T> = (0..values.len())
        .map(|at| values[picks[at / width] as usize * width + at % width])
        .collect();
    let (picks, mut out) = (Placed::line(dice, picks), Placed::output(dice, &shape));
    Mover::run(dice, &[input.parts(), picks.parts()], &mut out, |inputs, out| {
        engine.copy_to(&inputs[0].rows(&inputs[1])?, out)
    })
    .unwrap();
    out.assert_holds(&expected, &("rows", &input, engine));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn lent_memory_gives_the_same_bits(seed: u64) {
        on_some_type!(calls_on_moving_memory, seed);
    }
}
