//! Shapes of real firmware for IC3 on inequalities, and the same search on one core and on several.

use cagen_engine::{Cores, Limits, Outcome, Stage, check, check_and_account, check_for_any_trace, check_with};
use cagen_ir::{Binary, Gate, GateKind, Register, System, Term, Word};

#[derive(Default)]
struct Builder(System);

impl Builder {
    fn input(&mut self, bits: u8) -> Term {
        let var = self.0.terms.new_var(Word::unsigned(bits));
        self.0.inputs.push(var);
        self.0.terms.var(var)
    }

    fn register(&mut self, bits: u8) -> Term {
        let var = self.0.terms.new_var(Word::unsigned(bits));
        self.0.registers.push(Register { var, initial: 0, next: self.0.terms.var(var) });
        self.0.terms.var(var)
    }

    fn set(&mut self, register: Term, next: Term) {
        let System { terms, registers, .. } = &mut self.0;
        let register = registers.iter_mut().find(|it| terms.var(it.var) == register).expect("it is a register");
        register.next = terms.wrap(terms.word(register.var), next);
    }

    fn with(&mut self, a: Term, op: Binary, b: i128) -> Term {
        let b = self.0.terms.constant(b);
        self.0.terms.binary(op, a, b)
    }

    fn checking(mut self, holds: Term) -> System {
        self.0.gates.push(Gate { kind: GateKind::Check, holds });
        self.0
    }
}

fn by_inequalities(system: &System) -> Outcome {
    check_with(system, &[Stage::LinearIc3], &Limits { effort: Some(200_000_000), ..Limits::default() })
}

/// It receives as many bytes as the header says, if the header's checksum is right and the length at most `longest`.
fn receiver(longest: i128) -> System {
    let mut it = Builder::default();
    let (byte, [crc, length, count], is_receiving) =
        (it.input(8), [16; 3].map(|bits| it.register(bits)), it.register(1));
    let mut sum = it.0.terms.binary(Binary::Xor, crc, byte);
    for _ in 0..8 {
        let (low, half) = (it.with(sum, Binary::And, 1), it.with(sum, Binary::Shr, 1));
        let mixed = it.with(half, Binary::Xor, 0xa001);
        sum = it.0.terms.ite(low, mixed, half);
    }
    let (is_right, fits) = (it.with(sum, Binary::Le, 0x7000), it.with(byte, Binary::Le, longest));
    let (starts, goes_on) = (it.0.terms.and(is_right, fits), it.0.terms.lt(count, length));
    let raised = it.with(count, Binary::Add, 1);
    for (register, then, otherwise) in
        [(is_receiving, goes_on, starts), (length, length, byte), (count, raised, Term::ZERO)]
    {
        let next = it.0.terms.ite(is_receiving, then, otherwise);
        it.set(register, next);
    }
    it.set(crc, sum);
    let is_inside = it.with(count, Binary::Le, 3);
    let holds = it.0.terms.implies(is_receiving, is_inside);
    it.checking(holds)
}

#[test]
fn a_checksum_does_not_hide_a_bound_on_a_length() {
    assert!(matches!(by_inequalities(&receiver(3)), Outcome::Proved(_)));
    assert!(matches!(by_inequalities(&receiver(4)), Outcome::Violated { .. }));
}

/// It counts the bytes of a frame up to its length, and stores them unless that is over `longest`.
fn long_receiver(longest: i128) -> System {
    let mut it = Builder::default();
    let (header, [length, count], [is_receiving, stores]) =
        (it.input(16), [16; 2].map(|bits| it.register(bits)), [1; 2].map(|bits| it.register(bits)));
    let (raised, is_empty, fits) =
        (it.with(count, Binary::Add, 1), it.with(header, Binary::Eq, 0), it.with(header, Binary::Le, longest));
    let (starts, goes_on) = (it.0.terms.not(is_empty), it.0.terms.ne(raised, length));
    for (register, then, otherwise) in
        [(is_receiving, goes_on, starts), (length, length, header), (count, raised, Term::ZERO), (stores, stores, fits)]
    {
        let next = it.0.terms.ite(is_receiving, then, otherwise);
        it.set(register, next);
    }
    let (writes, is_inside) = (it.0.terms.and(is_receiving, stores), it.with(count, Binary::Le, 49_999));
    let holds = it.0.terms.implies(writes, is_inside);
    it.checking(holds)
}

#[test]
fn a_count_that_stops_at_a_length_is_bounded_without_counting() {
    let few = Limits { effort: Some(10_000_000), ..Limits::default() };
    assert!(matches!(check_with(&long_receiver(50_000), &[Stage::LinearIc3], &few), Outcome::Proved(_)));
    assert!(matches!(check_with(&long_receiver(50_001), &[Stage::LinearIc3], &few), Outcome::Unknown(_)));
}

