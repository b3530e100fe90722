//! What every result of `uuyc_terminal` has in common, and how one becomes text.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::access::Resolved;
use super::definition::Action;
use crate::remote;
use crate::tools::transcript::Transcript;
use crate::tools::{Block, Error, Result, markers};
use crate::uuyc::{Cause, Device};

/// The typed result of an action. It serialises to that action's own fields.
pub trait Report: Serialize {
    fn ok(&self) -> bool {
        true
    }

    /// The text for the model. For a command, the notes that follow its output, one a line.
    fn message(&self) -> String;
}

/// A result as dsh gets it.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    action: &'static str,
    pub ok: bool,
    #[serde(skip_serializing_if = "String::is_empty")]
    message: String,
    #[serde(flatten)]
    fields: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<Device>,
    /// `target` was only a part of the device's name or id.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub matched_in_part: bool,
}

impl Answer {
    pub fn new(action: Action, report: &impl Report) -> Self {
        Self {
            action: action.name(),
            ok: report.ok(),
            message: report.message(),
            fields: json!(report),
            device: None,
            matched_in_part: false,
        }
    }

    #[must_use]
    pub fn about(self, resolved: &Resolved) -> Self {
        let (device, matched_in_part) = (Some(resolved.device.clone()), resolved.matched_in_part);
        Self { device, matched_in_part, ..self }
    }

    /// The whole text, without the line that names the device.
    pub fn text(&self) -> String {
        let value = json!(self);
        let blocks = body(&value).unwrap_or_default();
        blocks.iter().map(|block| block.text(&value)).fold(String::new(), markers::on_new_line)
    }
}

/// The text of a result, from its fields alone.
pub fn render(value: &Value) -> Result<Vec<Block>> {
    let mut blocks = body(value)?;
    if value["matchedInPart"] == true {
        let of_device = |field: &str| value["device"][field].as_str().unwrap_or_default();
        let (name, id) = (of_device("deviceName"), of_device("deviceId"));
        blocks.insert(0, Block::Line(format!("[device: {name} ({id})]")));
    }
    Ok(blocks)
}

fn body(value: &Value) -> Result<Vec<Block>> {
    // A command that never started has no encoding, and nothing to show but the reason.
    if value.get("stdout").is_none() || value["encoding"] == "" {
        return Ok(vec![Block::Field("message")]);
    }
    let notes = value["message"].as_str().unwrap_or_default().lines();
    let transcript = Transcript::deserialize(value).map_err(Error::bug)?;
    Ok(transcript.render(notes.map(|note| format!("[{note}]"))))
}

/// A result of the right shape for a cancelled call.
pub fn blank() -> Value {
    json!({ "action": "", "ok": false, "message": "cancelled" })
}

/// An action that the device or its link did not let happen.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Failed {
    #[serde(skip)]
    reason: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    locked: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    handshake_unavailable: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    bridge_unavailable: bool,
    /// A command's result has the same fields whether or not it started.
    #[serde(flatten)]
    transcript: Option<Transcript>,
    #[serde(rename = "session_id", skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
}

impl Failed {
    pub fn new(action: Action, reason: String, error: Option<&remote::Error>) -> Self {
        let failure = match error {
            Some(remote::Error::Cli(failure)) => Some(failure),
            _ => None,
        };
        let cause = failure.map(|failure| failure.cause);
        let stderr = failure.map(|failure| failure.words.clone()).unwrap_or_default();
        let is_command = matches!(action, Action::Exec | Action::RunInSession);
        Self {
            reason,
            locked: cause.is_some_and(Cause::is_locked),
            handshake_unavailable: cause == Some(Cause::Handshake),
            bridge_unavailable: cause == Some(Cause::BridgeUnavailable),
            transcript: is_command.then(|| Transcript { stderr, ..Transcript::default() }),
            session_id: None,
        }
    }
}

impl Report for Failed {
    fn ok(&self) -> bool {
        false
    }

    fn message(&self) -> String {
        self.reason.clone()
    }
}
