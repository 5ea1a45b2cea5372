//! One step of a contract's run-time monitor.

use super::fields::{Fields, cell};
use cagen_declaration::{Role, Scalar, Type, Variable};
use cagen_emit::c::expression::{Block, Expr, type_name};
use cagen_emit::c::float;
use cagen_emit::printer::Printer;
use cagen_emit::text::quote;
use cagen_ir::{Format, Term, Var, Word};
use cagen_model::{Contract, ContractId, Model, Selection};
use cagen_obligation::{Action, Step};
use cagen_source::Diagnostic;
use minijinja::{Value, context};

/// The monitor's struct, and what the templates need for its step.
pub fn monitor(model: &Model, id: ContractId, selection: &Selection) -> Result<(Fields, Value), Diagnostic> {
    let (contract, step) = (model.contract(id), cagen_obligation::monitoring(model, id, selection)?);
    let mut fields = Fields::new(&contract.variables, &[]);
    let mut add = |name: &str, word: Word, initial: i128, comment: &str| {
        let (field, scalar) = (fields.fresh(name), Scalar::of(word, None));
        let (ty, span) = (Type::Scalar(scalar), contract.span);
        let variable = Variable { initial: vec![initial], ..Variable::new(field.clone(), Role::State, ty, span) };
        fields.add_variable(&field, &variable, comment.to_owned());
        field
    };
    let released = add("released", Word::BOOL, 0, "an assumption has failed, so the contract demands nothing any more");
    let violated = add("violated", Word::BOOL, 0, "a guarantee has failed");
    let registers = step.registers.iter().map(|register| {
        let name = own_name(contract, &step, register.var);
        let comment = if name.starts_with("mode.") { "the mode is active" } else { "an earlier value" };
        add(name, step.terms.word(register.var), register.initial, comment)
    });
    let registers: Vec<String> = registers.collect();

    let view = &step.monitors[0];
    let ghosts = contract.ghosts.iter().map(|ghost| {
        let name = &contract.variables[ghost.variable].name;
        let signal = step.signals.iter().rfind(|signal| signal.name == *name).expect("a ghost is shown");
        (&fields.variables[ghost.variable], signal.value, signal.ty.word(), signal.ty.format())
    });
    // The oldest values move first, so that each is read before it is replaced.
    let moves =
        step.registers.iter().zip(&registers).rev().map(|(it, field)| (field, it.next, step.terms.word(it.var), None));
    let stores: Vec<(&String, Term, Word, Option<Format>)> = ghosts.chain(moves).collect();
    let definitions = step.actions.iter().filter_map(|action| match *action {
        Action::Define { var, value, origin } => Some((var, value, origin)),
        _ => None,
    });
    let roots = stores.iter().map(|store| store.1).chain(definitions.clone().map(|it| it.1));
    let mut printer = Printer::new(Block::for_int_bits(16), &step.terms, roots.chain([view.released, view.kept]));
    printer.notation.names.reserve("state");
    let mut bind = |var: Var, field: &str, format| {
        printer.bind(var, Expr::variable(float::ordinal(format, &format!("state->{field}")), step.terms.word(var)))
    };
    step.registers.iter().zip(&registers).for_each(|(register, field)| bind(register.var, field, None));
    step.choices().zip(port_cells(contract, &fields)).for_each(|(var, (field, format))| bind(var, &field, format));

    for (var, value, origin) in definitions {
        let (name, word) = (printer.notation.names.fresh(own_name(contract, &step, var)), step.terms.word(var));
        printer.notation.lines.extend(origin.map(|origin| format!("/* {} */", quote(&model.sources, origin))));
        let value = printer.define(var, value, Expr::variable(&name, word)).stored(step.terms.range(value), word);
        printer.notation.lines.push(format!("const {} {name} = {value};", type_name(word)));
        if !printer.reads(var) {
            printer.notation.lines.push(format!("(void){name};"));
        }
    }
    let [is_released, is_kept] = [view.released, view.kept].map(|term| printer.print(term).condition());
    let mut assignments = vec![
        format!("state->{released} = {is_released};"),
        format!("state->{violated} = !state->{released} && {};", is_kept.negated()),
    ];
    for (field, value, word, format) in stores {
        let value = printer.print(value).stored(step.terms.range(value), word).to_string();
        assignments.push(format!("state->{field} = {};", float::real(format, &value)));
    }
    let step = [printer.notation.lines, assignments].concat();
    let floats = float::definitions(&step.concat(), type_name);
    Ok((fields, context! { step, floats, released, violated }))
}

/// Without the contract's name before it.
fn own_name<'a>(contract: &Contract, step: &'a Step, var: Var) -> &'a str {
    &step.name(var)[contract.name.len() + 1..]
}

/// In the order in which a monitoring step chooses them.
fn port_cells<'a>(contract: &'a Contract, fields: &'a Fields) -> impl Iterator<Item = (String, Option<Format>)> + 'a {
    let with_role = move |role| contract.variables.iter().zip(&fields.variables).filter(move |(it, _)| it.role == role);
    let ports = [Role::Input, Role::Output].into_iter().flat_map(with_role);
    ports.flat_map(|(variable, field)| {
        (0..variable.ty.cells()).map(move |index| (cell(field, variable, index), variable.ty.cell(index).format()))
    })
}
