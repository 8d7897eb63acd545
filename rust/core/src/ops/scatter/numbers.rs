//! Numbering the slots that are hit, for a table that has no others.

use rustc_hash::FxHashMap;

use super::index::NOWHERE;
use crate::base::scratch::Scratch;
use crate::loops::scatter::batch::load_once;

/// The slots that are hit, numbered from 0 in the order of their first edges.
#[derive(Default)]
pub(super) struct SlotNumbers {
    pub numbers: FxHashMap<i32, i32>,
    pub slots: Vec<i32>,
}

impl SlotNumbers {
    pub fn look_up<'s>(&self, targets: &[i32], scratch: &'s mut Scratch<i32>) -> &'s [i32] {
        let numbers = scratch.take(targets.len());
        for (number, target) in numbers.iter_mut().zip(targets) {
            *number = self.numbers.get(&(load_once(target) as i32)).copied().unwrap_or(NOWHERE);
        }
        numbers
    }
}
