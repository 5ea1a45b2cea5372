//! C's types on LP64. An object is a row of cells, one for each integer or pointer in it.

use crate::declaration;
use crate::ir::Word;
use rustc_hash::FxHashMap;
use std::sync::Arc;

pub const INT: Word = Word::signed(32);
pub const LONG: Word = Word::signed(64);
pub const SIZE: Word = Word::unsigned(64);
const POINTER_BYTES: u64 = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Void,
    Bool,
    /// Also an enum or a bit-field.
    Int(Word),
    Pointer(Arc<Qualified>),
    /// A length of 0 is not known yet.
    Array(Arc<Type>, usize),
    Struct(StructId),
    Function(Arc<Signature>),
    /// Outside the subset, for this reason. Nothing more is checked about such a value, and using it gives up.
    Other(&'static str),
}

/// The qualifiers of an array are those of its elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Qualified {
    pub ty: Type,
    pub constant: bool,
    pub volatile: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub result: Type,
    /// Absent for `f()`, which says nothing about them.
    pub parameters: Option<Vec<Type>>,
    pub variadic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StructId(pub usize);

#[derive(Debug)]
pub struct Struct {
    /// Such as `struct point`; without a tag, its first typedef.
    pub name: Option<String>,
    pub contents: Contents,
}

#[derive(Debug)]
pub enum Contents {
    Incomplete,
    Fields {
        fields: Vec<Field>,
        /// For each member's name, the field that is it or has it.
        positions: FxHashMap<String, usize>,
        cells: usize,
        layout: Option<Layout>,
        has_volatile: bool,
    },
    /// It takes one cell, so that it can be declared and passed on.
    Other(&'static str),
}

#[derive(Clone, Debug)]
pub struct Field {
    /// Empty for an anonymous struct, whose members count as those of the struct around it.
    pub name: String,
    pub ty: Qualified,
    /// In cells.
    pub offset: usize,
    pub is_bit_field: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub bytes: u64,
    pub alignment: u64,
}

impl From<Type> for Qualified {
    fn from(ty: Type) -> Qualified {
        Qualified { ty, constant: false, volatile: false }
    }
}

impl From<&declaration::Type> for Type {
    fn from(ty: &declaration::Type) -> Type {
        let scalar = if ty.scalar == declaration::Scalar::Bool { Type::Bool } else { Type::Int(ty.scalar.word()) };
        ty.length.into_iter().fold(scalar, |element, length| Type::Array(Arc::new(element), length))
    }
}

impl Signature {
    pub const UNSTATED: Signature = Signature { result: Type::Void, parameters: None, variadic: false };
}

impl Field {
    pub fn anonymous_struct(&self) -> Option<StructId> {
        if let (Type::Struct(id), "") = (&self.ty.ty, self.name.as_str()) { Some(*id) } else { None }
    }
}

impl Type {
    pub fn word(&self) -> Option<Word> {
        match self {
            Type::Bool => Some(Word::BOOL),
            Type::Int(word) => Some(*word),
            _ => None,
        }
    }

    /// The word of an integer after the integer promotions.
    pub fn promoted(&self) -> Option<Word> {
        self.word().map(|word| if word.bits < INT.bits { INT } else { word })
    }

    pub fn pointee(&self) -> Option<&Qualified> {
        if let Type::Pointer(pointee) = self { Some(pointee) } else { None }
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self, Type::Array(..) | Type::Struct(_))
    }

    /// How many pointer, array and function types are stacked here.
    pub fn depth(&self) -> usize {
        match self {
            Type::Pointer(pointee) => 1 + pointee.ty.depth(),
            Type::Array(element, _) => 1 + element.depth(),
            Type::Function(signature) => 1 + signature.result.depth(),
            _ => 0,
        }
    }
}

/// The usual arithmetic conversions, of promoted words.
pub fn common(a: Word, b: Word) -> Word {
    match a.bits.cmp(&b.bits) {
        std::cmp::Ordering::Less => b,
        std::cmp::Ordering::Equal => Word { bits: a.bits, signed: a.signed && b.signed },
        std::cmp::Ordering::Greater => a,
    }
}

pub fn word_name(word: Word) -> String {
    if word == INT { "int".to_owned() } else { format!("{}_t", declaration::Scalar::Int(word)) }
}

#[derive(Debug, Default)]
pub struct Structs(pub Vec<Struct>);

impl Structs {
    pub fn contents(&self, id: StructId) -> &Contents {
        &self.0[id.0].contents
    }

    pub fn fields(&self, id: StructId) -> &[Field] {
        if let Contents::Fields { fields, .. } = self.contents(id) { fields } else { &[] }
    }

