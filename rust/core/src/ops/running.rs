//! Reductions and scans over input that arrives in pieces.

use super::{reduce::*, scan::*, sequence::extend};
use crate::{base::*, exec::Engine, groups::*, loops::product::*, loops::*, simd::*, view::*};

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
    engine: &'a Engine,
    op: Op,
    element: ElementType,
    /// How many values were present. Only a mean and an extreme with an `empty` result count exactly.
    present: i64,
    empty: Option<Scalar>,
    /// Whether a mean's values are multiplied by `SHRINKING`, as they are once their sum has overflowed.
    is_shrunk: bool,
    /// How many values it has had.
    count: usize,
    /// The bits of the first value of its [`Tally`], and of the open totals.
    kept: (u64, [u64; LEVELS]),
    /// What a floating product has in place of a tally.
    levels: Levels,
}

impl<'a> Running<'a> {
    /// Starts `op` with no values. The arithmetic happens in `element`.
    pub fn new(engine: &'a Engine, op: Op, element: ElementType) -> Self {
        let (count, kept, levels) = (0, Default::default(), Levels::EMPTY);
        Self { engine, op, element, present: 0, empty: None, is_shrunk: false, count, kept, levels }
    }

    /// The result of all values so far.
    pub fn result(&self) -> Scalar {
        in_default_mode(|| match self.empty {
            Some(empty) if self.present == 0 => empty,
            _ if self.is_scaled() => {
                with_float!(self.element, T => self.levels.total::<T>().rounded::<T>().into())
            }
            _ => with_element!(self.element, T => {
                let total = self.tally::<T>().result();
                Scalar::from(match self.op {
                    Op::Mean if self.is_shrunk => mean_of_shrunk(total, self.present),
                    Op::Mean => mean_of(total, self.present),
                    _ => total,
                })
            }),
        })
    }

    /// Takes in the elements of `input`, in row-major order.
    ///
    /// # Errors
    ///
    /// As [`Engine::whole`], or if all pieces together pass [`MAX_ELEMENTS`].
    pub fn add(&mut self, input: &View<'_>) -> Result<()> {
        self.check(input.layout())?;
        let (engine, walk) = (self.engine, input.layout().walk());
        let grid = Grid::line(walk.all());
        engine.call(&[input], || {
            let cost = input.value_type().width() + input.step_cost();
            let mut batch = Batch::of_line(engine, &grid, cost);
            self.count_in(input, &mut batch);
            if self.is_scaled() {
                with_float!(self.element, T => self.update_product::<T>(walk.len(), |product| {
                    extend(product, &mut batch, &Source::new(engine, input).absent_as(1.0));
                }));
            } else {
                with_element!(self.element, T => self.extend_tally::<T>(input, &mut batch));
            }
            Ok(())
        })
    }

    fn extend_tally<T: Element>(&mut self, input: &View<'_>, batch: &mut Batch<'_>) {
        let mut tally = self.tally::<T>();
        let source = Source::new(self.engine, input).absent_as(tally.kernel.identity());
        let before = tally.clone();
        extend(&mut tally, batch, &if self.is_shrunk { source.shrunk() } else { source });
        if self.op == Op::Mean && !self.is_shrunk && !tally.result().is_finite() {
            (tally, self.is_shrunk) = (before, true);
            shrink(tally.open());
            shrink(std::slice::from_mut(&mut tally.first));
            extend(&mut tally, batch, &source.shrunk());
        }
        self.keep(tally);
    }

    /// As [`add`](Self::add), and writes the result after each element, or before it if the `mode`
    /// is exclusive.
    ///
    /// # Errors
    ///
    /// As [`Engine::scan`], or if the `mode` is a reverse one, or `out` has another type.
    pub fn scan(&mut self, mode: ScanMode, input: Input<'_>, out: &mut ViewMut<'_>) -> Result<()> {
        let Self { engine, op, element, .. } = *self;
        let (found, layout) = (out.layout().element_type(), input.layout(out));
        require!(!mode.is_reverse(), "a running scan goes forward only");
        require!(found == element, "out holds {found}, but the running scan is in {element}");
        self.check(layout)?;
        let scan = Scan { op, mode, input };
        scan.check(out)?;
        let (from, to) = (layout.walk(), Walk::new(0, &out.layout().fit(layout.axes())?));
        let (grid, len, seen) = (Grid::line(from.all()), from.len(), self.present > 0);
        let sink = Sink::new(engine, out);
        // SAFETY: `out` is borrowed uniquely, and the walk names each of its elements once.
        let out = unsafe { sink.claim(to.all()) };
        engine.call(input.views(), || {
            let cost = element.width() * if element.is_float() { 2 } else { 1 };
            let step_cost = input.view().map_or(0, View::step_cost);
            let batch = &mut Batch::of_line(engine, &grid, cost + step_cost);
            match input {
                Input::Apart(view) => self.count_in(view, batch),
                Input::InPlace => self.present += len as i64,
            }
            if self.is_scaled() {
                with_float!(element, T => self.update_product::<T>(len, |product| {
                    Scanner::new(engine, scan, sink, len).line(product, seen, batch, out);
                }));
            } else {
                with_element!(element, T => {
                    let mut tally = self.tally::<T>();
                    Scanner::new(engine, scan, sink, len).line(&mut tally, seen, batch, out);
                    self.keep(tally);
                });
            }
            Ok(())
        })
    }

    /// Checks that `input` may come next.
    fn check(&self, input: &Layout) -> Result<()> {
        self.op.check_types(input.element_type(), self.element)?;
        let count = self.count + input.size();
        require!(count <= MAX_ELEMENTS, "{count} values pass the limit of 2^35");
        Ok(())
    }

    fn count_in(&mut self, input: &View<'_>, batch: &mut Batch<'_>) {
        let (op, mut present) = (self.op, [0]);
        let empty = with_element!(self.element, T => empty_value::<T>(op, input).map(Scalar::from));
        self.empty = self.empty.or(empty);
        let is_counted = op == Op::Mean || matches!(op, Op::Min | Op::Max) && self.present == 0;
        let presence = Source::<i64>::new(self.engine, input).presence();
        count_present(batch, presence.filter(|_| is_counted), &mut present);
        self.present += present[0];
    }

    fn is_scaled(&self) -> bool {
        self.op == Op::Product && self.element.is_float()
    }

    fn update_product<T: Real>(&mut self, len: usize, work: impl FnOnce(&mut Product<T>)) {
        let kernel = Kernel::new(self.engine, self.op);
        let mut product = Product { kernel, levels: self.levels };
        work(&mut product);
        (self.levels, self.count) = (product.levels, self.count + len);
    }

    fn keep<T: Element>(&mut self, mut tally: Tally<T>) {
        let open = std::array::from_fn(|level| tally.open()[level].to_raw());
        (self.count, self.kept) = (tally.count(), (tally.first.to_raw(), open));
    }

    fn tally<T: Element>(&self) -> Tally<T> {
        let (kernel, (first, open)) = (Kernel::new(self.engine, self.op), self.kept);
        match self.count {
            0 => Tally::new(kernel),
            count => Tally::resume(kernel, count, T::from_raw(first), open.map(T::from_raw)),
        }
    }
}
