//! Finds the declaration behind each name in the syntax trees, by the scope rules of `cagen_model`.

use super::symbols::{Kind, Symbol, SymbolId, Symbols, c_names};
use cagen_source::{Sources, Span};
use cagen_syntax::{Binding, Block, Clause, ClauseUse, Expr, ExprKind, File, Function, Group, Initial, Item, Member};
use cagen_syntax::{Name, Port, Selector, Source, Spanned, TypeName, one_line};
use rustc_hash::FxHashMap;

const VALUES: &[Kind] = &[Kind::Define, Kind::Enumerator];
const SEEN_BY_C: &[Kind] = &[Kind::Define, Kind::Enumerator, Kind::Enum];

pub fn names(files: &[File], sources: &Sources) -> Symbols {
    let (found, table, scope, locals) = Default::default();
    let mut resolver = Resolver { sources, found, table, scope, locals };
    let items = || files.iter().flat_map(|file| &file.items);
    let scopes: Vec<_> = items().map(|item| resolver.declare_item(item)).collect();
    for (item, scope) in items().zip(&scopes) {
        resolver.scope = *scope;
        resolver.declare_members(&item.node);
    }
    for (item, scope) in items().zip(scopes) {
        resolver.scope = scope;
        resolver.item(&item.node);
    }
    resolver.found
}

struct Resolver<'a> {
    sources: &'a Sources,
    found: Symbols,
    table: FxHashMap<(Option<SymbolId>, Kind, &'a str), SymbolId>,
    /// The contract, reactor or function that is being read.
    scope: Option<SymbolId>,
    /// The variables of the enclosing quantifiers.
    locals: Vec<SymbolId>,
}

impl<'a> Resolver<'a> {
    fn add(&mut self, name: &Name, kind: Kind, extent: Span, signature: String) -> SymbolId {
        let (id, Name { text, span }) = (SymbolId(self.found.symbols.len()), name.clone());
        self.found.symbols.push(Symbol { name: text, kind, span, extent, owner: self.scope, signature, reactor: None });
        self.found.uses.push((span, id));
        id
    }

    fn declare(&mut self, name: &'a Name, kind: Kind, extent: Span, signature: String) -> SymbolId {
        let id = self.add(name, kind, extent, signature);
        self.table.entry((self.scope.filter(|_| kind != Kind::Enumerator), kind, &name.text)).or_insert(id);
        id
    }

    fn declare_as(&mut self, word: &str, name: &'a Name, kind: Kind, extent: Span) -> SymbolId {
        self.declare(name, kind, extent, format!("{word} {}", name.text))
    }

    fn written(&self, span: Span) -> String {
        one_line(self.sources.text(span))
    }

    /// Yields the symbol that owns the item's own names.
    fn declare_item(&mut self, &Spanned { ref node, span }: &'a Spanned<Item>) -> Option<SymbolId> {
        match node {
            Item::Contract(block) => return Some(self.declare_as("contract", &block.name, Kind::Contract, span)),
            Item::Reactor { block, .. } => return Some(self.declare_as("reactor", &block.name, Kind::Reactor, span)),
            Item::Enum { name, .. } => return Some(self.declare(name, Kind::Enum, span, self.written(span))),
            Item::Function(it) => return Some(self.declare(&it.name, Kind::Function, span, self.written(span))),
            Item::Defines(definitions) => {
                for it in definitions {
                    let extent = it.name.span.to(it.value.span);
                    self.declare(&it.name, Kind::Define, extent, self.written(extent));
                }
            }
            Item::Variants(names) => {
                names.iter().for_each(|it| _ = self.declare_as("variant", it, Kind::Variant, span))
            }
            _ => {}
        }
        None
    }

    fn declare_members(&mut self, item: &'a Item) {
        match item {
            Item::Contract(block) | Item::Reactor { block, .. } => self.declare_block(block),
            Item::Function(it) => it.parameters.iter().for_each(|group| self.declare_group("parameter", group, None)),
            Item::Enum { name, enumerators } => {
                for (value, it) in enumerators.iter().enumerate() {
                    self.declare(it, Kind::Enumerator, it.span, format!("{} : {} = {value}", it.text, name.text));
                }
            }
            _ => {}
        }
    }

