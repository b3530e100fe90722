//! `dsh-winshell doctor`: checks this PC, and on request a device. Each fault comes with its remedy.

mod device;
mod findings;
mod probes;
mod recording;
mod this_pc;
mod tools;

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;

use super::standalone::Standalone;
use super::{FAILED, Report, Runner, Setup};
use crate::local::sandbox::Mode;
use crate::tools::fields::Invalid;
use crate::tools::host::{Call, Caller};
use crate::tools::{Error, Plugin, Result};
use device::Examination;
pub use findings::Check;
use findings::Findings;
use recording::Recording;
use tools::Tools;

#[derive(Args)]
pub struct Doctor {
    /// Also run harmless checks on this device
    #[arg(long, value_name = "NAME")]
    device: Option<String>,
    /// Save the terminal traffic for a bug report, with device names and ids masked
    #[arg(long, value_name = "FILE", requires = "device")]
    record: Option<PathBuf>,
    /// Show what a saved recording put on the screen
    #[arg(long, value_name = "FILE", conflicts_with = "device")]
    replay: Option<PathBuf>,
}

/// The checks, on a plugin that stays loaded. `more` are the caller's own. Gives whether all is well,
/// and the report.
pub async fn examine(
    plugin: &Plugin,
    call: &Call<'_>,
    device: Option<&str>,
    more: Vec<Check>,
) -> (bool, String) {
    let (tools, mut findings) = (Tools { plugin, call }, Findings::default());
    this_pc::check(tools, &mut findings).await;
    findings.checks.extend(more);
    match device {
        Some(_) if call.mode() == Mode::ReadOnly => findings.add(
            "terminal",
            Err("read-only mode would ask about each of some 30 commands. Switch to \
                 workspace-write, or run `dsh-winshell doctor --device NAME`."
                .into()),
        ),
        Some(target) => drop(Examination { tools, target }.run(&mut findings).await),
        None => {}
    }
    findings.mask();
    (findings.are_ok(), findings.text())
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
    let (recording, host) = (Recording::default(), Standalone::default());
    let runner = setup.runner(Some(recording.recorder()))?;
    let tools = Tools { plugin: &runner.plugin, call: &call(&runner, &host) };
    let mut findings = Findings::default();
    this_pc::check(tools, &mut findings).await;
    if let Some(target) = &options.device {
        check_device(Examination { tools, target }, setup, &mut findings).await?;
    }

    let password = std::env::var(&runner.plugin.config.password_env);
    let devices = findings.devices.iter().flat_map(|device| [&device.id, &device.name]).cloned();
    save(&recording.finish(&devices.chain(password).collect::<Vec<_>>()))?;
    if setup.interrupt.is_cancelled() {
        return Err(Error::Cancelled);
    }
    findings.mask();
    let ok = findings.are_ok();
    let value = json!({ "ok": ok, "checks": findings.checks, "probes": findings.probes });
    Ok(Report { value, text: findings.text(), code: if ok { 0 } else { FAILED } })
}

fn call<'a>(runner: &'a Runner<'_>, host: &'a Standalone) -> Call<'a> {
    let (jobs, cancel) = (&runner.plugin.jobs, runner.interrupt.clone());
    Call { host, jobs, caller: Caller::default(), cancel }
}

/// Also unloads the plugin, and looks with a new one for what that left behind.
async fn check_device(
    examination: Examination<'_>,
    setup: &Setup<'_>,
    findings: &mut Findings,
) -> Result<()> {
    let before = match examination.terminals().await {
        Ok(terminals) => terminals,
        Err(fault) => {
            findings.add("terminal", Err(fault));
            return Ok(());
        }
    };
    let job_host = examination.run(findings).await;
    examination.tools.plugin.unload().await;

    let (runner, host) = (setup.runner(None)?, Standalone::default());
    let tools = Tools { plugin: &runner.plugin, call: &call(&runner, &host) };
    let again = Examination { tools, target: examination.target };
    findings.add("clean-up", again.clean_up(&before, job_host).await);
    runner.plugin.unload().await;
    Ok(())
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
