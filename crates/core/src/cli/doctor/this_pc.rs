//! The checks of this PC: its shells, and UU Remote's client.

use std::env::consts::{ARCH, OS};

use serde_json::{Value, json};

use super::findings::{Finding, Findings, TRUST_CHECK};
use super::probes::{self, DESCRIBE_POWERSHELL};
use super::tools::{Reply, Tools};
use crate::local::Shell;
use crate::tools::{Tool, UuycTerminal};
use crate::uuyc::Failure;
use crate::uuyc::devices::LIST_TTL;

pub async fn check(tools: Tools<'_>, findings: &mut Findings) {
    let version = env!("CARGO_PKG_VERSION");
    findings.add("binary", Ok(format!("dsh-winshell {version} for {OS} {ARCH}")));
    let pages = tools.plugin.config.code_pages;
    let pages = pages.map(|pages| format!("ANSI {}, OEM {}", pages.ansi, pages.oem));
    findings.add("code pages", Ok(pages.unwrap_or("none (not Windows)".into())));
    for shell in Shell::ALL {
        let finding = check_shell(tools, shell).await;
        let probes = match shell {
            _ if finding.is_err() || shell.program().is_none() => &[],
            Shell::Cmd => probes::CMD,
            Shell::PowerShell => probes::POWERSHELL,
            // Off Windows, both names are one program.
            Shell::Pwsh if cfg!(windows) => probes::POWERSHELL,
            Shell::Pwsh | Shell::Bash => &[],
        };
        findings.add(shell.name(), finding);
        let trying =
            probes::try_all(probes, shell.name(), |arguments| run(tools, shell, arguments));
        findings.probes.extend(trying.await);
    }
    tools.call.cancel.run_until_cancelled(check_client(tools, findings)).await;
}

async fn run(tools: Tools<'_>, shell: Shell, mut arguments: Value) -> Result<Reply, String> {
    arguments["shell"] = shell.name().into();
    arguments["timeoutMs"] = 60_000.into();
    tools.call(Tool::EncodingRun, arguments).await
}

async fn check_shell(tools: Tools<'_>, shell: Shell) -> Finding {
    let Some(program) = shell.program() else {
        return if shell == Shell::DEFAULT {
            Err("not found. Check that SystemRoot is set.".into())
        } else {
            Ok("not installed (optional)".into())
        };
    };
    let program = program.display();
    let command = match shell {
        Shell::PowerShell | Shell::Pwsh => format!("echo ready; {DESCRIBE_POWERSHELL}"),
        Shell::Cmd => "echo ready& ver".into(),
        Shell::Bash => "echo ready".into(),
    };
    let words = match run(tools, shell, json!({ "command": command })).await {
        Ok(reply) => {
            match (reply.stdout().strip_prefix("ready\n"), reply.value["startFailure"].as_str()) {
                (Some(description), _) => return Ok(format!("{program}\n{}", description.trim())),
                // That is so on every PC.
                (None, Some(cause))
                    if shell == Shell::Bash && reply.value["sandbox"].is_object() =>
                {
                    return Ok(format!("{program}\n{cause}"));
                }
                (None, _) => reply.text.replace('\n', " "),
            }
        }
        Err(error) => error,
    };
    Err(format!(
        "{program} does not run commands. Reinstall it, or use another shell. ({})",
        words.trim()
    ))
}

async fn check_client(tools: Tools<'_>, findings: &mut Findings) {
    let fault = |failure: Failure| failure.to_string();
    let directory = tools.plugin.uuyc.directory();
    let cli = directory.cli().await.map_err(fault);
    findings.add("uuyc-cli", cli.clone().map(|cli| cli.path().display().to_string()));
    let Ok(cli) = cli else { return };
    findings.add("version", cli.version().await.map_err(fault));
    let dialect = cli.dialect().describe();
    let has_terminal = cli.dialect().has_terminal().map(|()| dialect.into());
    findings.add("dialect", has_terminal.map_err(|failure| format!("{dialect}. {failure}")));
    let listing = directory.listing(LIST_TTL).await.map_err(fault);
    findings.add("client", listing.clone().map(|_| "running and signed in".into()));
    let Ok(listing) = listing else { return };

    let devices = &listing.devices;
    let online = devices.iter().filter(|device| device.online).count();
    let counted = match devices.len() {
        0 => Err("none. Sign in to the same UU Remote account on the other PC.".into()),
        count => {
            Ok(format!("{count}, of which {online} online; `dsh-winshell devices` lists them"))
        }
    };
    findings.add("devices", counted);
    for complaint in UuycTerminal::idle_trust(&tools.plugin.config, devices) {
        findings.add(TRUST_CHECK, Err(complaint));
    }
    findings.devices = devices.to_vec();
}
