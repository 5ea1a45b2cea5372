//! Estimates how far macros will expand, before the preprocessor spends time and memory on them.
//!
//! A macro's size is a linear form in the sizes of its arguments. Conditionals are ignored, so the largest of a name's
//! definitions counts. Macros that are passed as arguments escape the estimate; the preprocessor's own cap ends those.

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
}

impl Excess {
    pub fn message(self) -> String {
        match self {
            Excess::Tokens => format!("macros expand past the limit of {MAX_MACRO_TOKENS} tokens"),
            Excess::Directive => format!("this directive is past the limit of {MAX_CHAIN} tokens"),
            Excess::Nesting => format!("macros or parentheses are nested past the limit of {MAX_NESTING} levels"),
        }
    }
}

/// A long token counts once for so many bytes.
const TOKEN_BYTES: usize = 64;

/// A constant, then a factor for each parameter.
type Form = Vec<usize>;

#[derive(Default)]
pub struct Growth {
    definitions: FxHashMap<Symbol, Vec<Rc<MacroDef>>>,
    /// With how many levels each macro nests.
    forms: FxHashMap<Symbol, (Form, usize)>,
    total: usize,
    depth: usize,
    deepest: usize,
}

impl Growth {
    pub fn define(&mut self, definition: MacroDef) {
        let known = self.definitions.entry(definition.name).or_default();
        if !known.last().is_some_and(|last| last.same_definition_as(&definition)) {
            known.push(Rc::new(definition));
            if !self.forms.is_empty() {
                self.forms = FxHashMap::default();
            }
        }
    }

    pub fn forget(&mut self, name: Symbol) {
        self.definitions.remove(&name);
        self.forms.remove(&name);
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
            let mut size = [0];
            self.depth = 0;
            if let Err(excess) = self.add_first(&mut text, None, 1, &mut size) {
                // Some forms are unfinished.
                self.forms.clear();
                return Err((first.span, excess));
            }
            self.total = self.total.saturating_add(size[0].saturating_sub(before - text.len()));
            if self.total > MAX_MACRO_TOKENS {
                return Err((first.span, Excess::Tokens));
            }
            directive = directive.map(|tokens| tokens + size[0]);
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

    fn reach(&mut self, depth: usize) -> Outcome {
        self.deepest = self.deepest.max(depth);
        if depth > MAX_NESTING { Err(Excess::Nesting) } else { Ok(()) }
    }

    fn add(&mut self, mut text: &[PpToken], within: Option<&MacroDef>, times: usize, sum: &mut [usize]) -> Outcome {
        self.depth += 1;
        self.reach(self.depth)?;
        let mut is_quoted = false;
        while let Some(first) = text.first() {
            // Quoting doubles each backslash.
            self.add_first(&mut text, within, times.saturating_mul(1 + usize::from(is_quoted)), sum)?;
            is_quoted = first.punct() == Some(Punct::Hash);
        }
        self.depth -= 1;
        Ok(())
    }

    /// Takes one token or macro call off `text`, and adds its size to `sum` so many `times`.
    fn add_first(
        &mut self,
        text: &mut &[PpToken],
        within: Option<&MacroDef>,
        times: usize,
        sum: &mut [usize],
    ) -> Outcome {
        let name = text[0].value.filter(|_| text[0].kind == PpTokenKind::Ident);
        let weight = 1 + text[0].span.len() as usize / TOKEN_BYTES;
        *text = &text[1..];
        let parameter = name.and_then(|name| within?.param_index(name));
        let slot = parameter.map_or(0, |index| index + 1);
        sum[slot] = sum[slot].saturating_add(times.saturating_mul(weight));
        let Some(name) = name.filter(|name| parameter.is_none() && self.definitions.contains_key(name)) else {
            return Ok(());
        };
        let form = self.form(name)?;
        sum[0] = sum[0].saturating_add(times.saturating_mul(form[0]));
        if form.len() > 1 {
            for (index, argument) in take_arguments(text).into_iter().enumerate() {
                let factor = form[(index + 1).min(form.len() - 1)];
                self.add(argument, within, times.saturating_mul(factor), sum)?;
            }
        }
        Ok(())
    }

    fn form(&mut self, name: Symbol) -> Result<Form, Excess> {
        if let Some((form, levels)) = self.forms.get(&name).cloned() {
            return self.reach(self.depth + levels).map(|()| form);
        }
        let deepest = std::mem::replace(&mut self.deepest, self.depth);
        // A macro is not expanded inside itself.
        self.forms.insert(name, (vec![0], 0));
        let mut largest = Form::new();
        for definition in self.definitions[&name].clone() {
            let mut form = vec![0; 1 + definition.arity() + usize::from(definition.is_variadic())];
            self.add(&definition.body, Some(&definition), 1, &mut form)?;
            largest.resize(largest.len().max(form.len()), 0);
            largest.iter_mut().zip(form).for_each(|(known, size)| *known = size.max(*known));
        }
        self.forms.insert(name, (largest.clone(), self.deepest - self.depth));
        self.deepest = self.deepest.max(deepest);
        Ok(largest)
    }
}

type Outcome = Result<(), Excess>;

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
