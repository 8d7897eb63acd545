//! Each call on device views against the same call on the CPU, bit for bit.
//!
//! A form of view and a type cost a compilation for each kind of call, and a shape costs nothing. So
//! there are many shapes of a few forms, and all pairs of form and type only on a real card.

mod sample;

use std::io::{Write, stderr};

use fastrand::Rng;
use sample::{GPU, Twin, canonical};
use tilefold::ElementType::{self, *};
use tilefold::{
    Encoding, Engine, ErrorKind, Metric, Op, Result, ScanMode, ScatterPlan, Stat, View, ViewMut,
};
use tilefold_opencl::{Gpu, preferred_device};

const TRIALS: u64 = 60;

fn gpu() -> Option<&'static Gpu> {
    if GPU.is_none() {
        // The test harness would swallow `eprintln!`.
        stderr().write_all(b"skipped: there is no OpenCL device\n").unwrap();
    }
    GPU.as_ref()
}

#[derive(Clone, Copy, Debug)]
enum Form {
    Stored(Encoding),
    /// Every step, on operands that broadcast, and with elements absent.
    Derived(ElementType),
}

/// The views that a form is made of.
struct Sample(Form, Vec<Twin>);

impl Sample {
    fn draw(random: &mut Rng, form: Form, shape: &[usize]) -> Self {
        let element = match form {
            Form::Stored(encoding) => return Self(form, vec![Twin::draw(random, encoding, shape)]),
            Form::Derived(element) => element,
        };
        let rows = random.usize(1..4);
        let part: Vec<_> = shape.iter().map(|&len| if random.bool() { len } else { 1 }).collect();
        let halves = if element.is_float() { Encoding::Float16 } else { I8.into() };
        let twins = vec![
            Twin::draw(random, element, shape),
            Twin::draw(random, halves, &[&[rows], &shape[1..]].concat()),
            Twin::new(random, I8, &shape[..1], |random| {
                random.i64(-1..rows as i64 * 9).min(rows as i64 - 1) as u64
            }),
            Twin::draw(random, Bool, &part),
        ];
        Self(form, twins)
    }

    fn view<'a>(&'a self, side: fn(&'a Twin) -> View<'a>) -> Result<View<'a>> {
        let views: Vec<_> = self.1.iter().map(side).collect();
        let [values, table, index, mask] = &views[..] else { return Ok(views[0].clone()) };
        let rows = table.rows(&index.present_where(&index.between(0, 100)?)?)?;
        let mixed = values.times(&rows)?.plus(rows.abs()?.minus(3)?)?;
        let is_float = matches!(self.0, Form::Derived(F32 | F64));
        if is_float { mixed.divided_by(3)?.skip_nan()? } else { mixed }.present_where(mask)
    }

    /// The view with a value for each absent element.
    fn present<'a>(&'a self, side: fn(&'a Twin) -> View<'a>) -> Result<View<'a>> {
        let view = self.view(side)?;
        if matches!(self.0, Form::Derived(_)) { view.or_else(2) } else { Ok(view) }
    }
}

/// Runs `trial` for the pairs of input and output that `usual` lists, and on a card for many more.
/// Where a call refuses a pair, both places must.
fn for_forms(usual: &[(Form, Encoding)], trial: impl Fn(&mut Rng, &Gpu, Form, Encoding) + Sync) {
    use Encoding::{Bfloat16, Float16, U8, U16, U32};
    let Some(gpu) = gpu() else { return };
    let mut pairs = usual.to_vec();
    if !gpu.name().contains("Portable Computing Language") {
        let plain = [I8, I16, I32, I64, F32, F64];
        pairs.extend(plain.map(|element| (Form::Stored(element.into()), element.into())));
        pairs.extend(plain.map(|element| (Form::Derived(element), element.into())));
        let stored = [
            (Float16, Bfloat16),
            (Bfloat16, Float16),
            (U8, F32.into()),
            (U16, I32.into()),
            (U32, F64.into()),
        ];
        pairs.extend(stored.map(|(from, to)| (Form::Stored(from), to)));
        pairs.extend([DERIVED, DERIVED_HALVES]);
        pairs.extend([F32, I64, Bool].map(|from| (Form::Stored(from.into()), F64.into())));
    }
    for (seed, (form, out)) in (0..).zip(pairs) {
        (0..TRIALS).for_each(|n| trial(&mut Rng::with_seed(seed * TRIALS + n), gpu, form, out));
    }
}

