//! Harmless checks on one device, made through the tool as a model would make them.

use std::fmt::Write;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::findings::{Finding, Findings};
use super::probes::{self, DESCRIBE_POWERSHELL, Probed};
use super::tools::{Reply, Tools};
use crate::tools::Tool;

const GREETING: &str = "中文往返 ✓ 😀";
const LONG_OUTPUT_LINES: u32 = 3000;
const SPEED_SAMPLE_BYTES: usize = 12_000;
const FILE_BYTES: usize = 3000;

/// Prints the id of a worker's parent, and then where that keeps its files and how it was started.
const DESCRIBE_JOB_HOST: &str = r#"
$jobHost = if ($PSEdition -eq 'Core') { (Get-Process -Id $PID).Parent } else {
    Get-CimInstance Win32_Process -Filter "ProcessId=$((Get-CimInstance Win32_Process -Filter "ProcessId=$PID").ParentProcessId)"
}
"$($jobHost.Id)$($jobHost.ProcessId)"
"files in $((Split-Path (Split-Path $PSScriptRoot)).Replace($HOME, '~'))"
$line = "$($jobHost.CommandLine)"
if ($line -match '-Detached') { 'jobs outlive the terminal' } elseif ($line) { 'jobs end with the terminal, since WMI could not start their host' }
"#;

pub struct Examination<'a> {
    pub tools: Tools<'a>,
    pub target: &'a str,
}

impl Examination<'_> {
    /// Returns the id of the job host on the device, if one started.
    pub async fn run(&self, findings: &mut Findings) -> Option<u32> {
        let opened = self.first_command().await;
        let described = self.exec(DESCRIBE_JOB_HOST);
        let described =
            if opened.is_ok() { described.await.unwrap_or_default().0 } else { String::new() };
        let (job_host, description) = described.split_once('\n').unwrap_or_default();
        findings.add("terminal", opened.clone().map(|first| format!("{first}\n{description}")));
        opened.ok()?;

        findings.add("latency", self.latency().await);
        findings.add("Chinese", self.chinese().await);
        findings.add("exit codes", self.exit_codes().await);
        findings.add("long output", self.long_output().await);
        findings.add("throughput", self.throughput().await);
        findings.add("files", self.files().await);
        self.probe(findings).await;
        job_host.parse().ok()
    }

    /// UU Remote may list a dead session as running, so a new row is checked against the job host.
    /// The terminal's shell ends when that does.
    pub async fn clean_up(&self, before: &[Value], job_host: Option<u32>) -> Finding {
        let after = self.terminals().await?;
        let Some(id) = after.iter().find(|id| !before.contains(id)) else {
            return Ok("no terminal left behind".into());
        };
        if let Some(job_host) = job_host
            && self.has_ended(job_host).await?
        {
            return Ok("the job host has ended, though UU Remote still lists its terminal".into());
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

    async fn reply(&self, mut arguments: Value) -> Result<Reply, String> {
        arguments["target"] = self.target.into();
        if arguments["action"] == "exec" && arguments["shell"].is_null() {
            arguments["shell"] = "powershell".into();
        }
        self.tools.call(Tool::UuycTerminal, arguments).await
    }

    async fn call(&self, arguments: Value) -> Result<(Value, Duration), String> {
        let start = Instant::now();
        let Reply { value, text } = self.reply(arguments).await?;
        if value["ok"] == true { Ok((value, start.elapsed())) } else { Err(text) }
    }

    async fn probe(&self, findings: &mut Findings) {
        let has_cmd =
            self.exec("$PSVersionTable.Platform -ne 'Unix'").await.is_ok_and(|it| it.0 == "True\n");
        let cmd = if has_cmd { probes::CMD } else { &[] };
        for (shell, probes) in [
            ("powershell", probes::POWERSHELL),
            ("powershell", probes::DEVICE_POWERSHELL),
            ("cmd", cmd),
        ] {
            let run = |mut arguments: Value| {
                (arguments["action"], arguments["shell"]) = ("exec".into(), shell.into());
                self.reply(arguments)
            };
            findings
                .probes
                .extend(probes::try_all(probes, &format!("device's {shell}"), run).await);
        }
        for (name, result) in [
            ("stdin in a session", self.session_stdin().await),
            ("a timeout keeps the table and ends the child", self.stop().await),
        ] {
            let (ok, seen) = (result.is_ok(), result.err().unwrap_or_default());
            findings.probes.push(Probed::new("device's powershell", name, ok, &seen));
        }
    }

    async fn session_stdin(&self) -> Result<(), String> {
        let opened = self.call(json!({ "action": "open_session", "shell": "powershell" })).await?.0;
        let id = &opened["session_id"];
        let read = json!({ "action": "run_in_session", "session_id": id, "command": "$input", "stdin": "x" });
        let read = self.reply(read).await;
        // It may have ended already.
        let _ = self.reply(json!({ "action": "kill_session", "session_id": id })).await;
        read.and_then(|reply| if reply.stdout() == "x\n" { Ok(()) } else { Err(reply.text) })
    }

    async fn stop(&self) -> Result<(), String> {
        let command = "$start = if ($PSVersionTable.Platform -eq 'Unix') { 'sleep', '60' } \
                       else { 'powershell', '-NoProfile -Command Start-Sleep 60' }\n\
                       $child = Start-Process $start[0] $start[1] -NoNewWindow -PassThru\n\
                       [pscustomobject]@{ Child = $child.Id }\n$child.WaitForExit()";
        let reply =
            self.reply(json!({ "action": "exec", "command": command, "timeout_ms": 6000 })).await?;
        let child = reply.stdout().split_whitespace().last().and_then(|id| id.parse().ok());
        match child.filter(|_| reply.value["timedOut"] == true) {
            Some(child) if self.has_ended(child).await? => Ok(()),
            Some(child) => Err(format!("process {child} was still running")),
            None => Err(reply.text),
        }
    }

    /// Allows it a few seconds.
    async fn has_ended(&self, process: u32) -> Result<bool, String> {
        let find = format!("Get-Process -Id {process} -ErrorAction Ignore");
        let command = format!(
            "for ($try = 0; $try -lt 30 -and ({find}); $try++) {{ Start-Sleep -Milliseconds 100 }}; !({find})"
        );
        Ok(self.exec(&command).await?.0 == "True\n")
    }

    async fn exec(&self, command: &str) -> Result<(String, Duration), String> {
        let (result, took) = self.call(json!({ "action": "exec", "command": command })).await?;
        Ok((result["stdout"].as_str().unwrap_or_default().into(), took))
    }

    async fn first_command(&self) -> Finding {
        let (version, took) = self.exec(DESCRIBE_POWERSHELL).await?;
        Ok(format!("{}; first answer in {took:.1?}", version.trim()))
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
        // Under a sandbox, transfers stay in the workspace.
        let policy = self.tools.call.caller.policy.as_ref();
        let parent = policy.map_or_else(std::env::temp_dir, |policy| policy.workspace_root.clone());
        let folder = tempfile::tempdir_in(parent).map_err(|error| error.to_string())?;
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
