//! Results as JSON, which `cagen report` reads back.

use super::{FORMAT_VERSION, Results};
use std::io::{self, Write};

pub fn write(out: &mut dyn Write, results: &Results) -> io::Result<()> {
    serde_json::to_writer(&mut *out, results)?;
    writeln!(out)
}

/// The results of one or more runs, which follow each other in `text`.
pub fn read(text: &str) -> io::Result<Vec<Results>> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        format_version: u32,
    }

    let documents = || serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'));
    let parts = documents().into_iter().collect::<Result<Vec<Results>, _>>();
    let versions: Vec<_> = match &parts {
        Ok(parts) => parts.iter().map(|part| part.format_version).collect(),
        Err(_) => documents().into_iter().map_while(Result::ok).map(|it: Versioned| it.format_version).collect(),
    };
    let problem = match (versions.into_iter().find(|&version| version != FORMAT_VERSION), parts) {
        (Some(version), _) => format!("it has format version {version}, and this cagen reads {FORMAT_VERSION}"),
        (_, Err(error)) if error.is_eof() => "it is cut short; the run that wrote it did not finish".to_owned(),
        (_, Err(error)) => format!("it is not what `cagen verify --format json` prints ({error})"),
        (_, Ok(parts)) if parts.is_empty() => "it is empty; the run that wrote it did not finish".to_owned(),
        (_, Ok(parts)) => return Ok(parts),
    };
    Err(io::Error::other(problem))
}
