//! The variant and version guard of a transition.

use super::Checker;
use crate::{Guard, Version};
use cagen_source::Diagnostic;
use cagen_syntax::{GuardEntry, Name};
use std::ops::RangeInclusive;

enum Label {
    Variant { family: usize, place: usize },
    Version(Version),
}

impl Checker<'_> {
    pub fn guard(&mut self, entries: &[GuardEntry]) -> Option<Guard> {
        let mut guard = Guard::default();
        for entry in entries {
            let last = entry.last.as_ref().unwrap_or(&entry.first);
            let span = entry.first.span.to(last.span);
            let can_match = match (self.label(&entry.first)?, self.label(last)?) {
                (Label::Variant { family, place }, Label::Variant { family: other, place: end }) if family == other => {
                    narrow(guard.variants.entry(family).or_insert(place..=end), place, end)
                }
                (Label::Version(first), Label::Version(last)) => {
                    narrow(guard.versions.get_or_insert(first.clone()..=last.clone()), first, last)
                }
                _ => return self.fail(span, "both ends of a range must be versions, or variants of one family"),
            };
            if !can_match {
                let help = "all entries must match at once; for several variants write a range, `first..last`";
                return self.report(Diagnostic::error(span, "no selection can match this guard").with_help(help));
            }
        }
        Some(guard)
    }

    fn label(&mut self, name: &Name) -> Option<Label> {
        let variants = &self.globals.variants;
        match Version::parse(&name.text) {
            Some(version) if variants.get(&name.text).is_none() => Some(Label::Version(version)),
            _ => {
                let position =
                    variants.find(name, &mut self.errors, || format!("there is no variant `{}`", name.text))?;
                let (family, place) = variants.values[position];
                Some(Label::Variant { family, place })
            }
        }
    }
}

/// False if nothing is left.
fn narrow<T: Ord + Clone>(range: &mut RangeInclusive<T>, first: T, last: T) -> bool {
    *range = first.max(range.start().clone())..=last.min(range.end().clone());
    !range.is_empty()
}