const FLOATS: (Form, Encoding) = (Form::Stored(Encoding::Plain(F32)), Encoding::Plain(F32));
const DERIVED: (Form, Encoding) = (Form::Derived(F32), Encoding::Plain(F64));
const DERIVED_HALVES: (Form, Encoding) = (Form::Derived(F32), Encoding::Float16);
const DERIVED_INTEGERS: (Form, Encoding) = (Form::Derived(I16), Encoding::Plain(I32));

/// Gives a `?` in `call` somewhere to return from.
fn attempt<R>(call: impl FnOnce() -> Result<R>) -> Result<R> {
    call()
}

/// Makes one call in both places, and compares the outcomes and the outputs. `$side` picks a twin's view.
macro_rules! compare {
    ($gpu:expr, $out:expr, $context:expr, |$engine:ident, $side:ident, $target:ident| $call:expr) => {{
        let mut out = $out;
        let [mut host, mut device] = out.outputs();
        let on_host = {
            let ($engine, $side, $target) = (Engine::new(), Twin::host, &mut host);
            attempt(|| $call)
        };
        let on_device = {
            let ($engine, $side, $target) = ($gpu.engine(), Twin::device, &mut device);
            attempt(|| $call)
        };
        let context = format!("{:?}", $context);
        assert_eq!(on_host.map(drop), on_device, "{context}");
        out.assert_same(&context);
    }};
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

/// An input, and one of its axes.
fn draw(random: &mut Rng, form: Form) -> (Sample, Vec<usize>, usize) {
    let rank = random.usize(1..4);
    let shape = sample::shape(random, rank);
    (Sample::draw(random, form, &shape), shape, random.usize(..rank))
}

fn with_len(shape: &[usize], axis: usize, len: usize) -> Vec<usize> {
    [&shape[..axis], &[len], &shape[axis + 1..]].concat()
}

const OPS: [Op; 6] = [Op::Sum, Op::Sum, Op::Product, Op::Min, Op::Max, Op::Mean];

#[test]
fn reductions() {
    for_forms(&[FLOATS], |random, gpu, form, out| {
        let ((sample, shape, axis), op) = (draw(random, form), pick(random, &OPS));
        let target = Twin::draw(random, out, &with_len(&shape, axis, 1));
        compare!(gpu, target, (op, form, &shape, axis), |engine, side, out| {
            engine.along(op, &sample.view(side)?, &[axis as isize], out)
        });
        if shape.len() < 3 {
            let (result, views) = (
                out.element_type(),
                [Twin::host, Twin::device].map(|side| sample.view(side).unwrap()),
            );
            let both = [
                Engine::new().whole(op, &views[0], result),
                gpu.engine().whole(op, &views[1], result),
            ];
            let [host, device] =
                both.map(|one| one.map(|one| canonical(result.into(), one.to_bits())));
            assert_eq!(host, device, "{op} of {form:?} {shape:?}");
        }
    });
}

#[test]
fn segments() {
    for_forms(&[DERIVED_INTEGERS], |random, gpu, form, out| {
        let ((sample, shape, _), op) = (draw(random, form), pick(random, &OPS));
        let bounds = sample::offsets(random, shape[0]);
        let (offsets, target) = (Twin::flat(I32, &bounds), with_len(&shape, 0, bounds.len() - 1));
        compare!(
            gpu,
            Twin::draw(random, out, &target),
            (op, form, &shape, &bounds),
            |engine, side, out| {
                engine.reduce_segments(op, &sample.view(side)?, &side(&offsets), out)
            }
        );
    });
}

#[test]
fn scans() {
    use ScanMode::*;
    for_forms(&[FLOATS], |random, gpu, form, out| {
        let ((sample, shape, axis), op) = (draw(random, form), pick(random, &OPS));
        let mode = pick(random, &[Inclusive, Exclusive, ReverseInclusive, ReverseExclusive]);
        compare!(
            gpu,
            Twin::draw(random, out, &shape),
            (op, mode, form, &shape, axis),
            |engine, side, out| { engine.scan(op, mode, &sample.view(side)?, axis as isize, out) }
        );
    });
}

/// Rows move as vectors only if all of them start at a multiple of 16 bytes, in input and output.
#[test]
fn long_rows_at_any_alignment() {
    let (Some(gpu), mut random) = (gpu(), Rng::with_seed(0)) else { return };
    for (skipped, len) in [(0, 4096), (4, 8004), (0, 8001), (1, 8004), (0, 300_000)] {
        let bits: Vec<_> = (0..skipped + 3 * len).map(|_| random.f32().to_bits().into()).collect();
        let input = Twin::flat(F32, &bits);
        let rows = |side: fn(&Twin) -> View<'_>| {
            side(&input).range(skipped..bits.len())?.reshape(&[3, len])
        };
        compare!(gpu, Twin::flat(F32, &[0; 3]), (skipped, len), |engine, side, out| {
            engine.along(Op::Sum, &rows(side)?, &[1], out)
        });
        compare!(gpu, Twin::flat(F32, &bits[skipped..]), (skipped, len), |engine, side, out| {
            engine.scan(Op::Sum, ScanMode::Exclusive, &rows(side)?, 1, out)
        });
        let all = [
            Engine::new().whole(Op::Sum, &rows(Twin::host).unwrap(), F32),
            gpu.engine().whole(Op::Sum, &rows(Twin::device).unwrap(), F32),
        ];
        let [host, device] = all.map(|total| total.unwrap().to_bits());
        assert_eq!(host, device, "{skipped} {len}");
    }
}

