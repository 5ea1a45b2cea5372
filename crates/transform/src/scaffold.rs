//! The first model of a C module, for `cagen init`.

use cagen_cfront::target::DEFAULT_NAMES;
use cagen_cfront::{Options, Port, PortKind, Request, Spellings, Target, Wrapper};
use cagen_emit::text::{comment, render};
use cagen_model::{Model, Rejected};
use cagen_output::relative;
use cagen_source::{Diagnostic, FileId, Sources};
use minijinja::context;
use std::path::{Path, PathBuf};

/// A comment names at most this many of the functions that are not called.
const SHOWN_FUNCTIONS: usize = 8;

/// C files, read as the sources of a model that has nothing else.
pub struct Module<'a> {
    pub model: Model,
    files: &'a [PathBuf],
    options: &'a Options,
}

/// What to write.
pub struct Order<'a> {
    pub step: &'a str,
    pub inits: &'a [String],
    /// Of the model. Its folder exists.
    pub path: &'a Path,
    /// The one that verifies it.
    pub command: &'a str,
}

fn load(path: &Path, text: &str, options: &Options) -> Result<Model, Rejected> {
    let mut sources = Sources::default();
    let root = sources.add(path, text);
    cagen_model::load_source(sources, root, options)
}

/// As it stands between quotes in a model and in C.
fn quotable(path: &Path) -> Result<String, Diagnostic> {
    let text = path.to_str().map(|text| text.replace(std::path::MAIN_SEPARATOR, "/"));
    text.filter(|text| !text.contains(['"', '\\', '\n', '\r']))
        .ok_or_else(|| Diagnostic::unlocated(format!("a model cannot name the file {path:?}; rename it")))
}

