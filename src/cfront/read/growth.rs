//! Estimates how far macros will expand, before the preprocessor spends time and memory on them.
//!
//! A macro's size is a linear form in the sizes of its arguments. Conditionals are ignored, so the largest of a name's
//! definitions counts. A name that is made by pasting may be any macro's, so then none may pass the limit by itself.
//! A macro has a form of its own for each list of macros that it gets as arguments, since it may call them.

use crate::cfront::limits::{MAX_CHAIN, MAX_MACRO_TOKENS, MAX_NESTING};
use rucc_base::Symbol;
use rucc_lex::{PpToken, PpTokenKind, Punct, TokenFlags};
use rucc_pp::MacroDef;
use rustc_hash::FxHashMap;
use std::rc::Rc;

#[derive(Clone, Copy, Debug)]
pub enum Excess {
    Tokens,
    Nesting,
    Directive,
    /// No excess, but the preprocessor would panic on it.
    DanglingPaste,
}

impl Excess {
    pub fn message(self) -> String {
        match self {
            Excess::Tokens => format!("macros expand past the limit of {MAX_MACRO_TOKENS} tokens"),
            Excess::Directive => format!("this directive is past the limit of {MAX_CHAIN} tokens"),
            Excess::DanglingPaste => "this uses a macro in which nothing follows a `##`".to_owned(),
            Excess::Nesting => format!("macros or parentheses are nested past the limit of {MAX_NESTING} levels"),
        }
    }
}

/// A long token counts once for so many bytes.
const TOKEN_BYTES: usize = 64;

/// A constant, then a factor for each parameter.
type Form = Vec<usize>;

/// For each argument of a call, the macro with parameters that it names. Empty if there is none.
type Passed = Vec<Option<Symbol>>;

/// The macro whose text is being measured.
type Within<'a> = Option<(&'a MacroDef, &'a Passed)>;

#[derive(Default)]
pub struct Growth {
    definitions: FxHashMap<Symbol, Vec<Rc<MacroDef>>>,
    /// With how many levels each macro nests.
    forms: FxHashMap<(Symbol, Passed), (Form, usize)>,
    /// Some macro that pastes has been used.
    pastes: bool,
    /// Each macro has been found to be within the limit by itself.
    all_are_small: bool,
    /// The largest factor of any macro, which stands for that of a macro whose name is made by pasting.
    widest: usize,
    total: usize,
    depth: usize,
    deepest: usize,
}

impl Growth {
    pub fn define(&mut self, definition: MacroDef) {
        let known = self.definitions.entry(definition.name).or_default();
        if !known.last().is_some_and(|last| last.same_definition_as(&definition)) {
            known.push(Rc::new(definition));
            self.all_are_small = false;
            if !self.forms.is_empty() {
                self.forms = FxHashMap::default();
            }
        }
    }

    pub fn forget(&mut self, name: Symbol) {
        self.definitions.remove(&name);
        self.forms = FxHashMap::default();
    }

    /// Accounts for the macro calls in `text`; fails at the one that passes a limit.
    pub fn expand(&mut self, mut text: &[PpToken]) -> Result<(), (rucc_diag::Span, Excess)> {
        let mut open: usize = 0;
        for token in text {
            match token.punct() {
                Some(Punct::LParen) if open == MAX_NESTING => return Err((token.span, Excess::Nesting)),
                Some(Punct::LParen) => open += 1,
                Some(Punct::RParen) => open = open.saturating_sub(1),
                Some(Punct::Semi) => open = 0,
                _ => {}
            }
        }
        let mut directive: Option<usize> = None;
        while let Some(first) = text.first() {
            if first.flags.has(TokenFlags::START_OF_LINE) {
                directive = (first.punct() == Some(Punct::Hash)).then_some(0);
            }
            let before = text.len();
            let size = self.measure_first(&mut text).map_err(|excess| {
                // Some forms are unfinished.
                self.forms.clear();
                (first.span, excess)
            })?;
            self.total = self.total.saturating_add(size.saturating_sub(before - text.len()));
            if self.total > MAX_MACRO_TOKENS {
                return Err((first.span, Excess::Tokens));
            }
            directive = directive.map(|tokens| tokens + size);
            if directive > Some(MAX_CHAIN) {
                return Err((first.span, Excess::Directive));
            }
        }
        Ok(())
    }

