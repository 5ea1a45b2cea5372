//! What some functions do with each global, each member of a struct and each pointer, in whatever order.
//!
//! This guides guesses that the user gets to read, and no verdict rests on it.

use crate::tree::*;
use crate::types::{RecordId, Type};
use rustc_hash::{FxHashMap, FxHashSet};

/// What is written, from the least to the most that may be.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Write {
    #[default]
    Nothing,
    Zero,
    /// A parameter as it is, as in a setter.
    Argument,
    Anything,
}

#[derive(Clone, Copy, Default)]
pub struct Access {
    pub reads: bool,
    pub write: Write,
}

impl Access {
    pub const READ: Access = Access { reads: true, write: Write::Nothing };
    pub const WRITE: Access = Access { reads: false, write: Write::Anything };
    pub const ALL: Access = Access { reads: true, write: Write::Anything };

    pub fn writes(self) -> bool {
        self.write > Write::Nothing
    }

    pub fn meet(self, other: Access) -> Access {
        Access { reads: self.reads && other.reads, write: self.write.min(other.write) }
    }

    fn add(&mut self, other: Access) {
        *self = Access { reads: self.reads || other.reads, write: self.write.max(other.write) };
    }
}

/// What becomes of a pointer.
#[derive(Clone, Default)]
pub struct PointerUse {
    pub access: Access,
    pub is_indexed: bool,
    /// The largest constant that may count its elements.
    pub extent: i128,
    /// What it is converted to point to.
    pub record: Option<RecordId>,
    pub stored_in: Vec<GlobalId>,
}

/// Where a pointer comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin {
    Local(LocalId),
    /// The address of this place.
    Place(ExprId),
}

#[derive(Default)]
struct Node {
    own: PointerUse,
    copies: Vec<Origin>,
    /// The addresses of parts of what it points to.
    parts: Vec<Origin>,
}

/// A member by the name of its struct and its own, which hold across translation units.
type Member<'a> = (Option<&'a str>, &'a str);

pub struct Usage<'a> {
    pub calls_by_pointer: bool,
    tree: &'a Tree,
    members: FxHashMap<Member<'a>, Access>,
    globals: FxHashMap<GlobalId, Access>,
    nodes: FxHashMap<Origin, Node>,
    /// Of the function that is being read.
    parameters: &'a [LocalId],
    /// The largest constant that the condition of a loop around here compares with.
    loop_bound: i128,
}

pub fn is_zero(tree: &Tree, id: ExprId) -> bool {
    matches!(tree[unconverted(tree, id)].kind, ExprKind::Constant(0))
}

fn unconverted(tree: &Tree, mut id: ExprId) -> ExprId {
    while let ExprKind::Convert(inner, _) = tree[id].kind {
        id = inner;
    }
    id
}

impl<'a> Usage<'a> {
    pub fn of(tree: &'a Tree, routines: impl IntoIterator<Item = RoutineId>) -> Usage<'a> {
        let (members, globals, nodes) = Default::default();
        let mut usage =
            Usage { calls_by_pointer: false, tree, members, globals, nodes, parameters: &[], loop_bound: 0 };
        for definition in routines.into_iter().filter_map(|routine| tree[routine].definition.as_ref()) {
            usage.parameters = &definition.parameters;
            usage.statement(definition.body);
        }
        let taken = usage.nodes.keys().filter_map(|it| if let Origin::Place(place) = *it { Some(place) } else { None });
        let taken: Vec<_> = taken.map(|place| (place, usage.follow(Origin::Place(place)).access)).collect();
        taken.into_iter().for_each(|(place, access)| usage.mark(place, access));
        usage
    }

    pub fn global(&self, global: GlobalId) -> Access {
        self.globals.get(&global).copied().unwrap_or_default()
    }

    /// In any struct of this type that is no local.
    pub fn member(&self, record: RecordId, position: usize) -> Access {
        self.members.get(&self.key(record, position)).copied().unwrap_or_default()
    }

    pub fn pointer(&self, local: LocalId) -> PointerUse {
        self.follow(Origin::Local(local))
    }

    fn key(&self, record: RecordId, position: usize) -> Member<'a> {
        (self.tree.types.record(record).name.as_deref(), &self.tree.types.fields(record)[position].name)
    }

    fn follow(&self, origin: Origin) -> PointerUse {
        let (mut all, mut pending, mut seen) = (PointerUse::default(), vec![(origin, true)], FxHashSet::default());
        while let Some(next @ (origin, is_whole)) = pending.pop() {
            let Some(Node { own, copies, parts }) = self.nodes.get(&origin).filter(|_| seen.insert(next)) else {
                continue;
            };
            all.access.add(own.access);
            if is_whole {
                (all.is_indexed, all.extent) = (all.is_indexed || own.is_indexed, all.extent.max(own.extent));
                all.record = all.record.or(own.record);
                all.stored_in.extend(&own.stored_in);
            }
            pending.extend(copies.iter().map(|&it| (it, is_whole)).chain(parts.iter().map(|&it| (it, false))));
        }
        all
    }

