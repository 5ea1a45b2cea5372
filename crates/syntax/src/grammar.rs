//! The parser that pest derives from the grammar, and ways to pick parts out of what it yields.

#[derive(pest_derive::Parser)]
#[grammar = "sys.pest"]
pub struct Grammar;

pub(super) type Pair<'a> = pest::iterators::Pair<'a, Rule>;

pub(super) fn children<'a>(pair: &Pair<'a>, rule: Rule) -> impl Iterator<Item = Pair<'a>> + use<'a> {
    pair.clone().into_inner().filter(move |child| child.as_rule() == rule)
}

pub(super) fn child<'a>(pair: &Pair<'a>, rule: Rule) -> Pair<'a> {
    children(pair, rule).next().expect("the grammar demands this part")
}

pub(super) fn has(pair: &Pair, rule: Rule) -> bool {
    children(pair, rule).next().is_some()
}

/// Most lists have one element, for which `collect` would reserve four.
pub(super) fn list<T>(elements: impl Iterator<Item = T>) -> Vec<T> {
    let mut list = Vec::with_capacity(1);
    elements.for_each(|element| list.push(element));
    list
}

pub(super) fn both<T>(mut parts: impl Iterator<Item = T>) -> [T; 2] {
    [(); 2].map(|()| parts.next().expect("the grammar demands two of these"))
}
