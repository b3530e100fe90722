//! `winshell_input`: writes to the stdin of an interactive job, local or remote.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::fields::{Checked, Fields, Invalid, required};
use super::host::Call;
use super::{Block, Error, Result, jobs};
use winshell_text::Encoding;

/// A program that is not reading would hold the call for ever. The input stays queued.
const PATIENCE: Duration = Duration::from_secs(5);

pub fn definition() -> Value {
    json!({
        "description": "Write to an interactive job's stdin. End a line with \\n.",
        "parameters": {
            "type": "object",
            "properties": {
                "job_id": { "type": "string" },
                "text": { "type": "string" },
                "close": { "type": "boolean", "description": "Then end the input" },
            },
            "required": ["job_id"],
        },
        "schema": {
            "type": "object",
            "properties": {
                "job_id": { "type": "string" },
                "bytes": { "type": "integer" },
                "encoding": { "type": "string" },
                "closed": { "type": "boolean" },
                "queued": { "type": "boolean" },
            },
        },
    })
}

struct Arguments {
    job_id: String,
    text: String,
    close: bool,
    /// Not in the definition: the error for a character that can't be sent offers it.
    encoding: Option<Encoding>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct InputResult {
    job_id: String,
    bytes: usize,
    encoding: String,
    closed: bool,
    /// The program has not taken it yet.
    queued: bool,
    /// A program that reads lines is still waiting.
    #[serde(rename = "lineOpen")]
    line_open: bool,
}

impl Arguments {
    fn parse(mut fields: Fields) -> Checked<Self> {
        let job_id = fields.word("job_id")?;
        let text = fields.text("text")?.filter(|text| !text.is_empty());
        let close = fields.flag("close")?;
        let encoding = fields.encoding("encoding")?;
        fields.finish()?;
        let job_id = required("job_id", "the id of an interactive job", job_id)?;
        let text = text.or(close.then(String::new));
        let text = required("text", "a string (\"\\n\" for Enter), or close: true", text)?;
        Ok(Self { job_id, text, close, encoding })
    }
}

pub async fn execute(call: &Call<'_>, fields: Fields) -> Result<InputResult> {
    let Arguments { job_id, text, close, encoding } = Arguments::parse(fields)?;
    let job = call.jobs.find(call.agent(), &job_id).ok_or_else(|| {
        let problem = format_args!(
            "{job_id} is not a job that this agent started with run_in_background and \
             interactive; job_list shows yours"
        );
        Invalid::new("job_id", problem)
    })?;
    let refused = |why: &dyn std::fmt::Display| {
        let why: &dyn std::fmt::Display = if job.has_ended() { &"it has ended" } else { why };
        Error::Refused(format!("cannot write to job {job_id}: {why}. Read it with job_output."))
    };
    let expected = job.input_encoding().ok_or_else(|| {
        refused(&"it was not started with interactive: true, so its input has ended")
    })?;
    let encoding = encoding.unwrap_or(expected);
    let bytes = jobs::encode_input("text", &text, encoding)?;
    let length = bytes.len();
    let receipt = job.controls.write(bytes, close).map_err(|error| refused(&error))?;
    let queued = match call.unless_cancelled(tokio::time::timeout(PATIENCE, receipt)).await? {
        Ok(Ok(Ok(()))) => false,
        Ok(Ok(Err(why))) => return Err(refused(&why)),
        Ok(Err(_source_gone)) => return Err(refused(&"it has ended")),
        Err(_elapsed) => true,
    };
    Ok(InputResult {
        job_id,
        bytes: length,
        encoding: encoding.name().into(),
        closed: close,
        queued,
        line_open: !close && !text.ends_with(['\n', '\r']),
    })
}

impl InputResult {
    pub fn render(&self) -> Vec<Block> {
        let Self { job_id, bytes, encoding, .. } = self;
        let closed = if self.closed { ", and ended its input" } else { "" };
        let notes = [
            Some(format!("wrote {bytes} bytes of {encoding} to job {job_id}{closed}")),
            self.queued
                .then(|| "[the job has not taken it yet; it is queued, so don't resend it]".into()),
            self.line_open.then(|| {
                "[no newline was sent; a program that reads lines still waits for one]".into()
            }),
        ];
        notes.into_iter().flatten().map(Block::Line).collect()
    }
}
