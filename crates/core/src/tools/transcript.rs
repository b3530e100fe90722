//! What a command printed and how it ended, local or remote: its result fields and its text.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Block, Result, off_runtime};
use crate::job::{Captured, Text};
use winshell_text::{DecodeOptions, Encoding};

/// Every warning is a field too, since code mode sees no text.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[expect(clippy::struct_excessive_bools, reason = "independent fields of the public result")]
pub struct Transcript {
    pub stdout: String,
    pub stderr: String,
    pub exit_code: Option<i64>,
    pub timed_out: bool,
    /// `gbk/utf-8` when the streams differ, `gbk+utf-8` when one holds both.
    pub encoding: String,
    pub encoding_detected: bool,
    /// Some bytes were not valid in that encoding.
    pub lossy: bool,
    pub binary: bool,
    pub stdout_omitted_bytes: u64,
    pub stderr_omitted_bytes: u64,
    /// The limit that was reached.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<String>,
}

impl Transcript {
    pub async fn decode(
        stdout: Captured,
        stderr: Captured,
        options: DecodeOptions,
    ) -> Result<Self> {
        let size =
            [&stdout, &stderr].iter().map(|stream| stream.head.len() + stream.tail.len()).sum();
        off_runtime(size, move || {
            let streams = [stdout, stderr].map(|stream| Text::new(stream, options));
            let encoding = describe_encodings(&streams, options.encoding);
            let [stdout, stderr] = streams;
            Self {
                encoding,
                encoding_detected: options.encoding.is_none(),
                lossy: stdout.lossy || stderr.lossy,
                binary: stdout.binary || stderr.binary,
                stdout_omitted_bytes: stdout.omitted,
                stderr_omitted_bytes: stderr.omitted,
                stdout: stdout.text,
                stderr: stderr.text,
                ..Self::default()
            }
        })
        .await
    }

    pub fn time_out(&mut self, limit: Duration) {
        self.timed_out = true;
        self.timeout_ms = u64::try_from(limit.as_millis()).ok();
    }

    /// `notes` go before the markers that tell how the command ended.
    pub fn render(&self, notes: impl IntoIterator<Item = String>) -> Vec<Block> {
        let mut blocks = Vec::new();
        match (self.stdout.is_empty(), self.stderr.is_empty()) {
            (true, true) => blocks.push("(no output)".into()),
            (false, true) => blocks.push(Block::Field("stdout")),
            (_, false) => {
                blocks.extend([Block::Field("stdout"), "[stderr]".into(), Block::Field("stderr")]);
            }
        }
        let detected = if self.encoding_detected { " (auto-detected)" } else { "" };
        let omitted = self.stdout_omitted_bytes + self.stderr_omitted_bytes;
        let warnings = [
            Some(format!("[encoding: {}{detected}]", self.encoding)),
            self.lossy.then(|| "[warning: undecodable bytes are shown as U+FFFD; the output is damaged, or in another encoding]".into()),
            self.binary.then(|| "[warning: binary output is not shown; redirect it to a file]".into()),
            (omitted > 0).then(|| format!("[output truncated: {omitted} bytes omitted from the middle; filter it, or redirect it to a file]")),
        ];
        let endings = [
            self.timed_out.then(|| {
                "[the command was stopped; give it a longer timeout, or less to do]".into()
            }),
            self.timeout_ms.map(|limit| format!("[timed out after {limit}ms]")),
            self.signal.as_ref().map(|signal| format!("[killed by signal: {signal}]")),
            self.exit_code.map(|code| format!("[exit code: {code}]")),
        ];
        let markers =
            warnings.into_iter().flatten().chain(notes).chain(endings.into_iter().flatten());
        blocks.extend(markers.map(Block::Line));
        blocks
    }

    pub fn schema_properties() -> Value {
        json!({
            "stdout": { "type": "string" },
            "stderr": { "type": "string" },
            "exitCode": { "oneOf": [{ "type": "integer" }, { "type": "null" }] },
            "timedOut": { "type": "boolean" },
            "encoding": { "type": "string" },
            "lossy": { "type": "boolean" },
            "binary": { "type": "boolean" },
            "stdoutOmittedBytes": { "type": "integer" },
            "stderrOmittedBytes": { "type": "integer" },
        })
    }
}

fn describe_encodings(streams: &[Text; 2], forced: Option<Encoding>) -> String {
    let of_stream = |stream: &Text| {
        stream.encodings.iter().map(|encoding| encoding.name()).collect::<Vec<_>>().join("+")
    };
    let mut names: Vec<_> =
        streams.iter().map(of_stream).filter(|names| !names.is_empty()).collect();
    names.dedup();
    if !names.is_empty() {
        names.join("/")
    } else if streams.iter().any(|stream| stream.binary) {
        "binary".into()
    } else {
        forced.unwrap_or(Encoding::UTF_8).name().into()
    }
}
