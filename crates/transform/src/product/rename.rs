//! The clauses of the instances' contracts as their authors wrote them, but in the product's variables.

use super::Factor;
use super::interface::Interface;
use super::moves::{Move, MoveKind};
use crate::{contract_blocks, edited, items};
use cagen_declaration::{Role, Type};
use cagen_emit::c::layout::declaration;
use cagen_model::Model;
use cagen_source::Span;
use cagen_syntax::{ClauseUse, Expr, ExprKind, Function, Item, Member, Name, Operator, one_line};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// The expressions of one contract.
#[derive(Default)]
struct Written<'a> {
    variables: FxHashMap<&'a str, usize>,
    /// By transition.
    clauses: Vec<&'a cagen_syntax::Clause>,
    invariants: Vec<&'a Expr>,
    /// The `where` of its parameters.
    allowed: Vec<&'a Expr>,
    ghosts: FxHashMap<&'a str, &'a Expr>,
}

pub struct Renamer<'a> {
    model: &'a Model,
    factors: &'a [Factor<'a>],
    interface: &'a Interface,
    /// By contract.
    written: Vec<Written<'a>>,
    /// For the signal of each ghost, its factor and its own name.
    ghosts: FxHashMap<usize, (usize, &'a str)>,
    functions: FxHashMap<&'a str, (&'a Function, Span)>,
    /// The model's defines and enumerators.
    constants: FxHashSet<&'a str>,
    /// The names of the constants, enums and functions that the clauses need, and the functions not yet looked into.
    used: FxHashSet<String>,
    unread: Vec<(&'a Function, Span)>,
    /// By factor, expression and the mode that a bare `dwell` is about.
    renamed: FxHashMap<(usize, Span, Option<usize>), String>,
    source_mode: Option<usize>,
    /// As [`super::explore::Automaton::active_in`].
    active_in: Vec<Vec<Vec<String>>>,
}

impl<'a> Written<'a> {
    fn new(block: &'a cagen_syntax::Block, contract: &'a cagen_model::Contract) -> Written<'a> {
        let variables = contract.variables.iter().map(|variable| variable.name.as_str()).zip(0..).collect();
        let (mut written, mut named, mut uses) =
            (Written { variables, ..Written::default() }, FxHashMap::default(), Vec::new());
        for member in &block.members {
            match &member.node {
                Member::NamedClause { name, clause } => _ = named.insert(&name.text, clause),
                Member::Transition(transition) => uses.push(&transition.clause),
                Member::Invariant { holds, .. } => written.invariants.push(holds),
                Member::Parameters { allowed, .. } => written.allowed.extend(allowed.as_deref()),
                Member::Ghost { variable, next } => _ = written.ghosts.insert(&variable.names[0].text, next),
                _ => {}
            }
        }
        written.clauses.extend(uses.into_iter().map(|used| match used {
            ClauseUse::Inline(clause) => clause,
            ClauseUse::Named(name) => named[&name.text],
        }));
        written
    }
}

impl<'a> Renamer<'a> {
    pub fn new(model: &'a Model, factors: &'a [Factor<'a>], interface: &'a Interface) -> Renamer<'a> {
        let functions = items(model).filter_map(|item| match &item.node {
            Item::Function(function) => Some((function.name.text.as_str(), (&**function, item.span))),
            _ => None,
        });
        let enumerators = model.enums.iter().flat_map(|names| &names.enumerators).map(|(name, _)| name.as_str());
        let ghosts = factors.iter().zip(&interface.places).enumerate().flat_map(|(index, (factor, places))| {
            let ghosts = factor.contract.variables.iter().zip(places).filter(|(it, _)| it.role == Role::Ghost);
            ghosts.map(move |(variable, place)| (place.signal, (index, variable.name.as_str())))
        });
        Renamer {
            model,
            factors,
            interface,
            written: contract_blocks(model).zip(&model.contracts).map(|(block, it)| Written::new(block, it)).collect(),
            ghosts: ghosts.collect(),
            functions: functions.collect(),
            constants: model.constants.iter().map(|constant| constant.name.as_str()).chain(enumerators).collect(),
            used: FxHashSet::default(),
            unread: Vec::new(),
            renamed: FxHashMap::default(),
            source_mode: None,
            active_in: Vec::new(),
        }
    }