#[test]
fn copies() {
    for_forms(&[DERIVED_HALVES], |random, gpu, form, out| {
        let (sample, shape, _) = draw(random, form);
        let target = if random.bool() { shape.clone() } else { vec![shape.iter().product()] };
        compare!(gpu, Twin::draw(random, out, &target), (form, &shape), |engine, side, out| {
            engine.copy_to(&sample.view(side)?, out)
        });
    });
}

#[test]
fn arg_forms() {
    for_forms(&[FLOATS], |random, gpu, form, out| {
        let ((sample, shape, axis), op) = (draw(random, form), pick(random, &[Op::Min, Op::Max]));
        let target = Twin::draw(
            random,
            if out.width() == 8 { I64 } else { I32 },
            &with_len(&shape, axis, 1),
        );
        compare!(gpu, target, (op, form, &shape, axis), |engine, side, out| {
            engine.arg_along(op, &sample.view(side)?, axis as isize, out)
        });
    });
}

fn statistics_of(stats: &[Stat]) {
    for_forms(&[FLOATS], |random, gpu, form, out| {
        let (sample, shape, axis) = draw(random, form);
        let stat = pick(random, stats);
        let out = if stat == Stat::Count { I32.into() } else { out };
        let target = Twin::draw(random, out, &with_len(&shape, axis, 1));
        compare!(gpu, target, (stat, form, &shape, axis), |engine, side, out| {
            engine.stat_along(stat, &sample.view(side)?, &[axis as isize], out)
        });
        let bounds = sample::offsets(random, shape[0]);
        let (offsets, target) = (Twin::flat(I32, &bounds), with_len(&shape, 0, bounds.len() - 1));
        compare!(
            gpu,
            Twin::draw(random, out, &target),
            (stat, form, &shape, &bounds),
            |engine, side, out| {
                engine.stat_segments(stat, &sample.view(side)?, &side(&offsets), out)
            }
        );
    });
}

#[test]
fn moments() {
    use Stat::*;
    statistics_of(&[Variance, SampleVariance, Deviation, SampleDeviation, Norm]);
}

#[test]
fn counts_and_sums_of_exponentials() {
    statistics_of(&[Stat::LogSumExp, Stat::LogSumExp, Stat::Count]);
}

#[test]
fn softmax() {
    for_forms(&[FLOATS], |random, gpu, form, out| {
        let ((sample, shape, axis), kind) = (draw(random, form), random.u8(..3));
        let bounds = sample::offsets(random, shape[0]);
        let offsets = Twin::flat(I32, &bounds);
        compare!(
            gpu,
            Twin::draw(random, out, &shape),
            (kind, form, &shape, axis, &bounds),
            |engine, side, out| {
                match kind {
                    0 => engine.softmax(&sample.view(side)?, axis as isize, out),
                    1 => engine.log_softmax(&sample.view(side)?, axis as isize, out),
                    _ => {
                        engine.softmax_segments(&sample.view(side)?, &side(&offsets), out).map(drop)
                    }
                }
            }
        );
    });
}

