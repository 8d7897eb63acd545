//! Reductions and scans over input that arrives in pieces.

use crate::call::in_default_mode;
use crate::element::with_element;
use crate::error::require;
use crate::kernel::Kernel;
use crate::tally::{LEVELS, Tally};
use crate::{Element, ElementType, Engine, Layout, MAX_ELEMENTS, Op, Result, Scalar};

/// A reduction or forward scan in progress. How the input is cut into pieces shows in no result.
///
/// ```
/// use tilefold::{ElementType, Engine, Op, Running, View};
///
/// let (engine, values) = (Engine::new(), [0.1_f32; 1000]);
/// let mut sum = Running::new(&engine, Op::Sum, ElementType::F32);
/// for piece in values.chunks(7) {
///     sum.add(&View::new(piece))?;
/// }
/// assert_eq!(sum.result(), engine.sum(&values).into());
/// # Ok::<(), tilefold::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Running<'a> {
    pub(crate) engine: &'a Engine,
    pub(crate) op: Op,
    pub(crate) element: ElementType,
    /// How many of the values were absent, which only a mean counts.
    pub(crate) absent: usize,
    // A `Tally`, with its values as bits.
    count: usize,
    first: u64,
    open: [u64; LEVELS],
}

impl<'a> Running<'a> {
    /// Starts `op` with no values. The arithmetic happens in `element`.
    pub fn new(engine: &'a Engine, op: Op, element: ElementType) -> Self {
        Self { engine, op, element, absent: 0, count: 0, first: 0, open: [0; LEVELS] }
    }

    /// The result of all values so far.
    pub fn result(&self) -> Scalar {
        in_default_mode(|| {
            with_element!(self.element, T => {
                let tally = self.tally::<T>();
                let mut result = [tally.result()];
                tally.kernel.finish(&mut result, self.count - self.absent);
                result[0].into()
            })
        })
    }

    /// Checks that `input` may come next.
    pub(crate) fn check(&self, input: &Layout) -> Result<()> {
        self.op.check_types(input.element_type(), self.element)?;
        let count = self.count + input.size();
        require!(count <= MAX_ELEMENTS, "{count} values pass the limit of 2^35");
        Ok(())
    }

    /// Lets `work` advance the state.
    #[inline]
    pub(crate) fn update<T: Element>(&mut self, work: impl FnOnce(&mut Tally<T>)) {
        let mut tally = self.tally();
        work(&mut tally);
        (self.count, self.first) = (tally.count(), tally.first.to_raw());
        self.open = std::array::from_fn(|level| tally.open()[level].to_raw());
    }

    #[inline]
    fn tally<T: Element>(&self) -> Tally<T> {
        let kernel = Kernel::new(self.engine, self.op);
        match self.count {
            0 => Tally::new(kernel),
            count => {
                Tally::resume(kernel, count, T::from_raw(self.first), self.open.map(T::from_raw))
            }
        }
    }
}