    fn declare_block(&mut self, block: &'a Block) {
        for &Spanned { ref node, span } in &block.members {
            match node {
                Member::Declaration { role, groups } => {
                    groups.iter().for_each(|group| self.declare_group(&role.to_string(), group, Some(span)))
                }
                Member::Parameters { groups, .. } => {
                    groups.iter().for_each(|group| self.declare_group("parameter", group, Some(span)))
                }
                Member::Ghost { variable, .. } => self.declare_group("ghost", variable, Some(span)),
                Member::NamedClause { name, .. } => _ = self.declare(name, Kind::Clause, span, self.written(span)),
                Member::Invariant { name, .. }
                | Member::Temporal { name, .. }
                | Member::Cover { name, .. }
                | Member::Noninterference { name, .. } => {
                    self.declare(name, Kind::Property, span, self.written(span));
                }
                Member::Transition(transition) => {
                    for mode in [&transition.from, &transition.to] {
                        if self.own(Kind::Mode, &mode.text).is_none() {
                            self.declare_as("mode", mode, Kind::Mode, mode.span);
                        }
                    }
                }
                _ => {}
            }
        }
        if !block.members.iter().any(|member| matches!(member.node, Member::Initial(_))) {
            self.found.initial_by_spelling.extend(self.scope);
        }
    }

    fn declare_group(&mut self, role: &str, Group { names, ty, .. }: &'a Group, member: Option<Span>) {
        let lengths: String = ty.lengths.iter().map(|length| format!("[{}]", self.written(length.span))).collect();
        for name in names {
            let signature = format!("{role} {} : {}{lengths}", name.text, ty.name.text);
            let id = self.declare(name, Kind::Variable, member.unwrap_or(name.span), signature);
            self.found.symbols[id.0].reactor = self.global(&[Kind::Reactor], &ty.name.text);
        }
    }

    fn own(&self, kind: Kind, name: &str) -> Option<SymbolId> {
        self.member_of(self.scope, kind, name)
    }

    fn member_of(&self, owner: Option<SymbolId>, kind: Kind, name: &str) -> Option<SymbolId> {
        self.table.get(&(Some(owner?), kind, name)).copied()
    }

    fn global(&self, kinds: &[Kind], name: &str) -> Option<SymbolId> {
        kinds.iter().find_map(|&kind| self.table.get(&(None, kind, name)).copied())
    }

    fn note(&mut self, span: Span, symbol: Option<SymbolId>) -> Option<SymbolId> {
        self.found.uses.extend(symbol.map(|symbol| (span, symbol)));
        symbol
    }

    fn use_own(&mut self, kind: Kind, names: impl IntoIterator<Item = &'a Name>) {
        names.into_iter().for_each(|name| _ = self.note(name.span, self.own(kind, &name.text)));
    }

    fn use_global(&mut self, kinds: &[Kind], name: &Name) -> Option<SymbolId> {
        self.note(name.span, self.global(kinds, &name.text))
    }

    fn item(&mut self, item: &'a Item) {
        match item {
            Item::Include(path) => self.found.paths.push((path.span, path.text.clone())),
            Item::Sources(paths) => self.found.paths.extend(paths.iter().map(|path| (path.span, path.text.clone()))),
            Item::Code(block) => self.code(*block),
            Item::Defines(definitions) => {
                for definition in definitions {
                    self.type_name(&definition.ty);
                    self.expression(&definition.value);
                }
            }
            Item::Function(function) => {
                let Function { parameters, result, body, .. } = &**function;
                parameters.iter().for_each(|group| self.group(group));
                self.type_name(result);
                self.expression(body);
            }
            Item::Contract(block) | Item::Reactor { block, .. } => {
                block.members.iter().for_each(|it| self.member(&it.node))
            }
            Item::Variants(_) | Item::Period(_) | Item::Enum { .. } | Item::Targets(_) | Item::Stubs(_) => {}
        }
    }

    fn member(&mut self, member: &'a Member) {
        match member {
            Member::Declaration { groups, .. } => groups.iter().for_each(|group| self.group(group)),
            Member::Parameters { groups, allowed } => {
                groups.iter().for_each(|group| self.group(group));
                allowed.iter().for_each(|allowed| self.expression(allowed));
            }
            Member::Bindings(bindings) => bindings.iter().for_each(|binding| self.binding(binding)),
            Member::History(depths) => {
                self.use_own(Kind::Variable, depths.iter().map(|(name, _)| name));
                depths.iter().for_each(|(_, depth)| self.expression(depth));
            }
            Member::Initial(modes) => self.use_own(Kind::Mode, modes),
            Member::NamedClause { clause, .. } => self.clause(clause),
            Member::Invariant { holds: expr, .. }
            | Member::Temporal { formula: expr, .. }
            | Member::Cover { goal: expr, .. } => self.expression(expr),
            Member::Ghost { variable, next } => {
                self.group(variable);
                self.expression(next);
            }
            Member::Transition(transition) => {
                for label in transition.guard.iter().flat_map(|entry| entry.last.iter().chain([&entry.first])) {
                    self.use_global(&[Kind::Variant], label);
                }
                self.use_own(Kind::Mode, [&transition.from, &transition.to]);
                match &transition.clause {
                    ClauseUse::Inline(clause) => self.clause(clause),
                    ClauseUse::Named(name) => self.use_own(Kind::Clause, [name]),
                }
            }
            Member::Body(block) | Member::Init(block) => self.code(*block),
            Member::Wire { from, to, .. } => {
                self.source(from);
                to.iter().for_each(|port| self.port(port));
            }
            Member::Noninterference { secrets, observed, .. } => {
                self.use_own(Kind::Variable, secrets.iter().chain(observed))
            }
            Member::Arithmetic(_) => {}
        }
    }