    /// Like [`Growth::expand`], but a text that passes a limit is not held against later ones.
    pub fn expand_apart(&mut self, text: &[PpToken]) -> Result<(), (rucc_diag::Span, Excess)> {
        let total = self.total;
        self.expand(text).inspect_err(|_| self.total = total)
    }

    /// Takes one token or macro call off `text`, and returns its size.
    fn measure_first(&mut self, text: &mut &[PpToken]) -> Result<usize, Excess> {
        let (start, mut size) = (*text, [0]);
        self.depth = 0;
        self.add_first(text, None, 1, &mut size)?;
        if std::mem::take(&mut self.pastes) && !self.all_are_small {
            self.measure_all()?;
            (*text, size) = (start, [0]);
            self.add_first(text, None, 1, &mut size)?;
        }
        Ok(size[0])
    }

    fn measure_all(&mut self) -> Outcome {
        // The factors must not feed on themselves.
        (self.widest, self.forms) = Default::default();
        let mut widest = 0;
        for name in Vec::from_iter(self.definitions.keys().copied()) {
            let form = self.form(name, Passed::new())?;
            if form.iter().any(|&size| size > MAX_MACRO_TOKENS) {
                return Err(Excess::Tokens);
            }
            widest = widest.max(largest_factor(&form));
        }
        (self.widest, self.forms, self.all_are_small) = (widest, FxHashMap::default(), true);
        Ok(())
    }

    /// Takes off `text` the arguments that a name made by pasting may have.
    fn add_to_pasted(&mut self, text: &mut &[PpToken], within: Within, times: usize, sum: &mut [usize]) -> Outcome {
        let times = times.saturating_mul(self.widest.max(1));
        take_arguments(text).into_iter().try_for_each(|argument| self.add(argument, within, times, sum))
    }

    fn reach(&mut self, depth: usize) -> Outcome {
        self.deepest = self.deepest.max(depth);
        if depth > MAX_NESTING { Err(Excess::Nesting) } else { Ok(()) }
    }

    fn add(&mut self, mut text: &[PpToken], within: Within, times: usize, sum: &mut [usize]) -> Outcome {
        self.depth += 1;
        self.reach(self.depth)?;
        let (mut is_quoted, mut is_pasted) = (false, false);
        while let Some(first) = text.first() {
            // Quoting doubles each backslash.
            self.add_first(&mut text, within, times.saturating_mul(1 + usize::from(is_quoted)), sum)?;
            is_quoted = first.punct() == Some(Punct::Hash);
            if std::mem::replace(&mut is_pasted, first.punct() == Some(Punct::HashHash)) {
                self.add_to_pasted(&mut text, within, times, sum)?;
            }
        }
        self.depth -= 1;
        Ok(())
    }

    /// Takes one token or macro call off `text`, and adds its size to `sum` so many `times`.
    fn add_first(&mut self, text: &mut &[PpToken], within: Within, times: usize, sum: &mut [usize]) -> Outcome {
        let (parameter, name) = self.resolve(&text[0], within);
        let weight = 1 + text[0].span.len() as usize / TOKEN_BYTES;
        *text = &text[1..];
        let slot = parameter.map_or(0, |index| index + 1);
        sum[slot] = sum[slot].saturating_add(times.saturating_mul(weight));
        let is_called = text.first().and_then(|next| next.punct()) == Some(Punct::LParen);
        let Some(name) = name.filter(|_| parameter.is_none() || is_called) else { return Ok(()) };
        let mut form = self.form(name, Passed::new())?;
        let arguments = if form.len() > 1 { take_arguments(text) } else { Vec::new() };
        let (mut passed, mut hidden) = (Passed::new(), 1);
        let is_variadic = self.definitions[&name].iter().any(|definition| definition.is_variadic());
        for argument in &arguments {
            let named = argument.last().and_then(|last| self.resolve(last, within).1);
            let form = named.map(|name| self.form(name, Passed::new())).transpose()?;
            // `__VA_ARGS__` can hand any argument to any of these macros.
            hidden = hidden.max(form.as_ref().filter(|_| is_variadic).map_or(1, largest_factor));
            passed.push(named.filter(|_| form.is_some_and(|form| form.len() > 1)));
        }
        if passed.iter().any(Option::is_some) {
            form = self.form(name, passed)?;
        }
        sum[0] = sum[0].saturating_add(times.saturating_mul(form[0]));
        for (index, argument) in arguments.into_iter().enumerate() {
            let factor = form[(index + 1).min(form.len() - 1)].saturating_mul(hidden);
            self.add(argument, within, times.saturating_mul(factor), sum)?;
        }
        if form.len() > 1 && self.widest > 0 { self.add_to_pasted(text, within, times, sum) } else { Ok(()) }
    }

