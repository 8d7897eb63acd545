//! What only a device with other limits, or a failing one, would show.

use std::io::{Write, stderr};

use opencl3::device::*;
use opencl3::error_codes::CL_OUT_OF_RESOURCES;
use opencl3::event::{Event, create_user_event, set_user_event_status};
use opencl3::types::{cl_device_fp_config, cl_device_type};
use tilefold::{ElementType, Engine, ErrorKind, Op, ScanMode, ScatterPlan, View, ViewMut};

use crate::device::{Limits, best, get};
use crate::program::recent;
use crate::{Array, Gpu, preferred_device};

/// The preferred device, as if it had reported other limits.
fn gpu_with(change: impl FnOnce(&mut Limits)) -> Option<Gpu> {
    let Ok(number) = preferred_device() else {
        // The test harness would swallow `eprintln!`.
        writeln!(stderr(), "skipped: there is no OpenCL device").unwrap();
        return None;
    };
    let (device, mut limits) = get(number).unwrap().clone();
    change(&mut limits);
    Some(Gpu::within(&device, limits).unwrap())
}

fn bits(gpu: &Gpu, array: &Array) -> Vec<u32> {
    let mut bits = vec![0; array.len() as usize];
    gpu.read(array, 0, bytemuck::cast_slice_mut(&mut bits)).unwrap();
    bits
}

#[test]
fn a_kernel_that_does_not_fit_gets_a_smaller_group() {
    // Less than any of these kernels takes with its usual group.
    let Some(gpu) = gpu_with(|limits| limits.local_bytes = 5000) else { return };
    let (cpu, side) = (Engine::new(), 150);
    let values: Vec<f32> = (0..side * side).map(|at| (at as f32).sin()).collect();
    let [input, out] =
        [(); 2].map(|()| gpu.allocate(ElementType::F32, values.len() as u64).unwrap());
    gpu.write(&input, 0, bytemuck::cast_slice(&values)).unwrap();
    let mut expected = values.clone();
    for shape in [[side, side], [1, side * side]] {
        let [host, device] =
            [View::new(&values), input.view()].map(|all| all.reshape(&shape).unwrap());
        let (op, mode) = (Op::Sum, ScanMode::Inclusive);
        cpu.scan(op, mode, &host, 1, &mut ViewMut::new(&mut expected)).unwrap();
        gpu.engine().scan(op, mode, &device, 1, &mut out.view_mut()).unwrap();
        assert!(bits(&gpu, &out) == bytemuck::cast_slice::<_, u32>(&expected), "scan of {shape:?}");
        if shape[0] > 1 {
            cpu.mat_mul(&host, &host, &mut ViewMut::new(&mut expected)).unwrap();
            gpu.engine().mat_mul(&device, &device, &mut out.view_mut()).unwrap();
            assert!(bits(&gpu, &out) == bytemuck::cast_slice::<_, u32>(&expected), "product");
        }
    }
}

#[test]
fn a_fold_that_runs_out_of_memory_changes_nothing() {
    let (rows, len) = (64, 300);
    let values: Vec<f32> = (0..rows * len).map(|at| (at as f32).sin() * 3e38).collect();
    let Some(gpu) = gpu_with(|limits| limits.global_bytes = 1 << 17) else { return };
    let [input, out] =
        [rows * len, rows].map(|len| gpu.allocate(ElementType::F32, len as u64).unwrap());
    gpu.write(&input, 0, bytemuck::cast_slice(&values)).unwrap();
    let matrix = input.view().reshape(&[rows, len]).unwrap().skip_nan().unwrap();
    // These take several launches: for counts, levels, and sums that overflow.
    for op in [Op::Max, Op::Mean] {
        let mut ballast: Vec<_> = std::iter::from_fn(|| gpu.heap.allocate(128).ok()).collect();
        let (before, mut refusals) = (bits(&gpu, &out), 0);
        while let Err(error) = gpu.engine().along(op, &matrix, &[1], &mut out.view_mut()) {
            assert_eq!(error.kind(), ErrorKind::OutOfMemory);
            assert!(bits(&gpu, &out) == before, "{op} after {refusals} refusals");
            refusals += 1;
            ballast.pop().expect("the call fits in the end");
        }
        assert!(refusals > 0 && bits(&gpu, &out) != before, "{op}");
    }
}

