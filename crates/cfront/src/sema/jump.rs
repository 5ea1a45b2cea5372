//! Labels, `goto` and `switch`.

use super::Checker;
use crate::tree::*;
use cagen_ir::Word;
use cagen_source::{Diagnostic, Span};
use rucc_ast as ast;
use rucc_base::Symbol;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The statements of a block, cut at their labels.
#[derive(Default)]
pub struct List {
    sections: Vec<Section>,
}

/// A label's name, and which `__label__` declares it.
type Key = (Symbol, Option<usize>);

#[derive(Default)]
pub struct Jumps {
    switches: Vec<Cases>,
    defined: FxHashMap<Key, (LabelId, Span)>,
    gotos: Vec<(StmtId, Key)>,
    /// The open `__label__` declarations.
    pub local: Vec<Key>,
    declarations: usize,
    /// How many of the labels so far a jump from here may reach.
    pub visible: usize,
}

/// The labels of one `switch`.
#[derive(Default)]
struct Cases {
    word: Option<Word>,
    cases: Vec<(LabelId, cagen_ir::Range, Span)>,
    default: Option<LabelId>,
    unsupported: Option<Span>,
    labels: usize,
}

/// The labels before some text.
#[derive(Clone, Copy)]
pub struct Mark {
    next: LabelId,
    visible: usize,
}

impl List {
    pub fn push(&mut self, statement: StmtId) {
        if self.sections.is_empty() {
            self.open(0..0, false, Span::default());
        }
        self.sections.last_mut().expect("a section is open").statements.push(statement);
    }

    fn open(&mut self, labels: Range<LabelId>, is_nested: bool, span: Span) {
        match self.sections.last_mut() {
            Some(last) if !is_nested && last.statements.is_empty() => last.labels.end = labels.end,
            _ => self.sections.push(Section { labels, is_nested, statements: Vec::new(), span }),
        }
    }
}

impl Jumps {
    pub fn is_in_switch(&self) -> bool {
        !self.switches.is_empty()
    }

    pub fn declare_local(&mut self, names: &[Symbol]) {
        self.declarations += 1;
        self.local.extend(names.iter().map(|&name| (name, Some(self.declarations))));
    }

    fn key(&self, name: Symbol) -> Key {
        self.local.iter().rfind(|key| key.0 == name).copied().unwrap_or((name, None))
    }
}

