//! Folds by key, whose results depend on no order.
//!
//! A [`pass`] turns each row into a few integers, and adds them to its group's slot in a [`table`].
//! Variances take a second one, around the means of the first. Then [`finish`] rounds each result once.

mod finish;
mod pass;
mod table;

use super::{aggregate::Aggregate, extremes::*};
use crate::{base::*, exec::Engine, view::*};
use finish::{Found, Outcome};
use pass::Pass;

/// The most folds in one [`GroupBy`].
const MAX_FOLDS: usize = 64;

/// Several folds of rows by one key, in one pass. A sum or a mean is the true value, rounded once, so no
/// result depends on the order of the rows. A row whose key or value is absent is left out.
///
/// ```
/// use tilefold::{Engine, GroupBy, Op, Stat, View, ViewMut};
///
/// let (keys, values) = (View::new(&[0, 0, 1, 0]), View::new(&[1e20, 1.0, 7.0, -1e20]));
/// let (mut sums, mut counts) = ([0.0; 2], [0; 2]);
/// let folds = GroupBy::new(&keys, 2).fold(Op::Sum, &values).fold(Stat::Count, &values);
/// folds.run(&Engine::new(), &mut [ViewMut::new(&mut sums), ViewMut::new(&mut counts)])?;
/// assert_eq!((sums, counts), ([1.0, 7.0], [3, 1]));
/// # Ok::<(), tilefold::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct GroupBy<'a> {
    keys: View<'a>,
    groups: usize,
    folds: Vec<(Aggregate, View<'a>)>,
}

impl<'a> GroupBy<'a> {
    /// Groups rows by `keys`, which has one axis: a mask, or integers below `groups`.
    pub fn new(keys: &View<'a>, groups: usize) -> Self {
        Self { keys: keys.clone(), groups, folds: Vec::new() }
    }

    /// Adds a fold of `values`, which has the shape of the keys.
    #[must_use]
    pub fn fold(mut self, aggregate: impl Into<Aggregate>, values: &View<'a>) -> Self {
        self.folds.push((aggregate.into(), values.clone()));
        self
    }

    /// Checks the types and shapes that [`run`](Self::run) would get, and reads no element.
    ///
    /// # Errors
    ///
    /// If one doesn't fit, or there are more than 64 folds.
    pub fn check(&self, outs: &[ViewMut<'_>]) -> Result<()> {
        let (keys, count, groups) = (self.keys.layout(), self.folds.len(), self.groups);
        keys.only_axis("keys")?;
        if keys.element_type() != ElementType::Bool {
            keys.check_integers("keys")?;
        }
        require!(i32::try_from(groups).is_ok(), "groups = {groups} passes the limit of 2^31 - 1");
        require!(count <= MAX_FOLDS, "{count} folds pass the limit of {MAX_FOLDS}");
        require!(count == outs.len(), "{count} folds need as many outputs, not {}", outs.len());
        self.folds.iter().zip(outs).try_for_each(|((aggregate, values), out)| {
            let (own, shape, size) = (values.layout().shape(), keys.shape(), out.layout().size());
            require!(own == shape, "values has shape {own:?}, but keys has {shape:?}");
            require!(size == groups, "out has {size} elements, but there are {groups} groups");
            aggregate.check("GroupBy", values.layout(), keys.size(), out.layout())
        })
    }

    /// Writes the results of each fold to its one of `outs`, which has an element for each group.
    ///
    /// # Errors
    ///
    /// As [`check`](Self::check), or if a key that is present is outside the groups, or a sum doesn't fit its
    /// integer output.
    pub fn run(&self, engine: &Engine, outs: &mut [ViewMut<'_>]) -> Result<()> {
        self.check(outs)?;
        let inputs: Vec<_> = self.folds.iter().map(|fold| &fold.1).chain([&self.keys]).collect();
        engine.call(&inputs, || {
            let (mut first, mut outcomes) = (Pass::new(&self.keys, self.groups), Vec::new());
            for ((aggregate, values), out) in self.folds.iter().zip(&*outs) {
                outcomes.push(match *aggregate {
                    Aggregate::Op(Op::Sum) => Outcome::Sum(first.sum(values)),
                    Aggregate::Op(Op::Mean) => {
                        Outcome::Mean(first.sum(values), first.count(values))
                    }
                    Aggregate::Op(op) => {
                        let own = values.layout().element_type();
                        let held = as_held_by(values, out.layout().element_type())?;
                        let extremes = Extremes::new(op, own);
                        let keys = first.extreme(&held, extremes);
                        Outcome::Extreme(extremes, own, keys, first.count(values))
                    }
                    Aggregate::Stat(stat) => match stat.spread() {
                        Some(spread) => {
                            Outcome::Spread(spread, first.sum(values), first.count(values))
                        }
                        None => Outcome::Count(first.count(values)),
                    },
                });
            }
            let found = Found::new(engine, first.run(engine)?, self, &outcomes)?;
            for (outcome, out) in outcomes.iter().zip(&*outs) {
                found.check_fit(engine, outcome, out.layout().element_type())?;
            }
            outcomes.iter().zip(outs).for_each(|(outcome, out)| found.write(engine, outcome, out));
            Ok(())
        })
    }
}
