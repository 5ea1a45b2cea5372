//! Types as C text that is right on all of a model's targets.
//!
//! Typedefs are gone from the tree, and a `uint32_t` is an `unsigned int` on one target and an `unsigned long` on
//! another. So the wrapper is drafted once for each target, and each integer keeps the names that fitted it every time.

use crate::target::IntType;
use crate::types::{Flavour, Integer, Qualified, Signature, Type, Types, word_name};
use cagen_declaration::Scalar;
use cagen_ir::Word;
use std::collections::BTreeSet;

/// The integers of the drafts so far, in the order in which each spells them.
#[derive(Default)]
pub struct Spellings(Vec<(Vec<String>, Word)>);

pub struct Speller<'a> {
    types: &'a Types,
    known: &'a mut Spellings,
    next: usize,
    /// The tags, typedefs and enumerators that the text needs.
    pub needed: BTreeSet<String>,
}

pub struct Number {
    pub in_c: String,
    /// A type of the model that holds all its values.
    pub in_model: String,
}

impl Number {
    /// Whether a pointer to a port will do for a pointer to it.
    pub fn is_port(&self) -> bool {
        self.in_c == format!("{}_t", self.in_model) || self.in_c == self.in_model && self.in_c != "char"
    }
}

impl<'a> Speller<'a> {
    pub fn new(types: &'a Types, known: &'a mut Spellings) -> Speller<'a> {
        Speller { types, known, next: 0, needed: BTreeSet::new() }
    }

    pub fn number(&mut self, ty: &Type) -> Number {
        let &Type::Int(Integer { rank, word, flavour }) = ty else {
            let name = self.types.name(ty);
            return Number { in_model: name.trim_start_matches("long ").to_owned(), in_c: name };
        };
        if flavour == Flavour::PlainChar {
            return Number { in_c: "char".to_owned(), in_model: "char".to_owned() };
        }
        let (own, model) = (IntType { rank, signed: word.signed }, &self.types.model);
        // That of a bit-field is narrower.
        let word = model.word(own);
        let mut names = Vec::from_iter((model.exact(word) == Some(own)).then(|| word_name(word)));
        names.push(self.types.name(&self.types.integer(own)));
        names.extend((model.size_t() == own).then(|| "size_t".to_owned()));
        if self.next == self.known.0.len() {
            self.known.0.push((names.clone(), word));
        }
        let (fitting, widest) = &mut self.known.0[self.next];
        self.next += 1;
        fitting.retain(|name| names.contains(name));
        *widest = Word { bits: widest.bits.max(word.bits), ..word };
        let (in_model, in_c) = (Scalar::Int(*widest).to_string(), fitting.first().unwrap_or(&names[0]).clone());
        let name = if let Flavour::Enum(id) = flavour { self.types.enum_name(id) } else { None };
        Number { in_c: name.map_or(in_c, |name| self.need(name)), in_model }
    }

    pub fn need(&mut self, name: &str) -> String {
        self.needed.extend(name.rsplit(' ').next().map(str::to_owned));
        name.to_owned()
    }

    /// Declares `inner`, which may be empty.
    pub fn declare(&mut self, Qualified { ty, qualifiers }: &Qualified, inner: &str) -> String {
        let words = [(qualifiers.constant, "const "), (qualifiers.volatile, "volatile ")];
        let words: String = words.into_iter().filter_map(|(applies, word)| applies.then_some(word)).collect();
        let base = match ty {
            Type::Pointer(pointee) if matches!(pointee.ty, Type::Array(..) | Type::Function(_)) => {
                return self.declare(pointee, &format!("(*{words}{inner})"));
            }
            Type::Pointer(pointee) => return self.declare(pointee, &format!("*{words}{inner}")),
            Type::Array(element, length) => {
                let element = Qualified { ty: (**element).clone(), qualifiers: *qualifiers };
                return self
                    .declare(&element, &format!("{inner}[{}]", length.map_or(String::new(), |it| it.to_string())));
            }
            &Type::Function(signature) => return self.function(self.types.signature(signature), inner, &[]),
            Type::Record(_) => self.need(&self.types.name(ty)),
            _ => self.number(ty).in_c,
        };
        format!("{words}{base} {inner}").trim_end().to_owned()
    }

    pub fn function(&mut self, signature: &Signature, name: &str, parameters: &[&str]) -> String {
        let named = signature.parameters.iter().flatten().zip(parameters.iter().copied().chain(std::iter::repeat("")));
        let mut list: Vec<_> = named.map(|(ty, name)| self.declare(&ty.clone().into(), name)).collect();
        list.extend(signature.variadic.then(|| "...".to_owned()));
        let list = if list.is_empty() { "void".to_owned() } else { list.join(", ") };
        self.declare(&signature.result.clone().into(), &format!("{name}({list})"))
    }
}
