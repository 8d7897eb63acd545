//! Writes the steps of a view as an OpenCL function. `kernels/grid.cl` has what the text refers to.

use tilefold::backend::{Action, Class, Function, Step};
use tilefold::{ElementType, Encoding, Result, Scalar};

use crate::device::Limits;
use crate::operand::Source;

/// The function that rounds a result into `output`. Only working memory holds scaled values as they are.
pub(crate) fn store(output: Encoding, is_scaled: bool, keeps_scaled: bool) -> String {
    let name = if keeps_scaled { "T" } else { CType::of(output.element_type()).name };
    let value = if is_scaled && !keeps_scaled { "rounded(value)" } else { "value" };
    let statement = match output {
        Encoding::Float16 => format!("vstore_half_rte({value}, 0, ADDRESS(half, grid, place, 0))"),
        Encoding::Bfloat16 => format!("*ADDRESS(ushort, grid, place, 0) = to_bfloat16({value})"),
        Encoding::Plain(_) => format!("*ADDRESS({name}, grid, place, 0) = {value}"),
        other => unreachable!("no output holds {other}"),
    };
    format!(
        "INLINE void store(const Grid *grid, Place place, {} value) {{ {statement}; }}\n",
        if is_scaled { "T" } else { name }
    )
}

/// The form of the function that reads one input. Calls are told apart by this, and only a new form
/// is written as text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Loader {
    function: &'static str,
    terms: Vec<(ElementType, Term)>,
    value: usize,
    condition: Option<usize>,
}

/// An [`Action`] with its numbers left to the grid, so that the text fits any values of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Term {
    Load(Leaf),
    Gather { leaf: Leaf, index: usize, rows: Constant, stride: Constant },
    Constant(Constant),
    Convert(usize),
    Apply(Function, ElementType, [usize; 3]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Leaf {
    operand: usize,
    encoding: Encoding,
    is_scaled: bool,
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
        let leaf = |at: usize| Leaf {
            operand: first_leaf + at,
            encoding: source.leaves[at].encoding,
            is_scaled: source.leaves[at].is_scaled,
        };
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
            Action::Convert(step) => Term::Convert(step),
            Action::Apply(function, domain, steps) => Term::Apply(function, domain, steps),
        };
        let terms =
            source.steps.iter().map(|&Step { element, action, .. }| (element, term(action)));
        Self { function, terms: terms.collect(), value: source.value, condition: source.condition }
    }

    /// Refuses a device on which the steps would give other bits.
    pub fn check(&self, limits: &Limits) -> Result<()> {
        self.terms.iter().try_for_each(|&(element, _)| limits.check_type(element))?;
        if self.divides_floats() { limits.check_float_division() } else { Ok(()) }
    }

    pub fn divides_floats(&self) -> bool {
        let divides = |&(element, term): &_| {
            element == ElementType::F32
                && matches!(term, Term::Apply(function, ..) if matches!(function, Function::DividedBy | Function::Sqrt) || Function::FORMULAS.contains(&function))
        };
        self.terms.iter().any(divides)
    }

    /// The function converts each value to `result`, and then passes it through the function `wrapper`.
    pub fn text(&self, result: ElementType, wrapper: &str) -> String {
        let Self { function, ref terms, value, condition } = *self;
        let head =
            format!("INLINE T {function}(const Grid *grid, Place place, bool *is_present) {{\n");
        if let [(_, Term::Load(Leaf { operand, is_scaled: true, .. }))] = terms[..] {
            return format!(
                "{head}    *is_present = true;\n    return *ADDRESS(T, grid, place, {operand});\n}}\n"
            );
        }
        let steps: String = (0..terms.len()).map(|step| self.statement(step)).collect();
        let is_present = condition.map_or("true".into(), |step| format!("s{step} != 0"));
        format!(
            "{head}{steps}    *is_present = {is_present};\n    return {wrapper}({});\n}}\n",
            self.converted(value, result)
        )
    }

    fn statement(&self, step: usize) -> String {
        let (element, term) = self.terms[step];
        let name = CType::of(element).name;
        let value = match term {
            Term::Load(leaf) => leaf.text("0"),
            Term::Gather { leaf, index, rows, stride } => {
                let ([rows, stride], index) =
                    ([rows, stride].map(Constant::text), self.converted(index, ElementType::I64));
                // An absent index has not been checked.
                leaf.text(&format!("((ulong){index} < (ulong){rows} ? {index} : 0) * {stride}"))
            }
            Term::Constant(constant) => constant.text(),
            Term::Convert(from) => self.converted(from, element),
            Term::Apply(function, domain, steps) => {
                return format!(
                    "    {name} s{step};\n{}",
                    self.application(step, function, domain, steps)
                );
            }
        };
        format!("    const {name} s{step} = {value};\n")
    }

    fn application(
        &self,
        step: usize,
        function: Function,
        domain: ElementType,
        steps: [usize; 3],
    ) -> String {
        // Only unsigned arithmetic is defined to wrap, and narrow types would be promoted to int.
        let wraps = function.class() == Class::Ring && !domain.is_float();
        let mut text = String::from("    {\n");
        for (at, (operand, from)) in
            ["a", "b", "c"].into_iter().zip(steps).take(function.arity()).enumerate()
        {
            let element = if at == 0 && function.class() == Class::Choice {
                ElementType::Bool
            } else {
                domain
            };
            let name =
                if wraps { ["uint", "ulong"][domain.width() / 8] } else { CType::of(element).name };
            text +=
                &format!("        const {name} {operand} = {};\n", self.converted(from, element));
        }
        let (CType { name, bits, .. }, [statements, formula]) =
            (CType::of(domain), function.text(domain));
        let result = if wraps { format!("as_{name}(({bits})({formula}))") } else { formula };
        text + &format!("{statements}        s{step} = {result};\n    }}\n")
    }

    /// The value of `step` as an `element`, as Rust's `as` gives it.
    fn converted(&self, step: usize, element: ElementType) -> String {
        let (own, CType { name, bits, .. }) = (self.terms[step].0, CType::of(element));
        match (own, element) {
            _ if own == element => format!("s{step}"),
            (ElementType::Bool, _) | (_, ElementType::Bool) => format!("({name})(s{step} != 0)"),
            _ if element.is_float() => format!("({name})s{step}"),
            // Some drivers' saturating conversions don't give 0 for NaN.
            _ if own.is_float() => {
                format!("(s{step} == s{step} ? convert_{name}_sat(s{step}) : 0)")
            }
            _ => format!("as_{name}(({bits})s{step})"),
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

/// A type in OpenCL C.
pub(crate) struct CType {
    pub name: &'static str,
    /// The unsigned integer of its width.
    pub bits: &'static str,
    pub lowest: &'static str,
    pub highest: &'static str,
}

impl CType {
    pub fn of(element: ElementType) -> Self {
        let (name, bits, lowest, highest) = match element {
            ElementType::I8 | ElementType::Bool => ("char", "uchar", "SCHAR_MIN", "SCHAR_MAX"),
            ElementType::I16 => ("short", "ushort", "SHRT_MIN", "SHRT_MAX"),
            ElementType::I32 => ("int", "uint", "INT_MIN", "INT_MAX"),
            ElementType::I64 => ("long", "ulong", "LONG_MIN", "LONG_MAX"),
            ElementType::F32 => ("float", "uint", "-INFINITY", "INFINITY"),
            ElementType::F64 => ("double", "ulong", "-INFINITY", "INFINITY"),
            other => unreachable!("no array of {other} can be made"),
        };
        Self { name, bits, lowest, highest }
    }
}
