//! Z3's Spacer on Horn clauses: first over integers, where it is usually faster, then over bit-vectors.

use super::Answer;
use super::process::Finished;
use super::session::{Session, Trouble, no_verdict, unless_out_of_time};
use super::tool::Z3;
use cagen_cfront::FaultKind;
use cagen_emit::{Format, horn};

/// Spacer's invariant is sometimes wrong on bit-vectors. With this, Z3 checks it and then answers `unknown`.
const VALIDATE: &str = "fp.validate=true";

pub fn check(session: &mut Session) -> Result<Answer, Trouble> {
    let subject = session.request.subject;
    if let Ok(clauses) = horn::over_integers(&subject) {
        let file = session.write(Format::HornInt.suffix(), clauses)?;
        let finished = unless_out_of_time(session.run_for(2, &Z3, &[VALIDATE, &file]))?;
        if let Some(answer) = finished.and_then(|finished| read(session, &finished, "integers")) {
            return answer;
        }
    }
    let file = session.write(Format::Horn.suffix(), horn::over_bit_vectors(&subject))?;
    let finished = session.run(&Z3, &[VALIDATE, &file])?;
    read(session, &finished, "bit-vectors").unwrap_or_else(|| Err(no_verdict(&Z3, &finished)))
}

fn read(session: &Session, finished: &Finished, theory: &str) -> Option<Result<Answer, Trouble>> {
    // After an error Z3 goes on without the clause, and then finds the rest satisfiable.
    let answer = finished.says(|_| true).then(|| finished.stdout.trim())?;
    let request = &session.request;
    let gives_up = [FaultKind::LoopBound, FaultKind::Unsupported].map(|kind| request.subject.expansion.has_check(kind));
    Some(match answer {
        "sat" => Ok(Answer::Proved { method: format!("Spacer on {theory}") }),
        "unsat" if request.proof().is_some() => Err(Trouble::Contradiction(
            "checkers contradict each other: Z3 refutes what the built-in checker proved".into(),
        )),
        "unsat" => request.known_violation().ok_or_else(|| {
            let finding =
                if gives_up.contains(&true) { "a violation or C that is not modelled" } else { "a violation" };
            Trouble::Failed(format!("Z3 finds {finding}, but gives no trace to replay"))
        }),
        _ => return None,
    })
}
