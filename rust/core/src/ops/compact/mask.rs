//! Arguments that hold a flag for each row.

use std::ops::Range;

use crate::base::error::{Result, require};
use crate::base::scratch::Scratch;
use crate::exec::Engine;
use crate::loops::compact::selection::{MAX_ROWS, Selection};
use crate::loops::count_nonzero;
use crate::simd::Target;
use crate::view::{Axis, Source, Span, View};

/// Booleans or bytes along one axis. Any byte but zero is true.
pub(crate) struct Mask<'a> {
    target: Target,
    flags: Source<'a, i8>,
    axis: Axis,
}

impl<'a> Mask<'a> {
    pub fn new(engine: &Engine, name: &str, view: &'a View<'_>) -> Result<Self> {
        let element = view.layout().element_type();
        require!(element.width() == 1, "{name} holds {element}, but must hold boolean or byte");
        let axis = view.layout().only_axis(name)?;
        Ok(Self { target: engine.target, flags: Source::flags(engine, view), axis })
    }

    pub fn len(&self) -> usize {
        self.axis.len
    }

    /// How many of `rows` are true.
    pub fn count(&self, rows: Range<usize>) -> usize {
        let mut count = 0;
        let flags = Span::along(0, &self.axis).slice(rows);
        self.flags.for_each(flags, &mut Scratch::default(), |_, flags| {
            count += count_nonzero(self.target, flags)
        });
        count
    }

    /// Which rows are true, if the flags are a slice that one selection holds.
    #[inline]
    pub fn select_all(&self) -> Option<Selection> {
        let flags = self.flags.borrow(Span::along(0, &self.axis))?;
        (flags.len() <= MAX_ROWS).then(|| Selection::nonzero(self.target, flags))
    }

    /// Which of `rows` are true.
    pub fn select(&self, rows: Range<usize>, stage: &mut Scratch<i8>) -> Selection {
        Selection::nonzero(
            self.target,
            self.flags.read(Span::along(0, &self.axis).slice(rows), stage),
        )
    }
}
