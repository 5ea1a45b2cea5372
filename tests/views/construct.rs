use crate::common::{Sandbox, cagen};
use cagen_model::Behaviour;
use fastrand::Rng;

#[test]
fn the_wired_instances_fulfil_their_product() {
    let mut proved = 0;
    for sample in crate::samples() {
        let model = &sample.model;
        let composed = model.reactors.iter().filter(|it| matches!(it.behaviour, Behaviour::Composed(_)));
        for reactor in
            composed.filter(|it| it.instances().iter().all(|it| !model.reactor(it.reactor).contracts.is_empty()))
        {
            let construct =
                |flags: &[&str]| cagen(&[&sample.arguments(&["construct"]), &[&*reactor.name][..], flags].concat());
            Sandbox::with_model(&construct(&[]).exits(0).stdout).run(&["check", "model.sys"]).exits(0);
            let name = format!("PO_{}_composition_refine", reactor.name);
            let name = if reactor.contracts.is_empty() { name } else { format!("{name}_{}_Product", reactor.name) };
            let sandbox = Sandbox::with_model(&construct(&["--with-model"]).exits(0).stdout);
            let mut found = sandbox.verify(&["--only", &name]).obligation(&name);
            // A composition fails where an instance is misused, whatever it is to establish.
            if found["counterexample"]["failure"] == "assumption" {
                found = sandbox.verify(&["--only", &name, "--monolithic"]).obligation(&name);
            }
            let is_proved = found["verdict"] == "proved";
            assert!(is_proved || found["counterexample"]["failure"] == "run-time-error", "{}: {found}", sample.path);
            proved += usize::from(is_proved);
        }
    }
    assert!(proved > 5);
}

#[test]
fn the_product_is_as_strong_as_its_factors() {
    let plant = crate::plant();
    let whole = cagen(&["construct", &plant.path, "Plant", "--with-model"]).exits(0).stdout;
    for (right, wrong) in
        [("sum += x;", "sum += 1;"), ("last = x;", "last = 0;"), ("LIMIT + SLACK", "LIMIT"), ("i ~> late", "i -> late")]
    {
        let mutant =
            whole.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").replace(right, wrong);
        Sandbox::with_model(&mutant).verify(&["--monolithic", "--only", "PO_Plant_"]).exits(1);
    }
    Sandbox::with_model(&whole).verify(&["--monolithic", "--only", "PO_Plant_"]).exits(0);
}

fn modes(contract: &str, wires: &str) -> Vec<String> {
    let model = format!(
        "contract C {{ input x : int output y : int {contract} }}
        reactor R {{ input x : int output y : int contract C {{= =}} }}
        reactor Top {{ input x : int state a, b : R {wires} }}"
    );
    let product = Sandbox::with_model(&model).run(&["construct", "model.sys", "Top"]).exits(0).stdout;
    let product = crate::Sample::load(&Sandbox::with_model(&product).path("model.sys")).unwrap();
    let mut modes: Vec<_> = product.model.contracts[0].modes.iter().map(|mode| mode.name.clone()).collect();
    modes.sort();
    modes
}

#[test]
fn keeps_only_reachable_modes() {
    let latch = "off -> off :: x <= 0 ==> y = 0  off -> On :: x > 0 ==> y = 1  On -> On :: TRUE ==> y = 1";
    assert_eq!(modes(latch, "x -> (a.x b.x)"), ["On_On", "off_off"]);
    assert_eq!(modes(latch, "x -> a.x a.y -> b.x"), ["On_On", "off_off"]);
    assert_eq!(modes(latch, "x -> a.x a.y ~> b.x"), ["On_On", "On_off", "off_off"]);
}

#[test]
fn an_instance_whose_assumption_fails_promises_nothing() {
    let positive = "s -> s :: x > 0 ==> y > 0";
    assert_eq!(modes(positive, "x -> a.x a.y -> b.x"), ["released_released", "released_s", "s_s"]);
}

/// A contract of a few modes, several of which are often active at once.
fn random_contract(rng: &mut Rng) -> String {
    let (modes, assumptions) = (["a", "b", "C", "D"], ["TRUE", "p", "!p", "q", "p & q", "p | old(y)"]);
    let guarantees = ["TRUE", "y", "!y", "y = p", "y | q"];
    let mut transition = |from| {
        let (to, assumed) = (modes[rng.usize(..4)], assumptions[rng.usize(..6)]);
        format!("{from} -> {to} :: {assumed} ==> {}\n", guarantees[rng.usize(..5)])
    };
    ["a", "a", "a", "b", "b", "C", "C", "D"].map(&mut transition).concat()
}

/// The same demands, in a contract that is never released. A ghost for each mode says whether it is active.
fn never_released(contract: &str) -> String {
    let transitions: Vec<Vec<&str>> = contract.lines().map(|line| line.split(['>', ':']).collect()).collect();
    let parts = |line: &Vec<&str>| {
        let [from, to, _, assumed, guaranteed] = line[..] else { panic!("{line:?}") };
        (
            format!("old(in_{}) & ({})", &from[..1], assumed.trim_end_matches('=')),
            to.trim().to_owned(),
            guaranteed.to_owned(),
        )
    };
    let transitions: Vec<_> = transitions.iter().map(parts).collect();
    let ghosts = ["a", "b", "C", "D"].map(|mode| {
        let entering = transitions.iter().filter(|(_, to, _)| to == mode);
        let taken: String = entering.map(|(enabled, _, guaranteed)| format!(" | {enabled} & ({guaranteed})")).collect();
        format!("ghost in_{mode} : bool := {} next FALSE{taken}\n", ["a", "b"].contains(&mode))
    });
    let enabled: String = transitions.iter().map(|(enabled, ..)| format!(" | {enabled}")).collect();
    format!("{} invariant kept : FALSE{enabled} => in_a | in_b | in_C | in_D", ghosts.concat())
}

