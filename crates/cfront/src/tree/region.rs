//! The parts of globals that code names.

use super::{ExprId, ExprKind, GlobalId, Tree};
use crate::types::Slot;

/// A global, or the members and elements of it that a place such as `channels[i].limit` may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Region {
    pub global: GlobalId,
    /// Absent for all of it.
    place: Option<ExprId>,
}

impl Region {
    pub fn whole(global: GlobalId) -> Region {
        Region { global, place: None }
    }
}

impl Tree {
    /// The variable or temporary that a place is part of, unless a pointer leads to it.
    pub fn root(&self, place: ExprId) -> Option<&ExprKind> {
        let outermost = &self[self.outward(place).last()?].kind;
        (!matches!(outermost, ExprKind::Element { .. })).then_some(outermost)
    }

    /// The place, and then each struct or array around it, as far as no pointer leads there.
    fn outward(&self, place: ExprId) -> impl Iterator<Item = ExprId> {
        std::iter::successors(Some(place), |&place| self.container(place))
    }

    fn container(&self, place: ExprId) -> Option<ExprId> {
        match self[place].kind {
            ExprKind::Member { base, .. } => Some(base),
            ExprKind::Element { pointer, .. } => match self[pointer].kind {
                ExprKind::Decay(array) => Some(array),
                _ => None,
            },
            _ => None,
        }
    }

    /// What a write to the place may change, if that is in a global. Of a union it is all.
    pub fn written_region(&self, place: ExprId) -> Option<Region> {
        let &ExprKind::Global(global) = self.root(place)? else { return None };
        let union = |place: ExprId| match self[place].kind {
            ExprKind::Member { base, record, .. } if self.types.record(record).is_union => Some(base),
            _ => None,
        };
        Some(Region { global, place: Some(self.outward(place).filter_map(union).last().unwrap_or(place)) })
    }

    /// What a pointer to the place may be moved over: from an element, its array.
    pub fn exposed_region(&self, place: ExprId) -> Option<Region> {
        self.written_region(self.outward(place).find(|&it| !matches!(self[it].kind, ExprKind::Element { .. }))?)
    }

    /// Whether a slot of the region's global lies in it.
    pub fn covers(&self, region: Region, slot: Slot) -> bool {
        region.place.is_none_or(|place| self.offset_in(place, slot.offset).is_some())
    }

    /// How far into the place a bit of its global is, if the place may have it.
    fn offset_in(&self, place: ExprId, bit: u64) -> Option<u64> {
        let Some(container) = self.container(place) else { return Some(bit) };
        let at = self.offset_in(container, bit)?;
        let bits = self.types.size(&self[place].ty).map_or(u64::MAX, |bytes| 8 * bytes);
        match self[place].kind {
            ExprKind::Member { record, position, .. } => {
                let field = &self.types.fields(record)[position];
                at.checked_sub(field.offset).filter(|&inside| inside < field.width.map_or(bits, u64::from))
            }
            ExprKind::Element { index: Some(index), .. } => match self[index].kind {
                ExprKind::Constant(index) if i128::from(at.checked_div(bits)?) != index => None,
                _ => at.checked_rem(bits),
            },
            _ => at.checked_rem(bits),
        }
    }
}
