//! Random values, shapes and memory layouts.

use super::lending::Mover;
use std::fmt;

use bytemuck::{bytes_of, bytes_of_mut, cast_slice, cast_slice_mut, pod_read_unaligned};

use super::oracle::{Number, assert_same};
use super::{engines, tile_of};
use crate::{ByteOrder, Engine, Layout, Op, Result, View, ViewMut};

/// Draws everything in a test case from one seed.
pub struct Dice(u64);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn engine(&mut self) -> &'static Engine {
        &engines()[self.below(engines().len())]
    }

    pub fn op<T: Number>(&mut self, allows_mean: bool) -> Op {
        let ops = [Op::Sum, Op::Sum, Op::Product, Op::Min, Op::Max, Op::Mean];
        self.pick(&ops[..if allows_mean && T::TYPE.is_float() { 6 } else { 5 }])
    }

    /// A length up to `limit`, often next to a power of two.
    pub fn len(&mut self, limit: usize) -> usize {
        let scale = 1 << self.below(limit.ilog2() as usize + 1);
        let len =
            if self.one_in(2) { scale + self.below(3) - 1 } else { scale + self.below(scale) };
        len.min(limit)
    }

    /// A shape of `rank` axes, whose elements all fit one group for `engine`.
    pub fn shape(&mut self, engine: &Engine, rank: usize) -> Vec<usize> {
        let mut room = tile_of(engine).pow(5).min(40_000);
        let mut shape: Vec<_> = (0..rank)
            .map(|_| {
                let len = self.len(room).max(usize::from(!self.one_in(8)));
                room /= len.max(1);
                len
            })
            .collect();
        shape.rotate_left(self.below(rank.max(1)));
        shape
    }

    /// Values whose result under `op` shows any change of order, now and then with special ones.
    pub fn values<T: Number>(&mut self, op: Op, len: usize) -> Vec<T> {
        let specials = [0.0, -0.0, -0.0, 1e-40, 5e-324, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        let (odds, specials) = self.pick(&[
            (1, &specials[..3]),
            (50, &specials[..5]),
            (500, &specials),
            (usize::MAX, &specials),
        ]);
        // Such values overflow a sum, and take a product far out of range and back.
        let (is_extreme, largest) =
            (self.one_in(6), T::from_raw(T::GREATEST.to_raw() - 1).to_f64());
        let mut draw = || {
            let unit = self.below(1 << 30) as f64 / f64::from(1 << 29) - 1.0;
            match (T::TYPE.is_float(), op) {
                (true, _) if self.one_in(odds) => self.pick(specials),
                (true, Op::Product) if is_extreme => {
                    unit * largest.powf(self.pick(&[-1.0, -0.3, 0.0, 0.01, 0.3, 1.0]))
                }
                (true, Op::Mean) if is_extreme => (unit + 3.0) / 4.0 * largest,
                (true, Op::Product) => 1.0 + unit / 64.0,
                (true, _) => unit * f64::from(1 << self.below(20)) / 3.0,
                (false, Op::Product) => ((unit * 1e9) as i64 | 1) as f64,
                (false, _) => {
                    unit * 2_f64.powi(62)
                        / f64::from(1 << 30).powi(2 - T::BITS as i32 / 32).min(2_f64.powi(33))
                }
            }
        };
        (0..len).map(|_| T::drawn(draw())).collect()
    }

    /// Offsets into `rows` rows, with groups of very different lengths.
    pub fn offsets(&mut self, rows: usize) -> Vec<i64> {
        let mut offsets: Vec<_> =
            (0..=self.len(2000)).map(|_| self.below(rows + 1) as i64).collect();
        let (from, to) = (self.below(rows + 1) as i64, self.below(rows + 1) as i64);
        offsets.retain(|offset| !(from..to).contains(offset));
        offsets.push(self.below(rows + 1) as i64);
        offsets.sort_unstable();
        offsets
    }
}

