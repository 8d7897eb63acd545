//! Names every released item of `tilefold` and `tilefold-opencl`, with its type, as a program that
//! depends on them would. The check is that this compiles. Add to it at each release, and change
//! nothing that is here.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::panic::{RefUnwindSafe, UnwindSafe};

use tilefold::{
    ByteOrder, EdgeGroups, Element, ElementType, Engine, Error, ErrorKind, Events, ExactSum, Input,
    InstructionSet, Layout, MAX_AXES, MAX_ELEMENTS, Op, Result, Running, Scalar, ScanMode,
    ScatterPlan, Strided, Values, View, ViewMut, partials_shape,
};
use tilefold_opencl::{Array, Gpu, Plan, devices, preferred_device};

/// Holds each item to a type.
macro_rules! items {
    ($($item:expr => $type:ty;)*) => {
        #[allow(clippy::type_complexity)]
        fn _items<'a>(_: &'a ()) { $(let _: $type = $item;)* }
    };
}

/// Holds types to traits.
macro_rules! implement {
    ($([$($type:ty),*]: [$($bound:tt)*];)*) => {$(
        const _: fn() = || {
            fn check<T: $($bound)*>() {}
            $(check::<$type>();)*
        };
    )*};
}

items! {
    MAX_AXES => usize;
    MAX_ELEMENTS => usize;
    partials_shape => fn(usize, isize, isize) -> Result<[usize; 3]>;
    std::result::Result::<(), Error>::Ok(()) => Result<()>;

    [ElementType::I8, ElementType::I16, ElementType::I32, ElementType::I64] => [ElementType; 4];
    [ElementType::F32, ElementType::F64, ElementType::Bool, <f32 as Element>::TYPE] => [ElementType; 4];
    ElementType::width => fn(ElementType) -> usize;
    ElementType::is_float => fn(ElementType) -> bool;
    const { (ElementType::I8.width(), ElementType::I8.is_float()) } => (usize, bool);
    ElementType::check_widens_to => fn(ElementType, ElementType) -> Result<()>;
    Scalar::from => fn(f32) -> Scalar;
    Scalar::from_bits => fn(ElementType, u64) -> Scalar;
    Scalar::to_bits => fn(Scalar) -> u64;
    Scalar::element_type => fn(Scalar) -> ElementType;
    Scalar::get::<f32> => fn(Scalar) -> Option<f32>;
    [Op::Sum, Op::Product, Op::Min, Op::Max, Op::Mean] => [Op; 5];
    Op::check_types => fn(Op, ElementType, ElementType) -> Result<()>;
    ScanMode::is_exclusive => fn(ScanMode) -> bool;
    ScanMode::is_reverse => fn(ScanMode) -> bool;
    [InstructionSet::Baseline, InstructionSet::Avx2, InstructionSet::Avx512] => [InstructionSet; 3];

    [ErrorKind::OutOfBounds, ErrorKind::InvalidArgument] => [ErrorKind; 2];
    [ErrorKind::OutOfMemory, ErrorKind::Unsupported] => [ErrorKind; 2];
    Error::new => fn(ErrorKind, &'a str) -> Error;
    Error::new => fn(ErrorKind, String) -> Error;
    Error::out_of_memory::<u8> => fn(usize) -> Error;
    Error::kind => fn(&Error) -> ErrorKind;

    Layout::flat => fn(ElementType, usize) -> Result<Layout>;
    Layout::new => fn(ElementType, ByteOrder, usize, Vec<(usize, isize)>) -> Result<Layout>;
    Layout::element_type => fn(&Layout) -> ElementType;
    Layout::shape => fn(&Layout) -> Vec<usize>;
    [Layout::rank, Layout::size, Layout::row_len] => [fn(&Layout) -> usize; 3];
    Layout::bytes => fn(&Layout) -> Range<usize>;
    Layout::rebase => fn(&mut Layout);
    Layout::is_contiguous => fn(&Layout) -> bool;
    Layout::prefix => fn(&Layout, usize) -> Layout;
    Layout::is_overwritten_by => fn(&Layout, &Layout) -> bool;

    View::new::<f32> => fn(&'a [f32]) -> Strided<&'a [u8]>;
    View::mask => fn(&'a [bool]) -> View<'a>;
    ViewMut::new::<f32> => fn(&'a mut [f32]) -> Strided<&'a mut [u8]>;
    ViewMut::as_view => for<'b> fn(&'b ViewMut<'a>) -> View<'b>;
    View::with_layout => fn(&'a [u8], Layout) -> Result<View<'a>>;
    ViewMut::with_layout => fn(&'a mut [u8], Layout) -> Result<ViewMut<'a>>;
    Strided::with_layout => fn(Vec<u8>, Layout) -> Result<Strided<Vec<u8>>>;
    Strided::layout => fn(&Strided<Vec<u8>>) -> &Layout;
    Strided::as_slice::<f32> => fn(&Strided<Vec<u8>>) -> Option<&[f32]>;
    Strided::range => fn(View<'a>, Range<usize>) -> Result<View<'a>>;
    Strided::reshape => fn(ViewMut<'a>, &[usize]) -> Result<ViewMut<'a>>;
    Strided::strided => fn(View<'a>, usize, &[usize], &[isize]) -> Result<View<'a>>;
    [Input::from, Input::Apart] => [fn(&'a View<'a>) -> Input<'a>; 2];
    Values::Of => fn(&'a View<'a>) -> Values<'a>;
    Values::Constant => fn(Scalar) -> Values<'a>;

    Engine::new => fn() -> Engine;
    Engine::with => fn(NonZeroUsize, InstructionSet) -> Engine;
    Engine::threads => fn(&Engine) -> usize;
    Engine::instruction_set => fn(&Engine) -> InstructionSet;
    Engine::copy => fn(&Engine, &View, &mut ViewMut) -> Result<()>;
    Engine::sum::<f32> => fn(&Engine, &[f32]) -> f32;
    Engine::whole => fn(&Engine, Op, &View, ElementType) -> Result<Scalar>;
    Engine::along => fn(&Engine, Op, &View, &[isize], &mut ViewMut) -> Result<()>;
    Engine::arg => fn(&Engine, Op, &View) -> Result<usize>;
    Engine::arg_along => fn(&Engine, Op, &View, isize, &mut ViewMut) -> Result<()>;
    Engine::reduce_segments => fn(&Engine, Op, &View, &View, &mut ViewMut) -> Result<()>;
    Engine::partials => fn(&Engine, &View, isize, isize, &mut ViewMut) -> Result<()>;
    Engine::exact_sum => fn(&Engine, &View) -> ExactSum;
    Engine::scan => fn(&Engine, Op, ScanMode, Input<'a>, isize, &mut ViewMut) -> Result<()>;
    Engine::scan => fn(&Engine, Op, ScanMode, &'a View<'a>, isize, &mut ViewMut) -> Result<()>;
    Engine::scan_segments
        => fn(&Engine, Op, ScanMode, Input<'a>, &View, &mut ViewMut) -> Result<Range<usize>>;
    Engine::scatter_into => fn(&Engine, Op, &View, &View, &mut ViewMut) -> Result<()>;
    Engine::scatter_reduce => fn(&Engine, Op, &View, &View, &mut ViewMut) -> Result<()>;
    Engine::scatter_sum => fn(&Engine, Values, Option<&View>, &View, &mut ViewMut) -> Result<()>;
    Engine::count => fn(&Engine, &View, &mut ViewMut) -> Result<()>;
    Engine::filter => fn(&Engine, Input<'a>, &View, &mut ViewMut) -> Result<usize>;
    Engine::filter => fn(&Engine, &'a View<'a>, &View, &mut ViewMut) -> Result<usize>;
    Engine::drop_infinite => fn(&Engine, &[Input], &mut ViewMut) -> Result<usize>;
    Engine::indices => fn(&Engine, &View, &mut ViewMut) -> Result<usize>;
    Engine::repeat => fn(&Engine, &View, &View, &mut ViewMut) -> Result<usize>;
    Engine::interleave => fn(&Engine, &[View], &mut ViewMut) -> Result<usize>;

    const { ExactSum::new() } => ExactSum;
    ExactSum::add => fn(&mut ExactSum, &Engine, &View);
    ExactSum::merge => fn(&mut ExactSum, &ExactSum);
    ExactSum::to_f64 => fn(&ExactSum) -> f64;
    ExactSum::to_f32 => fn(&ExactSum) -> f32;
    ExactSum::to_digits => fn(&ExactSum) -> Option<[i64; 68]>;

    Running::new => fn(&'a Engine, Op, ElementType) -> Running<'a>;
    Running::add => fn(&mut Running<'a>, &View) -> Result<()>;
    Running::scan => fn(&mut Running<'a>, ScanMode, Input, &mut ViewMut) -> Result<()>;
    Running::result => fn(&Running<'a>) -> Scalar;

    Events::new => fn(&'a Engine, &View, &[i32], usize) -> Result<Events<'a>>;
    Events::runs => for<'b> fn(&'b Events<'a>) -> &'b [Range<usize>];
    Events::add => fn(&Events<'a>, &[i32], Values, &mut ViewMut) -> Result<()>;
    Events::add_packed => fn(&Events<'a>, &[i32], Values, &mut ViewMut) -> Result<()>;
    |offsets, sources| EdgeGroups { offsets, sources } => fn(Vec<u32>, Vec<u32>) -> EdgeGroups;
    ScatterPlan::new => fn(&Engine, &View, &View, usize, usize) -> Result<ScatterPlan>;
    [ScatterPlan::in_size, ScatterPlan::out_size] => [fn(&ScatterPlan) -> usize; 2];
    ScatterPlan::heap_bytes => fn(&ScatterPlan) -> usize;
    ScatterPlan::groups => fn(&ScatterPlan) -> Result<EdgeGroups>;
    ScatterPlan::scatter_into => fn(&ScatterPlan, &Engine, Op, &View, &mut ViewMut) -> Result<()>;
    ScatterPlan::scatter_reduce => fn(&ScatterPlan, &Engine, Op, &View, &mut ViewMut) -> Result<()>;

    (devices().len(), devices().next()) => (usize, Option<&'static str>);
    preferred_device => fn() -> Result<usize>;
    Gpu::open => fn(usize) -> Result<Gpu>;
    Gpu::name => fn(&Gpu) -> &str;
    Gpu::allocate => fn(&Gpu, ElementType, u64) -> Result<Array>;
    Gpu::write => fn(&Gpu, &Array, u64, &[u8]) -> Result<()>;
    Gpu::read => fn(&Gpu, &Array, u64, &mut [u8]) -> Result<()>;
    Gpu::whole => fn(&Gpu, Op, &Array, ElementType) -> Result<Scalar>;
    Gpu::partials => fn(&Gpu, &Array, i32, i32, &Array) -> Result<()>;
    Gpu::scan => fn(&Gpu, Op, ScanMode, &Array, &Array) -> Result<()>;
    Gpu::upload_plan => fn(&Gpu, &ScatterPlan) -> Result<Plan>;
    Gpu::scatter => fn(&Gpu, Op, &Plan, &Array, &Array) -> Result<()>;
    [Gpu::drop_infinite, Gpu::interleave] => [fn(&Gpu, &[&Array], &Array) -> Result<u64>; 2];
    Gpu::repeat => fn(&Gpu, &Array, &Array, &Array) -> Result<u64>;
    Array::len => fn(&Array) -> u64;
    Array::is_empty => fn(&Array) -> bool;
    [Array::element_type, Array::stored_type] => [fn(&Array) -> ElementType; 2];
}

implement! {
    [i8, i16, i32, i64, f32, f64]: [Element];
    [ElementType, Op, ScanMode, InstructionSet]: [Hash];
    [ElementType, Op, ScanMode, InstructionSet, Scalar, ErrorKind, ByteOrder]: [Copy + Debug + Eq];
    [InstructionSet]: [Ord];
    [ElementType, Op]: [Display];
    [Error]: [std::error::Error];
    [Error, Layout, EdgeGroups]: [Clone + Debug + Eq];
    [Input, Values]: [Copy + Debug];
    [View, Running, ExactSum]: [Clone];
    [Engine, ExactSum]: [Default];
    [Engine, Error, ExactSum, Layout, View, ViewMut, Running, Events]: [Debug + Send + Sync];
    [ScatterPlan, Gpu, Array, Plan]: [Debug + Send + Sync];
    [Error, ExactSum, Layout, View, ScatterPlan]: [UnwindSafe + RefUnwindSafe];
}

/// These enums are exhaustive, so a new variant would break a program too.
fn _matches(mode: ScanMode, order: ByteOrder, input: Input, values: Values) {
    let (ScanMode::Inclusive
    | ScanMode::Exclusive
    | ScanMode::ReverseInclusive
    | ScanMode::ReverseExclusive) = mode;
    let (ByteOrder::Native | ByteOrder::Swapped) = order;
    let (Input::Apart(_) | Input::InPlace) = input;
    let (Values::Constant(_) | Values::Of(_)) = values;
}
