//! The cells of all objects, with an undo log.
//!
//! The cells of globals come first and are never freed. Those of locals form a stack above them.

use super::value::Cell;
use crate::tree::{GlobalId, LocalId};
use crate::types::{Qualified, Slot};
use std::rc::Rc;

/// The number of the stack's first cell.
const STACK: usize = 1 << 30;

/// Each allocation has its own, so a pointer to an earlier one is known to dangle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectId(usize);

#[derive(Clone, Debug)]
pub struct Allocation {
    pub start: usize,
    pub owner: Owner,
    pub ty: Qualified,
    /// One for each cell; absent for a local that is too large or of an unsupported type.
    pub slots: Option<Rc<[Slot]>>,
    pub is_live: bool,
}

#[derive(Clone, Debug)]
pub enum Owner {
    Local(LocalId),
    Global(GlobalId),
    /// Made by a precondition for the pointer of this name.
    Claimed {
        name: Rc<str>,
        /// It is claimed through a `void *`, so its bytes may hold any type.
        is_untyped: bool,
    },
}

pub type Changes = Vec<(usize, Cell)>;

#[derive(Clone, Copy)]
pub struct Mark {
    cells: usize,
    log: usize,
}

#[derive(Default)]
pub struct Memory {
    fixed: Vec<Cell>,
    stack: Vec<Cell>,
    /// Each write, with the value that it replaced.
    log: Changes,
    allocations: Vec<Allocation>,
    globals: Vec<ObjectId>,
    live: Vec<ObjectId>,
}

impl Memory {
    /// The number of the next cell.
    pub fn len(&self) -> usize {
        STACK + self.stack.len()
    }

    pub fn local_cells(&self) -> usize {
        self.stack.len()
    }

    pub fn global_cells(&self) -> usize {
        self.fixed.len()
    }

    pub fn get(&self, cell: usize) -> &Cell {
        cell.checked_sub(STACK).map_or_else(|| &self.fixed[cell], |index| &self.stack[index])
    }

    fn get_mut(&mut self, cell: usize) -> &mut Cell {
        cell.checked_sub(STACK).map_or_else(|| &mut self.fixed[cell], |index| &mut self.stack[index])
    }

    pub fn read(&self, start: usize, count: usize) -> Vec<Cell> {
        (start..start + count).map(|cell| self.get(cell).clone()).collect()
    }

    pub fn set(&mut self, cell: usize, value: Cell) {
        if *self.get(cell) != value {
            let before = std::mem::replace(self.get_mut(cell), value);
            self.log.push((cell, before));
        }
    }

    pub fn fill(&mut self, start: usize, values: impl IntoIterator<Item = Cell>) {
        values.into_iter().enumerate().for_each(|(index, value)| self.set(start + index, value));
    }

    /// Adds cells that no pointer can reach, and returns the first.
    pub fn reserve(&mut self, cells: usize) -> usize {
        let start = self.len();
        self.stack.resize(self.stack.len() + cells, Cell::UNDEFINED);
        start
    }

    pub fn allocate(&mut self, owner: Owner, ty: Qualified, slots: Option<Rc<[Slot]>>) -> ObjectId {
        let start = self.reserve(slots.as_ref().map_or(0, |slots| slots.len()).max(1));
        self.live.push(ObjectId(self.allocations.len()));
        self.allocations.push(Allocation { start, owner, ty, slots, is_live: true });
        ObjectId(self.allocations.len() - 1)
    }

    /// The object has had these values all along, so undoing leaves them.
    pub fn allocate_global(
        &mut self,
        global: GlobalId,
        ty: Qualified,
        slots: Rc<[Slot]>,
        cells: Vec<Cell>,
    ) -> ObjectId {
        let (start, owner) = (self.fixed.len(), Owner::Global(global));
        self.fixed.extend(cells.into_iter().chain([Cell::UNDEFINED]));
        self.globals.push(ObjectId(self.allocations.len()));
        self.allocations.push(Allocation { start, owner, ty, slots: Some(slots), is_live: true });
        ObjectId(self.allocations.len() - 1)
    }

    pub fn allocation(&self, id: ObjectId) -> &Allocation {
        &self.allocations[id.0]
    }

    /// The object that has the cell.
    pub fn allocation_at(&self, cell: usize) -> &Allocation {
        let objects = if cell < STACK { &self.globals } else { &self.live };
        self.allocation(objects[objects.partition_point(|&id| self.allocation(id).start <= cell) - 1])
    }

    /// Frees the cells that were added after `mark`. No later mark is in use.
    pub fn release(&mut self, Mark { cells, log }: Mark) {
        // Only where that costs no more than the cells did.
        if self.log.len() - log <= 4 * (self.len() - cells) {
            let later = self.log.split_off(log);
            self.log.extend(later.into_iter().filter(|(cell, _)| *cell < cells));
        }
        self.stack.truncate(cells - STACK);
        while let Some(id) = self.live.pop_if(|id| self.allocations[id.0].start >= cells) {
            self.allocations[id.0].is_live = false;
        }
    }

    pub fn mark(&self) -> Mark {
        Mark { cells: self.len(), log: self.log.len() }
    }

    /// The cells that were added after `mark` have been freed.
    pub fn undo(&mut self, mark: Mark) {
        for (cell, before) in self.log.split_off(mark.log).into_iter().rev().filter(|(cell, _)| *cell < mark.cells) {
            *self.get_mut(cell) = before;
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
        cells.into_iter().map(|cell| (cell, self.get(cell).clone())).collect()
    }
}