#[test]
fn a_percentage_is_bounded_without_trying_its_operands() {
    let percentage = |most| {
        let mut it = Builder::default();
        let (part, whole) = (it.input(24), it.input(24));
        let (scaled, is_part) = (it.with(part, Binary::Mul, 100), it.0.terms.le(part, whole));
        it.0.gates.push(Gate { kind: GateKind::Assume, holds: is_part });
        let share = it.0.terms.binary(Binary::Div, scaled, whole);
        let holds = it.with(share, Binary::Le, most);
        check_with(&it.checking(holds), &Stage::ALL, &Limits { effort: Some(5_000_000), ..Limits::default() })
    };
    assert!(matches!(percentage(100), Outcome::Proved(_)));
    assert!(matches!(percentage(99), Outcome::Violated { .. }));
}

#[test]
fn no_shorter_trace_is_looked_for_where_any_will_do() {
    let mut it = Builder::default();
    let (amount, total) = (it.input(8), it.register(32));
    let next = it.0.terms.binary(Binary::Add, total, amount);
    it.set(total, next);
    let holds = it.with(total, Binary::Le, 4000);
    let system = it.checking(holds);
    assert!(matches!(check(&system, &Limits::default()), Outcome::Violated { shortest: true, .. }));
    assert!(matches!(check_for_any_trace(&system, &Limits::default()), Outcome::Violated { shortest: false, .. }));
}

#[test]
fn a_signed_bit_among_many_flags_is_no_flag() {
    let mut it = Builder::default();
    let var = it.0.terms.new_var(Word::signed(1));
    let (bit, minus_one, mut earlier) = (it.0.terms.var(var), it.0.terms.constant(-1), it.input(1));
    for _ in 0..40 {
        let flag = it.register(1);
        let next = it.0.terms.or(flag, earlier);
        it.set(flag, next);
        earlier = flag;
    }
    let next = it.0.terms.ite(earlier, minus_one, bit);
    it.0.registers.push(Register { var, initial: 0, next });
    let is_clear = it.with(bit, Binary::Eq, 0);
    let holds = it.0.terms.or(is_clear, earlier);
    assert!(matches!(check_with(&it.checking(holds), &[Stage::Houdini], &Limits::default()), Outcome::Proved(_)));
}

/// An output goes off after 5,000 ms by a clock that wraps. A second stamp claims that it was on for at most `limit`.
fn timeout(limit: i128) -> System {
    let mut it = Builder::default();
    let (start, passed, [now, own, second], is_on) =
        (it.input(1), it.input(3), [32; 3].map(|bits| it.register(bits)), it.register(1));
    let later = it.0.terms.binary(Binary::Add, now, passed);
    let [own_age, second_age] = [own, second].map(|stamp| {
        let (next, age) = (it.0.terms.ite(start, later, stamp), it.0.terms.binary(Binary::Sub, later, stamp));
        it.set(stamp, next);
        it.0.terms.wrap(Word::unsigned(32), age)
    });
    let (is_young, is_in_time) = (it.with(own_age, Binary::Le, 5000), it.with(second_age, Binary::Le, limit));
    let stays_on = it.0.terms.and(is_on, is_young);
    let next = it.0.terms.or(start, stays_on);
    it.set(is_on, next);
    it.set(now, later);
    let holds = it.0.terms.implies(is_on, is_in_time);
    it.checking(holds)
}

#[test]
fn a_timeout_is_proved_across_the_wrap_of_its_clock() {
    assert!(matches!(by_inequalities(&timeout(5007)), Outcome::Proved(_)));
    assert!(!matches!(by_inequalities(&timeout(5006)), Outcome::Proved(_)));
}

/// Three counters that hand tokens on, the last of which must not reach `limit`.
fn relay(limit: i128) -> System {
    let mut it = Builder::default();
    let mut arrives = it.input(1);
    let mut holds = Term::TRUE;
    for _ in 0..3 {
        let (count, wants) = (it.register(32), it.input(1));
        let is_full = it.with(count, Binary::Eq, 9);
        let (raised, leaves) = (it.0.terms.binary(Binary::Add, count, arrives), it.0.terms.and(is_full, wants));
        let kept = it.0.terms.ite(is_full, count, raised);
        let next = it.0.terms.ite(leaves, Term::ZERO, kept);
        it.set(count, next);
        (arrives, holds) = (leaves, it.with(count, Binary::Le, limit));
    }
    it.checking(holds)
}

#[test]
fn idle_cores_change_neither_the_outcome_nor_the_work_of_any_stage() {
    for system in [relay(8), receiver(3), timeout(5007), timeout(5006)] {
        let [alone, helped] = [Cores::One, Cores::Exactly(64)].map(|cores| {
            let limits = Limits { effort: Some(60_000_000), cores, ..Limits::default() };
            let (outcome, account) = check_and_account((&system).into(), &limits);
            let work: Vec<_> = account.work.iter().map(|it| (it.stage, it.ticks)).collect();
            let direct = check_with(&system, &[Stage::Ic3, Stage::LinearIc3, Stage::KInduction], &limits);
            (format!("{outcome:?} {direct:?}"), work)
        });
        assert!(alone == helped, "{:?} and {:?}", alone.1, helped.1);
    }
}
