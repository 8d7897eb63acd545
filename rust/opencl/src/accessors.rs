//! Writes the steps of a view as an OpenCL function. `kernels/grid.cl` has what the text refers to.

use tilefold::backend::{Action, Class, Function};
use tilefold::{ElementType, Encoding, Result, Scalar};

use crate::{device::Limits, operand::*};

/// The function that rounds a result into `output`. Only working memory holds scaled values as they are.
pub(crate) fn store(output: Encoding, is_scaled: bool, keeps_scaled: bool) -> String {
    let name = if keeps_scaled { "T" } else { c_type(output.element_type()) };
    let value = if is_scaled && !keeps_scaled { "rounded(value)" } else { "value" };
    let statement = match output {
        Encoding::Float16 => format!("vstore_half_rte({value}, 0, ADDRESS(half, grid, place, 0))"),
        Encoding::Bfloat16 => format!("*ADDRESS(ushort, grid, place, 0) = to_bfloat16({value})"),
        Encoding::Plain(_) => format!("*ADDRESS({name}, grid, place, 0) = {value}"),
        other => unreachable!("no output holds {other}"),
    };
    let given = if is_scaled { "T" } else { name };
    format!("INLINE void store(const Grid *grid, Place place, {given} value) {{ {statement}; }}\n")
}

/// The form of the function that reads one input. Calls are told apart by this, and only a new form
/// is written as text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Loader {
    /// Each step's type, its action with zeros for numbers, so that the text fits any values of them,
    /// and the position of those among the grid's constants.
    steps: Vec<(ElementType, Action, usize)>,
    value: usize,
    condition: Option<usize>,
    leaves: Few<Encoding>,
    first_leaf: usize,
    /// Whether it reads the totals of a product as they are.
    is_scaled: bool,
}

impl Loader {
    /// The first leaf of `source` is the operand `first_leaf`. Its numbers are added to `constants`.
    pub fn new(source: &Source, first_leaf: usize, constants: &mut Vec<u64>) -> Self {
        let leaves: Few<_> = source.leaves.iter().map(|leaf| leaf.encoding).collect();
        let mut steps = Vec::with_capacity(source.steps.len());
        for step in &source.steps {
            let (mut action, position) = (step.action, constants.len());
            if let Action::Gather { leaf, index, rows, stride } = action {
                constants.extend([rows as u64, (stride * leaves[leaf].width() as isize) as u64]);
                action = Action::Gather { leaf, index, rows: 0, stride: 0 };
            } else if let Action::Constant(value) = &mut action {
                constants.push(value.to_bits());
                *value = Scalar::from_bits(step.element, 0);
            }
            steps.push((step.element, action, position));
        }
        let Source { value, condition, .. } = *source;
        let is_scaled = source.is_stored() && source.leaves[0].is_scaled;
        Self { steps, value, condition, leaves, first_leaf, is_scaled }
    }

    /// Refuses a device on which the steps would give other bits.
    pub fn check(&self, limits: &Limits) -> Result<()> {
        self.steps.iter().try_for_each(|&(element, ..)| limits.check_type(element))?;
        if self.divides_floats() { limits.check_float_division() } else { Ok(()) }
    }

    pub fn divides_floats(&self) -> bool {
        self.steps.iter().any(|step| match step {
            (ElementType::F32, Action::Apply(Function::DividedBy | Function::Sqrt, ..), _) => true,
            (ElementType::F32, Action::Apply(other, ..), _) => Function::FORMULAS.contains(other),
            _ => false,
        })
    }

    /// The `function` converts each value to `result`, and then passes it through the function `wrapper`.
    pub fn text(&self, function: &str, result: ElementType, wrapper: &str) -> String {
        let (steps, value) = if self.is_scaled {
            (String::new(), format!("*ADDRESS(T, grid, place, {})", self.first_leaf))
        } else {
            let steps = (0..self.steps.len()).map(|step| self.statement(step)).collect();
            (steps, format!("{wrapper}({})", self.converted(self.value, result)))
        };
        let is_present = self.condition.map_or("true".into(), |step| format!("s{step} != 0"));
        let head = format!("T {function}(const Grid *grid, Place place, bool *is_present)");
        format!("INLINE {head} {{\n{steps}*is_present = {is_present};\nreturn {value};\n}}\n")
    }

