//! Arrays and structs of a model in generated C.

use super::expression::scalar_name;
use cagen_declaration::Type;
use cagen_ir::Word;

/// A scalar or an array of scalars inside a variable. Generated functions pass each by itself, so that they can be
/// declared without the model's C.
pub struct Piece<'a> {
    /// What follows the variable's name, such as `[1].wheel`.
    pub path: String,
    pub ty: &'a Type,
}

impl Piece<'_> {
    pub fn word(&self) -> Word {
        self.ty.cell(0).word()
    }

    /// For an array of any dimension, the number of its cells.
    pub fn length(&self) -> Option<usize> {
        self.ty.as_scalar().is_none().then(|| self.ty.cells())
    }
}

/// In the order of the cells.
pub fn pieces(ty: &Type) -> Vec<Piece<'_>> {
    let parts: Vec<(String, &Type)> = match ty {
        Type::Struct(declared) => declared.fields.iter().map(|(name, _, ty)| (format!(".{name}"), ty)).collect(),
        Type::Array(element, length) if ty.innermost().as_scalar().is_none() => {
            (0..*length).map(|index| (format!("[{index}]"), &**element)).collect()
        }
        _ => return vec![Piece { path: String::new(), ty }],
    };
    let within = |(outer, part): (String, _)| {
        pieces(part).into_iter().map(move |piece| Piece { path: format!("{outer}{}", piece.path), ..piece })
    };
    parts.into_iter().flat_map(within).collect()
}

/// The name of the parameter for a variable's piece with this index.
pub fn parameter(prefix: &str, variable: &str, index: usize) -> String {
    if index == 0 { format!("{prefix}at_{variable}") } else { format!("{prefix}at{index}_{variable}") }
}

/// A declaration of `name` with the cells of a type. A struct is spelled out, so it needs none of the model's C.
pub fn declaration(ty: &Type, name: &str) -> String {
    match ty {
        Type::Scalar(scalar) => format!("{} {name}", scalar_name(scalar)),
        Type::Array(element, length) => declaration(element, &format!("{name}[{length}]")),
        Type::Struct(declared) => {
            let fields: String =
                declared.fields.iter().map(|(field, _, ty)| format!("{}; ", declaration(ty, field))).collect();
            format!("struct {{ {fields}}} {name}")
        }
    }
}