/// Row-major values, placed in memory by some layout, with filler around and between them.
#[derive(Clone)]
pub struct Placed<T> {
    pub values: Vec<T>,
    memory: Vec<u64>,
    layout: Layout,
    order: ByteOrder,
    /// The byte at which each value starts.
    places: Vec<usize>,
}

const FILLER: u64 = 0x5a5a_5a5a_5a5a_5a5a;

impl<T: Number> Placed<T> {
    /// Half of all layouts are plain. The others may be transposed, reversed, gapped, unaligned or
    /// byte-swapped.
    pub fn new(dice: &mut Dice, shape: &[usize], values: Vec<T>) -> Self {
        let (is_plain, width) = (dice.one_in(2), size_of::<T>());
        let mut inner_first: Vec<_> = (0..shape.len()).rev().collect();
        if !is_plain && dice.one_in(2) {
            inner_first.rotate_left(dice.below(shape.len().max(1)));
        }
        let (mut strides, mut span, mut origin) = (vec![0; shape.len()], 1, dice.below(17));
        let lead = origin;
        for axis in inner_first {
            let step = if is_plain { span } else { dice.pick(&[span, span, span + 1, 2 * span]) };
            let is_reversed = !is_plain && dice.one_in(4);
            strides[axis] = if is_reversed { -(step as isize) } else { step as isize };
            origin += if is_reversed { step * shape[axis].saturating_sub(1) } else { 0 };
            span = step * shape[axis].max(1);
        }
        let origin = origin * width + usize::from(!is_plain && dice.one_in(8));
        let order =
            if !is_plain && dice.one_in(8) { ByteOrder::Swapped } else { ByteOrder::Native };
        let axes = shape.iter().copied().zip(strides.iter().copied());
        let mut places = vec![origin];
        for (len, stride) in axes.clone() {
            let along = |start: usize| {
                (0..len as isize)
                    .map(move |step| start.wrapping_add_signed(step * stride * width as isize))
            };
            places = places.into_iter().flat_map(along).collect();
        }
        let memory = vec![FILLER; (lead + span) * width / 8 + 10];
        let layout = Layout::new(T::TYPE, order, origin, axes).unwrap();
        let mut placed = Self { values: Vec::new(), memory, layout, order, places };
        placed.store(values);
        placed
    }

    pub fn line(dice: &mut Dice, values: Vec<T>) -> Self {
        Self::new(dice, &[values.len()], values)
    }

    /// An output of `shape`, or a flat one, that holds arbitrary values.
    pub fn output(dice: &mut Dice, shape: &[usize]) -> Self {
        let values = dice.values(Op::Sum, shape.iter().product());
        if dice.one_in(4) { Self::line(dice, values) } else { Self::new(dice, shape, values) }
    }

    fn in_order(&self, mut value: T) -> T {
        if self.order == ByteOrder::Swapped {
            bytes_of_mut(&mut value).reverse();
        }
        value
    }

    fn store(&mut self, values: Vec<T>) {
        assert_eq!(values.len(), self.places.len());
        for (&place, &value) in self.places.iter().zip(&values) {
            let stored = self.in_order(value);
            cast_slice_mut::<_, u8>(&mut self.memory)[place..][..size_of::<T>()]
                .copy_from_slice(bytes_of(&stored));
        }
        self.values = values;
    }

    pub fn parts(&self) -> (&[u64], &Layout) {
        (&self.memory, &self.layout)
    }

    pub fn replace_memory(&mut self, memory: Vec<u64>) {
        self.memory = memory;
    }

