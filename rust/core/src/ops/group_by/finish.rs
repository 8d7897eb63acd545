//! Turning the totals of groups into results.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::{GroupBy, pass::Pass, table::*};
use crate::ops::{exact::*, extremes::*, stats::Spread};
use crate::{base::*, exec::Engine, groups::*, view::*};

const NOTHING: Term = (0, 0);

/// A fold, with the numbers of the totals that it needs. A count comes last.
pub(super) enum Outcome {
    Count(usize),
    Sum(usize),
    Mean(usize, usize),
    /// With the type of its values.
    Extreme(Extremes, ElementType, usize, usize),
    Spread(Spread, usize, usize),
}

/// All that the passes have found.
pub(super) struct Found {
    first: Table,
    second: Option<Table>,
    /// For each total of the second table: the sum that it belongs to, and the value nearest to each mean.
    centres: Vec<(usize, Vec<i64>)>,
}

impl Found {
    /// Follows the `first` pass with a second, if any of `all` the outcomes needs it.
    pub fn new(engine: &Engine, first: Table, of: &GroupBy, all: &[Outcome]) -> Result<Self> {
        let (mut found, mut columns) =
            (Self { first, second: None, centres: Vec::new() }, Vec::new());
        for (outcome, (_, values)) in all.iter().zip(&of.folds) {
            if let &Outcome::Spread(_, sum, count) = outcome
                && found.centres.iter().all(|known| known.0 != sum)
            {
                found.centres.push((sum, found.find_centres(engine, sum, count)?));
                columns.push(values);
            }
        }
        if !columns.is_empty() {
            let mut second = Pass::new(&of.keys, of.groups);
            for (values, (_, centres)) in columns.into_iter().zip(&found.centres) {
                second.squares(values, centres);
            }
            found.second = Some(second.run(engine)?);
        }
        Ok(found)
    }

    fn find_centres(&self, engine: &Engine, sum: usize, count: usize) -> Result<Vec<i64>> {
        let (table, mut centres) = (&self.first, try_zeroed(self.first.groups + 1)?);
        centres[table.groups] = word(f64::NAN);
        let crew = engine.crew(table.groups * ROUNDING_BYTES);
        let (len, is_floating) = (crew.task_len(table.groups), table.totals[sum].is_floating);
        crew.run(centres[..table.groups].chunks_mut(len).enumerate(), |(task, centres)| {
            let groups = task * len..task * len + centres.len();
            let [sums, counts] = [sum, count].map(|total| table.column(total, groups.clone()));
            for (centre, group) in centres.iter_mut().zip(groups) {
                let count = i128::from(counts.word(group).max(1));
                *centre = match is_floating.then(|| mean(&sums, &counts, group, false)) {
                    Some(mean) if double(mean).is_finite() => mean,
                    Some(_) => word(f64::NAN),
                    None => (sums.whole(group) + count / 2).div_euclid(count) as i64,
                };
            }
        });
        Ok(centres)
    }

    /// Refuses a sum that doesn't fit an integer `element`.
    pub fn check_fit(&self, engine: &Engine, outcome: &Outcome, out: ElementType) -> Result<()> {
        let (&Outcome::Sum(total), false) = (outcome, out.is_float()) else { return Ok(()) };
        let (limit, first) = (1_i128 << (8 * out.width() - 1), AtomicUsize::new(usize::MAX));
        for_each_piece(engine, self.first.groups, 64, &|mut groups| {
            let sums = self.first.column(total, groups.clone());
            let found = groups.find(|&group| !(-limit..limit).contains(&sums.whole(group)));
            first.fetch_min(found.unwrap_or(usize::MAX), Ordering::Relaxed);
        });
        let group @ ..usize::MAX = first.into_inner() else { return Ok(()) };
        let sum = self.first.column(total, group..group + 1).whole(group);
        let text =
            format!("the SUM of group {group} is {sum}, which doesn't fit an output of {out}");
        Err(Error::new(ErrorKind::Overflow, text))
    }

    pub fn write(&self, engine: &Engine, outcome: &Outcome, out: &mut ViewMut<'_>) {
        let element = out.layout().element_type();
        for_each_output(engine, ROUNDING_BYTES, out, &|groups, out| {
            let (mut room, is_single) = (Scratch::default(), element == ElementType::F32);
            let results = room.take(groups.len());
            let column = |total| self.first.column(total, groups.clone());
            let fill = |results: &mut [i64], result: &dyn Fn(usize) -> i64| {
                results.iter_mut().zip(groups.clone()).for_each(|(to, group)| *to = result(group))
            };
            match *outcome {
                Outcome::Count(count) => {
                    let counts = column(count);
                    fill(results, &|group| counts.word(group));
                }
                Outcome::Sum(sum) => {
                    let sums = column(sum);
                    let slowly = |group| rounded(sums.sum(group, NOTHING), is_single);
                    fill(results, &|group| match element.is_float() {
                        true => sums.nearest(group, is_single).map_or_else(|| slowly(group), word),
                        false => sums.whole(group) as i64,
                    });
                }
                Outcome::Mean(sum, count) => {
                    let (sums, counts) = (column(sum), column(count));
                    fill(results, &|group| mean(&sums, &counts, group, is_single));
                }
                Outcome::Extreme(extremes, input, key, count) => {
                    let (keys, counts, mut room) = (column(key), column(count), Scratch::default());
                    let sizes = room.take(groups.len());
                    fill(results, &|group| keys.word(group) ^ i64::MIN);
                    fill(sizes, &|group| counts.word(group));
                    extremes.finish(engine.target, [input, element], sizes, results);
                }
                Outcome::Spread(spread, sum, count) => {
                    let total = self.centres.iter().position(|known| known.0 == sum);
                    let (total, second) = total.zip(self.second.as_ref()).expect("it has squares");
                    let squares = second.column(total, groups.clone());
                    let (sums, counts) = (column(sum), column(count));
                    fill(results, &|group| {
                        let (bits, count) = (self.centres[total].1[group], counts.word(group));
                        let (centre, exponent) = match self.first.totals[sum].is_floating {
                            true => term_of(double(bits)),
                            false => (bits.into(), 0),
                        };
                        let offset = sums.sum(group, (-centre * i128::from(count), exponent));
                        word(match (offset, squares.sum(group, NOTHING), count as f64) {
                            (Ok(offset), Ok(squares), count) if count > spread.lost => {
                                spread_of(spread, count, [offset, squares])
                            }
                            _ => f64::NAN,
                        })
                    });
                }
            }
            store_words(out, element, results);
        });
    }
}

fn rounded(sum: std::result::Result<Leading, f64>, is_single: bool) -> i64 {
    word(sum.map_or_else(|special| special, |sum| sum.rounded(is_single)))
}

fn mean(sums: &Column<'_>, counts: &Column<'_>, group: usize, is_single: bool) -> i64 {
    let count @ 1.. = counts.word(group) as u64 else { return word(f64::NAN) };
    rounded(sums.sum(group, NOTHING).map(|sum| sum.divided_by(count)), is_single)
}

/// From the sums of the distances from a centre and of their squares. No value is nearer to the mean than
/// the centre is, so the subtraction loses one bit at most.
fn spread_of(spread: Spread, count: f64, sums: [Leading; 2]) -> f64 {
    let [(offset, own), (squares, exponent)] = sums.map(Leading::unbounded);
    let variance =
        (squares - scaled(offset * offset / count, 2 * own - exponent)) / (count - spread.lost);
    if spread.is_root {
        scaled(scaled(variance, exponent & 1).sqrt(), exponent >> 1)
    } else {
        scaled(variance, exponent)
    }
}
