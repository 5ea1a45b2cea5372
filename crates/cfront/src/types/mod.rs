//! C's types on one data model.

mod compatible;
mod layout;
mod port;
mod shape;

pub use layout::{Packing, Placer};
pub use port::port_type;
pub use shape::{Kind, Slot, slots_in};

use super::target::{DataModel, IntType, Rank};
use cagen_ir::{Format, Word};
use rustc_hash::FxHashMap;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Bool,
    Int(Integer),
    Float(Precision),
    Pointer(Arc<Qualified>),
    /// The length is absent while it is not known.
    Array(Arc<Type>, Option<u64>),
    /// A struct or a union.
    Record(RecordId),
    Function(SignatureId),
    /// Outside the subset, for this reason. Nothing more is checked about such a value, and using it gives up.
    Other(Arc<str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Integer {
    pub rank: Rank,
    /// For a bit-field, narrower than the rank.
    pub word: Word,
    pub flavour: Flavour,
}

/// Tells apart the types that share a rank and a sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Flavour {
    Standard,
    PlainChar,
    Enum(EnumId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Precision {
    Float,
    Double,
    LongDouble,
}

/// The qualifiers of an array are those of its elements.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Qualified {
    pub ty: Type,
    pub qualifiers: Qualifiers,
}

/// Also what a typedef's attributes add to a type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers {
    pub constant: bool,
    pub volatile: bool,
    pub restrict: bool,
    pub may_alias: bool,
    /// AVR's `__flash`.
    pub flash: bool,
    /// In place of the type's own.
    pub alignment: Option<u32>,
    /// It is written with `signed`, which matters to a bit-field.
    pub says_signed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub result: Type,
    /// Absent for `f()`, which says nothing about them.
    pub parameters: Option<Vec<Type>>,
    pub variadic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RecordId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EnumId(usize);

/// Equal signatures have one, so comparing types never unfolds typedefs of callbacks, which can grow exponentially.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SignatureId(usize);

#[derive(Debug)]
pub struct Record {
    pub is_union: bool,
    pub tag: Option<String>,
    /// Such as `struct point`; without a tag, its first typedef.
    pub name: Option<String>,
    /// The `source` file that declares it; absent for the model's own C.
    pub unit: Option<usize>,
    pub contents: Contents,
}

#[derive(Debug)]
pub enum Contents {
    Incomplete,
    Members(Members),
    Other(Arc<str>),
}

#[derive(Debug)]
pub struct Members {
    /// Without unnamed bit-fields.
    pub fields: Vec<Field>,
    /// For each member's name, the field that is it or has it.
    pub positions: FxHashMap<String, usize>,
    pub layout: Layout,
    pub may_alias: bool,
    /// Counting those of every member of a union.
    scalars: u64,
    /// Equal for records that two units define alike.
    fingerprint: u64,
}

#[derive(Clone, Debug)]
pub struct Field {
    /// Empty for an anonymous struct or union, whose members count as those of the record around it.
    pub name: String,
    pub ty: Qualified,
    /// In bits, in the order of memory.
    pub offset: u64,
    /// Of a bit-field.
    pub width: Option<u8>,
}

/// In bytes.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub size: u64,
    pub alignment: u64,
}

impl From<Type> for Qualified {
    fn from(ty: Type) -> Qualified {
        Qualified { ty, qualifiers: Qualifiers::default() }
    }
}

impl Field {
    pub fn anonymous_record(&self) -> Option<RecordId> {
        if let (Type::Record(id), "") = (&self.ty.ty, self.name.as_str()) { Some(*id) } else { None }
    }
}

impl Type {
    pub fn other(reason: &str) -> Type {
        Type::Other(reason.into())
    }

    pub fn pointer_to(pointee: impl Into<Qualified>) -> Type {
        Type::Pointer(Arc::new(pointee.into()))
    }

    pub fn word(&self) -> Option<Word> {
        match self {
            Type::Bool => Some(Word::BOOL),
            Type::Int(integer) => Some(integer.word),
            _ => None,
        }
    }

    pub fn pointee(&self) -> Option<&Qualified> {
        if let Type::Pointer(pointee) = self { Some(pointee) } else { None }
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self, Type::Array(..) | Type::Record(_))
    }

    pub fn is_arithmetic(&self) -> bool {
        matches!(self, Type::Bool | Type::Int(_) | Type::Float(_))
    }

    /// C lets these types read and write the bytes of any object.
    pub fn is_character(&self) -> bool {
        matches!(self, Type::Int(Integer { rank: Rank::Char, flavour: Flavour::Standard | Flavour::PlainChar, .. }))
    }

    /// The type itself or, for an array of any dimension, that of its elements.
    pub fn innermost(&self) -> &Type {
        if let Type::Array(element, _) = self { element.innermost() } else { self }
    }

    /// How many pointer and array types are stacked here.
    pub fn depth(&self) -> usize {
        match self {
            Type::Pointer(pointee) => 1 + pointee.ty.depth(),
            Type::Array(element, _) => 1 + element.depth(),
            _ => 0,
        }
    }
}

