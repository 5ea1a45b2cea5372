//! A cactus plot as SVG: for each checker, the time limit that it needs to decide so many obligations.

use crate::rows::{self, Contest, Row};

const WIDTH: f64 = 720.0;
const HEIGHT: f64 = 400.0;
/// The edges of the plot, within its labels.
const LEFT: f64 = 64.0;
const RIGHT: f64 = WIDTH - 24.0;
const TOP: f64 = 16.0;
const BOTTOM: f64 = HEIGHT - 48.0;
const SHORTEST: f64 = 0.001;
/// Okabe and Ito's colours, which stay apart for colour-blind readers.
const COLOURS: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];

pub fn cactus(rows: &[Row]) -> String {
    let count = Contest::all(rows).len().max(1);
    let limit = rows.iter().map(|row| row.limit).fold(10.0 * SHORTEST, f64::max);
    let x = |decided: usize| LEFT + (RIGHT - LEFT) * decided as f64 / count as f64;
    let y = |seconds: f64| BOTTOM - (BOTTOM - TOP) * (seconds / SHORTEST).max(1.0).log(limit / SHORTEST);
    let text = |x: f64, y: f64, anchor: &str, text: &str| {
        let text = text.replace('&', "&amp;").replace('<', "&lt;");
        format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{text}</text>"#)
    };
    let rule = |path: String| format!(r##"<path d="{path}" stroke="#ddd"/>"##);
    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}" font-family="sans-serif" font-size="13">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
        text(
            (LEFT + RIGHT) / 2.0,
            HEIGHT - 10.0,
            "middle",
            &format!("obligations decided, of {count}, each within the time on the left"),
        ),
    ];
    let powers = std::iter::successors(Some(1), |it| Some(it * 10)).map(f64::from).map(|it| it * SHORTEST);
    for seconds in powers.take_while(|&seconds| seconds < 0.7 * limit).chain([limit]) {
        let label = if seconds < 1.0 { format!("{:.0} ms", seconds * 1e3) } else { format!("{seconds} s") };
        parts.extend([
            rule(format!("M{LEFT} {:.1}H{RIGHT}", y(seconds))),
            text(LEFT - 8.0, y(seconds) + 4.0, "end", &label),
        ]);
    }
    let unit = 10usize.pow((count / 2).max(1).ilog10());
    for decided in (0..=count).step_by(if count > 10 * unit { 2 * unit } else { unit }) {
        parts.push(rule(format!("M{:.1} {TOP}V{BOTTOM}", x(decided))));
        parts.push(text(x(decided), BOTTOM + 18.0, "middle", &decided.to_string()));
    }
    for (index, (checker, times)) in rows::answers(rows).iter().enumerate() {
        let dashes = if index < COLOURS.len() { "none" } else { "5 3" };
        let pen = format!(
            r#"fill="none" stroke="{}" stroke-width="2" stroke-dasharray="{dashes}""#,
            COLOURS[index % COLOURS.len()]
        );
        let points = times.iter().zip(1..).map(|(&seconds, decided)| format!("{:.1},{:.1}", x(decided), y(seconds)));
        parts.push(format!(r#"<polyline points="{}" {pen}/>"#, points.collect::<Vec<_>>().join(" ")));
        let line = TOP + 20.0 + 18.0 * index as f64;
        parts.push(format!(r#"<path d="M{} {line}h24" {pen}/>"#, LEFT + 12.0));
        parts.push(text(LEFT + 44.0, line + 4.0, "start", &format!("{checker}: {}", times.len())));
    }
    parts.join("\n") + "\n</svg>\n"
}
