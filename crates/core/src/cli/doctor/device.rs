//! Harmless checks on one device, made through the tool as a model would make them.

use std::fmt::Write;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Check, Finding};
use crate::cli::Runner;
use crate::tools::Tool;

const GREETING: &str = "中文往返 ✓ 😀";
const LONG_OUTPUT_LINES: u32 = 3000;
const SPEED_SAMPLE_BYTES: usize = 12_000;
const FILE_BYTES: usize = 3000;

pub struct Examination<'a> {
    pub runner: &'a Runner<'a>,
    pub target: &'a str,
}

impl Examination<'_> {
    /// Returns the id of the terminal's shell on the device, if one opened.
    pub async fn run(&self, checks: &mut Vec<Check>) -> Option<u32> {
        let opened = self.first_command().await;
        checks.push(Check::new("terminal", opened.clone()));
        opened.ok()?;

        checks.push(Check::new("latency", self.latency().await));
        checks.push(Check::new("Chinese", self.chinese().await));
        checks.push(Check::new("exit codes", self.exit_codes().await));
        checks.push(Check::new("long output", self.long_output().await));
        checks.push(Check::new("throughput", self.throughput().await));
        checks.push(Check::new("files", self.files().await));
        let parent = "if ($PSEdition -eq 'Core') { (Get-Process -Id $PID).Parent.Id } \
                      else { (Get-CimInstance Win32_Process -Filter \"ProcessId=$PID\").ParentProcessId }";
        self.exec(parent).await.ok()?.0.trim().parse().ok()
    }

    /// UU Remote may list a dead session as running, so a new row is checked against its `shell`.
    pub async fn clean_up(&self, before: &[Value], shell: Option<u32>) -> Finding {
        let after = self.terminals().await?;
        let Some(id) = after.iter().find(|id| !before.contains(id)) else {
            return Ok("no terminal left behind".into());
        };
        if let Some(shell) = shell
            && self.exec(&format!("[bool](Get-Process -Id {shell} -ErrorAction Ignore)")).await?.0
                == "False\n"
        {
            return Ok("the terminal's shell has ended, though UU Remote still lists it".into());
        }
        Err(format!(
            "a new terminal, {id}, is still there. If it is not yours, close it in UU Remote."
        ))
    }

    /// The ids of the device's terminal sessions, ours or not.
    pub async fn terminals(&self) -> Result<Vec<Value>, String> {
        let (listing, _) = self.call(json!({ "action": "list_sessions" })).await?;
        Ok(listing["terminals"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|it| it["id"].clone())
            .collect())
    }

    async fn call(&self, mut arguments: Value) -> Result<(Value, Duration), String> {
        arguments["target"] = self.target.into();
        let start = Instant::now();
        let report = self
            .runner
            .call(Tool::UuycTerminal, arguments)
            .await
            .map_err(|error| error.to_string())?;
        if report.value["ok"] == true {
            Ok((report.value, start.elapsed()))
        } else {
            Err(report.text)
        }
    }

    async fn exec(&self, command: &str) -> Result<(String, Duration), String> {
        let (result, took) = self.call(json!({ "action": "exec", "command": command })).await?;
        Ok((result["stdout"].as_str().unwrap_or_default().into(), took))
    }

    async fn first_command(&self) -> Finding {
        let (version, took) = self.exec("\"$($PSVersionTable.PSVersion)\"").await?;
        Ok(format!("PowerShell {}, first answer in {took:.1?}", version.trim()))
    }

    async fn latency(&self) -> Finding {
        let mut times = Vec::new();
        for _ in 0..5 {
            times.push(self.exec("1").await?.1);
        }
        times.sort();
        Ok(format!("{} ms a command (median of 5)", times[2].as_millis()))
    }

    /// The length is counted there, so two faults can't cancel out.
    async fn chinese(&self) -> Finding {
        let (echo, _) = self.exec(&format!("$text = '{GREETING}'; $text; $text.Length")).await?;
        expect(&echo, &format!("{GREETING}\n{}\n", GREETING.encode_utf16().count()))?;
        Ok("exact both ways".into())
    }

    async fn exit_codes(&self) -> Finding {
        for (command, code) in [("exit 7", 7), ("throw 'expected'", 1), ("$null", 0)] {
            let (result, _) = self.call(json!({ "action": "exec", "command": command })).await?;
            expect(&format!("{command}: {}", result["exitCode"]), &format!("{command}: {code}"))?;
        }
        Ok("7, 1 and 0 as expected".into())
    }

    async fn long_output(&self) -> Finding {
        let (lines, took) = self.exec(&format!("1..{LONG_OUTPUT_LINES}")).await?;
        let mut expected = String::new();
        for number in 1..=LONG_OUTPUT_LINES {
            let _ = writeln!(expected, "{number}");
        }
        expect(&lines, &expected)?;
        Ok(format!("{LONG_OUTPUT_LINES} lines exact, in {took:.1?}"))
    }

    async fn throughput(&self) -> Finding {
        let fill =
            format!("$b = [byte[]]::new({SPEED_SAMPLE_BYTES}); [Random]::new().NextBytes($b)");
        let (text, took) = self.exec(&format!("{fill}; [Convert]::ToBase64String($b)")).await?;
        Ok(format!("{} of random base64", rate(text.len(), took)))
    }

    async fn files(&self) -> Finding {
        let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
        let (sent, received) = (folder.path().join("sent"), folder.path().join("received"));
        let bytes: Vec<u8> = std::iter::repeat_with(|| fastrand::u8(..)).take(FILE_BYTES).collect();
        std::fs::write(&sent, &bytes).map_err(|error| error.to_string())?;

        let path = format!(
            "(Join-Path ([IO.Path]::GetTempPath()) 'winshell-doctor-{}')",
            uuid::Uuid::new_v4()
        );
        let (remote, _) = self.exec(&path).await?;
        let transfer = |action, local| {
            self.call(json!({ "action": action, "local_path": local, "remote_path": remote }))
        };
        let (_, took) = transfer("upload", &sent).await?;
        let downloaded = transfer("download", &received).await;
        let (left, _) = self
            .exec(&format!("Remove-Item -LiteralPath {path}; Test-Path -LiteralPath {path}"))
            .await?;
        downloaded?;
        expect(&hex::encode(std::fs::read(received).unwrap_or_default()), &hex::encode(&bytes))?;
        expect(&format!("left behind: {left}"), "left behind: False\n")?;
        Ok(format!(
            "{FILE_BYTES} bytes there and back, then removed; upload at {}",
            rate(FILE_BYTES, took)
        ))
    }
}

fn expect(got: &str, expected: &str) -> Result<(), String> {
    if got == expected {
        return Ok(());
    }
    Err(format!(
        "expected {expected:.60?}, got {got:.60?}. Please report this, with a file from --record."
    ))
}

fn rate(bytes: usize, took: Duration) -> String {
    format!("{} B/s", bytes as u128 * 1000 / took.as_millis().max(1))
}
