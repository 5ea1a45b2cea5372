//! Builds items and members from the grammar's pairs.

use super::reader::{Pair, Rule};
use super::*;
use crate::declaration::Role;
use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Span};

/// For one piece of a file, which starts at `offset`.
pub(super) struct Builder {
    pub file: FileId,
    pub offset: usize,
    /// How deeply the expression being built is nested.
    pub depth: usize,
    pub errors: Vec<Diagnostic>,
}

pub(super) fn children<'a>(pair: &Pair<'a>, rule: Rule) -> impl Iterator<Item = Pair<'a>> + use<'a> {
    pair.clone().into_inner().filter(move |child| child.as_rule() == rule)
}

pub(super) fn child<'a>(pair: &Pair<'a>, rule: Rule) -> Pair<'a> {
    children(pair, rule).next().expect("the grammar demands this part")
}

fn has(pair: &Pair, rule: Rule) -> bool {
    children(pair, rule).next().is_some()
}

/// Most lists have one element, for which `collect` would reserve four.
pub(super) fn list<T>(elements: impl Iterator<Item = T>) -> Vec<T> {
    let mut list = Vec::with_capacity(1);
    elements.for_each(|element| list.push(element));
    list
}

pub(super) fn both<T>(mut parts: impl Iterator<Item = T>) -> [T; 2] {
    [(); 2].map(|()| parts.next().expect("the grammar demands two of these"))
}

impl Builder {
    pub fn at(&self, start: usize, end: usize) -> Span {
        Span::new(self.file, self.offset + start, self.offset + end)
    }

    /// Up to the last token: a pair's own span may take in the blanks after it.
    pub fn span(&self, pair: &Pair) -> Span {
        let mut last = pair.clone();
        while let Some(inner) = last.clone().into_inner().next_back() {
            last = inner;
        }
        self.at(pair.as_span().start(), last.as_span().end())
    }

    pub fn name(&self, pair: Pair) -> Name {
        Name { text: pair.as_str().to_owned(), span: self.at(pair.as_span().start(), pair.as_span().end()) }
    }

    fn unquoted(&self, pair: Pair) -> Name {
        Name { text: pair.as_str().trim_matches('"').to_owned(), ..self.name(pair) }
    }

    pub fn first_name(&self, pair: &Pair) -> Name {
        self.name(child(pair, Rule::name))
    }

    fn names(&self, pair: &Pair) -> Vec<Name> {
        list(children(pair, Rule::name).map(|name| self.name(name)))
    }

    /// `name` or `owner.name`.
    pub fn qualified(&self, pair: &Pair) -> (Option<Name>, Name) {
        let mut names = children(pair, Rule::name).map(|name| self.name(name));
        let first = names.next().expect("the grammar demands a name");
        match names.next() {
            Some(second) => (Some(first), second),
            None => (None, first),
        }
    }

    pub fn item(&mut self, pair: Pair) -> Spanned<Item> {
        let block = |name| Block { name, members: Vec::new(), damaged: false };
        let node = match pair.as_rule() {
            Rule::include => Item::Include(self.unquoted(child(&pair, Rule::path))),
            Rule::targets => Item::Targets(list(children(&pair, Rule::target).map(|name| self.unquoted(name)))),
            Rule::sources => Item::Sources(list(children(&pair, Rule::path).map(|path| self.unquoted(path)))),
            Rule::stubs => Item::Stubs(self.names(&child(&pair, Rule::names))),
            Rule::defines => Item::Defines(children(&pair, Rule::definition).map(|d| self.definition(&d)).collect()),
            Rule::variants => Item::Variants(self.names(&pair)),
            Rule::code => Item::Code(self.span(&child(&pair, Rule::code_text))),
            Rule::enumeration => {
                Item::Enum { name: self.first_name(&pair), enumerators: self.names(&child(&pair, Rule::names)) }
            }
            Rule::function => Item::Function(Box::new(Function {
                name: self.first_name(&pair),
                parameters: self.groups(&pair),
                result: self.type_name(&pair),
                body: self.inner_expr(&pair),
            })),
            Rule::contract_head => Item::Contract(block(self.first_name(&pair))),
            Rule::reactor_head => {
                Item::Reactor { block: block(self.first_name(&pair)), external: has(&pair, Rule::kw_extern) }
            }
            other => unreachable!("{other:?} is no item"),
        };
        Spanned { node, span: self.span(&pair) }
    }

