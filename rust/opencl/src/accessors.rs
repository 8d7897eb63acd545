//! Writes the steps of a view as an OpenCL function. `kernels/grid.cl` has what the text refers to.

use tilefold::backend::{Action, Binary, Step};
use tilefold::{ElementType, Encoding, Result};

use crate::device::Limits;
use crate::operand::Source;
use crate::program::{CType, Program};

/// The function that rounds a result into an output of this `encoding`.
pub(crate) fn store(encoding: Encoding) -> String {
    let name = CType::of(encoding.element_type()).name;
    let statement = match encoding {
        Encoding::Float16 => "vstore_half_rte(value, 0, ADDRESS(half, grid, place, 0))".into(),
        Encoding::Bfloat16 => "*ADDRESS(ushort, grid, place, 0) = to_bfloat16(value)".into(),
        _ => format!("*ADDRESS({name}, grid, place, 0) = value"),
    };
    format!("INLINE void store(const Grid *grid, Place place, {name} value) {{ {statement}; }}\n")
}

/// Adds the function that reads one input to a program.
pub(crate) struct Loader<'a> {
    pub source: &'a Source,
    /// The operand that is the source's first leaf.
    pub first_leaf: usize,
    /// Takes the numbers that the text leaves to the grid, so that it fits any values of them.
    pub constants: &'a mut Vec<u64>,
}

impl Loader<'_> {
    pub fn write(mut self, function: &str, program: &mut Program, limits: &Limits) -> Result<()> {
        let Source { steps, value, conditions, .. } = self.source;
        let mut text =
            format!("INLINE T {function}(const Grid *grid, Place place, bool *is_present) {{\n");
        for (number, &step) in steps.iter().enumerate() {
            limits.check_type(step.element)?;
            if let (ElementType::F32, Action::Binary(Binary::DividedBy, ..)) =
                (step.element, step.action)
            {
                limits.check_float_division()?;
                program.divides_floats = true;
            }
            let (name, value) = (CType::of(step.element).name, self.expression(step));
            text += &format!("    const {name} s{number} = {value};\n");
        }
        let all: String = conditions.iter().map(|step| format!(" & (s{step} != 0)")).collect();
        text += &format!("    *is_present = true{all};\n    return s{value};\n}}\n");
        program.accessors += &text;
        Ok(())
    }

    fn expression(&mut self, Step { element, action }: Step) -> String {
        let CType { name, bits, .. } = CType::of(element);
        // Only unsigned arithmetic is defined to wrap, and narrow types would be promoted to int.
        let wide = if element.width() == 8 { "ulong" } else { "uint" };
        match action {
            Action::Load(leaf) => self.read(leaf, "0"),
            Action::Gather { leaf, index, rows, stride } => {
                let stride = stride * self.source.leaves[leaf].encoding.width() as isize;
                let rows = self.constant(ElementType::I64, rows as u64);
                let stride = self.constant(ElementType::I64, stride as u64);
                // An absent index has not been checked.
                self.read(
                    leaf,
                    &format!("((ulong)s{index} < (ulong){rows} ? s{index} : 0) * {stride}"),
                )
            }
            Action::Constant(value) => self.constant(element, value.to_bits()),
            Action::Widen(step) => format!("s{step}"),
            Action::Abs(step) if element.is_float() => format!("fabs(s{step})"),
            Action::Abs(step) => {
                format!("s{step} < 0 ? as_{name}(({bits})-({wide})s{step}) : s{step}")
            }
            Action::Binary(operation, a, b) => {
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
            Action::Between(step, bounds) => {
                let [low, high] =
                    bounds.map(|bound| self.constant(bound.element_type(), bound.to_bits()));
                format!("({low} <= s{step}) & (s{step} <= {high})")
            }
        }
    }

    /// The element of a leaf that lies `offset` bytes from its place.
    fn read(&self, leaf: usize, offset: &str) -> String {
        let operand = self.first_leaf + leaf;
        let at =
            |name| format!("(global {name} *)(ADDRESS(uchar, grid, place, {operand}) + {offset})");
        match self.source.leaves[leaf].encoding {
            Encoding::Plain(element) => format!("*{}", at(CType::of(element).name)),
            Encoding::Float16 => format!("vload_half(0, {})", at("half")),
            Encoding::Bfloat16 => format!("as_float((uint)*{} << 16)", at("ushort")),
            Encoding::U8 => format!("*{}", at("uchar")),
            Encoding::U16 => format!("*{}", at("ushort")),
            Encoding::U32 => format!("*{}", at("uint")),
            other => unreachable!("no array has a view of {other}"),
        }
    }

    fn constant(&mut self, element: ElementType, value: u64) -> String {
        let CType { name, bits, .. } = CType::of(element);
        self.constants.push(value);
        format!("as_{name}(({bits})grid->numbers.constants[{}])", self.constants.len() - 1)
    }
}
