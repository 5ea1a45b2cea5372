//! ABC on AIGER: bounded model checking for a shortest trace, then PDR.

use super::process::Finished;
use super::session::{Session, Trouble, no_verdict, unless_out_of_time};
use super::tool::ABC;
use super::{Answer, replay};
use cagen_emit::{Format, aiger};

/// The bounded search gets the time divided by this.
const SEARCH_SHARE: u32 = 4;

pub fn check(session: &mut Session) -> Result<Answer, Trouble> {
    let subject = session.request.subject;
    let circuit = aiger::circuit(&subject);
    let file = session.write(Format::Aiger.suffix(), &circuit.bytes)?;
    let (trace_file, search) = (subject.file(".cex"), format!("bmc3 -F {}", session.request.depth));
    let mut run = |share, method: &str| {
        let finished =
            session.run_for(share, &ABC, &["-c", &format!("read {file}; {method}; write_cex -a {trace_file}")])?;
        if !finished.says(|line| line.contains(" was asserted in frame ")) {
            return Ok(Err(finished));
        }
        let steps = read_trace(&session.read(&trace_file), &circuit.inputs, subject.expansion.system.inputs.len());
        replay::confirm(&subject, steps).map_err(|it| it.into_trouble(ABC.title)).map(Ok::<_, Finished>)
    };
    if let Some(Ok(violation)) = unless_out_of_time(run(SEARCH_SHARE, &search))? {
        return Ok(violation.answer(true));
    }
    match run(1, "pdr")? {
        Ok(violation) => Ok(violation.answer(false)),
        Err(finished) if finished.says(|line| line.starts_with("Property proved.")) => {
            Ok(Answer::Proved { method: "PDR".to_owned() })
        }
        Err(finished) => Err(no_verdict(&ABC, &finished)),
    }
}

/// Reads what `write_cex -a` wrote. The first line holds the latches, and each further one a step's input bits.
fn read_trace(text: &str, bits: &[(usize, u8)], inputs: usize) -> Vec<Vec<i128>> {
    let step = |line: &str| {
        let mut values = vec![0; inputs];
        line.bytes().zip(bits).for_each(|(digit, &(input, bit))| values[input] |= i128::from(digit == b'1') << bit);
        values
    };
    text.split('#').next().unwrap_or_default().lines().skip(1).map(step).collect()
}
