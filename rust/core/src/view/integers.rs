//! Reading indices, offsets and counts.
//!
//! Behind a binding, another thread may change them during a call. So each pass copies a piece,
//! and checks and uses only that copy.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::{Source, Span, View, Walk, derive::Recipe};
use crate::{base::*, exec::Engine, simd::*};

/// The position of an element that is out of range, and the error that names it.
type Stray = (usize, Error);

/// An argument of one axis that holds whole numbers. Absent ones read as zero.
pub(crate) struct Integers<'a> {
    pub name: &'static str,
    pub source: Source<'a, i64>,
    walk: Walk,
}

impl<'a> Integers<'a> {
    /// An argument of which every element is needed.
    pub fn new(engine: &Engine, name: &'static str, view: &'a View<'_>) -> Result<Self> {
        view.check_all_present(name)?;
        Self::index(engine, name, view)
    }

    /// An argument whose elements may be absent.
    pub fn index(engine: &Engine, name: &'static str, view: &'a View<'_>) -> Result<Self> {
        view.layout().check_integers(name)?;
        view.layout().only_axis(name)?;
        Ok(Self::of(engine, name, view))
    }

    /// As [`new`](Self::new), but a mask will do.
    pub fn counts(engine: &Engine, name: &'static str, view: &'a View<'_>) -> Result<Self> {
        view.check_all_present(name)?;
        match view.layout().element_type() {
            ElementType::Bool => view.layout.only_axis(name).map(|_| Self::of(engine, name, view)),
            _ => Self::index(engine, name, view),
        }
    }

    fn of(engine: &Engine, name: &'static str, view: &'a View<'_>) -> Self {
        Self { name, walk: view.layout().walk(), source: Source::new(engine, view) }
    }

    /// Checks that every element that is present lies in `0..limit`, and names the first that doesn't.
    pub fn check_below(&self, engine: &Engine, limit: usize) -> Result<()> {
        let first_bad = Earliest::default();
        let crew = engine.crew(self.len() * self.source.cost(self.walk.all().is_contiguous()));
        crew.split(self.len(), |part| first_bad.note(self.find_outside(engine, part, limit)));
        first_bad.check()
    }

    /// As [`check_below`](Self::check_below), for a `range`, on this thread and with no pause.
    pub fn check_range(&self, engine: &Engine, range: Range<usize>, limit: usize) -> Result<()> {
        self.find_outside(engine, range, limit).map_or(Ok(()), |(_, error)| Err(error))
    }

    fn find_outside(&self, engine: &Engine, part: Range<usize>, limit: usize) -> Option<Stray> {
        let span = self.span(part.clone());
        let is_fine = match self.source.own_type().width() <= 4 {
            true => all_below(engine.target, &self.source.cast::<i32>(), span, limit),
            false => all_below(engine.target, &self.source, span, limit),
        };
        if is_fine { None } else { self.first_outside(part, limit) }
    }

    #[cold]
    fn first_outside(&self, range: Range<usize>, limit: usize) -> Option<Stray> {
        let (mut values, mut flags) = (Scratch::default(), Scratch::default());
        let presence = self.source.presence::<i8>();
        pieces(range, INTEGER_PIECE).find_map(|piece| {
            let flags = presence.map(|source| source.read(self.span(piece.clone()), &mut flags));
            let values = self.copy(piece.clone(), &mut values);
            let mut outside = (0..values.len()).filter(|&at| values[at] as usize >= limit);
            let at = outside.find(|&at| flags.is_none_or(|flags| flags[at] != 0))?;
            Some((piece.start + at, Error::outside(self.name, piece.start + at, values[at], limit)))
        })
    }

    pub fn len(&self) -> usize {
        self.walk.len()
    }

    pub fn span(&self, range: Range<usize>) -> Span<'_> {
        self.walk.span(range)
    }

    /// A private copy of `range`.
    pub fn copy<'s>(&self, range: Range<usize>, scratch: &'s mut Scratch<i64>) -> &'s mut [i64] {
        self.source.stage(self.span(range), scratch)
    }

    /// Calls `visit` on private copies of consecutive pieces of `range`, each with its position.
    /// The call may pause between them.
    pub fn try_for_each(
        &self,
        engine: &Engine,
        range: Range<usize>,
        mut visit: impl FnMut(usize, &mut [i64]) -> Result<()>,
    ) -> Result<()> {
        let mut scratch = Scratch::default();
        let rounds = engine.rounds(range, size_of::<[i64; 8]>());
        let mut pieces = rounds.flat_map(|round| pieces(round, INTEGER_PIECE));
        pieces.try_for_each(|piece| visit(piece.start, self.copy(piece, &mut scratch)))
    }
}

impl View<'_> {
    /// Checks every present index of every gather in the view.
    pub(crate) fn check_gathers(&self, engine: &Engine) -> Result<()> {
        Recipe::indices(self).try_for_each(|check| {
            let (index, limit) = check?;
            Integers::of(engine, "index", &index).check_below(engine, limit)
        })
    }
}

/// Whether all of `span` lies in `0..limit`.
fn all_below<T: Element>(target: Target, source: &Source<T>, span: Span<'_>, limit: usize) -> bool {
    let is_inside = |values: &[T]| are_below(target, [values], limit);
    // The index of a gather is a derived view, but mostly just loads a slice.
    let mut are_inside = true;
    if !source.unmasked(span.into()).is_some_and(|(rows, _)| is_inside(rows.row(0))) {
        source.for_each(span, &mut Scratch::default(), |_, values| are_inside &= is_inside(values));
    }
    are_inside
}

/// Whether all of some `runs` lie in `0..limit`.
pub(crate) fn are_below<'a, T: Element>(
    target: Target,
    runs: impl IntoIterator<Item = &'a [T]>,
    limit: usize,
) -> bool {
    let last = T::from_raw((limit as u64).min(T::GREATEST.to_raw() + 1).wrapping_sub(1));
    vectorized!(target, isa => {
        // A sign bit shows in one of the two, for a value on either side of the range.
        let (lasts, mut signs) = (isa.splat(last), isa.splat(T::ZERO).to_bytes());
        let (lanes, mut lone_signs) = (lasts.as_slice().len(), 0);
        for run in runs {
            let Some(end) = run.len().checked_sub(lanes) else {
                run.iter().for_each(|&value| lone_signs |= value.to_raw() | last.minus(value).to_raw());
                continue;
            };
            for values in run.chunks_exact(2 * lanes) {
                let (a, b) = (isa.load(values), isa.load(&values[lanes..]));
                signs |= a.to_bytes() | b.to_bytes() | (lasts - a).to_bytes() | (lasts - b).to_bytes();
            }
            let (a, b) = (isa.load(&run[end.saturating_sub(lanes)..]), isa.load(&run[end..]));
            signs |= a.to_bytes() | b.to_bytes() | (lasts - a).to_bytes() | (lasts - b).to_bytes();
        }
        let signs = signs.as_slice().chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned::<T>);
        signs.fold(lone_signs, |all, lane| all | lane.to_raw()) >> (T::BITS - 1) == 0
    })
}