    pub fn set_modes(&mut self, active_in: &[Vec<Vec<String>>]) {
        self.active_in = active_in.to_vec();
        self.renamed.clear();
    }

    /// The parts of a transition's clause, in which `dwell` is from now on about its source. An implicit one has none.
    fn enter(&mut self, factor: usize, transition: usize) -> (Vec<&'a Expr>, Option<&'a Expr>) {
        self.source_mode = Some(self.factors[factor].contract.transitions[transition].from);
        let written = self.written(factor);
        let clause = written.clauses.get(transition).copied();
        let assumed = clause.map(|clause| &clause.assumption).into_iter().chain(written.allowed.iter().copied());
        (assumed.collect(), clause.map(|clause| &clause.guarantee))
    }

    /// The time in some modes of a factor is that in all modes of the product that have one of them.
    fn dwell(&self, factor: usize, modes: impl Iterator<Item = usize>) -> String {
        let names = modes.flat_map(|mode| &self.active_in[factor][mode]).sorted_unstable().dedup().join(", ");
        if names.is_empty() { "0".to_owned() } else { format!("dwell({names})") }
    }

    fn written(&self, factor: usize) -> &Written<'a> {
        &self.written[self.factors[factor].binding.contract.0]
    }

    pub fn uses_type(&mut self, ty: &Type) {
        self.used.insert(ty.innermost().to_string());
    }

    /// The next value of the ghost that is this signal.
    pub fn ghost(&mut self, signal: usize) -> String {
        let (factor, name) = self.ghosts[&signal];
        self.text(factor, self.written(factor).ghosts[name])
    }

    /// The conjuncts of what a factor assumes and guarantees in a move.
    pub fn clause(&mut self, factor: usize, chosen: &Move) -> (Vec<String>, Vec<String>) {
        match &chosen.kind {
            MoveKind::Take { transition, beside, without } => {
                let ((assumed, promised), invariants) =
                    (self.enter(factor, *transition), self.written(factor).invariants.clone());
                let assumption = self.conjuncts(factor, assumed);
                let mut guarantee = self.conjuncts(factor, promised.into_iter().chain(invariants));
                guarantee.extend(beside.iter().map(|transitions| self.any_taken(factor, transitions)));
                guarantee
                    .extend(without.iter().map(|&transition| format!("!{}", self.any_taken(factor, &[transition]))));
                guarantee.retain(|conjunct| conjunct != "(TRUE)");
                (assumption, guarantee)
            }
            MoveKind::Release(transitions) => {
                let fails = |&transition: &usize| {
                    let assumed = self.enter(factor, transition).0.into_iter();
                    let parts: Vec<_> = assumed.map(|it| format!("!({})", self.text(factor, it))).collect();
                    if let [only] = &parts[..] { only.clone() } else { format!("({})", parts.join(" | ")) }
                };
                (transitions.iter().map(fails).collect(), Vec::new())
            }
        }
    }

    /// In parentheses: that both parts of the clause of one of the `transitions` hold.
    fn any_taken(&mut self, factor: usize, transitions: &[usize]) -> String {
        let taken = transitions.iter().map(|&transition| {
            let (assumed, promised) = self.enter(factor, transition);
            let conjuncts = self.conjuncts(factor, assumed.into_iter().chain(promised));
            if conjuncts.is_empty() { "TRUE".to_owned() } else { conjuncts.join(" & ") }
        });
        format!("({})", taken.collect::<Vec<_>>().join(" | "))
    }

    fn conjuncts(&mut self, factor: usize, wholes: impl IntoIterator<Item = &'a Expr>) -> Vec<String> {
        let parts = wholes.into_iter().flat_map(|whole| match &whole.node {
            ExprKind::Chain { rest, .. } if matches!(rest[0].0.node, Operator::And | Operator::AndAlso) => {
                whole.children()
            }
            ExprKind::Bool(true) => Vec::new(),
            _ => vec![whole],
        });
        let enclosed = |part| match self.text(factor, part) {
            text if binds_tighter_than_and(part) => text,
            text => format!("({text})"),
        };
        parts.map(enclosed).collect()
    }

    fn text(&mut self, factor: usize, expr: &'a Expr) -> String {
        let key = (factor, expr.span, self.source_mode);
        if !self.renamed.contains_key(&key) {
            let mut edits = Vec::new();
            self.edits(Some(factor), expr, &mut Vec::new(), &mut edits);
            self.renamed.insert(key, one_line(&edited(self.model, expr.span, &edits)));
        }
        self.renamed[&key].clone()
    }

    /// `locals` has the old and new names of the parameters and quantified variables. The grammar bounds the depth.
    fn edits(
        &mut self,
        factor: Option<usize>,
        expr: &'a Expr,
        locals: &mut Vec<(&'a str, String)>,
        edits: &mut Vec<(Span, String)>,
    ) {
        match &expr.node {
            ExprKind::Reference { owner, name } => {
                // Any owner but `self` is a struct, whose field keeps its name.
                let (owner, name, span) = match owner.as_deref() {
                    Some(whole) if whole.text != "self" => (None, whole, whole.span),
                    owner => (owner, name, expr.span),
                };
                let local = locals.iter().rfind(|local| local.0 == name.text && owner.is_none());
                edits.push((span, local.map_or_else(|| self.reference(factor, name), |local| local.1.clone())));
            }
            ExprKind::Quantified { variable, range, body, .. } => {
                let mut name = variable.text.clone();
                while self.interface.names.0.contains(&name) || locals.iter().any(|local| local.1 == name) {
                    name.push('_');
                }
                edits.push((variable.span, name.clone()));
                range.iter().for_each(|end| self.edits(factor, end, locals, edits));
                locals.push((&variable.text, name));
                self.edits(factor, body, locals, edits);
                locals.pop();
            }
            ExprKind::Call { function, arguments }
                if function.text == "dwell" && !self.functions.contains_key("dwell") =>
            {
                let factor = factor.expect("no function reads `dwell`");
                let modes = &self.factors[factor].contract.modes;
                let named = arguments.iter().flat_map(Expr::references);
                let listed = named.filter_map(|(_, name)| modes.iter().position(|mode| mode.name == name.text));
                let modes = listed.chain(self.source_mode.filter(|_| arguments.is_empty()));
                edits.push((expr.span, self.dwell(factor, modes)));
            }
            node => {
                if let ExprKind::Call { function, .. } = node
                    && let Some(&called) = self.functions.get(&*function.text)
                    && self.used.insert(format!("{}()", function.text))
                {
                    self.unread.push(called);
                }
                expr.children().into_iter().for_each(|child| self.edits(factor, child, locals, edits));
            }
        }
    }

    fn reference(&mut self, factor: Option<usize>, Name { text: name, .. }: &Name) -> String {
        let variable = |name: &str| {
            let position = *self.written(factor?).variables.get(name)?;
            Some(self.interface.spell(self.interface.places[factor?][position]))
        };
        if let Some(variable) = variable(name) {
            return variable;
        }
        if self.constants.contains(name.as_str()) {
            self.used.insert(name.clone());
            return name.clone();
        }
        let history = name.strip_prefix("h_").and_then(|rest| rest.rsplit_once('_'));
        match history.and_then(|(name, steps)| Some((variable(name)?, steps.parse::<usize>().ok()?))) {
            Some((variable, 0)) => variable,
            Some((variable, steps)) => format!("old({variable}, {steps})"),
            None => match self.model.program.constant(name) {
                Some((value, Some(format))) => format!("({})", cagen_declaration::Scalar::Float(format).spell(value)),
                Some((value @ 0.., None)) => value.to_string(),
                Some((value, None)) => format!("({value})"),
                None => self.dwell(factor.expect("only `dwell` is not declared"), self.source_mode.into_iter()),
            },
        }
    }

    /// The period, and the enums, defines and functions that all clauses so far need.
    pub fn globals(&mut self) -> String {
        let mut functions = Vec::new();
        while let Some((function, span)) = self.unread.pop() {
            let mut edits = Vec::new();
            for ty in function.parameters.iter().map(|group| &group.ty).chain([&function.result]) {
                self.used.insert(ty.name.text.clone());
                ty.lengths.iter().for_each(|length| self.edits(None, length, &mut Vec::new(), &mut edits));
            }
            let parameters = function.parameters.iter().flat_map(|group| &group.names);
            let mut locals = parameters.map(|name| (name.text.as_str(), name.text.clone())).collect();
            self.edits(None, &function.body, &mut locals, &mut edits);
            functions.push((span, edited(self.model, span, &edits) + "\n"));
        }
        functions.sort();
        let mut defines = String::new();
        for constant in self.model.constants.iter().filter(|it| self.used.contains(&it.name)).collect::<Vec<_>>() {
            defines += &format!("{} : {} := {}\n", constant.name, constant.ty, constant.ty.spell(constant.value));
            self.used.insert(constant.ty.to_string());
        }
        let period = self.model.period().map(cagen_syntax::show_time);
        let mut text = period.map_or_else(String::new, |period| format!("period {period}\n\n"));
        let mut c_types = self
            .model
            .c_types
            .iter()
            .flat_map(|(name, ty)| [(name.clone(), ty), (ty.innermost().to_string(), ty.innermost())])
            .collect::<BTreeMap<_, _>>();
        c_types.retain(|name, ty| self.used.contains(name) && (ty.as_scalar().is_none() || *name != ty.to_string()));
        if !c_types.is_empty() {
            let definitions: String = c_types.iter().map(|(name, ty)| c_definition(name, ty) + "\n").collect();
            text += &format!("{{=\n{definitions}=}}\n\n");
        }
        for names in &self.model.enums {
            let listed: Vec<&str> = names.enumerators.iter().map(|(name, _)| name.as_str()).collect();
            if self.used.contains(&names.name) || listed.iter().any(|&name| self.used.contains(name)) {
                text += &format!("enum {} {{ {} }}\n\n", names.name, listed.join(", "));
            }
        }
        if !defines.is_empty() {
            text += &format!("defines {{\n{defines}}}\n");
        }
        text + &functions.into_iter().map(|(_, text)| text).collect::<String>()
    }
}

/// C that gives `name` the cells of a type, for a product that stands without the model's own C.
fn c_definition(name: &str, ty: &Type) -> String {
    match declaration(ty, "").strip_prefix("struct").filter(|_| name.starts_with("struct ")) {
        Some(fields) => format!("{name}{};", fields.trim_end()),
        None if name.ends_with("_t") && ty.as_scalar().is_some_and(|it| name == format!("{it}_t")) => String::new(),
        None => format!("typedef {};", declaration(ty, name)),
    }
}

/// A quantifier reaches as far right as it can, also from inside an operand.
fn binds_tighter_than_and(expr: &Expr) -> bool {
    use Operator::*;
    match &expr.node {
        ExprKind::Choice { .. } | ExprKind::Quantified { .. } => false,
        ExprKind::Not(operand) | ExprKind::Negate(operand) => binds_tighter_than_and(operand),
        ExprKind::Chain { rest, .. } => rest.last().is_some_and(|(operator, last)| {
            !matches!(operator.node, Or | OrElse | Xor | Xnor | Implies) && binds_tighter_than_and(last)
        }),
        _ => true,
    }
}
