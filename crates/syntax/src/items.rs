//! Builds items and members from the grammar's pairs.

use super::builder::Builder;
use super::grammar::{Pair, Rule, both, child, children, has, list};
use super::tree::*;
use cagen_declaration::Role;
use cagen_source::Diagnostic;

impl Builder {
    pub fn item(&mut self, pair: Pair) -> Spanned<Item> {
        let block = |name| Block { name, members: Vec::new(), damaged: false };
        let node = match pair.as_rule() {
            Rule::include => Item::Include(self.unquoted(child(&pair, Rule::path))),
            Rule::targets => Item::Targets(list(children(&pair, Rule::target).map(|name| self.unquoted(name)))),
            Rule::sources => Item::Sources(list(children(&pair, Rule::path).map(|path| self.unquoted(path)))),
            Rule::stubs => Item::Stubs(self.names(&child(&pair, Rule::names))),
            Rule::period => Item::Period(self.period(child(&pair, Rule::number))),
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
            Rule::parameters => {
                Member::Parameters { groups: self.groups(&pair), allowed: self.inner_exprs(&pair).pop().map(Box::new) }
            }
            Rule::cover => Member::Cover { name: self.first_name(&pair), goal: Box::new(self.inner_expr(&pair)) },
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
                let mut parts = pair.clone().into_inner();
                let from = Box::new(self.source(parts.next().expect("the grammar demands a source")));
                let to = list(parts.filter(|part| part.as_rule() == Rule::port).map(|port| self.port(&port)));
                Member::Wire { from, to, delayed: has(&pair, Rule::delay_arrow) }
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

    fn period(&mut self, pair: Pair) -> std::time::Duration {
        let error = match super::number::duration(pair.as_str()) {
            Some(Ok(period)) if !period.is_zero() => return period,
            Some(Err(message)) => message,
            _ => "a period is a time above zero, such as `250us`, `10ms` or `1s`".to_owned(),
        };
        self.errors.push(Diagnostic::error(self.span(&pair), error));
        std::time::Duration::ZERO
    }

    fn definition(&mut self, pair: &Pair) -> Definition {
        Definition { name: self.first_name(pair), ty: self.type_name(pair), value: self.inner_expr(pair) }
    }

    fn groups(&mut self, parent: &Pair) -> Vec<Group> {
        list(children(parent, Rule::group).map(|group| self.group(&group)))
    }

    fn group(&mut self, pair: &Pair) -> Group {
        let value = pair.clone().into_inner().find(|part| matches!(part.as_rule(), Rule::values | Rule::expr));
        let initial = value.map(|value| self.initial(value));
        Group { names: self.names(&child(pair, Rule::names)), ty: self.type_name(pair), initial }
    }

    fn initial(&mut self, pair: Pair) -> Initial {
        match pair.as_rule() {
            Rule::values => {
                let parts =
                    pair.clone().into_inner().filter(|part| matches!(part.as_rule(), Rule::values | Rule::expr));
                Initial::Parts(Spanned { node: list(parts.map(|part| self.initial(part))), span: self.span(&pair) })
            }
            _ => Initial::Every(self.expr(pair)),
        }
    }

    fn source(&mut self, pair: Pair) -> Source {
        if pair.as_rule() == Rule::port { Source::Port(self.port(&pair)) } else { Source::Constant(self.initial(pair)) }
    }

    fn type_name(&mut self, parent: &Pair) -> TypeName {
        let pair = child(parent, Rule::type_name);
        let name = pair.clone().into_inner().next().expect("the grammar demands a name");
        TypeName {
            name: self.name(name),
            lengths: children(&pair, Rule::index).map(|index| self.inner_expr(&index)).collect(),
        }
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
        let bound = children(pair, Rule::bound).map(|bound| {
            let source = bound.clone().into_inner().next_back().expect("the grammar demands a source");
            (self.first_name(&bound), self.source(source))
        });
        Binding { bound: bound.collect(), contract: self.first_name(pair), span: self.span(pair) }
    }

    fn port(&mut self, pair: &Pair) -> Port {
        let (owner, name) = self.qualified(pair);
        let selectors = pair.clone().into_inner().filter_map(|part| self.selector(&part)).collect();
        Port { owner, name, selectors, span: self.span(pair) }
    }
}