impl<'a> Module<'a> {
    pub fn read(files: &'a [PathBuf], options: &'a Options) -> Result<Module<'a>, Rejected> {
        let line = |file: &PathBuf| match file.metadata() {
            Ok(_) => Ok(format!("source \"{}\"\n", quotable(file)?)),
            Err(error) => Err(Diagnostic::unlocated(format!("cannot read `{}`: {error}", file.display()))),
        };
        let text = files.iter().map(line).collect::<Result<String, _>>();
        let text = text.map_err(|error| Rejected { sources: Sources::default(), errors: vec![error] })?;
        let model = load(Path::new("<command line>"), &text, options)?;
        if let Some((model, obstacle)) = model.each_target().find_map(|it| Some((it, it.program.obstacle()?))) {
            let help = "give cagen what your build has: `-I`, `-D`, `--cc` or `--compile-commands`";
            return Err(Rejected { sources: model.sources.clone(), errors: vec![obstacle.with_help(help)] });
        }
        Ok(Module { model, files, options })
    }

    /// A model without errors. It has the step's file as a `source` if that works, and includes the file otherwise.
    pub fn scaffold(&self, order: &Order) -> Result<String, Rejected> {
        let attempt = |is_included| {
            let text = self.text(order, is_included);
            let text = text.map_err(|error| Rejected { sources: self.model.sources.clone(), errors: vec![error] })?;
            let text = super::format(&text).unwrap_or(text);
            load(order.path, &text, self.options).map(|_| text)
        };
        attempt(false).or_else(|_| attempt(true))
    }

    fn text(&self, order: &Order, is_included: bool) -> Result<String, Diagnostic> {
        let Model { program, sources, others, units, .. } = &self.model;
        let request = Request { step: order.step, inits: order.inits, is_included };
        let (name, mut spellings) = (self.reactor_name(), Spellings::default());
        others.iter().try_for_each(|other| other.program.wrapper(&name, &request, &mut spellings).map(drop))?;
        let mut wrapper = program.wrapper(&name, &request, &mut spellings)?;
        wrapper.ports.sort_by_key(|port| port.kind);

        let folder = order.path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        let from_model = |file: &Path| {
            let folder_of_file = file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
            let [from, to] = [folder, folder_of_file].map(cagen_source::real_path);
            quotable(&Path::new(&relative(&from, &to)).join(file.file_name().unwrap_or_default()))
        };
        let mut files = units.iter().map(|unit| from_model(&unit.path)).collect::<Result<Vec<_>, _>>()?;
        let (includes, declarations) = if is_included {
            let own = program.translations()[wrapper.unit + 1].file;
            (vec![files.remove(wrapper.unit)], self.undeclared(&wrapper, own))
        } else {
            let headers = self.headers(&wrapper)?.into_iter().map(|header| from_model(&sources.file(header).path));
            (headers.collect::<Result<_, _>>()?, self.undeclared(&wrapper, None))
        };
        let step_lines = [&wrapper.before[..], &wrapper.after].concat();
        let uses_size =
            declarations.iter().chain(&wrapper.definitions).chain(&step_lines).any(|it| it.contains("size_t"));
        let mut shared = Vec::from_iter(uses_size.then(|| "#include <stddef.h>".to_owned()));
        shared.extend(includes.iter().map(|path| format!("#include \"{path}\"")));
        shared.extend(declarations.into_iter().chain(wrapper.definitions.iter().cloned()));

        let Wrapper { ports, own_names: [reactor, contract, started], uncalled, .. } = &wrapper;
        let named = self.model.each_target().filter(|_| self.model.names_targets).map(|it| it.target.family());
        let more = if uncalled.len() > SHOWN_FUNCTIONS { " and others" } else { "" };
        let values = context! {
            step => comment(order.step),
            command => order.command.replace(char::is_control, " "),
            targets => named.filter(|name| Target::named(name).is_some()).collect::<Vec<_>>(),
            default_targets => DEFAULT_NAMES.join(" and "),
            sources => files,
            stubs => wrapper.stubs.clone(),
            included => is_included,
            shared,
            reactor => reactor.as_str(),
            contract => contract.as_str(),
            ports => ports.iter().map(port).collect::<Vec<_>>(),
            // An `init` block cannot read parameters.
            started => ports.iter().any(|port| port.kind == PortKind::Parameter).then_some(started.as_str()),
            once => [&wrapper.setup[..], &wrapper.init_calls].concat(),
            uncalled => uncalled[..uncalled.len().min(SHOWN_FUNCTIONS)].join(", ") + more,
            guards => wrapper.guards.clone(),
            step_lines,
            example => example(ports),
        };
        Ok(render("model.sys", values))
    }

    /// Such as `MultiButton` for `multi_button.c`.
    fn reactor_name(&self) -> String {
        let stem = self.files[0].file_stem().unwrap_or_default().to_string_lossy();
        let words = stem.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let name: String = words.map(|word| word[..1].to_uppercase() + &word[1..]).collect();
        if name.starts_with(|first: char| first.is_ascii_alphabetic()) { name } else { format!("Module{name}") }
    }

    /// The files that the step's source includes, unless its own text is needed too.
    fn headers(&self, wrapper: &Wrapper) -> Result<Vec<FileId>, Diagnostic> {
        let Model { program, sources, .. } = &self.model;
        let translation = &program.translations()[wrapper.unit + 1];
        let own: Vec<_> =
            translation.includes.iter().filter(|it| Some(it.directive.file) == translation.file).collect();
        let is_visible = |name: &String| self.is_declared(wrapper, name, None);
        if wrapper.types.is_empty() && !wrapper.declarations.iter().any(|it| is_visible(&it.0)) {
            return Ok(Vec::new());
        }
        let is_private = |name: &String| program.declaration(name).is_some_and(|it| Some(it.file) == translation.file);
        // The headers may mean something else after a macro.
        let above = own.last().map(|last| &sources.file(last.directive.file).text[..last.directive.range().start]);
        if wrapper.types.iter().any(is_private) || above.is_some_and(|text| text.contains("#define")) {
            return Err(Diagnostic::unlocated("the headers do not declare the module"));
        }
        Ok(own.into_iter().map(|include| include.file).collect())
    }

    /// Whether a header of the step's source, or else the `included` file, declares the name.
    fn is_declared(&self, wrapper: &Wrapper, name: &str, included: Option<FileId>) -> bool {
        let headers = &self.model.program.translations()[wrapper.unit + 1].includes;
        let mut files = self.model.program.files_declaring(name);
        files.any(|file| Some(file) == included || headers.iter().any(|header| header.file == file))
    }

    fn undeclared(&self, wrapper: &Wrapper, included: Option<FileId>) -> Vec<String> {
        let missing = wrapper.declarations.iter().filter(|(name, _)| !self.is_declared(wrapper, name, included));
        missing.map(|(_, text)| text.clone()).collect()
    }
}

fn port(Port { kind, name, ty, allowed, origin }: &Port) -> minijinja::Value {
    let keyword = match kind {
        PortKind::Parameter => "parameter",
        PortKind::Input => "input",
        PortKind::Output => "output",
    };
    context! { declaration => format!("{keyword} {name} : {ty}"), allowed => allowed.clone(), origin => comment(origin) }
}

/// A requirement that shows the form, whether or not it holds.
fn example(ports: &[Port]) -> String {
    let mut outputs = ports.iter().filter(|port| port.kind == PortKind::Output && !port.ty.contains('['));
    let said =
        outputs.find_map(|Port { name, ty, .. }| match ty.trim_start_matches('u').trim_end_matches(char::is_numeric) {
            "bool" => Some(format!("held({name}) <= 100")),
            "int" => Some(format!("abs({name} - old({name})) <= 100")),
            "float" | "double" => Some(format!("{name} <= 100.0")),
            _ => None,
        });
    said.unwrap_or_else(|| "true".to_owned())
}