    /// The parameter that a token is, and the macro that it stands for.
    fn resolve(&self, token: &PpToken, within: Within) -> (Option<usize>, Option<Symbol>) {
        let name = token.value.filter(|_| token.kind == PpTokenKind::Ident);
        match name.zip(within).and_then(|(name, (definition, passed))| Some((definition.param_index(name)?, passed))) {
            Some((index, passed)) => (Some(index), passed.get(index).copied().flatten()),
            None => (None, name.filter(|name| self.definitions.contains_key(name))),
        }
    }

    fn form(&mut self, name: Symbol, passed: Passed) -> Result<Form, Excess> {
        let key = (name, passed);
        if let Some((form, levels)) = self.forms.get(&key).cloned() {
            return self.reach(self.depth + levels).map(|()| form);
        }
        let deepest = std::mem::replace(&mut self.deepest, self.depth);
        // A macro is not expanded inside itself.
        self.forms.insert(key.clone(), (vec![0], 0));
        let mut largest = Form::new();
        for definition in self.definitions[&name].clone() {
            // The lists of arguments can be many, and each is expanded at least once.
            self.total += if key.1.is_empty() { 0 } else { definition.body.len() };
            if self.total > MAX_MACRO_TOKENS {
                return Err(Excess::Tokens);
            }
            if has_dangling_paste(&definition) {
                return Err(Excess::DanglingPaste);
            }
            let mut form = vec![0; 1 + definition.arity() + usize::from(definition.is_variadic())];
            self.add(&definition.body, Some((&definition, &key.1)), 1, &mut form)?;
            self.pastes |= definition.body.iter().any(|token| token.punct() == Some(Punct::HashHash));
            // After `#define A B`, the arguments of `A(…)` go to `B`.
            let last = definition.body.last().filter(|_| !definition.function_like);
            if let Some(called) = last.and_then(|last| self.resolve(last, None).1) {
                form.extend(&self.form(called, key.1.clone())?[1..]);
            }
            largest.resize(largest.len().max(form.len()), 0);
            largest.iter_mut().zip(form).for_each(|(known, size)| *known = size.max(*known));
        }
        self.forms.insert(key, (largest.clone(), self.deepest - self.depth));
        self.deepest = self.deepest.max(deepest);
        Ok(largest)
    }
}

type Outcome = Result<(), Excess>;

/// At the end of the macro, or of what may be a `__VA_OPT__`.
fn has_dangling_paste(definition: &MacroDef) -> bool {
    let punct = |at: usize| definition.body.get(at).map(|token| token.punct());
    let ends = |at| punct(at).is_none_or(|next| definition.is_variadic() && next == Some(Punct::RParen));
    (0..definition.body.len()).any(|at| punct(at) == Some(Some(Punct::HashHash)) && ends(at + 1))
}

fn largest_factor(form: &Form) -> usize {
    form[1..].iter().copied().max().unwrap_or(0)
}

/// Takes a parenthesised list off `text`, if one is there. An unclosed list reaches to the end.
fn take_arguments<'a>(text: &mut &'a [PpToken]) -> Vec<&'a [PpToken]> {
    let all = *text;
    let mut arguments = Vec::new();
    if all.first().and_then(|token| token.punct()) != Some(Punct::LParen) {
        return arguments;
    }
    let (mut depth, mut start) = (0, 1);
    for (index, token) in all.iter().enumerate() {
        match (token.punct(), depth) {
            (Some(Punct::LParen), _) => depth += 1,
            (Some(Punct::Comma), 1) => arguments.push(&all[std::mem::replace(&mut start, index + 1)..index]),
            (Some(Punct::RParen), 1) => {
                arguments.push(&all[start..index]);
                *text = &all[index + 1..];
                return arguments;
            }
            (Some(Punct::RParen), _) => depth -= 1,
            _ => {}
        }
    }
    arguments.push(&all[start..]);
    *text = &[];
    arguments
}