impl Checker<'_> {
    pub(super) fn mark(&self) -> Mark {
        Mark { next: self.linker.labels, visible: self.context.jumps.visible }
    }

    /// Empty unless a jump from outside the text since `mark` can get into it.
    pub(super) fn labels_since(&self, mark: Mark) -> Range<LabelId> {
        mark.next..if self.context.jumps.visible > mark.visible { self.linker.labels } else { mark.next }
    }

    /// Adds a statement that was made of the text since `mark`.
    pub(super) fn append(&mut self, list: &mut List, mark: Mark, statement: StmtId, span: Span) {
        let labels = self.labels_since(mark);
        if !labels.is_empty() {
            list.open(labels, true, span);
        }
        list.push(statement);
    }

    pub(super) fn finish_block(&mut self, List { mut sections }: List, locals: Vec<LocalId>) -> StmtId {
        match &sections[..] {
            [only] if locals.is_empty() && only.statements.len() == 1 && only.labels.is_empty() => only.statements[0],
            [] | [_] if sections.iter().all(|only| only.labels.is_empty()) => {
                let statements = sections.pop().map(|only| only.statements).unwrap_or_default();
                self.add(Stmt::Block { locals, statements })
            }
            _ => self.add(Stmt::Labelled { locals, sections }),
        }
    }

    fn new_label(&mut self, list: &mut List, span: Span) -> LabelId {
        self.linker.labels += 1;
        self.context.jumps.visible += 1;
        list.open(self.linker.labels - 1..self.linker.labels, false, span);
        self.linker.labels - 1
    }

    pub(super) fn label(&mut self, name: Symbol, list: &mut List, span: Span) {
        let span = Span { end: span.end.min(span.start + self.text(name).len() as u32), ..span };
        let (label, key) = (self.new_label(list, span), self.context.jumps.key(name));
        if let Some((_, earlier)) = self.context.jumps.defined.insert(key, (label, span)) {
            self.clash(name, span, earlier, "labels two statements");
        }
    }

    pub(super) fn goto(&mut self, name: Symbol, span: Span) -> StmtId {
        let (statement, key) = (self.add(Stmt::Goto(0, span)), self.context.jumps.key(name));
        self.context.jumps.gotos.push((statement, key));
        statement
    }

    pub(super) fn resolve_gotos(&mut self) {
        let Jumps { gotos, defined, .. } = std::mem::take(&mut self.context.jumps);
        for (statement, key) in gotos {
            let Stmt::Goto(_, span) = self.tree[statement] else { continue };
            match defined.get(&key) {
                Some(&(label, _)) => self.tree[statement] = Stmt::Goto(label, span),
                None => self.error(span, format!("there is no label `{}` in this function", self.text(key.0))),
            }
        }
    }

    /// `values` is absent for `default`.
    pub(super) fn case(&mut self, values: Option<(ast::ExprId, Option<ast::ExprId>)>, list: &mut List, span: Span) {
        let Some(mut switch) = self.context.jumps.switches.pop() else {
            return self.error(span, "this label is not inside a `switch`");
        };
        let label = self.new_label(list, span);
        switch.labels += 1;
        if let Some((lo, hi)) = values {
            let span = self.span(self.ast.expr_span(lo));
            let mut value = |expression| Some(switch.word?.wrap(self.constant(expression, "a `case` label")?));
            let lo = value(lo);
            match lo.zip(hi.map_or(lo, value)).filter(|(lo, hi)| lo <= hi) {
                Some((lo, hi)) => switch.cases.push((label, cagen_ir::Range { lo, hi }, span)),
                None => switch.unsupported = Some(span),
            }
        } else if switch.default.replace(label).is_some() {
            self.error(span, "this `switch` has two `default` labels");
        }
        self.context.jumps.switches.push(switch);
    }

    pub(super) fn switch(&mut self, value: ast::ExprId, body: ast::StmtId, span: Span) -> StmtId {
        let value = self.value(value);
        let value = self.integer(value, "the value of a `switch`");
        let word = self.tree.types.promoted(&self.tree[value].ty).word();
        let items = if let ast::Stmt::Compound(items) = self.ast[body] { &self.ast[items] } else { &[body] };
        self.context.jumps.switches.push(Cases { word, ..Cases::default() });
        let body = self.block(|this, list| {
            this.statements(items, list);
            if this.context.jumps.switches.last().is_some_and(|switch| switch.default.is_none()) {
                this.case(None, list, span);
            }
        });
        let mut switch = self.context.jumps.switches.pop().unwrap_or_default();
        self.context.jumps.visible -= switch.labels.min(self.context.jumps.visible);
        let cases = switch.cases.iter().map(|&(label, values, _)| (label, values)).collect();
        switch.cases.sort_by_key(|(_, values, _)| values.lo);
        for pair in switch.cases.windows(2).filter(|pair| pair[1].1.lo <= pair[0].1.hi) {
            let error = Diagnostic::error(pair[1].2, format!("the value {} has two `case` labels", pair[1].1.lo));
            self.report(error.with_related(pair[0].2, "the other is here"));
        }
        let value = match switch.unsupported.filter(|_| word.is_some()) {
            Some(label) => self.unsupported(label, "this `case` label is not supported"),
            None => value,
        };
        self.add(Stmt::Switch(Box::new(Switch { value, cases, default: switch.default.unwrap_or_default(), body })))
    }
}
