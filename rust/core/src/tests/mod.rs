//! Every operation against plain loops, bit for bit.
//!
//! These tests sit inside the crate to reach two knobs: a tile of 4, with which 1024 values use all
//! five levels, and a scale on work, with which small inputs go to threads.

mod compact;
mod derived;
mod formulas;
mod keyed;
mod lending;
mod matrices;
mod oracle;
mod order;
mod recipes;
mod reduce;
mod sample;
mod scan;
mod scatter;
mod stats;
mod views;
mod windows;

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use proptest::test_runner::{Config, RngSeed};

use crate::{Engine, InstructionSet};

/// Each instruction set that this machine and this build have, and the 512-bit shapes, with each tile
/// and on one thread and several.
fn engines() -> &'static [Engine] {
    static ENGINES: LazyLock<Vec<Engine>> = LazyLock::new(|| {
        let best = Engine::new().instruction_set();
        let sets = [InstructionSet::Baseline, InstructionSet::Avx2, InstructionSet::Avx512];
        let sets = sets.into_iter().skip(cfg!(tested_without_sse2).into());
        let shapes = sets.filter(|&set| set <= best).map(|set| (set, false));
        let mut engines = Vec::new();
        for (set, wide) in shapes.chain((best == InstructionSet::Avx2).then_some((best, true))) {
            for (threads, tile_bits, work_scale) in [(1, 7, 1), (2, 7, 64), (1, 2, 1), (3, 2, 4096)]
            {
                let mut engine = Engine::with(NonZeroUsize::new(threads).unwrap(), set);
                engine.target.wide = wide;
                engine.tuning.tile_bits = tile_bits;
                engine.tuning.work_scale = work_scale;
                engines.push(engine);
            }
        }
        engines
    });
    &ENGINES
}

fn tile_of(engine: &Engine) -> usize {
    1 << engine.tuning.tile_bits
}

/// The engines whose five levels hold `len` values.
fn engines_for(len: usize) -> impl Iterator<Item = &'static Engine> {
    engines().iter().filter(move |engine| len <= tile_of(engine).pow(5))
}

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(20_240_128),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Runs a generic test on the element type that `$seed` picks.
macro_rules! on_some_type {
    ($test:ident, $seed:expr) => {
        crate::base::element::with_type!($seed % 8, T => $test::<T>(&mut crate::tests::sample::Dice::new($seed)),
            0 => i8, 1 => i16, 2 => i32, 3 => i64, 4 | 5 => f32, _ => f64)
    };
}

use on_some_type;
