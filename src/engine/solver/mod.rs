//! Answers questions about a graph.

mod bitwise;
mod cnf;
mod sat;

use super::graph::{Graph, Id};
use super::work::Meter;
use bitwise::Bitwise;

/// A graph with solvers that start when they are first needed and then keep what they learn.
pub struct Solver<'a> {
    pub graph: Graph,
    meter: &'a Meter,
    bitwise: Option<Bitwise>,
}

impl<'a> Solver<'a> {
    pub fn new(meter: &'a Meter) -> Solver<'a> {
        Solver { graph: Graph::default(), meter, bitwise: None }
    }

    /// Whether the truth value `goal` can hold together with the graph's facts.
    pub async fn can_hold(&mut self, goal: Id) -> bool {
        self.meter.spend(self.graph.take_work()).await;
        if self.graph.is_contradictory() || self.graph.value(goal) == Some(0) {
            return false;
        }
        let bitwise = self.bitwise.get_or_insert_with(|| Bitwise::new(self.meter));
        loop {
            if let Some(answer) = bitwise.solve(&self.graph, goal, self.meter.left(), self.meter) {
                return answer;
            }
            self.meter.pause().await;
        }
    }

    pub async fn can_fail(&mut self, claim: Id) -> bool {
        let fails = self.graph.not(claim);
        self.can_hold(fails).await
    }

    /// The value of a variable or constant in the last model.
    pub fn value(&self, variable: Id) -> i128 {
        self.bitwise.as_ref().expect("a question was answered").value(&self.graph, variable)
    }
}
