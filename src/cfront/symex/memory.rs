//! Values, and a stack of cells with an undo log.

use super::pointer::Pointer;
use crate::cfront::tree::{GlobalId, LocalId};
use crate::cfront::types::Type;
use crate::ir::{Term, Terms};
use std::rc::Rc;

/// Where a pointer is expected, `Int` is the null pointer.
#[derive(Clone, Debug, PartialEq)]
pub enum Scalar {
    Int(Term),
    Pointer(Rc<Pointer>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    pub value: Scalar,
    /// False while the cell is uninitialised.
    pub defined: Term,
}

#[derive(Clone, Debug)]
pub enum Value {
    /// Also of a `void` expression.
    Scalar(Scalar),
    Struct(Vec<Cell>),
}

/// Each allocation has its own, so a pointer to an earlier one is known to dangle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ObjectId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object {
    Stack(ObjectId),
    Global(GlobalId),
    /// Whatever an arbitrary pointer points to.
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Allocation {
    pub start: usize,
    pub owner: Owner,
    pub ty: Type,
    pub is_live: bool,
}

#[derive(Clone, Debug)]
pub enum Owner {
    Local(LocalId),
    /// Made by `__CPROVER_is_fresh` for the pointer of this name.
    Fresh(Rc<str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadOnly {
    Input(LocalId),
    Global(GlobalId),
}

/// Where a value starts if `guard` holds.
#[derive(Clone, Copy, Debug)]
pub struct Location {
    pub guard: Term,
    pub object: Object,
    pub offset: usize,
}

/// In a run that has not failed, the guard of exactly one location holds.
pub type Place = Vec<Location>;

pub type Changes = Vec<(usize, Cell)>;

#[derive(Clone, Copy)]
pub struct Mark {
    cells: usize,
    log: usize,
}

#[derive(Default)]
pub struct Memory {
    cells: Vec<Cell>,
    /// Each write, with the value that it replaced.
    log: Changes,
    allocations: Vec<Allocation>,
    live: Vec<ObjectId>,
}

impl Scalar {
    pub const ZERO: Scalar = Scalar::Int(Term::ZERO);

    pub fn term(&self) -> Term {
        match self {
            Scalar::Int(term) => *term,
            Scalar::Pointer(_) => unreachable!("the checker keeps pointers and integers apart"),
        }
    }

    pub fn pointer(&self) -> Rc<Pointer> {
        match self {
            Scalar::Int(_) => Rc::new(Pointer { null: Term::TRUE, targets: Vec::new() }),
            Scalar::Pointer(pointer) => pointer.clone(),
        }
    }
}

impl Cell {
    pub const UNDEFINED: Cell = Cell { value: Scalar::ZERO, defined: Term::FALSE };

    pub fn defined(value: Scalar) -> Cell {
        Cell { value, defined: Term::TRUE }
    }

    pub fn select(terms: &mut Terms, condition: Term, then: &Cell, otherwise: &Cell) -> Cell {
        let value = match (&then.value, &otherwise.value) {
            (value, _) if otherwise.defined == Term::FALSE || *value == otherwise.value => value.clone(),
            (_, value) if then.defined == Term::FALSE => value.clone(),
            (Scalar::Int(then), Scalar::Int(otherwise)) => Scalar::Int(terms.ite(condition, *then, *otherwise)),
            (then, otherwise) => Pointer::select(terms, condition, &then.pointer(), &otherwise.pointer()).into(),
        };
        Cell { value, defined: terms.ite(condition, then.defined, otherwise.defined) }
    }
}

impl Value {
    pub const VOID: Value = Value::Scalar(Scalar::ZERO);

    pub fn into_cells(self) -> Vec<Cell> {
        match self {
            Value::Scalar(value) => vec![Cell::defined(value)],
            Value::Struct(cells) => cells,
        }
    }

    /// `cells` hold a value of type `ty`.
    pub fn from_cells(ty: &Type, mut cells: Vec<Cell>) -> Value {
        if ty.is_aggregate() {
            Value::Struct(cells)
        } else {
            cells.pop().map_or(Value::VOID, |cell| Value::Scalar(cell.value))
        }
    }
}

impl From<Term> for Value {
    fn from(term: Term) -> Value {
        Value::Scalar(Scalar::Int(term))
    }
}

impl Memory {
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    pub fn get(&self, cell: usize) -> &Cell {
        &self.cells[cell]
    }

    pub fn read(&self, start: usize, count: usize) -> Vec<Cell> {
        self.cells[start..start + count].to_vec()
    }

    pub fn set(&mut self, cell: usize, value: Cell) {
        if self.cells[cell] != value {
            self.log.push((cell, std::mem::replace(&mut self.cells[cell], value)));
        }
    }

    pub fn fill(&mut self, start: usize, values: impl IntoIterator<Item = Cell>) {
        values.into_iter().enumerate().for_each(|(index, value)| self.set(start + index, value));
    }

    /// Adds cells that no pointer can reach, and returns the first.
    pub fn reserve(&mut self, cells: usize) -> usize {
        let start = self.cells.len();
        self.cells.resize(start + cells, Cell::UNDEFINED);
        start
    }

    pub fn allocate(&mut self, owner: Owner, ty: Type, cells: usize) -> ObjectId {
        let (id, start) = (ObjectId(self.allocations.len()), self.reserve(cells));
        self.allocations.push(Allocation { start, owner, ty, is_live: true });
        self.live.push(id);
        id
    }

    pub fn allocation(&self, id: ObjectId) -> &Allocation {
        &self.allocations[id.0]
    }

    /// The object that has the cell.
    pub fn allocation_at(&self, cell: usize) -> &Allocation {
        self.allocation(self.live[self.live.partition_point(|&id| self.allocation(id).start <= cell) - 1])
    }

    /// Frees the cells that were added after `mark`. No later mark is in use.
    pub fn release(&mut self, Mark { cells, log }: Mark) {
        // Only where that costs no more than the cells did.
        if self.log.len() - log <= 4 * (self.cells.len() - cells) {
            let later = self.log.split_off(log);
            self.log.extend(later.into_iter().filter(|(cell, _)| *cell < cells));
        }
        self.cells.truncate(cells);
        while let Some(id) = self.live.pop_if(|id| self.allocations[id.0].start >= cells) {
            self.allocations[id.0].is_live = false;
        }
    }

    pub fn mark(&self) -> Mark {
        Mark { cells: self.cells.len(), log: self.log.len() }
    }

    /// The cells that were added after `mark` have been freed.
    pub fn undo(&mut self, mark: Mark) {
        for (cell, before) in self.log.drain(mark.log..).rev().filter(|(cell, _)| *cell < mark.cells) {
            self.cells[cell] = before;
        }
    }

    /// Keeps only each cell's first write since `mark`, the latest mark, once the log has doubled from `kept` writes.
    pub fn compact(&mut self, mark: Mark, kept: &mut usize) {
        if self.writes_since(mark) > 2 * *kept + 16 {
            let mut writes = self.log.split_off(mark.log);
            writes.sort_by_key(|(cell, _)| *cell);
            writes.dedup_by_key(|(cell, _)| *cell);
            *kept = writes.len();
            self.log.append(&mut writes);
        }
    }

    pub fn writes_since(&self, mark: Mark) -> usize {
        self.log.len() - mark.log
    }

    /// The present values of the cells that existed at `mark` and were written since.
    pub fn changes(&self, mark: Mark) -> Changes {
        let mut cells: Vec<usize> =
            self.log[mark.log..].iter().map(|(cell, _)| *cell).filter(|&cell| cell < mark.cells).collect();
        cells.sort_unstable();
        cells.dedup();
        cells.into_iter().map(|cell| (cell, self.cells[cell].clone())).collect()
    }
}