#[test]
fn weights_that_the_device_would_flush_are_refused() {
    let Some(gpu) = gpu_with(|limits| limits.float_config &= !CL_FP_DENORM) else { return };
    let (zero, weights) = (View::new(&[0_i32]), View::new(&[1e-40_f32]));
    let plan = ScatterPlan::weighted(&Engine::new(), &zero, &zero, &weights, 1, 1).unwrap();
    let doubles = gpu.allocate(ElementType::F64, 1).unwrap();
    let refusal = gpu.scatter(Op::Sum, &gpu.upload_plan(&plan).unwrap(), &doubles, &doubles);
    let message = refusal.unwrap_err().to_string();
    assert!(message.contains("float: it flushes subnormal"), "{message}");
}

#[test]
fn reports_a_command_that_fails_after_it_was_queued() {
    let Some(gpu) = gpu_with(|_| {}) else { return };
    let array = gpu.allocate(ElementType::I32, 4).unwrap();
    let mut queue = gpu.queue();
    // Everything behind the barrier is accepted, and then fails with the event.
    let gate = Event::new(create_user_event(gpu.heap.context.get()).unwrap());
    // SAFETY: the event is live, and of the queue's context.
    let _barrier = unsafe { queue.queue.enqueue_barrier_with_wait_list(&[gate.get()]) };
    queue.clear(&array.memory, 16).unwrap();
    set_user_event_status(gate.get(), CL_OUT_OF_RESOURCES).unwrap();

    let message = queue.finish().unwrap_err().to_string();
    assert!(message.contains("could not clear device memory"), "{message}");
}

#[test]
fn the_longest_unused_entry_makes_room() {
    let (mut list, mut made) = (Vec::new(), String::new());
    for key in "abacab".chars() {
        let make = || Ok(key).inspect(|&key| made.push(key));
        assert_eq!(recent(&mut list, 2, &key, make), Ok(&key));
    }
    assert_eq!((made.as_str(), list.len()), ("abcb", 2));
}

const IEEE: cl_device_fp_config = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;

fn device(device_type: cl_device_type, float: u64, double: u64) -> Limits {
    Limits {
        name: "Card".to_owned(),
        device_type,
        float_config: float,
        double_config: double,
        group_size: 256,
        local_bytes: 32 << 10,
        buffer_bytes: 1 << 28,
        global_bytes: 1 << 30,
    }
}

#[test]
fn a_device_refuses_only_the_types_that_it_would_get_wrong() {
    let refusal = |float, double, element| {
        let outcome = device(CL_DEVICE_TYPE_GPU, float, double).check_type(element);
        outcome.err().map(|error| {
            assert_eq!(error.kind(), ErrorKind::Unsupported);
            error.to_string()
        })
    };
    assert_eq!(refusal(0, 0, ElementType::I64), None);
    assert_eq!(refusal(IEEE, 0, ElementType::F32), None);
    assert_eq!(refusal(0, IEEE, ElementType::F64), None);
    assert_eq!(
        refusal(IEEE, 0, ElementType::F64).unwrap(),
        "Card cannot give the CPU's results for double: it has no such type"
    );
    let flushing = refusal(IEEE & !CL_FP_DENORM, IEEE, ElementType::F32).unwrap();
    assert!(flushing.contains("float: it flushes subnormal"), "{flushing}");
    assert!(refusal(IEEE & !CL_FP_ROUND_TO_NEAREST, IEEE, ElementType::F32).is_some());
}

#[test]
fn floats_are_divided_only_where_that_rounds_correctly() {
    let divide = |float| device(CL_DEVICE_TYPE_GPU, float, IEEE).check_float_division();
    assert_eq!(divide(IEEE | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT), Ok(()));
    assert_eq!(divide(IEEE).unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn the_first_gpu_is_preferred_wherever_it_is_listed() {
    let [cpu, accelerator, gpu] =
        [CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_GPU]
            .map(|device_type| device(device_type, IEEE, IEEE));
    assert_eq!(best([&cpu, &accelerator, &gpu, &gpu].into_iter()), Some(2));
    assert_eq!(best([&cpu, &accelerator].into_iter()), Some(1));
    assert_eq!(best([&cpu].into_iter()), Some(0));
    assert_eq!(best([].into_iter()), None);
}