    fn statement(&self, step: usize) -> String {
        let (element, action, position) = self.steps[step];
        let name = c_type(element);
        let constant = |at| format!("grid->numbers.constants[{}]", position + at);
        let value = match action {
            Action::Load(leaf) => self.element(leaf, "0"),
            Action::Gather { leaf, index, .. } => {
                let index = self.converted(index, ElementType::I64);
                // An absent index has not been checked.
                let row = format!("((ulong){index} < {} ? {index} : 0)", constant(0));
                self.element(leaf, &format!("{row} * as_long({})", constant(1)))
            }
            Action::Constant(_) => from_bits(element, &constant(0)),
            Action::Convert(from) => self.converted(from, element),
            Action::Apply(function, domain, steps) => {
                let (statements, value) = self.applied(function, domain, steps);
                return format!("{name} s{step};\n{{\n{statements}s{step} = {value};\n}}\n");
            }
        };
        format!("const {name} s{step} = {value};\n")
    }

    /// The statements that prepare a function's value, and that value.
    fn applied(&self, function: Function, domain: ElementType, of: [usize; 3]) -> (String, String) {
        // Only unsigned arithmetic is defined to wrap, and narrow types would be promoted to int.
        let wraps = function.class() == Class::Ring && !domain.is_float();
        let mut text = String::new();
        for (operand, from) in ["a", "b", "c"].into_iter().zip(of).take(function.arity()) {
            let is_mask = operand == "a" && function.class() == Class::Choice;
            let element = if is_mask { ElementType::Bool } else { domain };
            let name = if wraps { ["uint", "ulong"][domain.width() / 8] } else { c_type(element) };
            text += &format!("const {name} {operand} = {};\n", self.converted(from, element));
        }
        let [statements, formula] = function.text(domain);
        (text + &statements, if wraps { from_bits(domain, &formula) } else { formula })
    }

    /// The value of `step` as an `element`, as Rust's `as` gives it.
    fn converted(&self, step: usize, element: ElementType) -> String {
        let (own, name, value) = (self.steps[step].0, c_type(element), format!("s{step}"));
        match (own, element) {
            _ if own == element => value,
            (ElementType::Bool, _) | (_, ElementType::Bool) => format!("({name})({value} != 0)"),
            _ if element.is_float() => format!("({name}){value}"),
            _ if !own.is_float() => from_bits(element, &value),
            // Some drivers' saturating conversions don't give 0 for NaN.
            _ => format!("({value} == {value} ? convert_{name}_sat({value}) : 0)"),
        }
    }

    /// The element of a leaf that lies `offset` bytes from its place.
    fn element(&self, leaf: usize, offset: &str) -> String {
        let address = format!("ADDRESS(uchar, grid, place, {}) + {offset}", self.first_leaf + leaf);
        let at = |name| format!("(global {name} *)({address})");
        match self.leaves[leaf] {
            Encoding::Plain(element) => format!("*{}", at(c_type(element))),
            Encoding::Float16 => format!("vload_half(0, {})", at("half")),
            Encoding::Bfloat16 => format!("as_float((uint)*{} << 16)", at("ushort")),
            Encoding::U8 => format!("*{}", at("uchar")),
            Encoding::U16 => format!("*{}", at("ushort")),
            Encoding::U32 => format!("*{}", at("uint")),
            other => unreachable!("no array has a view of {other}"),
        }
    }
}

/// The name of a type in OpenCL C.
pub(crate) fn c_type(element: ElementType) -> &'static str {
    match element {
        ElementType::F32 => "float",
        ElementType::F64 => "double",
        integer => &c_bits(integer)["u".len()..],
    }
}

/// The unsigned integer that is as wide as `element`.
pub(crate) fn c_bits(element: ElementType) -> &'static str {
    ["uchar", "ushort", "uint", "ulong"][element.width().ilog2() as usize]
}

/// The `element` that has the lowest bits of an integer.
fn from_bits(element: ElementType, integer: &str) -> String {
    format!("as_{}(({})({integer}))", c_type(element), c_bits(element))
}