#[test]
fn norms() {
    for_forms(&[FLOATS], |random, gpu, form, out| {
        let ((sample, shape, _), is_layer) = (draw(random, form), random.bool());
        let [scale, shift] = [(); 2].map(|()| Twin::draw(random, F32, &shape[shape.len() - 1..]));
        let epsilon = pick(random, &[1e-5, 1e-5, 0.0, 1e-300, -1.0]);
        compare!(
            gpu,
            Twin::draw(random, out, &shape),
            (is_layer, epsilon, form, &shape),
            |engine, side, out| {
                match is_layer {
                    true => engine.layer_norm(
                        &sample.view(side)?,
                        Some(&side(&scale)),
                        Some(&side(&shift)),
                        epsilon,
                        out,
                    ),
                    false => engine.rms_norm(&sample.view(side)?, None, epsilon, out),
                }
            }
        );
    });
}

#[test]
fn planned_scatter() {
    for_forms(&[DERIVED], |random, gpu, form, out| {
        let ((sample, shape, _), op, cpu) = (draw(random, form), pick(random, &OPS), Engine::new());
        let (outputs, width) = (random.usize(1..6), shape[1..].iter().product::<usize>());
        let edges = if shape[0] == 0 { 0 } else { random.usize(..4000.min(200_000 / (width + 1))) };
        let mut ends =
            |len: usize| (0..edges).map(|_| random.i32(0..len as i32)).collect::<Vec<_>>();
        let (pre, post) = (ends(shape[0]), ends(outputs));
        let (pre, post) = (View::new(&pre), View::new(&post));
        let plan = if out.element_type().is_float() {
            let weights = Twin::draw(random, F32, &[edges]);
            ScatterPlan::weighted(&cpu, &pre, &post, &weights.host(), shape[0], outputs).unwrap()
        } else {
            ScatterPlan::new(&cpu, &pre, &post, shape[0], outputs).unwrap()
        };
        let mut target = Twin::draw(random, out, &with_len(&shape, 0, outputs));
        let ([mut host, mut device], copy) = (target.outputs(), gpu.upload_plan(&plan).unwrap());
        assert_eq!(
            plan.scatter_into(&cpu, op, &sample.view(Twin::host).unwrap(), &mut host),
            gpu.engine().scatter_into(op, &copy, &sample.view(Twin::device).unwrap(), &mut device)
        );
        target.assert_same(&format!("{op} of {form:?} {shape:?}"));
    });
}

/// On OpenCL without a GPU, it takes as long as all the other tests of this crate.
#[test]
fn slow_products_of_matrices() {
    for_forms(&[FLOATS, DERIVED_HALVES], |random, gpu, form, out| {
        if !out.element_type().is_float() {
            return;
        }
        let [m, n] = [(); 2].map(|()| pick(random, &[0, 1, 3, 8, 9, 64, 65, 130]));
        let (k, is_distance) = (pick(random, &[0, 1, 2, 9, 128, 129, 300]), random.u8(..4) == 0);
        let stacks = [
            (vec![], vec![], vec![]),
            (vec![2, 1], vec![3], vec![2, 3]),
            (vec![11], vec![], vec![11]),
        ];
        let (a, b, stack) = &stacks[if is_distance { 0 } else { random.usize(..3) }];
        let b = if is_distance { vec![n, k] } else { [&b[..], &[k, n]].concat() };
        let shapes = [[&a[..], &[m, k]].concat(), b];
        let [a, b] = shapes.each_ref().map(|shape| Sample::draw(random, form, shape));
        let target = Twin::draw(random, out, &[&stack[..], &[m, n]].concat());
        compare!(gpu, target, (is_distance, form, &shapes), |engine, side, out| {
            let (a, b) = (a.present(side)?, b.present(side)?);
            match is_distance {
                true => engine.distances(Metric::SquaredEuclidean, &a, &b, out),
                false => engine.mat_mul(&a, &b, out),
            }
        });
    });
}

