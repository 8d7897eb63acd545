//! Builds the kernels for the types and steps at hand, and keeps the ones used last.

use std::collections::HashMap;

use opencl3::error_codes::CL_BUILD_PROGRAM_FAILURE;
use opencl3::kernel::{Kernel, create_program_kernels};
use opencl3::program::Program as ClProgram;
use tilefold::{ElementType, Encoding, Op, Result};

use crate::{accessors::*, device::*, error::*, memory::Heap, operand::*, signals::*};

/// The length of a tile in the tile order.
pub(crate) const TILE: u64 = 128;

/// A set of kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kernels {
    Copy,
    Integers,
    Fold,
    Scan,
    Segments,
    Scatter,
    Product,
    Arg,
    Moments,
    Exponentials,
    DropInfinite,
    Expand,
}

/// A list, since joining them here would put a copy of a file in the library for each use.
macro_rules! files {
    ($($name:literal),+) => {
        &[$(include_str!(concat!("kernels/", $name, ".cl"))),+]
    };
}

impl Kernels {
    fn files(self) -> &'static [&'static str] {
        match self {
            Self::Copy => files!("copy"),
            Self::Integers => files!("integers"),
            Self::Fold => files!("fold"),
            Self::Scan => files!("scan"),
            Self::Segments => files!("segments"),
            Self::Scatter => files!("scatter"),
            Self::Product => files!("product"),
            Self::Arg => files!("share", "arg", "teams"),
            Self::Moments => files!("share", "moments", "teams"),
            Self::Exponentials => files!("share", "exponentials", "teams"),
            Self::DropInfinite => files!("drop_infinite"),
            Self::Expand => files!("expand"),
        }
    }

    /// The work-items in a group, and the bytes that each of them stages in local memory. Patches
    /// take 16 of the 32 KiB that OpenCL guarantees, and the others half that. A GPU then keeps many
    /// groups on each unit, some loading while others add.
    fn grain(self) -> (usize, u64) {
        match self {
            Self::Arg | Self::Moments | Self::Exponentials => (256, 0),
            Self::Fold | Self::Scan => (128, 128),
            _ => (128, 64),
        }
    }
}

