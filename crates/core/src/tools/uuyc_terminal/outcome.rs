//! The result of `uuyc_terminal`, and its text.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::tools::Block;
use crate::tools::transcript::Transcript;
use crate::uuyc::{Cause, Failure};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// For a command: it ran to its end, whatever its exit code.
    pub ok: bool,
    #[serde(flatten)]
    pub transcript: Option<Transcript>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// Fields that the text doesn't use.
    #[serde(flatten)]
    pub details: Map<String, Value>,
}

impl Outcome {
    pub fn done(message: impl Into<String>) -> Self {
        Self { ok: true, message: message.into(), ..Self::default() }
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.details.insert(name.into(), value.into());
        self
    }

    pub fn render(&self) -> Vec<Block> {
        // A command that never started has no encoding, and nothing to show but the reason.
        match self.transcript.as_ref().filter(|transcript| !transcript.encoding.is_empty()) {
            Some(transcript) => {
                transcript.render(self.message.lines().map(|note| format!("[{note}]")))
            }
            None => vec![Block::Field("message")],
        }
    }
}

impl From<&Failure> for Outcome {
    fn from(failure: &Failure) -> Self {
        let outcome = Self::failed(failure.to_string());
        match failure.cause {
            cause if cause.is_locked() => outcome.with("locked", true),
            Cause::Handshake => outcome.with("handshakeUnavailable", true),
            Cause::BridgeUnavailable => outcome.with("bridgeUnavailable", true),
            _ => outcome,
        }
    }
}
