//! `dsh-winshell doctor`: checks this PC, and on request a device. Each fault comes with its remedy.

mod device;
mod recording;

use std::env::consts::{ARCH, OS};
use std::fmt::Write;
use std::path::Path;

use serde::Serialize;
use serde_json::json;

use super::arguments::Doctor;
use super::{FAILED, Report, Runner, Setup};
use crate::local::Shell;
use crate::tools::fields::Invalid;
use crate::tools::{Error, Result, Tool};
use crate::uuyc::devices::LIST_TTL;
use crate::uuyc::{Device, Failure};
use device::Examination;
use recording::Recording;

/// What was found, or the fault and its remedy.
type Finding = std::result::Result<String, String>;

#[derive(Serialize)]
struct Check {
    name: &'static str,
    ok: bool,
    detail: String,
}

impl Check {
    fn new(name: &'static str, finding: Finding) -> Self {
        Self {
            name,
            ok: finding.is_ok(),
            detail: finding.unwrap_or_else(|fault| fault).trim().into(),
        }
    }
}

pub(super) async fn run(options: &Doctor, setup: &Setup<'_>) -> Result<Report> {
    if let Some(file) = &options.replay {
        return replay(file);
    }
    let save = |text: &str| match &options.record {
        Some(file) => {
            std::fs::write(file, text).map_err(|error| bad_file("--record", file, &error))
        }
        None => Ok(()),
    };
    // Fail now, rather than after the checks.
    save("")?;
    let recording = Recording::default();
    let runner = setup.runner(Some(recording.recorder()))?;

    let mut checks = vec![Check::new(
        "binary",
        Ok(format!("dsh-winshell {} for {OS} {ARCH}", env!("CARGO_PKG_VERSION"))),
    )];
    let pages = runner
        .plugin
        .config
        .code_pages
        .map(|pages| format!("ANSI {}, OEM {}", pages.ansi, pages.oem));
    checks.push(Check::new("code pages", Ok(pages.unwrap_or("none (not Windows)".into()))));
    for shell in Shell::ALL {
        checks.push(Check::new(shell.name(), check_shell(&runner, shell).await));
    }
    let devices = setup
        .interrupt
        .run_until_cancelled(check_client(&runner, &mut checks))
        .await
        .unwrap_or_default();
    if let Some(target) = &options.device {
        check_device(&runner, setup, target, &mut checks).await?;
    }

    let password = std::env::var(&runner.plugin.config.password_env);
    let secrets = devices.into_iter().flat_map(|device| [device.id, device.name]).chain(password);
    save(&recording.finish(&secrets.collect::<Vec<_>>()))?;
    if setup.interrupt.is_cancelled() { Err(Error::Cancelled) } else { Ok(report(&checks)) }
}

async fn check_shell(runner: &Runner<'_>, shell: Shell) -> Finding {
    let Some(program) = shell.program() else {
        let is_needed = shell == Shell::DEFAULT;
        return if is_needed {
            Err("not found. Check that SystemRoot is set.".into())
        } else {
            Ok("not installed (optional)".into())
        };
    };
    let arguments = json!({ "command": "echo ready", "shell": shell.name(), "timeoutMs": 30_000 });
    let words = match runner.call(Tool::EncodingRun, arguments).await {
        Ok(report) if report.value["stdout"] == "ready\n" => {
            return Ok(program.display().to_string());
        }
        Ok(report) => report.text.replace('\n', " "),
        Err(error) => error.to_string(),
    };
    Err(format!(
        "{} does not run commands. Reinstall it, or use another shell. ({})",
        program.display(),
        words.trim()
    ))
}

async fn check_client(runner: &Runner<'_>, checks: &mut Vec<Check>) -> Vec<Device> {
    let fault = |failure: Failure| failure.to_string();
    let directory = runner.plugin.uuyc.directory();
    let cli = directory.cli().await.map_err(fault);
    checks.push(Check::new("uuyc-cli", cli.clone().map(|cli| cli.path().display().to_string())));
    let Ok(cli) = cli else { return Vec::new() };
    checks.push(Check::new("version", cli.version().await.map_err(fault)));
    let dialect = cli.dialect().has_terminal().map(|()| cli.dialect().describe().into());
    checks.push(Check::new(
        "dialect",
        dialect.map_err(|failure| format!("{}. {failure}", cli.dialect().describe())),
    ));
    let listing = directory.listing(LIST_TTL).await.map_err(fault);
    checks.push(Check::new("client", listing.clone().map(|_| "running and signed in".into())));
    let Ok(listing) = listing else { return Vec::new() };
    let listed = runner.call(Tool::UuycTerminal, json!({ "action": "list_devices" })).await;
    let listed = listed.map(|report| report.text).map_err(|error| error.to_string());
    checks.push(Check::new(
        "devices",
        if listing.devices.is_empty() { listed.and_then(Err) } else { listed },
    ));
    listing.devices.to_vec()
}

async fn check_device(
    runner: &Runner<'_>,
    setup: &Setup<'_>,
    target: &str,
    checks: &mut Vec<Check>,
) -> Result<()> {
    let examination = Examination { runner, target };
    let before = match examination.terminals().await {
        Ok(terminals) => terminals,
        Err(fault) => {
            checks.push(Check::new("terminal", Err(fault)));
            return Ok(());
        }
    };
    let shell = examination.run(checks).await;
    runner.plugin.unload().await;

    let runner = &setup.runner(None)?;
    checks.push(Check::new(
        "clean-up",
        Examination { runner, target }.clean_up(&before, shell).await,
    ));
    runner.plugin.unload().await;
    Ok(())
}

fn report(checks: &[Check]) -> Report {
    let mut text = String::new();
    for Check { name, ok, detail } in checks {
        let detail = detail.replace('\n', &format!("\n{:20}", ""));
        let _ = writeln!(text, "{:<6} {name:<12} {detail}", if *ok { "ok" } else { "FAULT" });
    }
    let ok = checks.iter().all(|check| check.ok);
    Report { value: json!({ "ok": ok, "checks": checks }), text, code: if ok { 0 } else { FAILED } }
}

fn replay(file: &Path) -> Result<Report> {
    let text = std::fs::read_to_string(file).map_err(|error| bad_file("--replay", file, &error))?;
    let replay = recording::replay(&text).map_err(|error| bad_file("--replay", file, &error))?;
    Ok(Report {
        text: format!(
            "{}\n[{} intact rows, {} messages]\n",
            replay.screen.trim_end(),
            replay.intact_rows,
            replay.messages
        ),
        value: json!({ "screen": replay.screen, "intactRows": replay.intact_rows, "messages": replay.messages }),
        code: 0,
    })
}

fn bad_file(option: &str, file: &Path, error: &dyn std::error::Error) -> Error {
    Invalid::new(option, format_args!("cannot use {}: {error}", file.display())).into()
}