    fn positions(&self, id: StructId) -> Option<&FxHashMap<String, usize>> {
        if let Contents::Fields { positions, .. } = self.contents(id) { Some(positions) } else { None }
    }

    /// The positions of the fields that lead to a member.
    pub fn path(&self, id: StructId, name: &str) -> Option<Vec<usize>> {
        let position = *self.positions(id)?.get(name)?;
        let rest = self.fields(id)[position].anonymous_struct().and_then(|inner| self.path(inner, name));
        Some([vec![position], rest.unwrap_or_default()].concat())
    }

    pub fn member_names(&self, id: StructId) -> impl Iterator<Item = &str> {
        self.positions(id).into_iter().flat_map(|positions| positions.keys()).map(String::as_str)
    }

    /// Why the values of this type cannot be looked into.
    pub fn unsupported(&self, ty: &Type) -> Option<&'static str> {
        match ty {
            Type::Other(reason) => Some(reason),
            Type::Struct(id) => {
                if let Contents::Other(reason) = self.contents(*id) {
                    Some(reason)
                } else {
                    None
                }
            }
            _ => None,
        }
    }

    pub fn is_complete(&self, ty: &Type) -> bool {
        match ty {
            Type::Void | Type::Function(_) | Type::Array(_, 0) => false,
            Type::Struct(id) => !matches!(self.contents(*id), Contents::Incomplete),
            _ => true,
        }
    }

    pub fn has_volatile(&self, ty: &Type) -> bool {
        match ty {
            Type::Array(element, _) => self.has_volatile(element),
            Type::Struct(id) => matches!(self.contents(*id), Contents::Fields { has_volatile: true, .. }),
            _ => false,
        }
    }

    pub fn cells(&self, ty: &Type) -> usize {
        match ty {
            Type::Void => 0,
            Type::Array(element, length) => self.cells(element).saturating_mul(*length),
            Type::Struct(id) => {
                if let Contents::Fields { cells, .. } = self.contents(*id) {
                    *cells
                } else {
                    1
                }
            }
            _ => 1,
        }
    }

    /// The type of the cell at `offset` in an object, and the way to it, such as `.slot[2]`.
    pub fn cell<'a>(&'a self, mut ty: &'a Type, mut offset: usize) -> (&'a Type, String) {
        let mut path = String::new();
        loop {
            match ty {
                Type::Array(element, _) => {
                    let stride = self.cells(element);
                    path += &format!("[{}]", offset / stride);
                    (ty, offset) = (element, offset % stride);
                }
                Type::Struct(id) => {
                    let fields = self.fields(*id);
                    let Some(field) = fields[..fields.partition_point(|it| it.offset <= offset)].last() else { break };
                    if !field.name.is_empty() {
                        path += &format!(".{}", field.name);
                    }
                    (ty, offset) = (&field.ty.ty, offset - field.offset);
                }
                _ => break,
            }
        }
        (ty, path)
    }

    /// Absent where the compiler has a say, as with bit-fields.
    pub fn layout(&self, ty: &Type) -> Option<Layout> {
        let scalar = |bytes| Some(Layout { bytes, alignment: bytes });
        match ty {
            Type::Bool => scalar(1),
            Type::Int(word) => scalar(u64::from(word.bits / 8)),
            Type::Pointer(_) => scalar(POINTER_BYTES),
            Type::Array(element, length @ 1..) => {
                self.layout(element).map(|layout| Layout { bytes: layout.bytes * *length as u64, ..layout })
            }
            Type::Struct(id) => {
                if let Contents::Fields { layout, .. } = self.contents(*id) {
                    *layout
                } else {
                    None
                }
            }
            _ => None,
        }
    }

    pub fn argument_type(&self, ty: &Type) -> Option<String> {
        match ty {
            Type::Bool => Some("_Bool".to_owned()),
            Type::Int(word) => Some(word_name(*word)),
            Type::Pointer(_) => Some("void *".to_owned()),
            Type::Struct(id) => self.0[id.0].name.clone(),
            _ => None,
        }
    }

    pub fn name(&self, ty: &Type) -> String {
        match ty {
            Type::Void => "void".to_owned(),
            Type::Bool => "bool".to_owned(),
            Type::Int(word) => word_name(*word),
            Type::Pointer(pointee) => format!("{} *", self.name(&pointee.ty)),
            Type::Array(element, length) => {
                let element = self.name(element);
                let (base, inner) = element.split_at(element.find('[').unwrap_or(element.len()));
                format!("{base}[{length}]{inner}")
            }
            Type::Struct(id) => self.0[id.0].name.clone().unwrap_or_else(|| "struct {…}".to_owned()),
            Type::Function(_) => "function".to_owned(),
            Type::Other(_) => "?".to_owned(),
        }
    }
}
