//! Finding what an update of a private copy has changed. Nothing here needs it, but the function is
//! part of the released crate.

use std::ops::Range;

/// The runs of elements, of `width` bytes each, in which `after` differs from `before`.
#[doc(hidden)]
pub fn changed_runs<'a>(
    before: &'a [u8],
    after: &'a [u8],
    width: usize,
) -> impl Iterator<Item = Range<usize>> + 'a {
    const STRETCH: usize = 64;

    let mut next = 0;
    std::iter::from_fn(move || {
        let stretches = before[next * width..]
            .as_chunks::<STRETCH>()
            .0
            .iter()
            .zip(after[next * width..].as_chunks().0);
        next += stretches.take_while(|(before, after)| before == after).count() * STRETCH / width;
        let differs = |element: &usize| {
            (element * width..(element + 1) * width).any(|byte| before[byte] != after[byte])
        };
        let len = after.len() / width;
        let start = (next..len).find(differs)?;
        next = start + (start..len).take_while(differs).count();
        Some(start..next)
    })
}
