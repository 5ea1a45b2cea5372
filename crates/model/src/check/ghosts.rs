//! Orders a contract's ghosts, and finds those that depend on a present output.

use super::all;
use super::expression::Lowering;
use crate::{Ghost, GhostKind};
use cagen_declaration::Role;
use cagen_source::Diagnostic;
use cagen_syntax::{Block, Member};
use petgraph::algo::toposort;
use petgraph::graph::{DiGraph, NodeIndex};

impl Lowering<'_, '_> {
    pub fn ghosts(&mut self, block: &Block) -> Option<Vec<Ghost>> {
        let variables = self.variables?;
        let mut reads = DiGraph::<(), ()>::new();
        let node = NodeIndex::new;
        variables.values.iter().for_each(|_| _ = reads.add_node(()));
        let declared = block.members.iter().filter_map(|member| match &member.node {
            Member::Ghost { variable, next } => Some((variables.position(&variable.names[0].text)?, next, member.span)),
            _ => None,
        });
        let ghosts = all(declared.map(|(variable, next, span)| {
            let ty = self.variable(variable).ty.cell(0);
            self.present_reads.clear();
            let next = self.of_type(next, ty)?;
            reads.extend_with_edges(self.present_reads.iter().map(|read| (node(read.0), node(variable))));
            Some(Ghost {
                variable,
                next: self.terms().wrap(ty.word(), next),
                reads_output: false,
                kind: GhostKind::Declared,
                span,
            })
        }))?;
        let order = match toposort(&reads, None) {
            Ok(order) => order,
            Err(cycle) => {
                let ghost = self.variable(cycle.node_id().index());
                let message = format!("the ghost `{}` depends on its own value within a step", ghost.name);
                return self.checker.report(
                    Diagnostic::error(ghost.span, message).with_help("read a ghost's previous value with `old(…)`"),
                );
            }
        };
        let mut late: Vec<bool> = variables.values.iter().map(|variable| variable.role == Role::Output).collect();
        let mut rank = vec![0; late.len()];
        for (place, &variable) in order.iter().enumerate() {
            rank[variable.index()] = place;
            reads.neighbors(variable).for_each(|reader| late[reader.index()] |= late[variable.index()]);
        }
        let mut ghosts: Vec<Ghost> =
            ghosts.into_iter().map(|g| Ghost { reads_output: late[g.variable], ..g }).collect();
        ghosts.sort_by_key(|ghost| rank[ghost.variable]);
        Some(ghosts)
    }
}