    pub fn view(&self) -> View<'_> {
        View::with_layout(cast_slice(&self.memory), self.layout.clone()).unwrap()
    }

    pub fn view_mut(&mut self) -> ViewMut<'_> {
        ViewMut::with_layout(cast_slice_mut(&mut self.memory), self.layout.clone()).unwrap()
    }

    /// Checks that the elements are now `expected`, and that no other byte has changed.
    #[track_caller]
    pub fn assert_holds(mut self, expected: &[T], context: &dyn fmt::Debug) {
        let bytes: &[u8] = cast_slice(&self.memory);
        let read =
            |&place: &usize| self.in_order(pod_read_unaligned(&bytes[place..][..size_of::<T>()]));
        let found: Vec<T> = self.places.iter().map(read).collect();
        assert_same(&found, expected, &(&self, context));
        self.store(vec![T::from_raw(FILLER); expected.len()]);
        assert!(
            self.memory.iter().all(|&word| word == FILLER),
            "a neighbour changed: {self:?} {context:?}"
        );
    }
}

impl<T> fmt::Debug for Placed<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.layout.fmt(formatter)
    }
}

/// For each index of the axes that are not `reduced`, the row-major positions that share it.
pub fn groups(shape: &[usize], reduced: &[usize]) -> Vec<Vec<usize>> {
    let positions = |is_reduced: bool| {
        let axes = (0..shape.len()).filter(|axis| reduced.contains(axis) == is_reduced);
        axes.fold(vec![0], |starts, axis| {
            let stride: usize = shape[axis + 1..].iter().product();
            starts
                .iter()
                .flat_map(|start| (0..shape[axis]).map(move |step| start + step * stride))
                .collect()
        })
    };
    let members: Vec<usize> = positions(true);
    positions(false)
        .iter()
        .map(|start| members.iter().map(|member| start + member).collect())
        .collect()
}

/// For each segment and each element of a row, the row-major positions in it.
pub fn segment_groups(offsets: &[i64], width: usize) -> Vec<Vec<usize>> {
    let group = |pair: &[i64], column| {
        (pair[0]..pair[1]).map(|row| row as usize * width + column).collect()
    };
    offsets.windows(2).flat_map(|pair| (0..width).map(move |column| group(pair, column))).collect()
}

pub fn at<T: Copy>(values: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|&position| values[position]).collect()
}

/// Placed values, of which some may be absent.
pub struct Holed<T> {
    pub placed: Placed<T>,
    flags: Option<Vec<i8>>,
}

impl<T: Number> Holed<T> {
    pub fn new(dice: &mut Dice, shape: &[usize], values: Vec<T>) -> Self {
        let odds = dice.pick(&[0, 0, 2, 30]);
        let flags =
            (odds > 0).then(|| values.iter().map(|_| i8::from(!dice.one_in(odds))).collect());
        Self { placed: Placed::new(dice, shape, values), flags }
    }

    /// The `stored` values, wherever they now are, without the absent ones.
    pub fn view<'a>(&'a self, stored: &View<'a>) -> View<'a> {
        let shape = stored.layout().shape();
        self.flags.as_ref().map_or(stored.clone(), |flags| {
            stored.present_where(&View::new(flags).reshape(&shape).unwrap()).unwrap()
        })
    }

    pub fn is_present(&self, position: usize) -> bool {
        self.flags.as_ref().is_none_or(|flags| flags[position] != 0)
    }

    /// The values that are present at some `positions`.
    pub fn present(&self, positions: &[usize]) -> Vec<T> {
        positions
            .iter()
            .filter(|&&at| self.is_present(at))
            .map(|&at| self.placed.values[at])
            .collect()
    }

    /// Makes a `call` on the view, in memory that stays or moves, and returns its output of that `shape`.
    pub fn run<O: Number>(
        &self,
        dice: &mut Dice,
        shape: &[usize],
        call: impl FnOnce(&View<'_>, &mut ViewMut<'_>) -> Result<()>,
    ) -> Placed<O> {
        let mut out = Placed::output(dice, shape);
        if dice.one_in(3) {
            Mover::run(dice, &[self.placed.parts()], &mut out, |inputs, out| {
                call(&self.view(&inputs[0]), out)
            })
            .unwrap();
        } else {
            call(&self.view(&self.placed.view()), &mut out.view_mut()).unwrap();
        }
        out
    }
}

impl<T> fmt::Debug for Holed<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (&self.placed, self.flags.is_some()).fmt(formatter)
    }
}
