//! What a test should get to, as a condition on one step.
//!
//! The goals for MC/DC are those of its masking form: Chilenski, "An Investigation of Three Forms of the Modified
//! Condition Decision Coverage (MCDC) Criterion" (2001). Each condition has to be true once and false once while no
//! other condition masks it. These two steps are its pair, and the decision comes out differently in them.

use cagen_cfront::{Point, Probe, Site, SiteKind};
use cagen_ir::{Range, Term, Terms};
use cagen_obligation::Expansion;
use rustc_hash::FxHashMap;

/// The probes of a system, in the order in which they are passed.
pub struct Probes {
    probes: Vec<Probe>,
    positions: FxHashMap<Point, Vec<usize>>,
}

/// Where a site needs probes.
pub fn points(site: &Site) -> impl Iterator<Item = Point> {
    let around = if let SiteKind::Decides { around, .. } = &site.kind { &around[..] } else { &[] };
    around.iter().map(|it| it.0).chain([site.point])
}

impl Probes {
    pub fn of(expansion: &Expansion) -> Probes {
        let (mut probes, mut positions) = (Vec::new(), FxHashMap::<Point, Vec<usize>>::default());
        for &Probe { point, reached, value } in &expansion.step.probes {
            positions.entry(point).or_default().push(probes.len());
            probes.push(Probe { point, reached: expansion.in_system(reached), value: expansion.in_system(value) });
        }
        Probes { probes, positions }
    }

    /// True in the steps that get to the site, in any instance, call or round of a loop.
    pub fn goal(&self, site: &Site, terms: &mut Terms) -> Term {
        let passes: Vec<Term> = self.at(site.point).iter().map(|&at| self.pass(site, at, terms)).collect();
        terms.disjunction(passes)
    }

    fn at(&self, point: Point) -> &[usize] {
        self.positions.get(&point).map_or(&[], Vec::as_slice)
    }

    fn pass(&self, site: &Site, position: usize, terms: &mut Terms) -> Term {
        let truth = |value: bool| Range::point(value.into());
        let finds = |terms: &mut Terms, position: usize, values: Range| {
            let Probe { reached, value, .. } = self.probes[position];
            let fits = terms.in_range(value, values);
            terms.and(reached, fits)
        };
        let mut parts = vec![self.probes[position].reached];
        match &site.kind {
            SiteKind::Code => {}
            SiteKind::Branch(value) => parts.push(finds(terms, position, truth(*value))),
            SiteKind::Case(values) => parts.push(finds(terms, position, *values)),
            SiteKind::Default(cases) => {
                for &values in cases {
                    let is_case = finds(terms, position, values);
                    parts.push(terms.not(is_case));
                }
            }
            SiteKind::Decides { value, around } => {
                parts.push(finds(terms, position, truth(*value)));
                for &(point, value) in around {
                    // An operation is passed after its operands, and before they are evaluated again.
                    let passes = self.at(point);
                    let next = passes.get(passes.partition_point(|&at| at < position));
                    parts.push(next.map_or(Term::FALSE, |&at| finds(terms, at, truth(value))));
                }
            }
        }
        terms.conjunction(parts)
    }
}