/// As `<stdint.h>` calls it.
pub fn word_name(word: Word) -> String {
    format!("{}_t", cagen_declaration::Scalar::Int(word))
}

#[derive(Debug)]
pub struct Types {
    pub model: DataModel,
    records: Vec<Record>,
    enumerators: Vec<Arc<[(i128, String)]>>,
    /// Such as `enum mode`; without a tag, the first typedef.
    enum_names: FxHashMap<EnumId, String>,
    signatures: Vec<Signature>,
    signature_ids: FxHashMap<Signature, SignatureId>,
}

impl Types {
    pub fn new(model: DataModel) -> Types {
        let (records, enumerators, enum_names, signatures, signature_ids) = Default::default();
        Types { model, records, enumerators, enum_names, signatures, signature_ids }
    }

    pub fn integer(&self, ty: IntType) -> Type {
        Type::Int(Integer { rank: ty.rank, word: self.model.word(ty), flavour: Flavour::Standard })
    }

    pub fn int(&self) -> Type {
        self.integer(Rank::Int.signed())
    }

    pub fn size_t(&self) -> Type {
        self.integer(self.model.size_t())
    }

    pub fn char(&self) -> Type {
        let word = Word { bits: 8, signed: self.model.char_is_signed };
        Type::Int(Integer { rank: Rank::Char, word, flavour: Flavour::PlainChar })
    }

    /// The word of an address.
    pub fn address(&self) -> Word {
        Word::unsigned(8 * self.model.pointer.size)
    }

    /// The C type of one of a model's variables. `record` is that of its struct, if it has one.
    pub fn declared(&self, ty: &cagen_declaration::Type, record: Type) -> Type {
        match ty {
            cagen_declaration::Type::Scalar(cagen_declaration::Scalar::Float(format)) => {
                Type::Float(if *format == Format::SINGLE { Precision::Float } else { Precision::Double })
            }
            cagen_declaration::Type::Scalar(scalar) => {
                self.model.exact(scalar.word()).map_or(Type::Bool, |it| self.integer(it))
            }
            cagen_declaration::Type::Array(element, length) => {
                Type::Array(Arc::new(self.declared(element, record)), Some(*length as u64))
            }
            cagen_declaration::Type::Struct(_) => record,
        }
    }

    /// After the integer promotions. As in gcc, a bit-field that is wider than `int` computes in its own width.
    pub fn promoted(&self, ty: &Type) -> Type {
        let int = 8 * self.model.int.size;
        match *ty {
            Type::Bool => self.int(),
            Type::Int(Integer { word, .. }) if word.bits < int => self.int(),
            Type::Int(Integer { word, rank, .. })
                if word.bits == int && (rank < Rank::Int || self.is_bit_field(ty)) =>
            {
                self.integer(IntType { rank: Rank::Int, signed: word.signed })
            }
            Type::Int(integer) => Type::Int(Integer { flavour: Flavour::Standard, ..integer }),
            _ => ty.clone(),
        }
    }

    /// Whether it is narrower than its declared type.
    pub fn is_bit_field(&self, ty: &Type) -> bool {
        matches!(ty, Type::Int(it) if it.word.bits < 8 * self.model.layout(it.rank).size)
    }

    /// The usual arithmetic conversions.
    pub fn common(&self, a: &Type, b: &Type) -> Option<Type> {
        Some(match (self.promoted(a), self.promoted(b)) {
            (Type::Float(a), Type::Float(b)) => Type::Float(a.max(b)),
            (float @ Type::Float(_), Type::Int(_)) | (Type::Int(_), float @ Type::Float(_)) => float,
            (Type::Int(a), Type::Int(b)) if a.word.bits == b.word.bits => {
                let word = Word { signed: a.word.signed && b.word.signed, ..a.word };
                Type::Int(Integer { rank: a.rank.max(b.rank), word, ..a })
            }
            (Type::Int(a), Type::Int(b)) => Type::Int(if a.word.bits > b.word.bits { a } else { b }),
            _ => return None,
        })
    }

    pub fn add_enum(&mut self, enumerators: Vec<(i128, String)>) -> EnumId {
        self.enumerators.push(enumerators.into());
        EnumId(self.enumerators.len() - 1)
    }

    pub fn enumerators(&self, id: EnumId) -> &Arc<[(i128, String)]> {
        &self.enumerators[id.0]
    }