    fn constant(&self, id: ExprId) -> Option<i128> {
        let is_plain = self.tree[id].ty.word().is_some() && super::super::mutation::is_constant(self.tree, id);
        is_plain.then(|| crate::symex::constant(self.tree, id).ok())?
    }

    fn statement(&mut self, id: StmtId) {
        let tree = self.tree;
        match &tree[id] {
            &Stmt::Expr(value) | &Stmt::Return(Some(value)) => _ = self.value(value),
            Stmt::Declare(local, Some(values)) => self.initialise(*local, values),
            Stmt::Block { statements, .. } => statements.iter().for_each(|&it| self.statement(it)),
            Stmt::Labelled { sections, .. } => {
                sections.iter().flat_map(|section| &section.statements).for_each(|&it| self.statement(it))
            }
            Stmt::If { arms, otherwise, .. } => {
                arms.iter().for_each(|arm| _ = self.value(arm.0));
                arms.iter().map(|arm| arm.1).chain(*otherwise).for_each(|it| self.statement(it));
            }
            Stmt::Switch(switch) => {
                self.value(switch.value);
                self.statement(switch.body);
            }
            Stmt::Loop(code) => {
                let bound = code.condition.and_then(|condition| match tree[unconverted(tree, condition)].kind {
                    ExprKind::Binary(op, _, limit) => Some(self.constant(limit)? + i128::from(op == BinaryOp::Le)),
                    _ => None,
                });
                let outer = self.loop_bound;
                self.loop_bound = outer.max(bound.unwrap_or(0));
                code.condition.into_iter().chain(code.step).for_each(|it| _ = self.value(it));
                self.statement(code.body);
                self.loop_bound = outer;
            }
            _ => {}
        }
    }

    fn initialise(&mut self, local: LocalId, values: &Initialiser) {
        values.values.iter().for_each(|initial| self.copy(initial.value, local));
    }

    fn copy(&mut self, value: ExprId, to: LocalId) {
        self.node_of(value).into_iter().for_each(|node| node.copies.push(Origin::Local(to)));
    }

    fn node_of(&mut self, value: ExprId) -> Option<&mut Node> {
        self.value(value).map(|origin| self.nodes.entry(origin).or_default())
    }

    /// Visits an expression, and yields where it comes from if it is a pointer.
    fn value(&mut self, id: ExprId) -> Option<Origin> {
        let tree = self.tree;
        let local =
            |place: ExprId| if let ExprKind::Local(it) = tree[place].kind { Some(Origin::Local(it)) } else { None };
        let origin = match tree[id].kind {
            ExprKind::Load(place) => {
                self.place(place, Access::READ);
                local(place)
            }
            ExprKind::Address(place) | ExprKind::Decay(place) => {
                let whole = self.place(place, Access::default());
                whole.into_iter().for_each(|it| self.nodes.entry(it).or_default().parts.push(Origin::Place(place)));
                Some(Origin::Place(place))
            }
            ExprKind::Convert(inner, _) => {
                let origin = self.value(inner)?;
                if let Some(&Type::Record(record)) = tree[id].ty.pointee().map(|it| &it.ty) {
                    self.nodes.entry(origin).or_default().own.record.get_or_insert(record);
                }
                Some(origin)
            }
            ExprKind::Binary(op, left, right) => {
                let origin = self.value(left).or(self.value(right)).filter(|_| !op.is_comparison());
                origin.inspect(|&origin| self.index(origin, right))
            }
            ExprKind::Update { place, value, .. } => {
                self.place(place, Access::ALL);
                self.value(value);
                local(place).inspect(|&origin| self.index(origin, place))
            }
            ExprKind::Assign { place, value } => return self.assign(place, value),
            ExprKind::Call(callee, ref arguments) => return self.call(callee, arguments),
            ExprKind::Conditional(a, b, c) => [a, b, c].map(|it| self.value(it)).into_iter().flatten().next(),
            ExprKind::Comma(first, second) => self.value(first).and(None).or(self.value(second)),
            ExprKind::Not(only) | ExprKind::Negate(only) | ExprKind::Assert { condition: only, .. } => self.value(only),
            ExprKind::Intrinsic(_, ref operands) => operands.iter().fold(None, |_, &it| self.value(it)),
            ExprKind::Statement(statement, _) => {
                self.statement(statement);
                None
            }
            _ => None,
        };
        origin.filter(|_| tree[id].ty.pointee().is_some())
    }

