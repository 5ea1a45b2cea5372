//! A random C function with a contract, and the verdict on it from running it on all that its precondition admits.

use crate::code::{self, Annotated, with_headers};
use crate::dice::Dice;
use crate::native::{Body, Library};
use crate::oracle::Truth;
use crate::variable::{Type, Variable, valuations};
use std::collections::BTreeSet;

pub struct Function {
    /// Its variables are the parameters, `admitted` and `subject`.
    pub trial: Body,
    around_postcondition: [String; 2],
    subject: String,
}

impl Function {
    pub fn generate(prefix: &str, dice: &mut Dice) -> Function {
        let (name, ty) = (format!("{prefix}u"), Type::random(dice));
        // CBMC lets a fresh `bool` hold any byte.
        let is_array = dice.one_in(2) && ty != Type::BOOL;
        let mut variables =
            if is_array { Variable::array("p", ty, 2, dice) } else { vec![Variable::scalar("p", ty, dice)] };
        let mut q = Variable::scalar("q", Type::random(dice), dice);
        if q.ty.bits == 8 && dice.one_in(2) {
            q.domain = q.ty.all_values();
        }
        variables.push(q);
        let Annotated { around_postcondition, subject, trial } = code::annotated(&name, &variables, dice);
        let result = |(name, ty)| Variable { domain: vec![0], ..Variable::scalar(name, ty, dice) };
        variables.extend([("admitted", Type::BOOL), ("subject", Type::plain(64, false))].map(result));
        Function { trial: Body { name, variables, code: trial, wrapping: false }, around_postcondition, subject }
    }

    pub fn obligation(&self) -> String {
        format!("PO_{}_f_contract", self.trial.name)
    }

    /// The postcondition allows its subject just the values that it takes, or one fewer.
    pub fn model_and_truth(&self, library: &Library, dice: &mut Dice) -> (String, Truth) {
        let (mut fails, mut is_partial, mut seen) = (false, false, BTreeSet::new());
        for values in valuations(&self.trial.variables) {
            let runs = library.step(&self.trial, &values);
            (fails, is_partial) = (fails || runs.fails, is_partial || runs.is_partial);
            seen.extend(
                runs.results.iter().filter_map(|it| if let [.., 1, subject] = it[..] { Some(subject) } else { None }),
            );
        }
        let is_admitted = !seen.is_empty();
        fails |= dice.one_in(4) && seen.pop_last().is_some();
        let (subject, [before, after]) = (&self.subject, &self.around_postcondition);
        let ensures = match (seen.first(), seen.last()) {
            (Some(least), Some(most)) if seen.len() > 5 => format!("{least}u <= {subject} && {subject} <= {most}u"),
            _ => seen.iter().fold(format!("{subject} != {subject}"), |all, it| format!("{all} || {subject} == {it}u")),
        };
        let truth = match () {
            _ if fails => Truth::Violated(1),
            _ if is_partial => Truth::HoldsFor(0),
            _ if is_admitted => Truth::Holds,
            _ => Truth::Vacuous,
        };
        (with_headers(&format!("{{=\n{before}__CPROVER_ensures({ensures})\n{after}=}}\n")), truth)
    }
}