#[test]
fn a_refused_call_on_small_host_views_changes_nothing() {
    let Some(gpu) = gpu() else { return };
    let (input, mut out) = (View::new(&[1.0_f32, 2.0, 3.0, 4.0]), [7.0_f32; 2]);
    let (matrix, own) = (input.reshape(&[2, 2]).unwrap(), gpu.allocate(F32, 4).unwrap());
    for (view, words) in [
        (matrix, "in is on the host"),
        (own.view().reshape(&[2, 2]).unwrap(), "out is on the host"),
    ] {
        for axis in [0, 1] {
            let refusal = gpu.engine().along(Op::Sum, &view, &[axis], &mut ViewMut::new(&mut out));
            let message = refusal.unwrap_err().to_string();
            assert!(message.contains(words), "{message}");
            assert_eq!(out, [7.0; 2]);
        }
    }
}

#[test]
fn more_axes_than_the_arguments_of_a_kernel_hold() {
    let (Some(gpu), random) = (gpu(), &mut Rng::with_seed(1)) else { return };
    let values = Twin::draw(random, I32, &[2; 14]);
    let sum =
        |view: View<'static>| (0..5).try_fold(view.clone().transpose()?, |sum, _| sum.plus(&view));
    let values = &*Box::leak(Box::new(values));
    compare!(gpu, Twin::draw(random, I32, &[2; 10]), "many axes", |engine, side, out| {
        engine.along(Op::Sum, &sum(side(values))?, &[1, 4, 5, -1], out)
    });
}

#[test]
fn bad_indices_and_offsets_are_refused_as_on_the_cpu() {
    let (Some(gpu), random) = (gpu(), &mut Rng::with_seed(2)) else { return };
    let values = Twin::draw(random, F32, &[1000]);
    for (position, bad) in [(0, -1), (1, 1001), (700, 5), (999, i64::from(i32::MIN)), (400, 1001)] {
        // The last is bad too, but not the first to be.
        let mut integers: Vec<u64> = (0..1000).chain([2000]).collect();
        integers[position] = bad as u64;
        let integers = Twin::flat(I32, &integers);
        compare!(gpu, Twin::draw(random, F32, &[1000]), position, |engine, side, out| {
            engine.reduce_segments(Op::Sum, &side(&values), &side(&integers), out)
        });
        compare!(gpu, Twin::draw(random, F32, &[1001]), position, |engine, side, out| {
            engine.copy_to(&side(&values).rows(&side(&integers))?, out)
        });
    }
}

#[test]
fn an_output_may_overlap_the_input() {
    let (Some(gpu), len) = (gpu(), 20_000) else { return };
    let values: Vec<f32> = (0..len + 1).map(|at| (at % 7) as f32).collect();
    for start in [0, 1] {
        let array = gpu.allocate(F32, values.len() as u64).unwrap();
        gpu.write(&array, 0, bytemuck::cast_slice(&values)).unwrap();
        let (input, out) = (array.view().range(0..len), array.view_mut().range(start..start + len));
        gpu.engine()
            .scan(Op::Sum, ScanMode::Inclusive, &input.unwrap(), 0, &mut out.unwrap())
            .unwrap();

        let (mut found, mut expected) = (values.clone(), values.clone());
        gpu.read(&array, 0, bytemuck::cast_slice_mut(&mut found)).unwrap();
        let out = &mut ViewMut::new(&mut expected[start..start + len]);
        Engine::new()
            .scan(Op::Sum, ScanMode::Inclusive, &View::new(&values[..len]), 0, out)
            .unwrap();
        assert!(found == expected, "from {start}");
    }
}

#[test]
fn views_from_elsewhere_are_refused() {
    let Some(gpu) = gpu() else { return };
    let (own, other) =
        (gpu.allocate(F32, 2).unwrap(), Gpu::open(preferred_device().unwrap()).unwrap());
    let foreign = other.allocate(F32, 2).unwrap();
    for (view, words) in
        [(View::new(&[1.0_f32, 2.0]), "on the host"), (foreign.view(), "another Gpu")]
    {
        let error = gpu.engine().whole(Op::Sum, &own.view().plus(view).unwrap(), F32).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
        assert!(error.to_string().contains(words), "{error}");
    }
}
