//! The shape of a step, where no verdict shows it but a checker's speed or a trace depends on it.

use cagen_engine::{Limits, Stop};
use cagen_model::path;
use cagen_obligation::{Action, Scope, Step, Watch, plan};
use std::time::{Duration, Instant};

/// Of the model's last obligation.
fn step(model: &str) -> Step {
    let model = crate::load(model);
    plan(&model, &Scope::default()).unwrap().obligations.last().unwrap().lower(&model)
}

fn registers(step: &Step) -> Vec<&str> {
    step.registers.iter().map(|register| step.name(register.var)).collect()
}

#[test]
fn a_trace_has_each_signal_once_at_every_level() {
    let step = step(
        "contract C { output y : int  s -> s :: true ==> y = 0 }
        reactor Inner { input i : int  output o : int  state n : int {= o = i; =} }
        reactor R { input x : int  output y : int  state a : Inner  contract C  x -> a.i  a.o -> y }",
    );
    let signals: Vec<String> = step.signals.iter().map(|signal| path(&signal.instance, &signal.name)).collect();
    assert_eq!(signals, ["x", "y", "a.i", "a.o", "a.n"]);
    assert_eq!(registers(&step), ["a.last.o", "a.last.n"]);
    assert!(["a.i", "y"].iter().all(|wired| step.names.iter().any(|name| name == wired)));
}

/// Of a composition of instances with the inputs `p` and `q` and the output `y`, which it has too.
fn network(members: &str) -> Step {
    step(&format!(
        "contract C {{ input p, q : int  output y : int  s -> s :: p > 0 ==> y > q }}
        extern reactor Part {{ input p, q : int  output y : int  contract C }}
        reactor R {{ input p, q : int  output y : int  contract C  {members} }}"
    ))
}

#[test]
fn a_run_ends_at_an_instance_that_feeds_all_later_ones() {
    let step = network(
        "state first, left, right, last : Part
        p -> first.p  last.y ~> first.q  first.y -> (left.p left.q right.p right.q)
        left.y -> last.p  right.y -> last.q  last.y -> y",
    );
    let assumed = step.actions.iter().filter_map(|action| match action {
        Action::Assume { meaning, .. } => meaning.strip_suffix(" and all that feed it keep their guarantees"),
        _ => None,
    });
    assert_eq!(assumed.collect::<Vec<_>>(), ["`first`", "`right`", "`last`"]);
}

#[test]
fn an_instance_with_several_feeders_has_a_name_for_being_reached() {
    let step = network(
        "state left, right, both, aside : Part
        p -> (left.p right.p aside.p)  q -> (left.q right.q aside.q)
        left.y -> both.p  right.y -> both.q  both.y -> y",
    );
    assert_eq!(step.names.iter().filter(|name| name.ends_with(".reached")).collect::<Vec<_>>(), ["both.reached"]);
}

#[test]
fn a_formula_has_registers_only_for_the_sense_in_which_it_is_needed() {
    let of = |formula| step(&format!("reactor R {{ input p, q : bool  ltl it : {formula} {{= =}} }}"));
    assert_eq!(registers(&of("G p")), [""; 0]);
    assert_eq!(registers(&of("G (p => F[0,1000] q)")).len(), 1);
    assert_eq!(registers(&of("G p | G q")).len(), 4);
}

#[test]
fn a_watch_sees_a_limit_and_keeps_seeing_it() {
    let limits = Limits { deadline: Some(Instant::now()), ..Limits::default() };
    let mut watch = Watch::new(&limits);
    std::thread::sleep(Duration::from_millis(10));
    assert_eq!([watch.look(), watch.look()], [Err(Stop::Deadline); 2]);
}