/// The form of some kernels: all that their compiler is told. Sizes, strides and constants are left
/// to their arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Program {
    kernels: Kernels,
    /// The work-items in a group. It is final once the program [fits](crate::queue::Queue::fit).
    pub group: u64,
    /// Whether its patches are those of `kernels/stretch.cl`.
    pub is_stretch: bool,
    pub element: ElementType,
    /// Whether its values are those of `kernels/scaled.cl`, and whether it stores them as they are.
    pub is_scaled: bool,
    pub keeps_scaled: bool,
    /// Whether it loads the bits of longs in the place of doubles.
    pub loads_longs: bool,
    /// Macros. Their text is written only for the compiler, since it would slow every short call.
    numbers: Vec<(&'static str, u64)>,

    /// The buffers of its grid, or 0 if the kernels have none.
    pub operands: usize,
    /// What the functions that write and read a grid's operands are made from.
    pub output: Encoding,
    pub loaders: Vec<(&'static str, Loader)>,
}

impl Program {
    /// For kernels whose arithmetic is in `element`.
    pub fn new(kernels: Kernels, element: ElementType, limits: &Limits) -> Result<Self> {
        limits.check_type(element)?;
        // Booleans are stored as the bytes 0 and 1, and so share the programs of bytes.
        let element = if element == ElementType::Bool { ElementType::I8 } else { element };
        Ok(Self {
            kernels,
            group: 1 << limits.group_size.clamp(1, kernels.grain().0).ilog2(),
            is_stretch: false,
            element,
            is_scaled: false,
            keeps_scaled: false,
            loads_longs: false,
            numbers: Vec::with_capacity(16),
            operands: 0,
            output: element.into(),
            loaders: Vec::new(),
        })
    }

    /// The elements that a group stages in local memory at a time.
    pub fn block(&self) -> u64 {
        let is_patch = matches!(self.kernels, Kernels::Fold | Kernels::Scan);
        let width = self.element.width().max(if is_patch { 4 } else { 1 }) as u64;
        let width = if self.is_scaled { SCALED_BYTES } else { width };
        // Stretches need few registers, so a unit holds more work-groups if each stages less.
        let bytes = self.kernels.grain().1 >> u8::from(self.is_stretch);
        (self.group * bytes / width).max(TILE)
    }

    pub fn define(&mut self, name: &'static str, value: impl Into<u64>) -> &mut Self {
        self.numbers.push((name, value.into()));
        self
    }

    fn text(&self, limits: &Limits) -> String {
        let Self { element, operands, .. } = *self;
        let list =
            |prefix| Vec::from_iter((0..operands).map(|at| format!("{prefix}m{at}"))).join(", ");
        let words = [
            ("T", if self.is_scaled { "Scaled" } else { c_type(element) }),
            ("REAL", c_type(element)),
            ("BITS", c_bits(element)),
            ("MEMORIES", &list("")),
            ("MEMORY_PARAMETERS", &list("global uchar *")),
        ];
        let numbers = [
            ("WIDTH", element.width() as u64),
            ("FLOATING", element.is_float().into()),
            ("LONGS", self.loads_longs.into()),
            ("GROUP", self.group),
            ("BLOCK", self.block()),
            ("UNROLLS", (!limits.is_cpu()).into()),
            ("OPERANDS", operands as u64),
        ];
        let mut macros = words.map(|(name, word)| format!("#define {name} {word}\n")).concat();
        for (name, number) in numbers.iter().chain(&self.numbers) {
            macros += &format!("#define {name} {number}\n");
        }
        let mut grid = String::new();
        if operands > 0 {
            grid = include_str!("kernels/grid.cl").to_owned()
                + &store(self.output, self.is_scaled, self.keeps_scaled);
            let (loaded, wrapper) = match (self.is_scaled, self.loads_longs) {
                (true, _) => (element, "scaled"),
                (_, true) => (ElementType::I64, "as_double"),
                _ => (element, ""),
            };
            grid.extend(self.loaders.iter().map(|(name, of)| of.text(name, loaded, wrapper)));
        }
        if self.kernels == Kernels::Exponentials {
            grid += &tilefold::backend::softmax_text(element == ElementType::F64);
        }
        let patch: &[_] = match self.kernels {
            Kernels::Fold | Kernels::Scan if self.is_stretch => files!("patch", "stretch"),
            Kernels::Fold | Kernels::Scan => files!("patch", "rectangle"),
            _ => &[],
        };
        let arithmetic =
            if self.is_scaled { files!("element", "scaled") } else { files!("element", "combine") };
        [&[&macros[..]][..], arithmetic, &[&grid], patch, self.kernels.files()].concat().concat()
    }

    /// The kernels by name, unless one of them needs more than the device gives a work-group.
    pub fn build(&self, heap: &Heap) -> Result<Option<Built>> {
        let Heap { context, limits, .. } = heap;
        let (device, text) = (context.default_device(), self.text(limits));
        // One string, because cl3 0.13 passes a list of several to the driver wrongly.
        let mut program =
            ClProgram::create_from_source(context, &text).doing("read the kernels")?;
        // Without -w, PoCL prints its count of warnings about unrolling on the error stream.
        let divides = self.loaders.iter().any(|(_, loader)| loader.divides_floats());
        let rounding = if divides { "-cl-fp32-correctly-rounded-divide-sqrt" } else { "" };
        let options = format!("-cl-std=CL1.2 -w {rounding}");
        match keeping_handlers(|| program.build(&[device], &options)) {
            Err(status) if status.0 == CL_BUILD_PROGRAM_FAILURE => {
                let log = program.get_build_log(device).unwrap_or_default();
                let (name, kernels) = (&limits.name, self.kernels);
                return Err(error!(Unsupported, "{name} could not compile {kernels:?}:\n{log}"));
            }
            built => built.doing("compile the kernels")?,
        }

        let mut kernels = HashMap::new();
        for kernel in create_program_kernels(&program).doing("create the kernels")? {
            const INSPECT: &str = "inspect a kernel";
            let most_items = kernel.get_work_group_size(device).doing(INSPECT)?;
            let local_bytes = kernel.get_local_mem_size(device).doing(INSPECT)?;
            if (most_items as u64) < self.group || local_bytes > limits.local_bytes {
                return Ok(None);
            }
            kernels.insert(kernel.function_name().doing(INSPECT)?, kernel);
        }
        Ok(Some(kernels))
    }
}

/// An operation as `element.cl` numbers it. A mean starts as a sum.
pub(crate) fn op_code(op: Op) -> Result<u32> {
    match op {
        Op::Sum | Op::Mean => Ok(0),
        Op::Product => Ok(1),
        Op::Min => Ok(2),
        Op::Max => Ok(3),
        _ => Err(error!(Unsupported, "op = {op} does not run on a device")),
    }
}

pub(crate) type Built = HashMap<String, Kernel>;

/// Finds or makes the value of `key`, and moves it to the end of a list of at most `capacity`.
pub(crate) fn recent<'a, K: Clone + Eq, V>(
    list: &'a mut Vec<(K, V)>,
    capacity: usize,
    key: &K,
    make: impl FnOnce() -> Result<V>,
) -> Result<&'a V> {
    let entry = match list.iter().rposition(|(kept, _)| kept == key) {
        Some(place) => list.remove(place),
        None => (key.clone(), make()?),
    };
    if list.len() == capacity {
        list.remove(0);
    }
    list.push(entry);
    Ok(&list[list.len() - 1].1)
}