    pub fn member(&mut self, pair: Pair) -> Spanned<Member> {
        let node = match pair.as_rule() {
            Rule::declaration => {
                let roles = [(Rule::kw_input, Role::Input), (Rule::kw_output, Role::Output)];
                let role = roles.into_iter().find(|(word, _)| has(&pair, *word)).map_or(Role::State, |found| found.1);
                Member::Declaration { role, groups: self.groups(&pair) }
            }
            Rule::bindings => Member::Bindings(list(children(&pair, Rule::binding).map(|b| self.binding(&b)))),
            Rule::history => Member::History(
                children(&pair, Rule::depth).map(|depth| (self.first_name(&depth), self.inner_expr(&depth))).collect(),
            ),
            Rule::initial => Member::Initial(self.names(&child(&pair, Rule::names))),
            Rule::named_clause => {
                let clause = Box::new(self.clause(&child(&pair, Rule::clause)));
                Member::NamedClause { name: self.first_name(&pair), clause }
            }
            Rule::invariant => {
                Member::Invariant { name: self.first_name(&pair), holds: Box::new(self.inner_expr(&pair)) }
            }
            Rule::ghost => {
                let mut values = self.inner_exprs(&pair);
                let next = values.pop().expect("the grammar demands a next value");
                let initial = values.pop().map(Initial::Every);
                let variable = Group { names: self.names(&pair), ty: self.type_name(&pair), initial };
                Member::Ghost { variable: Box::new(variable), next: Box::new(next) }
            }
            Rule::transition => Member::Transition(Box::new(self.transition(&pair))),
            Rule::code => Member::Body(self.span(&child(&pair, Rule::code_text))),
            Rule::wire => {
                let mut ports = children(&pair, Rule::port).map(|port| self.port(&port));
                let from = Box::new(ports.next().expect("the grammar demands a source"));
                Member::Wire { from, to: list(ports), delayed: has(&pair, Rule::delay_arrow) }
            }
            Rule::ltl => {
                let formula = Box::new(self.expr(child(&pair, Rule::formula)));
                Member::Temporal { name: self.first_name(&pair), formula }
            }
            Rule::noninterference => {
                let [secrets, observed] = both(children(&pair, Rule::names).map(|names| self.names(&names)));
                Member::Noninterference { name: self.first_name(&pair), secrets, observed }
            }
            Rule::arithmetic => Member::Arithmetic(self.names(&child(&pair, Rule::names))),
            Rule::init => Member::Init(self.span(&child(&child(&pair, Rule::code), Rule::code_text))),
            other => unreachable!("{other:?} is no member"),
        };
        Spanned { node, span: self.span(&pair) }
    }

    fn definition(&mut self, pair: &Pair) -> Definition {
        Definition { name: self.first_name(pair), ty: self.type_name(pair), value: self.inner_expr(pair) }
    }

    fn groups(&mut self, parent: &Pair) -> Vec<Group> {
        list(children(parent, Rule::group).map(|group| self.group(&group)))
    }

    fn group(&mut self, pair: &Pair) -> Group {
        let initial = match children(pair, Rule::values).next() {
            Some(values) => Some(Initial::Cells(Spanned { node: self.inner_exprs(&values), span: self.span(&values) })),
            None => self.inner_exprs(pair).pop().map(Initial::Every),
        };
        Group { names: self.names(&child(pair, Rule::names)), ty: self.type_name(pair), initial }
    }

    fn type_name(&mut self, parent: &Pair) -> TypeName {
        let pair = child(parent, Rule::type_name);
        let name = pair.clone().into_inner().next().expect("the grammar demands a name");
        TypeName { name: self.name(name), length: self.index(&pair) }
    }

    fn index(&mut self, parent: &Pair) -> Option<Box<Expr>> {
        children(parent, Rule::index).next().map(|index| Box::new(self.inner_expr(&index)))
    }

    fn transition(&mut self, pair: &Pair) -> Transition {
        let entries = children(pair, Rule::guard).flat_map(|guard| children(&guard, Rule::guard_entry));
        let guard = entries.map(|entry| GuardEntry {
            first: self.name(child(&entry, Rule::label)),
            last: children(&entry, Rule::label).nth(1).map(|label| self.name(label)),
        });
        let guard = guard.collect();
        let mut names = children(pair, Rule::name);
        let [from, to] = both(&mut names).map(|name| self.name(name));
        let clause = match names.next() {
            Some(name) => ClauseUse::Named(self.name(name)),
            None => ClauseUse::Inline(self.clause(&child(pair, Rule::clause))),
        };
        Transition { guard, from, to, clause }
    }

    fn clause(&mut self, pair: &Pair) -> Clause {
        let [assumption, guarantee] = both(children(pair, Rule::expr)).map(|expr| self.expr(expr));
        Clause { assumption, guarantee }
    }

    fn binding(&mut self, pair: &Pair) -> Binding {
        let bound = children(pair, Rule::bound).map(|b| (self.first_name(&b), self.port(&child(&b, Rule::port))));
        Binding { bound: bound.collect(), contract: self.first_name(pair), span: self.span(pair) }
    }

    fn port(&mut self, pair: &Pair) -> Port {
        let (owner, name) = self.qualified(pair);
        Port { owner, name, index: self.index(pair), span: self.span(pair) }
    }
}
