//! Writes the steps of a view as an OpenCL function. `kernels/grid.cl` has what the text refers to.

use tilefold::backend::{Action, Binary, Step};
use tilefold::{ElementType, Encoding, Result, Scalar};

use crate::device::Limits;
use crate::operand::Source;
use crate::program::CType;

/// The function that rounds a result into an output of this `encoding`.
pub(crate) fn store(encoding: Encoding) -> String {
    let name = CType::of(encoding.element_type()).name;
    let statement = match encoding {
        Encoding::Float16 => "vstore_half_rte(value, 0, ADDRESS(half, grid, place, 0))".into(),
        Encoding::Bfloat16 => "*ADDRESS(ushort, grid, place, 0) = to_bfloat16(value)".into(),
        Encoding::Plain(_) => format!("*ADDRESS({name}, grid, place, 0) = value"),
        other => unreachable!("no output holds {other}"),
    };
    format!("INLINE void store(const Grid *grid, Place place, {name} value) {{ {statement}; }}\n")
}

/// The form of the function that reads one input. Calls are told apart by this, and only a new form
/// is written as text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Loader {
    function: &'static str,
    terms: Vec<(ElementType, Term)>,
    value: usize,
    conditions: Vec<usize>,
}

/// An [`Action`] with its numbers left to the grid, so that the text fits any values of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Term {
    Load(Leaf),
    Gather { leaf: Leaf, index: usize, rows: Constant, stride: Constant },
    Constant(Constant),
    Widen(usize),
    Abs(usize),
    Binary(Binary, usize, usize),
    Between(usize, [Constant; 2]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Leaf {
    operand: usize,
    encoding: Encoding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Constant {
    position: usize,
    element: ElementType,
}

impl Loader {
    /// The first leaf of `source` is the operand `first_leaf`. Its numbers are added to `constants`.
    pub fn new(
        function: &'static str,
        source: &Source,
        first_leaf: usize,
        constants: &mut Vec<u64>,
    ) -> Self {
        let leaf =
            |at: usize| Leaf { operand: first_leaf + at, encoding: source.leaves[at].encoding };
        let mut constant = |value: Scalar| {
            constants.push(value.to_bits());
            Constant { position: constants.len() - 1, element: value.element_type() }
        };
        let mut term = |action| match action {
            Action::Load(at) => Term::Load(leaf(at)),
            Action::Gather { leaf: at, index, rows, stride } => {
                let bytes = stride as i64 * leaf(at).encoding.width() as i64;
                let [rows, stride] = [rows as i64, bytes].map(|number| constant(number.into()));
                Term::Gather { leaf: leaf(at), index, rows, stride }
            }
            Action::Constant(value) => Term::Constant(constant(value)),
            Action::Widen(step) => Term::Widen(step),
            Action::Abs(step) => Term::Abs(step),
            Action::Binary(operation, a, b) => Term::Binary(operation, a, b),
            Action::Between(step, bounds) => Term::Between(step, bounds.map(&mut constant)),
        };
        let terms = source.steps.iter().map(|&Step { element, action }| (element, term(action)));
        let conditions = source.conditions.clone();
        Self { function, terms: terms.collect(), value: source.value, conditions }
    }

    /// Refuses a device on which the steps would give other bits.
    pub fn check(&self, limits: &Limits) -> Result<()> {
        self.terms.iter().try_for_each(|&(element, _)| limits.check_type(element))?;
        if self.divides_floats() { limits.check_float_division() } else { Ok(()) }
    }

    pub fn divides_floats(&self) -> bool {
        let divides =
            |term: &_| matches!(term, (ElementType::F32, Term::Binary(Binary::DividedBy, ..)));
        self.terms.iter().any(divides)
    }

    pub fn text(&self) -> String {
        let Self { function, terms, value, conditions } = self;
        let mut text =
            format!("INLINE T {function}(const Grid *grid, Place place, bool *is_present) {{\n");
        for (number, &(element, term)) in terms.iter().enumerate() {
            let (name, value) = (CType::of(element).name, term.text(element));
            text += &format!("    const {name} s{number} = {value};\n");
        }
        let all: String = conditions.iter().map(|step| format!(" & (s{step} != 0)")).collect();
        text + &format!("    *is_present = true{all};\n    return s{value};\n}}\n")
    }
}

impl Term {
    fn text(self, element: ElementType) -> String {
        let CType { name, bits, .. } = CType::of(element);
        // Only unsigned arithmetic is defined to wrap, and narrow types would be promoted to int.
        let wide = if element.width() == 8 { "ulong" } else { "uint" };
        match self {
            Self::Load(leaf) => leaf.text("0"),
            Self::Gather { leaf, index, rows, stride } => {
                let [rows, stride] = [rows, stride].map(Constant::text);
                // An absent index has not been checked.
                leaf.text(&format!("((ulong)s{index} < (ulong){rows} ? s{index} : 0) * {stride}"))
            }
            Self::Constant(constant) => constant.text(),
            Self::Widen(step) => format!("s{step}"),
            Self::Abs(step) if element.is_float() => format!("fabs(s{step})"),
            Self::Abs(step) => {
                format!("s{step} < 0 ? as_{name}(({bits})-({wide})s{step}) : s{step}")
            }
            Self::Binary(operation, a, b) => {
                let sign = match operation {
                    Binary::Plus => '+',
                    Binary::Minus => '-',
                    Binary::Times => '*',
                    Binary::DividedBy => '/',
                };
                match element.is_float() {
                    true => format!("s{a} {sign} s{b}"),
                    false => format!("as_{name}(({bits})(({wide})s{a} {sign} ({wide})s{b}))"),
                }
            }
            Self::Between(step, bounds) => {
                let [low, high] = bounds.map(Constant::text);
                format!("({low} <= s{step}) & (s{step} <= {high})")
            }
        }
    }
}

impl Leaf {
    /// The element that lies `offset` bytes from its place.
    fn text(self, offset: &str) -> String {
        let operand = self.operand;
        let at =
            |name| format!("(global {name} *)(ADDRESS(uchar, grid, place, {operand}) + {offset})");
        match self.encoding {
            Encoding::Plain(element) => format!("*{}", at(CType::of(element).name)),
            Encoding::Float16 => format!("vload_half(0, {})", at("half")),
            Encoding::Bfloat16 => format!("as_float((uint)*{} << 16)", at("ushort")),
            Encoding::U8 => format!("*{}", at("uchar")),
            Encoding::U16 => format!("*{}", at("ushort")),
            Encoding::U32 => format!("*{}", at("uint")),
            other => unreachable!("no array has a view of {other}"),
        }
    }
}

impl Constant {
    fn text(self) -> String {
        let CType { name, bits, .. } = CType::of(self.element);
        format!("as_{name}(({bits})grid->numbers.constants[{}])", self.position)
    }
}
