//! The registers behind `old(…)` and `h_x_k`.

use super::builder::{Builder, Cells, Memory};
use crate::declaration::Variable;
use crate::ir::Import;
use crate::model::Expressions;
use std::collections::BTreeMap;

/// For each variable and cell whose past is read, its past values, nearest first.
pub struct History(BTreeMap<(usize, usize), Vec<Memory>>);

impl History {
    /// Binds, in `import`, all that `expressions` read of the past.
    pub fn new(
        builder: &mut Builder,
        prefix: &str,
        variables: &[Variable],
        expressions: &Expressions,
        import: &mut Import,
    ) -> History {
        let mut lines = BTreeMap::<_, Vec<Memory>>::new();
        for (var, read) in expressions.terms.vars().zip(&expressions.reads).filter(|(_, read)| read.steps_ago > 0) {
            let (line, variable) = (lines.entry((read.variable, read.cell)).or_default(), &variables[read.variable]);
            for steps in line.len() + 1..=read.steps_ago {
                let name = format!("{prefix}.old{steps}.{}", variable.cell_name(read.cell));
                line.push(builder.memory(name, variable.ty.scalar.word(), variable.initial[read.cell]));
            }
            import.bind(var, line[read.steps_ago - 1].value);
        }
        History(lines)
    }

    /// `present` is by variable.
    pub fn shift(&self, builder: &mut Builder, present: &[Cells]) {
        for (&(variable, cell), line) in &self.0 {
            let newer = std::iter::once(present[variable][cell]).chain(line.iter().map(|memory| memory.value));
            line.iter().zip(newer).for_each(|(&memory, next)| builder.store(memory, next));
        }
    }
}
