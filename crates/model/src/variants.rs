//! Variants and versions: which transitions exist, and which configurations make a difference.

use super::{ContractId, Model};
use cagen_source::{Diagnostic, Span};
use itertools::Itertools;
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;
use std::ops::RangeInclusive;

/// For one obligation.
const MAX_CONFIGURATIONS: usize = 4096;

/// One ordered family of variants.
#[derive(Debug)]
pub struct Family {
    pub variants: Vec<String>,
}

/// `--variant` and `--model-version`, as typed.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub variants: Vec<String>,
    pub version: Option<String>,
}

/// Without trailing zeros, so that `v1.2` and `v1.2.0` are one version.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(Vec<u64>);

impl Version {
    /// From `v1.2` or `1.2`.
    pub fn parse(text: &str) -> Option<Version> {
        let numbers = text.strip_prefix('v').unwrap_or(text).split('.');
        let mut numbers: Vec<u64> = numbers.map(|number| number.parse().ok()).collect::<Option<_>>()?;
        while numbers.pop_if(|last| *last == 0).is_some() {}
        Some(Version(numbers))
    }

    /// A version above this one and below every other that has at most `length` numbers.
    fn just_after(&self, length: usize) -> Version {
        let mut numbers = self.0.clone();
        numbers.resize(length, 0);
        numbers.push(1);
        Version(numbers)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = |index| self.0.get(index).copied().unwrap_or(0);
        write!(f, "v{}", number(0))?;
        (1..self.0.len().max(2)).try_for_each(|index| write!(f, ".{}", number(index)))
    }
}

/// The configurations in which a transition exists.
#[derive(Clone, Debug, Default)]
pub struct Guard {
    /// By family.
    pub variants: BTreeMap<usize, RangeInclusive<usize>>,
    pub versions: Option<RangeInclusive<Version>>,
}

/// A variant by family, and a version. What is absent is left open.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Setting {
    variants: BTreeMap<usize, usize>,
    version: Option<Version>,
}

impl Guard {
    pub fn is_unconditional(&self) -> bool {
        self.variants.is_empty() && self.versions.is_none()
    }

    /// Whether the transition exists, or can exist once all that `setting` leaves open is chosen.
    pub fn admits(&self, setting: &Setting) -> bool {
        self.variants.iter().all(|(family, range)| setting.variants.get(family).is_none_or(|at| range.contains(at)))
            && self.versions.as_ref().zip(setting.version.as_ref()).is_none_or(|(range, at)| range.contains(at))
    }
}

/// Stands for all settings in which the same transitions exist.
#[derive(Clone, Debug)]
pub struct Configuration {
    pub setting: Setting,
    /// What the user left open, such as `sport, v1.2`; empty if it makes no difference.
    pub label: String,
}

/// The values of one family, or of the version, each as a setting of that alone.
type Axis = Vec<Configuration>;

impl Model {
    pub fn setting(&self, selection: &Selection) -> Result<Setting, Diagnostic> {
        let mut setting = Setting::default();
        for name in &selection.variants {
            let position = |family: &Family| family.variants.iter().position(|variant| variant == name);
            let found = self.families.iter().enumerate().find_map(|(index, family)| Some((index, position(family)?)));
            let Some((family, variant)) = found else {
                let known = self.families.iter().flat_map(|family| &family.variants).map(String::as_str);
                return Err(Diagnostic::unlocated(format!("the model has no variant `{name}`")).suggesting(name, known));
            };
            if let Some(other) = setting.variants.insert(family, variant).filter(|&other| other != variant) {
                let other = &self.families[family].variants[other];
                return Err(Diagnostic::unlocated(format!("`{other}` and `{name}` are of one family; select one")));
            }
        }
        if let Some(text) = &selection.version {
            let malformed = || Diagnostic::unlocated(format!("`{text}` is not a version; write one like `v1.2`"));
            setting.version = Some(Version::parse(text).ok_or_else(malformed)?);
        }
        Ok(setting)
    }