    fn index(&mut self, origin: Origin, index: ExprId) {
        let extent = self.constant(index).map_or(self.loop_bound, |index| index + 1);
        let own = &mut self.nodes.entry(origin).or_default().own;
        (own.is_indexed, own.extent) = (true, own.extent.max(extent));
    }

    fn assign(&mut self, place: ExprId, value: ExprId) -> Option<Origin> {
        let tree = self.tree;
        let is_parameter = |it: ExprId| matches!(tree[it].kind, ExprKind::Local(it) if self.parameters.contains(&it));
        let write = match tree[unconverted(tree, value)].kind {
            ExprKind::Constant(0) => Write::Zero,
            ExprKind::Load(source) if is_parameter(source) => Write::Argument,
            _ => Write::Anything,
        };
        self.place(place, Access { reads: false, write });
        match tree.root(place) {
            Some(&ExprKind::Local(local)) => self.copy(value, local),
            root => {
                let own = &mut self.node_of(value)?.own;
                own.stored_in.extend(if let Some(&ExprKind::Global(global)) = root { Some(global) } else { None });
                own.access.add(if tree[place].ty.pointee()?.qualifiers.constant { Access::READ } else { Access::ALL });
            }
        }
        None
    }

    fn call(&mut self, callee: ExprId, arguments: &[ExprId]) -> Option<Origin> {
        let tree = self.tree;
        self.value(callee);
        let routine = if let ExprKind::Function(it) = tree[callee].kind { Some(&tree[it]) } else { None };
        self.calls_by_pointer |= routine.is_none();
        let parameters = routine.and_then(|it| it.definition.as_ref()).map_or(&[][..], |it| &it.parameters);
        let library = routine.and_then(|it| it.library);
        let size = arguments.last().filter(|_| library.is_some()).and_then(|&last| self.constant(last));
        for (position, &argument) in arguments.iter().enumerate() {
            if let Some(&parameter) = parameters.get(position) {
                self.copy(argument, parameter);
                continue;
            }
            let access = match (tree[argument].ty.pointee(), library) {
                (Some(pointee), _) if pointee.qualifiers.constant => Access::READ,
                (_, Some(Library::Memset)) => Access { reads: false, write: Write::Zero },
                (_, Some(_)) => Access::WRITE,
                (_, None) => Access::ALL,
            };
            let pointee = tree[unconverted(tree, argument)].ty.pointee().filter(|_| library.is_some());
            pointee.into_iter().for_each(|pointee| self.mark_members(&pointee.ty, access));
            let bytes = pointee.and_then(|it| tree.types.size(&it.ty)).unwrap_or(1).max(1);
            if let Some(Node { own, .. }) = self.node_of(argument) {
                own.access.add(access);
                (own.is_indexed, own.extent) = (true, own.extent.max(size.unwrap_or(0) / i128::from(bytes)));
            }
        }
        None
    }

    /// Visits a place, and yields the pointer that leads to it.
    fn place(&mut self, mut id: ExprId, access: Access) -> Option<Origin> {
        self.mark(id, access);
        loop {
            id = match self.tree[id].kind {
                ExprKind::Member { base, .. } => base,
                ExprKind::Element { pointer, index } => {
                    index.into_iter().for_each(|index| _ = self.value(index));
                    if let ExprKind::Decay(array) = self.tree[pointer].kind {
                        array
                    } else {
                        let origin = self.value(pointer)?;
                        self.nodes.entry(origin).or_default().own.access.add(access);
                        index.into_iter().for_each(|index| self.index(origin, index));
                        return Some(origin);
                    }
                }
                ExprKind::Temporary(local, ref values) => {
                    self.initialise(local, values);
                    return None;
                }
                _ => return None,
            }
        }
    }

    /// Notes the access for the members and the global that have the place, and for the members that it has.
    fn mark(&mut self, mut id: ExprId, access: Access) {
        let tree = self.tree;
        match tree.root(id) {
            Some(&ExprKind::Global(global)) => self.globals.entry(global).or_default().add(access),
            Some(_) => return,
            None => {}
        }
        self.mark_members(&tree[id].ty, access);
        loop {
            id = match tree[id].kind {
                ExprKind::Member { base, record, position } => {
                    self.members.entry(self.key(record, position)).or_default().add(access);
                    base
                }
                ExprKind::Element { pointer, .. } => match tree[pointer].kind {
                    ExprKind::Decay(array) => array,
                    _ => return,
                },
                _ => return,
            }
        }
    }

    fn mark_members(&mut self, ty: &Type, access: Access) {
        let &Type::Record(record) = ty.innermost() else { return };
        for (position, field) in self.tree.types.fields(record).iter().enumerate() {
            self.members.entry(self.key(record, position)).or_default().add(access);
            self.mark_members(&field.ty.ty, access);
        }
    }
}
