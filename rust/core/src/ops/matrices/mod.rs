//! Products of matrices, and distances between rows. Each result has the bits of [`Engine::dot`].

mod contraction;
mod folds;

pub use crate::loops::matrices::Pairing;
pub use contraction::Contraction;

use crate::{base::*, exec::Engine, groups::*, view::*};

/// A distance between two rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Metric {
    /// The sum of the squared differences, which is never negative.
    SquaredEuclidean,
    /// The number of bits in which two stored rows of one integer type differ.
    Hamming,
}

impl Engine {
    /// Multiplies matrices of the shapes `(…, m, k)` and `(…, k, n)`, as NumPy's `matmul` does. Each result
    /// is the tile-order sum of its rounded products in the type of `out`, whatever else is in the batch.
    ///
    /// ```
    /// use tilefold::{Engine, View, ViewMut};
    ///
    /// let (a, mut out) = (View::new(&[1, 2, 3, 4]).reshape(&[2, 2])?, [0; 2]);
    /// Engine::new().mat_mul(&a, &View::new(&[10, 1]), &mut ViewMut::new(&mut out))?;
    /// assert_eq!(out, [12, 34]);
    /// # Ok::<(), tilefold::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the shapes or types don't fit, or an element may be absent.
    pub fn mat_mul(&self, a: &View<'_>, b: &View<'_>, out: &mut ViewMut<'_>) -> Result<()> {
        let mut contraction = Contraction::of_product(a, b, out.layout())?;
        self.call(&[a, b], || contraction.run(self, [a, b], Sink::new(self, out)))
    }

    /// Writes the distance of each row of `a`, or of that one row, from each row of `b`.
    ///
    /// # Errors
    ///
    /// As [`mat_mul`](Self::mat_mul).
    pub fn distances(&self, metric: Metric, a: &View, b: &View, out: &mut ViewMut) -> Result<()> {
        let mut contraction = Contraction::of_distances(metric, a, b, out.layout())?;
        self.call(&[a, b], || contraction.run(self, [a, b], Sink::new(self, out)))
    }

    /// Sums `input` along `axes` as a product of matrices, if it is one.
    pub(super) fn along_as_product(
        &self,
        input: &View<'_>,
        axes: &[isize],
        out: &mut ViewMut<'_>,
    ) -> Option<Result<()>> {
        let (element, shape) = (out.layout().element_type(), input.layout().axes());
        let (is_squared, [a, b]) = Recipe::factors_of(input, element)?;
        let mask = input.layout().resolve_axes(axes).ok()?;
        let to = Split::of(shape, mask).fit(out.layout()).ok()?;
        let split = |factor: &View<'_>| Split::of(&stretched(factor.layout().axes(), shape), mask);
        let (a_axes, b_axes) = (split(&a), split(&b));
        let pairing = if is_squared { Pairing::SquaredDifference } else { Pairing::Product };
        let (kept, depth) = ([a_axes.kept, b_axes.kept, to], [a_axes.reduced, b_axes.reduced]);
        let mut contraction = Contraction::new(pairing, kept, depth);
        let widens = input.layout().element_type().widens_to(element);
        let is_plain = |view: &View<'_>| view.recipe().is_some_and(|own| own.is_load_of(element));
        let is_fused = !is_squared && element.is_float() && is_plain(&a) && is_plain(&b);
        (widens && out.layout().check_writable().is_ok() && contraction.beats_a_fold(is_fused))
            .then(|| self.call(&[input], || contraction.run(self, [&a, &b], Sink::new(self, out))))
    }
}

impl Contraction {
    /// Checks the arguments of [`Engine::mat_mul`].
    pub fn of_product(a: &View<'_>, b: &View<'_>, out: &Layout) -> Result<Self> {
        let [mut a_kept, mut b_kept] = [a, b].map(|view| Axes::from_slice(view.layout().axes()));
        let misfit = |reason: &str| misfit(a, b, reason);
        let (Some(a_depth), Some(b_last)) = (a_kept.pop(), b_kept.pop()) else {
            return Err(misfit("each needs at least one axis"));
        };
        let (rows, (b_depth, columns)) =
            (a_kept.pop(), b_kept.pop().map_or((b_last, None), |depth| (depth, Some(b_last))));
        if a_depth.len != b_depth.len {
            return Err(misfit("a's rows and b's columns must have one length"));
        }
        let stack = broadcast(&a_kept, &b_kept)
            .map_err(|_| misfit("their leading axes don't broadcast"))?;
        (a_kept, b_kept) = (stretched(&a_kept, &stack), stretched(&b_kept, &stack));
        a_kept.extend(rows.into_iter().chain(columns.map(still)));
        b_kept.extend(rows.map(still).into_iter().chain(columns));
        Self::checked(Pairing::Product, [a, b], [a_kept, b_kept], [a_depth, b_depth], out)
    }

    /// Checks the arguments of [`Engine::distances`].
    pub fn of_distances(metric: Metric, a: &View<'_>, b: &View<'_>, out: &Layout) -> Result<Self> {
        let (a_axes, b_axes) = (a.layout().axes(), b.layout().axes());
        let (&[a_depth] | &[_, a_depth], &[columns, b_depth]) = (a_axes, b_axes) else {
            return Err(misfit(a, b, "they must be (m, k) or (k), and (n, k)"));
        };
        if a_depth.len != b_depth.len {
            return Err(misfit(a, b, "their rows must have one length"));
        }
        let mut pairing = Pairing::SquaredDifference;
        if metric == Metric::Hamming {
            let [own, other] = [a, b].map(|view| view.layout().encoding());
            a.layout().check_integers("a")?;
            require!(own == other, "a holds {own}, but b holds {other}: HAMMING needs one type");
            let are_stored = a.recipe().or(b.recipe()).is_none();
            require!(are_stored, "HAMMING can't take a derived view: store it first");
            out.check_positions("out", 8 * own.width() * a_depth.len + 1)?;
            pairing = Pairing::DifferingBits;
        }
        let rows = a_axes[..a_axes.len() - 1].iter().copied();
        let a_kept = rows.clone().chain([still(columns)]).collect();
        let b_kept = rows.map(still).chain([columns]).collect();
        Self::checked(pairing, [a, b], [a_kept, b_kept], [a_depth, b_depth], out)
    }

    fn checked(
        pairing: Pairing,
        views: [&View<'_>; 2],
        [a, b]: [Axes; 2],
        depth: [Axis; 2],
        out: &Layout,
    ) -> Result<Self> {
        for (view, name) in views.into_iter().zip(["a", "b"]) {
            view.check_all_present(name)?;
            let is_bits = pairing == Pairing::DifferingBits;
            let own = if is_bits { ElementType::I8 } else { view.layout().element_type() };
            own.check_widens_to(out.element_type())?;
        }
        out.check_writable()?;
        let to = out.fit(&a).map_err(|error| misfit(views[0], views[1], &error.to_string()))?;
        Ok(Self::new(pairing, [a, b, to], depth.map(|axis| Axes::from_slice(&[axis]))))
    }
}

/// An axis along which an operand doesn't move.
fn still(axis: Axis) -> Axis {
    Axis { stride: 0, ..axis }
}

#[cold]
fn misfit(a: &View<'_>, b: &View<'_>, reason: &str) -> crate::Error {
    let (a, b) = (a.layout().shape(), b.layout().shape());
    invalid!("a has shape {a:?} and b has shape {b:?}: {reason}")
}
