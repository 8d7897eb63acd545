use std::hint::black_box;
use std::num::NonZeroUsize;

use super::{CONTROL, Restore, read, write};
use crate::{ElementType, Engine, InstructionSet, Op, Running, View};

/// Flush-to-zero, and rounding up.
const MODES: [u32; 2] =
    if cfg!(target_arch = "x86_64") { [0x9fc0, 0x5f80] } else { [1 << 24, 1 << 22] };

#[test]
fn results_ignore_the_callers_mode_and_leave_it() {
    let tiny = vec![f32::from_bits(1 << 22); 1 << 22];
    let thirds = vec![1.0_f32 / 3.0; 1 << 20];
    let results = || {
        // A new engine's workers inherit the mode of this thread.
        let engine = Engine::with(NonZeroUsize::new(3).unwrap(), InstructionSet::Avx512);
        let mut mean = Running::new(&engine, Op::Mean, ElementType::F32);
        mean.add(&View::new(&thirds[..1001])).unwrap();
        let exact = engine.exact_sum(&View::new(&tiny)).to_f32();
        let short = engine.sum(black_box(&thirds[..20]));
        let sums = [engine.sum(&tiny), exact, engine.sum(&thirds), short];
        (sums.map(f32::to_bits), mean.result())
    };
    let expected = results();
    assert_eq!(expected.0[..2], [2_f32.powi(-105).to_bits(); 2]);
    for mode in MODES {
        let restore = Restore(read());
        write(mode);
        let found = (black_box(&results)(), read() & CONTROL);
        drop(restore);
        assert_eq!(found, (expected, mode));
    }
}
