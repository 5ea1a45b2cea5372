//! The figures of a run, as Markdown.

use crate::rows::{self, Contest, Row};

/// A row is hard if cagen or the best peer takes longer than this, in seconds.
const HARD: f64 = 0.1;
const TARGET_RATIO: f64 = 2.0;

/// The best peer's time over cagen's. Who has no answer counts with the limit.
fn ratio(contest: &Contest) -> Option<f64> {
    let (own, peer) = (contest.own, contest.best_peer().and_then(Row::decided_in));
    (!contest.peers.is_empty() && peer.or(own.decided_in()).is_some())
        .then(|| peer.unwrap_or(own.limit) / own.decided_in().unwrap_or(own.limit))
}

fn is_slow(row: Option<&Row>) -> bool {
    row.and_then(Row::decided_in).is_none_or(|seconds| seconds > HARD)
}

pub fn print(rows: &[Row]) {
    let contests = Contest::all(rows);
    println!("\n| checker | decides, of {} | in {HARD} s | seconds for those decided |", contests.len());
    println!("| --- | ---: | ---: | ---: |");
    for (checker, times) in rows::answers(rows) {
        let quick = times.iter().filter(|&&seconds| seconds <= HARD).count();
        println!("| {checker} | {} | {quick} | {:.1} |", times.len(), times.iter().sum::<f64>());
    }
    let largest = contests.iter().map(|contest| contest.own).max_by_key(|row| row.megabytes);
    largest.inspect(|row| println!("\ncagen peaks at {} MB, on {}.", row.megabytes, row.model));

    println!(
        "\n| rows that either decides | count | geometric mean of the best peer's time over cagen's |\n| --- | ---: | ---: |"
    );
    let mean = |name: String, counts: &dyn Fn(&Contest) -> bool| {
        let logs: Vec<f64> = contests.iter().filter(|it| counts(it)).filter_map(ratio).map(f64::ln).collect();
        if !logs.is_empty() {
            println!("| {name} | {} | {:.2} |", logs.len(), (logs.iter().sum::<f64>() / logs.len() as f64).exp());
        }
    };
    mean("all".to_owned(), &|_| true);
    mean(format!("either takes over {HARD} s"), &|it| is_slow(Some(it.own)) || is_slow(it.best_peer()));
    mean("the best peer does".to_owned(), &|it| is_slow(it.best_peer()));
    mean("cagen does".to_owned(), &|it| is_slow(Some(it.own)));

    println!(
        "\n| missed | obligation | cagen | its seconds | best peer | its seconds |\n| --- | --- | --- | ---: | --- | ---: |"
    );
    for contest in &contests {
        let (own, peer) = (contest.own, contest.best_peer());
        let is_hard = is_slow(Some(own)) || is_slow(peer);
        if own.holds().is_none() || peer.is_some() && is_hard && ratio(contest).is_some_and(|it| it < TARGET_RATIO) {
            let peer = peer.map_or("none | ".to_owned(), |peer| format!("{} | {:.2}", peer.checker, peer.seconds));
            println!("| {} | {} | {} | {:.2} | {peer} |", own.model, own.obligation, own.verdict, own.seconds);
        }
    }
    for Contest { own, peers } in &contests {
        for peer in peers.iter().filter(|peer| peer.holds().zip(own.holds()).is_some_and(|(a, b)| a != b)) {
            println!("\n{} gives the other verdict on {} in {}.", peer.checker, own.obligation, own.model);
        }
    }
}
