//! The `dsh-winshell` command: the tools, without dsh.

mod arguments;
mod convert;
mod doctor;
mod remote;
mod standalone;

use clap::Parser;
use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::local::host_code_pages;
use crate::remote::Recorder;
use crate::tools::config::Config;
use crate::tools::fields::Invalid;
use crate::tools::host::{Call, Caller};
use crate::tools::{Block, Error, Plugin, Result, Tool};
use arguments::{Arguments, Command};
use standalone::Standalone;
use winshell_text::DecodeOptions;

const FAILED: i64 = 1;
const USAGE: i64 = 2;
/// As `timeout(1)`.
const TIMED_OUT: i64 = 124;
/// As a shell reports Ctrl-C.
const INTERRUPTED: i64 = 130;

#[derive(Default)]
pub struct Printed {
    pub stdout: String,
    pub stderr: String,
    pub code: i64,
}

/// A command's result as fields and as text, and the exit code that goes with it.
struct Report {
    value: Value,
    text: String,
    code: i64,
}

/// Boxed, or its code would be built in the caller's crate, which is not built for size.
pub fn run(arguments: Vec<String>, interrupt: &CancellationToken) -> BoxFuture<'_, Printed> {
    Box::pin(async move {
        let arguments = match Arguments::try_parse_from(arguments) {
            Ok(arguments) => arguments,
            Err(error) if error.use_stderr() => {
                return Printed { stderr: error.to_string(), code: USAGE, ..Printed::default() };
            }
            Err(help) => return Printed { stdout: help.to_string(), ..Printed::default() },
        };
        let json = arguments.json;
        match perform(arguments, interrupt).await {
            Ok(Report { value, text, code }) => {
                let stdout = if json { format!("{value:#}\n") } else { text };
                Printed { stdout, code, ..Printed::default() }
            }
            Err(error) => Printed {
                stdout: if json {
                    format!("{:#}\n", json!({ "ok": false, "error": error.to_string() }))
                } else {
                    String::new()
                },
                stderr: format!("error: {error}\n"),
                code: match error {
                    Error::Invalid(_) | Error::Shell(_) => USAGE,
                    Error::Cancelled => INTERRUPTED,
                    _ => FAILED,
                },
            },
        }
    })
}

async fn perform(arguments: Arguments, interrupt: &CancellationToken) -> Result<Report> {
    let Arguments { command, cli_path, .. } = arguments;
    let setup = Setup { cli_path, interrupt };
    let runner = setup.runner(None)?;
    let report = match &command {
        Command::Detect { hex } => detect(&hex.join(" ")),
        Command::Convert(options) => convert::run(options, &runner).await,
        Command::Doctor(options) => doctor::run(options, &setup).await,
        Command::Run { .. } => runner.call(Tool::EncodingRun, json!(command)).await,
        Command::DecodeText { .. } => runner.call(Tool::EncodingDecode, json!(command)).await,
        Command::Remote(command) => remote::run(command, &runner).await,
    };
    runner.plugin.unload().await;
    report
}

struct Setup<'a> {
    cli_path: Option<String>,
    interrupt: &'a CancellationToken,
}

/// A loaded plugin.
struct Runner<'a> {
    plugin: Plugin,
    interrupt: &'a CancellationToken,
}

impl Setup<'_> {
    fn runner(&self, recorder: Option<Recorder>) -> Result<Runner<'_>> {
        let config = Config::parse(json!({ "cliPath": self.cli_path }))?;
        Ok(Runner { plugin: Plugin::new(config, recorder), interrupt: self.interrupt })
    }
}

impl Runner<'_> {
    async fn call(&self, tool: Tool, arguments: Value) -> Result<Report> {
        let call = Call {
            host: &Standalone::default(),
            caller: Caller::default(),
            cancel: self.interrupt.clone(),
        };
        let value = self.plugin.execute(tool, &call, arguments).await?;
        let mut text = String::new();
        for block in tool.render(&value)? {
            text += match &block {
                Block::Line(line) => line,
                Block::Field(name) => value[name].as_str().unwrap_or_default(),
            };
            if !text.is_empty() && !text.ends_with('\n') {
                text.push('\n');
            }
        }
        let code = match value["exitCode"].as_i64() {
            Some(code) => code,
            None if value["timedOut"] == true => TIMED_OUT,
            None if value["ok"] == true => 0,
            None => FAILED,
        };
        Ok(Report { value, text, code })
    }
}

fn detect(hex: &str) -> Result<Report> {
    // As hex dumps and source code spell bytes: `D6 D0`, `D6-D0`, `0xD6, 0xD0`, `\xd6\xd0`.
    let digits = hex.to_lowercase().replace("0x", "").replace("\\x", "");
    let digits = digits.replace(|c: char| c.is_whitespace() || ",:-%\u{feff}".contains(c), "");
    let bytes = hex::decode(digits).map_err(|error| {
        Invalid::new("HEX", format_args!("expected pairs of hexadecimal digits ({error})"))
    })?;
    let decoded = winshell_text::decode(
        &bytes,
        DecodeOptions { encoding: None, code_pages: host_code_pages() },
    );
    let names: Vec<_> = decoded.encodings.iter().map(|encoding| encoding.name()).collect();
    let detected = if decoded.binary { "binary".into() } else { names.join("+") };
    Ok(Report {
        text: format!("detected: {detected}\ndecoded: {}\n", decoded.text),
        value: json!({ "text": decoded.text, "encodings": names, "lossy": decoded.lossy, "binary": decoded.binary }),
        code: 0,
    })
}
