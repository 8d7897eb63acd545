//! Random views that lie both on the host and on the device.

use std::sync::LazyLock;

use fastrand::Rng;
use tilefold::{ByteOrder, ElementType, ElementType::*, Encoding, Layout, View, ViewMut};
use tilefold_opencl::{Array, Gpu, preferred_device};

/// One device for all tests, so that each program is built once.
pub static GPU: LazyLock<Option<Gpu>> =
    LazyLock::new(|| Some(Gpu::open(preferred_device().ok()?).unwrap()));

/// Lengths around the edges of tiles, patches and the parts of a group.
const LENGTHS: [usize; 22] = [
    0, 1, 1, 2, 3, 5, 16, 17, 31, 33, 64, 127, 128, 129, 300, 512, 513, 1000, 4096, 4097, 8193,
    17_000,
];

/// The same elements in both places, with gaps between them.
pub struct Twin {
    layout: Layout,
    host: Vec<u64>,
    array: Array,
}

impl Twin {
    /// Its axes are in any order and direction. `value` gives the bits of each element and gap.
    pub fn new(
        random: &mut Rng,
        encoding: impl Into<Encoding>,
        shape: &[usize],
        mut value: impl FnMut(&mut Rng) -> u64,
    ) -> Self {
        let (encoding, is_plain) = (encoding.into(), random.bool());
        let mut order: Vec<_> = (0..shape.len()).rev().collect();
        let (mut axes, mut origin, mut len) = (vec![(0, 0); shape.len()], 0, 1);
        if !is_plain {
            random.shuffle(&mut order);
            len = random.usize(1..3);
        }
        for axis in order {
            let is_reversed = !is_plain && random.u8(..4) == 0;
            axes[axis] = (shape[axis], if is_reversed { -(len as isize) } else { len as isize });
            origin += if is_reversed { shape[axis].saturating_sub(1) * len } else { 0 };
            len = len * shape[axis].max(1) + if is_plain { 0 } else { random.usize(..2) };
        }
        let (width, skipped) = (encoding.width(), random.usize(..3));
        let layout = Layout::encoded(encoding, ByteOrder::Native, (skipped + origin) * width, axes);
        let values: Vec<_> = (0..skipped + len).map(|_| value(random)).collect();
        Self::holding(layout.unwrap(), &values)
    }

    pub fn flat(element: ElementType, values: &[u64]) -> Self {
        Self::holding(Layout::flat(element, values.len()).unwrap(), values)
    }

    fn holding(layout: Layout, values: &[u64]) -> Self {
        let width = layout.encoding().width();
        let bytes: Vec<u8> =
            values.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(width)).collect();
        let mut host = vec![0_u64; bytes.len().div_ceil(8)];
        bytemuck::cast_slice_mut(&mut host)[..bytes.len()].copy_from_slice(&bytes);
        let (gpu, stored) = (GPU.as_ref().unwrap(), [I8, I16, I32, I64][width.ilog2() as usize]);
        let array = gpu.allocate(stored, values.len() as u64).unwrap();
        gpu.write(&array, 0, &bytes).unwrap();
        Self { layout, host, array }
    }

    /// Values of one kind: usual ones, or ones that are extreme in some way.
    pub fn draw(random: &mut Rng, encoding: impl Into<Encoding>, shape: &[usize]) -> Self {
        let (encoding, kind) = (encoding.into(), random.u8(..12));
        let is_double = encoding == F64.into();
        let (tiny, huge) = if is_double { (1e-315, 1e300) } else { (1e-41, 1e36) };
        let specials = [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        let rarity = [1, 20, 5000][random.usize(..3)];
        Self::new(random, encoding, shape, |random| {
            let unit = random.f64() * 2.0 - 1.0;
            let real = match kind {
                0 => unit * tiny,
                1 => unit * huge,
                2 => 1e6 + unit,
                3 => 1.0 + unit / 1000.0,
                4 => (unit * 2.0).round(),
                5 => 1234.567,
                6 if random.u32(..rarity) == 0 => specials[random.usize(..5)],
                7 if random.u32(..rarity) == 0 => specials[3],
                8 => unit * 500.0,
                _ => unit * 4.0,
            };
            match encoding {
                Encoding::Plain(F32) => (real as f32).to_bits().into(),
                Encoding::Plain(F64) => real.to_bits(),
                Encoding::Plain(Bool) => (unit > f64::from(kind) / 5.0 - 1.1).into(),
                Encoding::Bfloat16 => ((real as f32).to_bits() >> 16).into(),
                Encoding::Float16 if kind > 1 => random.u64(..) & 0xbfff,
                _ if kind == 4 => real as i64 as u64,
                _ => random.u64(..),
            }
        })
    }

    pub fn host(&self) -> View<'_> {
        View::with_layout(bytemuck::cast_slice(&self.host), self.layout.clone()).unwrap()
    }

    pub fn device(&self) -> View<'_> {
        self.array.view_with(self.layout.clone()).unwrap()
    }

    pub fn outputs(&mut self) -> [ViewMut<'_>; 2] {
        let host = bytemuck::cast_slice_mut(&mut self.host);
        [
            ViewMut::with_layout(host, self.layout.clone()),
            self.array.view_mut_with(self.layout.clone()),
        ]
        .map(Result::unwrap)
    }

    /// Compares elements and gaps, but for a NaN's payload.
    pub fn assert_same(&self, context: &str) {
        let width = self.layout.encoding().width();
        let mut device = vec![0; self.array.len() as usize * width];
        GPU.as_ref().unwrap().read(&self.array, 0, &mut device).unwrap();
        let host: &[u8] = bytemuck::cast_slice(&self.host);
        let canonical = |bytes: &[u8]| {
            let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            canonical(self.layout.encoding(), bits)
        };
        for (at, (host, device)) in host.chunks(width).zip(device.chunks(width)).enumerate() {
            assert_eq!(
                canonical(host),
                canonical(device),
                "at {at} of {:?}: {context}",
                self.layout
            );
        }
    }
}

/// The bits of an element, or nothing for any NaN.
pub fn canonical(encoding: Encoding, bits: u64) -> Option<u64> {
    let is_nan = match encoding {
        Encoding::Plain(F32) => f32::from_bits(bits as u32).is_nan(),
        Encoding::Plain(F64) => f64::from_bits(bits).is_nan(),
        Encoding::Float16 => bits & 0x7fff > 0x7c00,
        Encoding::Bfloat16 => bits & 0x7fff > 0x7f80,
        _ => false,
    };
    (!is_nan).then_some(bits)
}

pub fn shape(random: &mut Rng, rank: usize) -> Vec<usize> {
    loop {
        let shape: Vec<_> = (0..rank).map(|_| LENGTHS[random.usize(..LENGTHS.len())]).collect();
        if shape.iter().map(|&len| len.max(1)).product::<usize>() <= 70_000 {
            return shape;
        }
    }
}

/// The bounds of some segments of very different lengths, which need not cover the rows.
pub fn offsets(random: &mut Rng, rows: usize) -> Vec<u64> {
    let mut bounds = vec![random.usize(..=rows.min(3))];
    while let Some(&last) = bounds.last().filter(|_| random.u8(..12) > 0) {
        let len = LENGTHS[random.usize(..LENGTHS.len())];
        bounds.push(last + if len <= rows - last { len } else { random.usize(..=rows - last) });
    }
    bounds.into_iter().map(|bound| bound as u64).collect()
}
