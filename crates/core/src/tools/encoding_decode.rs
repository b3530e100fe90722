//! `encoding_decode`: repairs garbled text, or says why it can't.

use serde::Deserialize;
use serde_json::{Value, json};

use super::config::Config;
use super::fields::{Fields, Invalid, required};
use super::host::Call;
use super::{Block, Result, off_runtime};
use winshell_text::{Repair, RepairOptions};

pub const TEXT_LIMIT: usize = 8 << 20;

/// Longer alternatives and guesses are left to the result's fields.
const QUOTE_LIMIT: usize = 2000;

pub fn definition() -> Value {
    json!({
        "description": "Repair garbled text (mojibake). Sound text comes back unchanged; destroyed text is reported, never invented.",
        "parameters": {
            "type": "object",
            "properties": {
                "text": { "type": "string" },
                "from": { "type": "string", "description": "Encoding it was misread as; default auto" },
                "to": { "type": "string", "description": "Its real encoding; default auto" },
            },
            "required": ["text"],
        },
        "schema": {
            "type": "object",
            "properties": {
                "ok": { "type": "boolean" },
                "text": { "type": "string" },
                "changed": { "type": "boolean" },
                "lost": { "type": "integer" },
                "reason": { "type": "string" },
            },
            "required": ["ok", "text"],
        },
    })
}

pub async fn execute(config: &Config, call: &Call<'_>, mut fields: Fields) -> Result<Repair> {
    let text = fields.text("text")?;
    let (from, to) = (fields.encoding("from")?, fields.encoding("to")?);
    fields.finish()?;
    let text = required("text", "a string", text)?;
    if text.len() > TEXT_LIMIT {
        let problem =
            format_args!("expected at most 8 MiB, got {} bytes. Repair it in parts.", text.len());
        return Err(Invalid::new("text", problem).into());
    }
    let options = RepairOptions { from, to, code_pages: config.code_pages };
    call.unless_cancelled(off_runtime(text.len(), move || winshell_text::repair(&text, options)))
        .await?
}

/// A `Repair`, as it comes back from dsh to be rendered.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Report {
    ok: bool,
    changed: bool,
    steps: Vec<Step>,
    lost: usize,
    reason: String,
    guess: Option<String>,
    alternatives: Vec<Alternative>,
}

#[derive(Deserialize)]
struct Step {
    from: String,
    to: String,
}

#[derive(Deserialize)]
struct Alternative {
    text: String,
    steps: Vec<Step>,
}

impl Report {
    pub fn render(&self) -> Vec<Block> {
        let Self { lost, reason, .. } = self;
        let advice = "Read the file again, or, if the command changes nothing, run it again with encoding_run, which reads the original bytes";
        let steps = describe(&self.steps);
        let verdict = match (self.ok, self.changed) {
            (true, true) => format!("[repaired: {steps}]"),
            (true, false) if self.guess.is_some() => {
                "[unchanged: the text may be sound. If it is not, name from and to]".into()
            }
            (true, false) => "[unchanged: the text is sound, with nothing to repair]".into(),
            (false, true) if *lost == 0 => {
                format!("[partly repaired: {steps}; {reason}. {advice}]")
            }
            (false, true) => format!(
                "[partly repaired: {steps}; {lost} lost, shown as U+FFFD: {reason}. {advice}]"
            ),
            (false, false) => format!("[not repaired: {reason}. {advice}]"),
        };
        let guess = self.guess.iter().filter(|guess| guess.len() <= QUOTE_LIMIT);
        let alternatives = self.alternatives.iter().filter(|other| {
            other.text.len() <= QUOTE_LIMIT && Some(&other.text) != self.guess.as_ref()
        });
        let notes = [verdict]
            .into_iter()
            .chain(guess.map(|guess| format!("[a guess, not the original: {guess}]")))
            .chain(
                alternatives
                    .map(|other| format!("[or, {}: {}]", describe(&other.steps), other.text)),
            );
        [Block::Field("text")].into_iter().chain(notes.map(Block::Line)).collect()
    }
}

fn describe(steps: &[Step]) -> String {
    let steps: Vec<_> =
        steps.iter().rev().map(|step| format!("{} read as {}", step.to, step.from)).collect();
    if steps.is_empty() { "as it stands".into() } else { steps.join(", then ") }
}