    /// Only the first name of an enum counts.
    pub fn name_enum(&mut self, ty: &Type, name: String) {
        if let &Type::Int(Integer { flavour: Flavour::Enum(id), .. }) = ty {
            self.enum_names.entry(id).or_insert(name);
        }
    }

    pub fn enum_name(&self, id: EnumId) -> Option<&str> {
        self.enum_names.get(&id).map(String::as_str)
    }

    pub fn add_signature(&mut self, signature: Signature) -> SignatureId {
        *self.signature_ids.entry(signature).or_insert_with_key(|signature| {
            self.signatures.push(signature.clone());
            SignatureId(self.signatures.len() - 1)
        })
    }

    pub fn signature(&self, id: SignatureId) -> &Signature {
        &self.signatures[id.0]
    }

    pub fn add_record(&mut self, record: Record) -> RecordId {
        self.records.push(record);
        RecordId(self.records.len() - 1)
    }

    pub fn record(&self, id: RecordId) -> &Record {
        &self.records[id.0]
    }

    pub fn record_mut(&mut self, id: RecordId) -> &mut Record {
        &mut self.records[id.0]
    }

    pub fn members(&self, id: RecordId) -> Option<&Members> {
        if let Contents::Members(members) = &self.record(id).contents { Some(members) } else { None }
    }

    pub fn fields(&self, id: RecordId) -> &[Field] {
        self.members(id).map_or(&[], |members| &members.fields)
    }

    /// The positions of the fields that lead to a member.
    pub fn path(&self, id: RecordId, name: &str) -> Option<Vec<usize>> {
        let position = *self.members(id)?.positions.get(name)?;
        let rest = self.fields(id)[position].anonymous_record().and_then(|inner| self.path(inner, name));
        Some([vec![position], rest.unwrap_or_default()].concat())
    }

    pub fn member_names(&self, id: RecordId) -> impl Iterator<Item = &str> {
        self.members(id).into_iter().flat_map(|members| members.positions.keys()).map(String::as_str)
    }

    /// Why the values of this type cannot be looked into.
    pub fn unsupported(&self, ty: &Type) -> Option<Arc<str>> {
        match ty.innermost() {
            Type::Other(reason) => Some(reason.clone()),
            Type::Record(id) => match &self.record(*id).contents {
                Contents::Other(reason) => Some(reason.clone()),
                _ => None,
            },
            _ => None,
        }
    }

    pub fn is_complete(&self, ty: &Type) -> bool {
        match ty {
            Type::Void | Type::Function(_) | Type::Array(_, None) => false,
            Type::Record(id) => !matches!(self.record(*id).contents, Contents::Incomplete),
            _ => true,
        }
    }

    /// A type that can be passed for `ty` after the shared code.
    pub fn argument_type(&self, ty: &Type) -> Option<String> {
        match ty {
            Type::Bool => Some("_Bool".to_owned()),
            Type::Int(integer) => Some(word_name(integer.word)),
            Type::Float(_) => Some(self.name(ty)),
            Type::Pointer(_) => Some("void *".to_owned()),
            Type::Record(id) => self.record(*id).name.clone(),
            _ => None,
        }
    }

    pub fn name(&self, ty: &Type) -> String {
        match ty {
            Type::Void => "void".to_owned(),
            Type::Bool => "bool".to_owned(),
            Type::Int(Integer { flavour: Flavour::PlainChar, .. }) => "char".to_owned(),
            Type::Int(Integer { flavour: Flavour::Enum(_), .. }) => "enum".to_owned(),
            Type::Int(Integer { rank, word, .. }) => {
                let name = match rank {
                    Rank::Int => "int",
                    Rank::Long => "long",
                    Rank::LongLong => "long long",
                    Rank::Char | Rank::Short => return word_name(*word),
                };
                format!("{}{name}", if word.signed { "" } else { "unsigned " })
            }
            Type::Float(Precision::Float) => "float".to_owned(),
            Type::Float(Precision::Double) => "double".to_owned(),
            Type::Float(Precision::LongDouble) => "long double".to_owned(),
            Type::Pointer(pointee) => format!("{} *", self.name(&pointee.ty)),
            Type::Array(element, length) => {
                let (element, length) = (self.name(element), length.map(|it| it.to_string()).unwrap_or_default());
                let (base, inner) = element.split_at(element.find('[').unwrap_or(element.len()));
                format!("{base}[{length}]{inner}")
            }
            Type::Record(id) => self.record(*id).name.clone().unwrap_or_else(|| "struct {…}".to_owned()),
            Type::Function(_) => "function".to_owned(),
            Type::Other(_) => "?".to_owned(),
        }
    }
}