#[test]
fn the_product_of_one_instance_allows_exactly_what_its_contract_does() {
    const PORTS: &str = "input p, q : bool  output y : bool";
    let mut with_sets = 0;
    for seed in 0..8 {
        let contract = random_contract(&mut Rng::with_seed(seed));
        let model = format!(
            "contract Part {{ {PORTS}  {contract} }}  extern reactor Part {{ {PORTS}  contract Part }}
            reactor Top {{ {PORTS}  state part : Part  p -> part.p  q -> part.q  part.y -> y }}"
        );
        let product = Sandbox::with_model(&model).run(&["construct", "model.sys", "Top"]).exits(0).stdout;
        with_sets += usize::from(product.contains("_and_"));
        let product = format!("{} refines Meaning }}", product.trim_end().strip_suffix('}').unwrap());
        let meaning = format!("contract Meaning {{ {PORTS}  {}  refines Top_Product }}", never_released(&contract));
        let verdicts = crate::common::verify(&format!("{product}\n{meaning}")).verdicts();
        assert_eq!(
            verdicts,
            ["PO_Top_Product_refines_Meaning proved", "PO_Meaning_refines_Top_Product proved"],
            "{product}"
        );
    }
    assert!(with_sets > 5);
}

#[test]
fn a_product_with_too_many_sets_of_modes_is_weaker_and_says_so() {
    let guess: String = (0..14).map(|at| format!("M{at} -> M{} :: TRUE ==> TRUE\n", at + 1)).collect();
    let model = format!(
        "contract C {{ input p : bool  s -> s :: TRUE ==> TRUE  s -> M0 :: p ==> TRUE  {guess} }}
        extern reactor R {{ input p : bool  contract C }}  reactor Top {{ input p : bool  state r : R  p -> r.p }}"
    );
    Sandbox::with_model(&model)
        .run(&["construct", "model.sys", "Top"])
        .exits(0)
        .prints("// It is weaker")
        .prints("M13");
}

#[test]
fn refuses_what_has_no_product() {
    let path = &crate::plant().path;
    cagen(&["construct", path, "Twice"]).exits(2).complains("the instance `both` has no contract");
    cagen(&["construct", path, "Adder"]).exits(2).complains("`Adder` is not composed");
    let names: Vec<_> = (0..16).map(|index| format!("r{index}")).collect();
    let model = format!(
        "contract C {{ a -> b :: TRUE ==> TRUE  b -> a :: TRUE ==> TRUE }} reactor R {{ contract C {{= =}} }} reactor T {{ state {} : R }}",
        names.join(",")
    );
    Sandbox::with_model(&model).run(&["construct", "model.sys", "T"]).exits(2).complains("limit of 20000 transitions");
}

#[test]
fn a_long_chain_has_a_small_product_unless_its_first_link_can_be_released() {
    let chain = |first: &str| {
        let contract = |name, assumed| {
            format!(
                "contract {name} {{ input x : int output y : int s -> s :: {assumed} ==> y > 0 }}
            reactor {name} {{ input x : int output y : int contract {name} {{= y = 1; =}} }}"
            )
        };
        let links: String = (1..300).map(|at| format!("state r{at} : Link r{}.y -> r{at}.x\n", at - 1)).collect();
        let top = format!("reactor Top {{ input x : int state r0 : First x -> r0.x {links} }}");
        Sandbox::with_model(&(contract("First", first) + &contract("Link", "x > 0") + &top)).run(&[
            "construct",
            "model.sys",
            "Top",
        ])
    };
    assert_eq!(chain("TRUE").exits(0).stdout.matches("::").count(), 1);
    chain("x > 0").exits(2).complains("over the limit");
}

#[test]
fn a_guarantee_that_cannot_be_kept_violates_the_product() {
    let contracts = [
        "m -> m :: x <= 100 ==> y = x  m -> m :: x > 100 ==> y = x + 100",
        "m -> m :: x <= 100 ==> y = 0  m -> Never :: x > 100 ==> y = old(y) + 1 & y = 5",
        "m -> Stuck :: true ==> y = x  Stuck -> Stuck :: true ==> y > 200",
    ];
    for contract in contracts {
        let sandbox = Sandbox::with_model(&format!(
            "contract K {{ input x : int8  output y : int8  {contract} }}
            extern reactor E {{ input x : int8  output y : int8  contract K }}
            reactor R {{ input x : int8  output y : int8  state e : E  x -> e.x  e.y -> y }}"
        ));
        sandbox.run(&["construct", "model.sys", "R", "-o", "product.sys"]).exits(0);
        sandbox.write("log.csv", "x,y\n0,0\n101,0\n");
        for (model, contract) in [("model.sys", "K"), ("product.sys", "R_Product")] {
            sandbox.run(&["monitor", model, "--contract", contract, "log.csv"]).exits(1);
        }
    }
}