    fn group(&mut self, group: &Group) {
        self.type_name(&group.ty);
        group.initial.iter().for_each(|initial| self.constant(initial));
    }

    fn constant(&mut self, written: &Initial) {
        match written {
            Initial::Every(value) => self.expression(value),
            Initial::Parts(values) => values.node.iter().for_each(|value| self.constant(value)),
        }
    }

    fn source(&mut self, source: &Source) {
        match source {
            Source::Port(port) => self.port(port),
            Source::Constant(value) => self.constant(value),
        }
    }

    fn type_name(&mut self, ty: &TypeName) {
        self.use_global(&[Kind::Enum, Kind::Reactor], &ty.name);
        ty.lengths.iter().for_each(|length| self.expression(length));
    }

    fn clause(&mut self, clause: &Clause) {
        [&clause.assumption, &clause.guarantee].into_iter().for_each(|side| self.expression(side));
    }

    fn binding(&mut self, Binding { contract, bound, .. }: &Binding) {
        let contract = self.use_global(&[Kind::Contract], contract);
        for (variable, source) in bound {
            self.note(variable.span, self.member_of(contract, Kind::Variable, &variable.text));
            self.source(source);
        }
        let is_implicit =
            |it: &Symbol| it.kind == Kind::Variable && !bound.iter().any(|(name, _)| name.text == it.name);
        let implicit = self.found.all().filter(|(_, it)| contract.is_some() && it.owner == contract && is_implicit(it));
        let tied: Vec<_> = implicit.filter_map(|(id, it)| Some([id, self.own(Kind::Variable, &it.name)?])).collect();
        self.found.tied.extend(tied);
    }

    fn port(&mut self, Port { owner, name, selectors, .. }: &Port) {
        self.reference(owner.as_ref(), name);
        for selector in selectors {
            if let Selector::Index(index) = selector {
                self.expression(index);
            }
        }
    }

    fn reference(&mut self, owner: Option<&Name>, &Name { ref text, span }: &Name) {
        if let Some(owner) = owner.filter(|owner| owner.text != "self") {
            let local = self.locals.iter().copied().rfind(|&it| self.found[it].name == owner.text);
            let instance = self.note(owner.span, local.or_else(|| self.own(Kind::Variable, &owner.text)));
            self.note(span, self.member_of(instance.and_then(|it| self.found[it].reactor), Kind::Variable, text));
            return;
        }
        let local = self.locals.iter().copied().rfind(|&it| owner.is_none() && self.found[it].name == *text);
        let symbol = local.or_else(|| self.own(Kind::Variable, text)).or_else(|| self.global(VALUES, text));
        if self.note(span, symbol).is_none()
            && let Some((variable, _)) = text.strip_prefix("h_").and_then(|rest| rest.rsplit_once('_'))
        {
            let start = span.start as usize + "h_".len();
            self.note(Span::new(span.file, start, start + variable.len()), self.own(Kind::Variable, variable));
        }
    }

    fn expression(&mut self, expr: &Expr) {
        match &expr.node {
            ExprKind::Reference { owner, name } => self.reference(owner.as_deref(), name),
            ExprKind::Call { function, arguments }
                if function.text == "dwell" && self.global(&[Kind::Function], "dwell").is_none() =>
            {
                for (_, mode) in arguments.iter().flat_map(Expr::references) {
                    self.note(mode.span, self.own(Kind::Mode, &mode.text));
                }
                return;
            }
            ExprKind::Call { function, .. } => _ = self.use_global(&[Kind::Function, Kind::Enum], function),
            ExprKind::Quantified { variable, range, body, .. } => {
                range.iter().for_each(|bound| self.expression(bound));
                let signature = self.written(variable.span.to(range[1].span));
                let local = self.add(variable, Kind::Local, variable.span, signature);
                self.locals.push(local);
                self.expression(body);
                self.locals.pop();
                return;
            }
            _ => {}
        }
        expr.children().into_iter().for_each(|child| self.expression(child));
    }

    fn code(&mut self, block: Span) {
        self.found.code.push(block);
        for (offset, word) in c_names(self.sources.text(block)) {
            let start = block.start as usize + offset;
            let symbol = self.own(Kind::Variable, word).or_else(|| self.global(SEEN_BY_C, word));
            self.note(Span::new(block.file, start, start + word.len()), symbol);
        }
    }
}
