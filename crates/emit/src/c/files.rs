//! The files of one C program: ours with the model's C, one for each `source`, and one for the stubs.

use super::called::Called;
use super::needs::Needs;
use super::replay::Script;
use super::state::plain_type;
use super::user::Paster;
use super::{float, platform, stubs};
use crate::Subject;
use crate::text::{heading, render};
use cagen_cfront::Arithmetic;
use cagen_model::Model;
use cagen_source::Span;
use minijinja::value::merge_maps;
use minijinja::{Value, context};
use std::borrow::Cow;

pub struct Harness {
    /// Each with its name. The first has `main`.
    pub files: Vec<(String, String)>,
    /// For the folder [`super::HEADERS`].
    pub headers: Vec<(String, Cow<'static, str>)>,
    pub needs: Needs,
    /// Why C cannot express the obligation, if it cannot. The one file then holds only an `#error`.
    pub obstacle: Option<String>,
}

/// Which of a checker's own checks would take for an error what is none.
pub struct Checks {
    /// As `#pragma CPROVER check disable` names them.
    disabled: Vec<&'static str>,
    wraps: bool,
    /// Cagen's front end has to spell out all run-time errors, since CBMC would miss some.
    pub needs_all_errors: bool,
}

impl Checks {
    pub fn of(
        model: &Model,
        paster: &Paster,
        arithmetic: &[Arithmetic],
        steps_narrow_type: impl Fn() -> bool,
    ) -> Checks {
        let any = |has: fn(&Arithmetic) -> bool| arithmetic.iter().any(has);
        let (wraps, shifts) = (model.target.dialect.wrapping || any(|it| it.wrapping), any(|it| it.signed_shifts));
        // CBMC 6 takes `y++` on a narrow signed type for an overflow where C wraps.
        let steps = (paster.mentions("++") || paster.mentions("--")) && steps_narrow_type();
        // It also refuses a fixed address.
        let checks = [
            (wraps || shifts || steps, "signed-overflow"),
            (shifts, "undefined-shift"),
            (paster.mentions("volatile"), "pointer"),
        ];
        let disabled: Vec<_> = checks.into_iter().filter_map(|(is_wrong, name)| is_wrong.then_some(name)).collect();
        let needs_all_errors = !disabled.is_empty() || any(|it| it.no_narrowing || it.no_unsigned_wrap);
        Checks { disabled, wraps, needs_all_errors }
    }
}

/// What all kinds of program have in common.
pub struct Draft<'a> {
    pub subject: &'a Subject<'a>,
    pub paster: &'a Paster<'a>,
    pub called: &'a [Called<'a>],
    /// Present for a trace program.
    pub script: Option<&'a Script<'a>>,
    pub checks: Checks,
    pub needs: Needs,
    pub obstacle: Option<String>,
}

/// The `text` of a file with `code` after its first comment.
fn after_heading(code: &str, text: String) -> String {
    if code.is_empty() { text } else { text.replacen("\n */\n", &format!("\n */\n{code}\n"), 1) }
}

impl Draft<'_> {
    /// `call` is about an annotated function, and goes to the translation unit that holds its span.
    pub fn finish(mut self, template: &str, suffix: &str, values: Value, call: Option<(Span, Value)>) -> Harness {
        let (Subject { model, .. }, paster, file) = (self.subject, self.paster, self.subject.file(suffix));
        if self.script.is_none() && model.target.model.big_endian && self.needs.passes().next().is_some() {
            self.obstacle = Some("annotations and `volatile` need goto-cc, which has no big-endian mode".to_owned());
        }
        if let Some(obstacle) = &self.obstacle {
            let text = format!("/* {} */\n#error {}\n", cagen_output::MARK, super::string(obstacle));
            let needs = Needs { rounds: self.needs.rounds, unwind: 1, ..Needs::default() };
            return Harness { files: vec![(file, text)], headers: Vec::new(), needs, obstacle: self.obstacle };
        }
        let has_c = super::calls(self.subject.step).next().is_some();
        let headers = if self.script.is_none() { platform::headers(&model.target) } else { Vec::new() };
        let common = context! {
            p => paster.prefix.as_str(),
            target_header => headers.first().map(|(name, _)| name.clone()),
            checks => context! { disabled => self.checks.disabled.clone(), wraps => self.checks.wraps },
            maps_devices => self.script.is_some() && platform::is_pc(&model.target) && paster.mentions("volatile"),
            shared => has_c.then(|| paster.shared()),
            ..heading(self.subject)
        };
        let units: Vec<_> = (0..model.units.len()).filter(|_| has_c).map(|unit| paster.unit(unit)).collect();
        let home = call
            .as_ref()
            .map(|(span, _)| units.iter().position(|unit| unit.has(*span)).filter(|_| !paster.own.has(*span)));
        let ending = |unit: Option<usize>| {
            let text = unit.map_or(&paster.own, |unit| &units[unit]);
            context! {
                guards => has_c.then(|| [text.opening().to_owned(), text.closing().to_owned()].to_vec()),
                mirrors => self.called.iter().flat_map(|it| it.declarations(unit, model)).collect::<Vec<_>>(),
                helpers => self.called.iter().flat_map(|it| it.helpers(unit, model)).collect::<Vec<_>>(),
                call => call.as_ref().filter(|_| home == Some(unit)).map(|(_, call)| call.clone()),
                ..common.clone()
            }
        };
        let with_floats =
            |text: String| after_heading(&float::definitions(&text, |word| plain_type(model, word)), text);
        let stem = file.strip_suffix(".c").unwrap_or(&file);
        let mut files = Vec::new();
        for (unit, text) in units.iter().enumerate() {
            let name = format!("{stem}.unit{}.c", unit + 1);
            let text = render("unit.c", context! { text => text.source(), ..ending(Some(unit)) });
            files.push((name.clone(), paster.number_lines(&with_floats(text), &name)));
        }
        if let Some(stand_ins) = stubs::stand_ins(model, self.called, self.script, &paster.prefix).filter(|_| has_c) {
            files.push((
                format!("{stem}.stubs.c"),
                with_floats(render("stubs.c", merge_maps([stand_ins, common.clone()]))),
            ));
        }
        self.needs.companions = files.iter().map(|(name, _)| name.clone()).collect();

        let needs = &self.needs;
        let all = [std::slice::from_ref(&file), &needs.companions].concat().join(" ");
        let commands = context! {
            files => all.as_str(),
            options => needs.options(needs.rounds.unwrap_or(20) + 1),
            passes => needs.passes().map(|options| options.join(" ")).collect::<Vec<_>>(),
            goto_cc => needs.platform.goto_cc.as_str(),
            seahorn => needs.platform.seahorn(),
            run => platform::run_command(&model.target, &all),
        };
        let text = render(
            template,
            context! { commands, prelude => paster.own.prelude(), ..merge_maps([ending(None), values]) },
        );
        let checked = self.called.iter().filter(|_| self.script.is_none());
        let text = after_heading(&float::library(checked.flat_map(|it| it.analysis.choices()).map(|it| it.0)), text);
        files.insert(0, (file.clone(), paster.number_lines(&with_floats(text), &file)));
        Harness { files, headers, needs: self.needs, obstacle: None }
    }
}
