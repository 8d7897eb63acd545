//! The kernels beside plain loops, with no JVM in the way: `cargo bench -p tilefold-benches -- sum`.

#![allow(missing_docs, reason = "criterion's macros make public functions")]

use std::hint::black_box;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use tilefold::{
    Element, Engine, Input, InstructionSet, Op, ScanMode, ScatterPlan, Values, View, ViewMut,
};

const SIZES: [usize; 3] = [1 << 14, 1 << 20, 1 << 26];

/// Scrambled numbers below `limit`.
fn scrambled(len: usize, limit: usize) -> impl Iterator<Item = usize> {
    let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    std::iter::successors(Some(1), next).take(len).map(move |state| (state >> 33) as usize % limit)
}

fn numbers<T: From<i8>>(len: usize) -> Vec<T> {
    scrambled(len, 100).map(|value| T::from(value as i8)).collect()
}

fn one_thread() -> Engine {
    Engine::with(NonZeroUsize::MIN, InstructionSet::Avx512)
}

/// Measures a plain loop, and the kernel on one thread and on all.
fn compare<S, R>(
    criterion: &mut Criterion,
    (name, size): (&str, usize),
    state: &mut S,
    plain: impl Fn(&mut S) -> R,
    kernel: impl Fn(&Engine, &mut S) -> R,
) {
    let mut group = criterion.benchmark_group(name);
    group.bench_function(BenchmarkId::new("loop", size), |bencher| {
        bencher.iter(|| plain(black_box(state)))
    });
    for (label, engine) in [("one-thread", one_thread()), ("all-threads", Engine::new())] {
        group.bench_function(BenchmarkId::new(label, size), |bencher| {
            bencher.iter(|| kernel(&engine, black_box(state)))
        });
    }
}

fn sum_and_scan<T: Element + From<i8>>(criterion: &mut Criterion, add: impl Fn(T, T) -> T) {
    for size in SIZES {
        let (mut values, zero) = (numbers::<T>(size), T::from(0_i8));
        let serial = |values: &mut Vec<T>| values.iter().fold(zero, |sum, &value| add(sum, value));
        compare(
            criterion,
            (&format!("sum/{}", T::TYPE), size),
            &mut values,
            serial,
            |engine, values| engine.sum(values),
        );
        let serial = |out: &mut Vec<T>| {
            let mut sum = zero;
            for (out, &value) in out.iter_mut().zip(&values) {
                sum = add(sum, value);
                *out = sum;
            }
        };
        compare(
            criterion,
            (&format!("scan/{}", T::TYPE), size),
            &mut values.clone(),
            serial,
            |engine, out| {
                engine
                    .scan(
                        Op::Sum,
                        ScanMode::Inclusive,
                        &View::new(&values),
                        0,
                        &mut ViewMut::new(out),
                    )
                    .unwrap();
            },
        );
    }
}

fn sums_and_scans(criterion: &mut Criterion) {
    sum_and_scan::<f32>(criterion, |a, b| a + b);
    sum_and_scan::<f64>(criterion, |a, b| a + b);
    sum_and_scan(criterion, i32::wrapping_add);
}

/// Keeps the `values` that pass, with no branch.
fn branch_free(values: &[f32], out: &mut [f32], passes: impl Fn(usize) -> bool) -> usize {
    values.iter().enumerate().fold(0, |count, (index, &value)| {
        out[count] = value;
        count + usize::from(passes(index))
    })
}

fn compaction(criterion: &mut Criterion) {
    let size = 1 << 20;
    for percent in [1, 50, 99] {
        let keep: Vec<_> = scrambled(size, 100).map(|draw| draw < percent).collect();
        let values: Vec<_> =
            keep.iter().map(|&kept| if kept { 1.0 } else { f32::INFINITY }).collect();
        let (input, mut out) = (View::new(&values), values.clone());
        compare(
            criterion,
            ("filter/percent-kept", percent),
            &mut out,
            |out| branch_free(&values, out, |index| keep[index]),
            |engine, out| {
                engine.filter(&input, &View::mask(&keep), &mut ViewMut::new(out)).unwrap()
            },
        );
        compare(
            criterion,
            ("drop-infinite/percent-kept", percent),
            &mut out,
            |out| branch_free(&values, out, |index| !values[index].is_infinite()),
            |engine, out| {
                engine.drop_infinite(&[Input::Apart(&input)], &mut ViewMut::new(out)).unwrap()
            },
        );
    }
}

fn scatter(criterion: &mut Criterion) {
    for (nodes, edges) in
        [(4000, 320_000), (1 << 16, 1 << 22), (1 << 18, 1 << 22), (1 << 20, 1 << 24)]
    {
        let ends: Vec<_> = scrambled(2 * edges, nodes).map(|node| node as i32).collect();
        let ((pre, post), values) = (ends.split_at(edges), numbers::<f32>(nodes));
        let serial = |out: &mut Vec<f32>| {
            pre.iter()
                .zip(post)
                .for_each(|(&pre, &post)| out[post as usize] += values[pre as usize]);
        };
        let (table, pre, post) = (View::new(&values), View::new(pre), View::new(post));
        compare(criterion, ("scatter", nodes), &mut values.clone(), serial, |engine, out| {
            engine
                .scatter_sum(Values::Of(&table), Some(&pre), &post, &mut ViewMut::new(out))
                .unwrap();
        });
        let plan = ScatterPlan::new(&one_thread(), &pre, &post, nodes, nodes).unwrap();
        compare(criterion, ("plan", nodes), &mut values.clone(), serial, |engine, out| {
            plan.scatter_into(engine, Op::Sum, &table, &mut ViewMut::new(out)).unwrap();
        });
    }
}

/// Where threads start to pay: back to back, and after a pause that sends the workers to sleep.
fn threads(criterion: &mut Criterion) {
    for size in (15..=22).map(|bits| 1 << bits) {
        let values = numbers::<f32>(size);
        for (name, pause) in
            [("threads/back-to-back", Duration::ZERO), ("threads/paused", Duration::from_millis(1))]
        {
            let mut group = criterion.benchmark_group(name);
            for (label, engine) in [("one-thread", one_thread()), ("all-threads", Engine::new())] {
                let timed_call = |_| {
                    let rest = Instant::now();
                    while rest.elapsed() < pause {}
                    let start = Instant::now();
                    black_box(engine.sum(black_box(&values)));
                    start.elapsed()
                };
                // Criterion sets the number of calls by the time reported, which leaves out pauses.
                let most_calls = if pause.is_zero() { u64::MAX } else { 20 };
                group.bench_function(BenchmarkId::new(label, size), |bencher| {
                    bencher.iter_custom(|calls| {
                        let made = calls.min(most_calls);
                        (0..made)
                            .map(timed_call)
                            .sum::<Duration>()
                            .mul_f64(calls as f64 / made as f64)
                    });
                });
            }
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_millis(600));
    targets = sums_and_scans, compaction, scatter, threads
}
criterion_main!(benches);
