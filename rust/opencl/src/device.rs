//! Finds devices, and knows what each can do.

use std::{fmt::Display, sync::OnceLock};

use opencl3::device::*;
use opencl3::platform::{Platform, get_platforms};
use opencl3::types::{cl_device_fp_config, cl_device_type};
use tilefold::{ElementType, Error, Result};

use crate::{error::error, signals::keeping_handlers};

/// The names of the usable devices of all platforms. Empty where there is no OpenCL.
///
/// A device is usable if it has a compiler for the full profile of OpenCL 1.2 or later, and the
/// host's byte order. The list is made once, and stays the same while the process runs.
pub fn devices() -> impl ExactSizeIterator<Item = &'static str> {
    listed().iter().map(|(_, limits)| limits.name.as_str())
}

/// What a device reports about itself.
#[derive(Clone, Debug)]
pub(crate) struct Limits {
    pub name: String,
    pub device_type: cl_device_type,
    pub float_config: cl_device_fp_config,
    pub double_config: cl_device_fp_config,
    /// The most work-items in a one-dimensional group.
    pub group_size: usize,
    pub local_bytes: u64,
    pub buffer_bytes: u64,
    pub global_bytes: u64,
}

impl Limits {
    /// Refuses a floating type whose arithmetic on this device would not be the CPU's.
    pub fn check_type(&self, element: ElementType) -> Result<()> {
        use ElementType::{Bool, F32, F64, I8, I16, I32, I64};
        let config = match element {
            F32 => self.float_config,
            F64 => self.double_config,
            I8 | I16 | I32 | I64 | Bool => return Ok(()),
            _ => 0,
        };
        let lack = if config == 0 {
            "it has no such type"
        } else if config & CL_FP_DENORM == 0 {
            "it flushes subnormal numbers to zero"
        } else if config & CL_FP_INF_NAN == 0 || config & CL_FP_ROUND_TO_NEAREST == 0 {
            "its arithmetic is not that of IEEE 754"
        } else {
            return Ok(());
        };
        Err(self.refuse(element, lack))
    }

    /// Refuses to divide floats unless the quotients are correctly rounded. Those of doubles must be.
    pub fn check_float_division(&self) -> Result<()> {
        if self.float_config & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0 {
            return Ok(());
        }
        let lack = "it does not round the quotients of floats correctly";
        Err(self.refuse("dividedBy, sqrt or a function", lack))
    }

    pub fn refuse(&self, what: impl Display, lack: &str) -> Error {
        error!(Unsupported, "{} cannot give the CPU's results for {what}: {lack}", self.name)
    }

    pub fn is_cpu(&self) -> bool {
        self.device_type & CL_DEVICE_TYPE_CPU != 0
    }
}

/// The position in [`devices`] of the first GPU, or of another device if there is none.
///
/// # Errors
///
/// If there is no device at all. The message says what to install.
pub fn preferred_device() -> Result<usize> {
    best(listed().iter().map(|(_, limits)| limits))
        .ok_or_else(|| error!(Unsupported, "{NONE_FOUND}"))
}

/// Prefers GPUs to accelerators, and those to CPUs.
pub(crate) fn best<'a>(devices: impl Iterator<Item = &'a Limits>) -> Option<usize> {
    let rank = |limits: &Limits| (limits.device_type & CL_DEVICE_TYPE_GPU == 0, limits.is_cpu());
    devices.map(rank).enumerate().min_by_key(|&(_, rank)| rank).map(|(number, _)| number)
}

/// The device with that position in [`devices`].
pub(crate) fn get(number: usize) -> Result<&'static (Device, Limits)> {
    // A binding's negative number arrives wrapped.
    let given = number.cast_signed();
    listed().get(number).ok_or_else(|| match listed().len() {
        0 => error!(OutOfBounds, "device = {given} is not listed: {NONE_FOUND}"),
        count => error!(OutOfBounds, "device = {given} is outside 0..{}", count - 1),
    })
}

const NONE_FOUND: &str = "no OpenCL 1.2 device was found. Install the OpenCL driver of your GPU's \
    maker and, on Linux, the ICD loader (Debian's ocl-icd-libopencl1). PoCL (pocl-opencl-icd) \
    runs the kernels on a CPU";

fn listed() -> &'static [(Device, Limits)] {
    // Some drivers are not safe to start from two threads at once.
    static LISTED: OnceLock<Vec<(Device, Limits)>> = OnceLock::new();
    LISTED.get_or_init(|| keeping_handlers(find_devices))
}

/// Passes over whatever fails, so that a broken driver does not hide the devices of the others.
fn find_devices() -> Vec<(Device, Limits)> {
    let mut found = Vec::new();
    for platform in get_platforms().unwrap_or_default() {
        for id in platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default() {
            found.extend(if_usable(platform, Device::new(id)).unwrap_or(None));
        }
    }
    found
}

fn if_usable(platform: Platform, device: Device) -> opencl3::Result<Option<(Device, Limits)>> {
    let version = device.version()?;
    let is_usable = device.available()?
        && device.compiler_available()?
        // The embedded profile may lack 64-bit integers.
        && device.profile()? == "FULL_PROFILE"
        && device.endian_little()? == cfg!(target_endian = "little")
        && !version.starts_with("OpenCL 1.0")
        && !version.starts_with("OpenCL 1.1");
    let first_dimension = device.max_work_item_sizes()?.first().copied().unwrap_or(1);
    let limits = Limits {
        name: format!("{} ({})", device.name()?.trim(), platform.name()?.trim()),
        device_type: device.dev_type()?,
        float_config: device.single_fp_config()?,
        // Some drivers without doubles refuse the question instead of answering 0.
        double_config: device.double_fp_config().unwrap_or(0),
        group_size: device.max_work_group_size()?.min(first_dimension),
        local_bytes: device.local_mem_size()?,
        buffer_bytes: device.max_mem_alloc_size()?,
        global_bytes: device.global_mem_size()?,
    };
    Ok(is_usable.then_some((device, limits)))
}
