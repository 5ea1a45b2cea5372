//! Checks a model once for each target, since its C, and the C constants in its contracts, may mean something else on
//! each.

use super::{Model, Rejected, check};
use cagen_cfront::{Options, Target};
use cagen_source::{Diagnostic, Sources};
use cagen_syntax::{File, Item, Member};

/// Why a model has no meaning on one target.
pub(super) struct Unfit {
    pub rejected: Rejected,
    /// An `#error` or a static assertion says that the code is not meant for it.
    pub is_refused: bool,
}

/// A default target that the code refuses.
#[derive(Debug)]
pub struct LeftOut {
    pub target: Target,
    /// Its errors on that target.
    pub rejected: Rejected,
}

/// How to say which target is meant.
pub fn how_to_name(target: &str) -> String {
    format!("write `target \"{target}\"` in the model, or pass `--target {target}`")
}

pub(super) fn check_each(
    sources: Sources,
    files: Vec<File>,
    options: &Options,
    mut errors: Vec<Diagnostic>,
) -> Result<Model, Rejected> {
    let stated = stated(&files, &mut errors);
    let mut targets = if options.targets.is_empty() { stated } else { options.targets.clone() };
    let items = files.iter().flat_map(|file| &file.items);
    let shared: Vec<_> =
        items.filter_map(|item| if let Item::Code(block) = item.node { Some(block) } else { None }).collect();
    let build = options.build(&check::source_units(&files, &sources), &shared, &sources);
    match build.and_then(|build| build.targets(targets.clone())) {
        Ok(built) => targets = built,
        Err(why) => return Err(Rejected { sources, errors: vec![Diagnostic::unlocated(why)] }),
    }
    let is_named = !targets.is_empty();
    if !is_named {
        targets.extend(Target::defaults());
    }
    targets =
        (0..targets.len()).filter(|&at| !targets[..at].contains(&targets[at])).map(|at| targets[at].clone()).collect();
    if !errors.is_empty() || !has_c(&files) {
        targets.truncate(1);
    }

    let (mut models, mut unfit) = (Vec::new(), Vec::new());
    for (sources, target) in std::iter::repeat_n(sources, targets.len()).zip(targets) {
        match check::model(sources, &files, options, &target, errors.clone()) {
            Ok(model) => models.push(model),
            Err(reason) => unfit.push((target, reason)),
        }
    }
    let is_excused = |(_, reason): &(Target, Unfit)| reason.is_refused && !is_named;
    let at_fault = unfit.iter().position(|it| !is_excused(it)).or(models.is_empty().then_some(0));
    if let Some(at_fault) = at_fault {
        let (target, Unfit { mut rejected, .. }) = unfit.swap_remove(at_fault);
        if let Some(fit) = models.first() {
            let help = format!(
                "it is valid on {0}; if that is the only target, {1}",
                fit.target.name,
                how_to_name(&fit.target.name)
            );
            for error in &mut rejected.errors {
                error.message += &format!(" (on {})", target.name);
                error.help.get_or_insert_with(|| help.clone());
            }
        }
        return Err(rejected);
    }
    let first = models.remove(0);
    let left_out = unfit.into_iter().map(|(target, reason)| LeftOut { target, rejected: reason.rejected }).collect();
    Ok(Model { files, others: models, left_out, names_targets: is_named, ..first })
}

/// The targets that `target` lines name.
fn stated(files: &[File], errors: &mut Vec<Diagnostic>) -> Vec<Target> {
    let items = files.iter().flat_map(|file| &file.items);
    let names = items.flat_map(|item| if let Item::Targets(names) = &item.node { &names[..] } else { &[] });
    let known = names.filter_map(|name| {
        let target = Target::named(&name.text);
        if target.is_none() {
            let error = Diagnostic::error(name.span, format!("there is no target `{}`", name.text));
            let all = Target::names().collect::<Vec<_>>().join(", ");
            let error = error.with_help(format!("the targets are {all}; `--cc` asks any other compiler"));
            errors.push(error.suggesting(&name.text, Target::names()));
        }
        target
    });
    known.collect()
}

fn has_c(files: &[File]) -> bool {
    files.iter().flat_map(|file| &file.items).any(|item| match &item.node {
        Item::Code(_) | Item::Sources(_) => true,
        Item::Reactor { block, .. } => block.members.iter().any(|member| matches!(member.node, Member::Body(_))),
        _ => false,
    })
}

impl Model {
    /// The model for each of its targets, starting with this one.
    pub fn each_target(&self) -> impl Iterator<Item = &Model> {
        std::iter::once(self).chain(&self.others)
    }

    /// None if there is no C, so that the model means the same everywhere.
    pub fn target_name(&self) -> Option<&str> {
        let has_c = !(self.shared.is_empty() && self.bodies.is_empty() && self.units.is_empty());
        has_c.then_some(&self.target.name)
    }

    /// For work on the contracts alone that can have only one result. Fails if they read a C constant whose value
    /// depends on the target.
    pub fn demand_one_meaning(&self) -> Result<(), Diagnostic> {
        let differing = self.others.iter().find_map(|other| {
            if let Some(name) = self.c_types.keys().find(|&name| other.c_types.get(name) != self.c_types.get(name)) {
                let message =
                    format!("the port type `{name}` differs between {} and {}", self.target.name, other.target.name);
                return Some(Diagnostic::unlocated(message).with_help("choose one target with `--target`"));
            }
            let (name, (_, span)) =
                self.c_constants.iter().find(|&(name, it)| other.c_constants.get(name) != Some(it))?;
            let message =
                format!("`{name}` has one value on {} and another on {}", self.target.name, other.target.name);
            Some(Diagnostic::error(*span, message).with_help("choose one target with `--target`"))
        });
        differing.map_or(Ok(()), Err)
    }
}
