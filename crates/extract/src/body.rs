//! A reactor's C as a function. It works on copies of the variables, so that they can have the model's names.

use super::fields::Fields;
use cagen_cfront::BodyId;
use cagen_declaration::{Role, Variable};
use cagen_emit::c::expression::scalar_name;
use cagen_emit::c::layout;
use cagen_emit::c::unit_text::UnitText;
use cagen_model::Model;
use minijinja::{Value, context};
use std::collections::BTreeSet;

#[derive(Default)]
struct Function {
    arguments: Vec<String>,
    types: Vec<String>,
    parameters: Vec<String>,
    /// Statements before `init`, which does not see the inputs, before the body, and after it.
    load: Vec<String>,
    inputs: Vec<String>,
    store: Vec<String>,
}

impl Function {
    fn pass(&mut self, ty: String, parameter: &str, argument: String) {
        self.parameters.push(format!("{ty}{}{parameter}", if ty.ends_with('*') { "" } else { " " }));
        self.types.push(ty);
        self.arguments.push(argument);
    }
}

/// For the templates. `name` is that of the function.
pub fn function(model: &Model, id: BodyId, name: &str, fields: &Fields, text: &UnitText, p: &str) -> Value {
    let body = &model.bodies[id.0];
    let has_cells = model.each_target().any(|it| !it.program.state(id).cells.is_empty());
    // Such C may keep the address of a variable for a later step.
    let storage = if has_cells || body.init.is_some() || !body.c_state.is_empty() { "static " } else { "" };
    let (mut function, mut cell_types) = (Function::default(), BTreeSet::new());
    let (function_name, mut aliases) = (name, Vec::new());
    let copy = |to: &str, from: &str, object: &str| format!("{p}copy({to}, {from}, sizeof {object});");
    for (Variable { name, role, ty, .. }, field) in body.variables.iter().zip(&fields.variables) {
        let is_input = *role == Role::Input;
        // The user's C may hide or replace a type's usual name.
        let element = match ty.innermost().as_scalar() {
            Some(scalar) => format!("{p}{}", scalar_name(scalar)),
            None => {
                let alias = format!("{function_name}_type_of_{name}");
                aliases.push(format!("{} {alias}", ty.innermost()));
                alias
            }
        };
        let storage = if is_input { "" } else { storage };
        let declared = format!("{storage}{element} {name}{}", ty.dimensions());
        let mut loads = Vec::new();
        for (index, piece) in layout::pieces(ty).into_iter().enumerate() {
            let (at, part) = (layout::parameter(p, name, index), format!("{name}{}", piece.path));
            cell_types.insert(scalar_name(piece.ty.cell(0)));
            let address = format!("&state->{field}{}{}", piece.path, piece.ty.path(0, None));
            function.pass(format!("{p}{} *", scalar_name(piece.ty.cell(0))), &at, address);
            let (load, store) = match piece.length() {
                None => (format!("{part} = *{at};"), format!("*{at} = {part};")),
                Some(_) => (copy(&part, &at, &part), copy(&at, &part, &part)),
            };
            if !piece.path.is_empty() {
                let bytes = piece.ty.cells() * usize::from(piece.word().bits.div_ceil(8));
                loads.push(format!("_Static_assert(sizeof {part} == {bytes}, \"{part} has another size here\");"));
            }
            loads.push(load);
            function.store.extend((!is_input).then_some(store));
        }
        let before = if is_input { &mut function.inputs } else { &mut function.load };
        before.push(match ty.as_scalar() {
            Some(_) if storage.is_empty() => format!("{element} {}", loads[0]),
            _ => format!("{declared}; {}", loads.join(" ")),
        });
    }
    let mut c_state = Vec::new();
    for (index, (state, (field, size))) in body.c_state.iter().zip(&fields.c_state).enumerate() {
        let (variable, at) = (&state.name, format!("{p}at_{}", state.name));
        let length = state.length.map_or(String::new(), |length| format!("[{length}]"));
        let ty = format!("{name}_type_{index}");
        c_state.push(context! { ty => ty.as_str(), declared => format!("{} {ty}{length}", state.type_name), size });
        function.pass("void *".into(), &at, format!("state->{field}"));
        function.load.push(format!("static {ty} {variable}; {}", copy(&format!("(void *)&{variable}"), &at, variable)));
        function.store.push(copy(&at, &format!("(void *)&{variable}"), variable));
    }
    if let Some(started) = &fields.started {
        function.pass("_Bool *".into(), &format!("{p}started"), format!("&state->{started}"));
    }
    let macros: BTreeSet<_> = model.each_target().flat_map(|it| it.program.body_macros(id)).cloned().collect();
    let Function { arguments, types, parameters, load, inputs, store } = function;
    context! {
        name, arguments, types, parameters, load, inputs, store, c_state, aliases,
        cell_types => Vec::from_iter(cell_types),
        macros => Vec::from_iter(macros),
        init => body.init.map(|init| text.paste(init)),
        text => text.paste(body.text),
    }
}
