//! A type of C as that of a port.

use super::{Qualified, Type, Types};
use cagen_declaration::{Scalar, Struct};
use std::sync::Arc;

/// The type for a port, or why there is none.
pub fn port_type(types: &Types, ty: &Qualified) -> Result<cagen_declaration::Type, String> {
    if types.shape(ty).is_none() {
        return Err("it is too large, or not supported".to_owned());
    }
    match part(types, ty, "it")? {
        ty if ty.innermost().to_string().is_empty() => Err("its struct has no name of its own".to_owned()),
        ty => Ok(ty),
    }
}

/// `what` names the part in a message.
fn part(types: &Types, ty: &Qualified, what: &str) -> Result<cagen_declaration::Type, String> {
    let refuse = |why: &str| Err(format!("{what} is {why}"));
    Ok(match &ty.ty {
        _ if ty.qualifiers.volatile || ty.qualifiers.constant => return refuse("`const` or `volatile`"),
        Type::Bool => cagen_declaration::Type::Scalar(Scalar::Bool),
        Type::Int(integer) if integer.word.bits <= 64 => cagen_declaration::Type::Scalar(Scalar::Int(integer.word)),
        Type::Array(element, Some(length @ 1..)) => {
            cagen_declaration::Type::Array(Arc::new(part(types, &(**element).clone().into(), what)?), *length as usize)
        }
        Type::Record(id) if types.record(*id).is_union => return refuse("a union"),
        Type::Record(id) if !types.fields(*id).is_empty() => {
            let fields = types.fields(*id).iter().map(|field| match (field.name.as_str(), field.width) {
                ("", _) => Err(format!("{what} has a member without a name")),
                (name, Some(_)) => Err(format!("`{name}` is a bit-field")),
                (name, None) => Ok((name.to_owned(), part(types, &field.ty, &format!("`{name}`"))?)),
            });
            let name = types.record(*id).name.clone().unwrap_or_default();
            cagen_declaration::Type::Struct(Arc::new(Struct::new(name, fields.collect::<Result<_, String>>()?)))
        }
        Type::Pointer(_) => return refuse("a pointer"),
        float @ Type::Float(_) => match types.format(float) {
            Some(format) => cagen_declaration::Type::Scalar(Scalar::Float(format)),
            None => return refuse("a floating-point number of more than 64 bits"),
        },
        _ => return refuse("empty, or not supported"),
    })
}
