//! The operations of [`tilefold`] on an OpenCL device, with the bits that the CPU gives.
//!
//! A [`Gpu`] makes [`Array`]s, which stay in the device's memory between operations. OpenCL is
//! loaded at run time, so a program that links this crate also starts where there is none.
//!
//! Their views take the calls of a [`GpuEngine`]. The kernels under `src/kernels` are written once,
//! and the device's compiler builds them for a type and a derived view's steps when those are first
//! used.
//!
//! ```no_run
//! use tilefold::{ElementType, Op};
//! use tilefold_opencl::{Gpu, preferred_device};
//!
//! let gpu = Gpu::open(preferred_device()?)?;
//! let array = gpu.allocate(ElementType::F32, 3)?;
//! gpu.write(&array, 0, bytemuck::cast_slice(&[1.5_f32, 2.0, 3.0]))?;
//! let squares = array.view().times(array.view())?;
//! assert_eq!(gpu.engine().whole(Op::Sum, &squares, ElementType::F32)?.get(), Some(15.25_f32));
//! # Ok::<(), tilefold::Error>(())
//! ```

mod accessors;
mod call;
mod compact;
mod device;
mod engine;
mod error;
mod gpu;
mod grid;
mod integers;
mod memory;
mod operand;
mod product;
mod program;
mod queue;
mod scatter;
mod signals;
mod staging;
mod teams;
#[cfg(test)]
mod tests;
mod tiles;
mod transfer;

pub use device::{devices, preferred_device};
pub use engine::GpuEngine;
pub use gpu::{Array, Gpu};
pub use scatter::Plan;