    /// The completions of `selected` that differ in the transitions of `contracts`. An error points at `user`.
    pub fn configurations(
        &self,
        contracts: &BTreeSet<ContractId>,
        selected: &Setting,
        user: Span,
    ) -> Result<Vec<Configuration>, Diagnostic> {
        let transitions = contracts.iter().flat_map(|&contract| &self.contract(contract).transitions);
        let guards = transitions.map(|transition| &transition.guard);
        let guards: Vec<&Guard> = guards.filter(|guard| !guard.is_unconditional() && guard.admits(selected)).collect();
        let too_many = || {
            let message = format!("this is over the limit of {MAX_CONFIGURATIONS} variant configurations");
            Diagnostic::error(user, message).with_help("select some with `--variant`")
        };
        let mut configurations = vec![Configuration { setting: selected.clone(), label: String::new() }];
        for axis in self.open_axes(&guards, selected) {
            let axis = merge_alike(axis, &guards).ok_or_else(too_many)?;
            let mut distinct = Vec::new();
            let mut seen = FxHashSet::default();
            for (known, value) in configurations.iter().flat_map(|known| axis.iter().map(move |value| (known, value))) {
                let longer = known.with(value, axis.len() > 1);
                if seen.insert(existing(&guards, &longer.setting)) {
                    distinct.push(longer);
                }
                if distinct.len() > MAX_CONFIGURATIONS {
                    return Err(too_many());
                }
            }
            configurations = distinct;
        }
        Ok(configurations)
    }

    /// Fails if `selection` leaves open which transitions of the `contracts` exist.
    pub fn only_setting(
        &self,
        contracts: &BTreeSet<ContractId>,
        selection: &Selection,
        user: Span,
    ) -> Result<Setting, Diagnostic> {
        let mut configurations = self.configurations(contracts, &self.setting(selection)?, user)?;
        if configurations.len() > 1 {
            let labels: Vec<&str> = configurations.iter().take(8).map(|configuration| &*configuration.label).collect();
            let help = format!("choose with `--variant` and `--model-version` among: {}", labels.join("; "));
            return Err(Diagnostic::error(user, "this differs between variants or versions").with_help(help));
        }
        Ok(configurations.remove(0).setting)
    }

    fn open_axes(&self, guards: &[&Guard], selected: &Setting) -> Vec<Axis> {
        let families = guards.iter().flat_map(|guard| guard.variants.keys().copied()).sorted_unstable().dedup();
        let open = families.filter(|family| !selected.variants.contains_key(family));
        let variant = |family, (variant, name): (usize, &String)| Configuration {
            setting: Setting { variants: [(family, variant)].into(), version: None },
            label: name.clone(),
        };
        let axis =
            |family: usize| self.families[family].variants.iter().enumerate().map(|v| variant(family, v)).collect();
        let mut axes: Vec<Axis> = open.map(axis).collect();
        let ranges = guards.iter().filter_map(|guard| guard.versions.as_ref());
        let named: Vec<&Version> =
            ranges.flat_map(|range| [range.start(), range.end()]).sorted_unstable().dedup().collect();
        if let (None, Some(length)) = (&selected.version, named.iter().map(|version| version.0.len()).max()) {
            let version = |version, label| Configuration {
                setting: Setting { version: Some(version), ..Setting::default() },
                label,
            };
            let at = named.iter().map(|&at| version(at.clone(), at.to_string()));
            let after = named.iter().map(|at| version(at.just_after(length), format!("after {at}")));
            axes.push(at.chain(after).collect());
        }
        axes
    }
}

impl Configuration {
    fn with(&self, value: &Configuration, makes_a_difference: bool) -> Configuration {
        let mut longer = self.clone();
        longer.setting.variants.extend(&value.setting.variants);
        longer.setting.version = longer.setting.version.or(value.setting.version.clone());
        if makes_a_difference {
            longer.label += if longer.label.is_empty() { "" } else { ", " };
            longer.label += &value.label;
        }
        longer
    }
}

fn existing(guards: &[&Guard], setting: &Setting) -> Vec<bool> {
    guards.iter().map(|guard| guard.admits(setting)).collect()
}

/// Joins the values that no guard tells apart. A label names the first few variants, or the first version.
/// `None` as soon as more remain than there may be configurations.
fn merge_alike(axis: Axis, guards: &[&Guard]) -> Option<Axis> {
    const NAMED_VARIANTS: usize = 3;
    let mut merged: Vec<(Configuration, usize)> = Vec::new();
    let mut positions = HashMap::new();
    for value in axis {
        let position = *positions.entry(existing(guards, &value.setting)).or_insert(merged.len());
        if position == MAX_CONFIGURATIONS {
            return None;
        }
        let Some((first, count)) = merged.get_mut(position) else {
            merged.push((value, 1));
            continue;
        };
        if value.setting.version.is_none() && *count <= NAMED_VARIANTS {
            first.label += " or ";
            first.label += if *count < NAMED_VARIANTS { &value.label } else { "others" };
        }
        *count += 1;
    }
    Some(merged.into_iter().map(|(configuration, _)| configuration).collect())
}
