//! A Windows device's `powershell`: the real one, under the rules of that device.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::device::Environment;
use crate::settings::{Device, ExecutionPolicy, Restriction};

const PROGRAM_VARIABLE: &str = "UUYC_STAND_IN_PWSH";
/// The names of the rules that apply, with commas between.
const RULES_VARIABLE: &str = "UUYC_STAND_IN_RULES";
const RULES_SCRIPT_VARIABLE: &str = "UUYC_STAND_IN_RULES_SCRIPT";
/// Where PowerShell keeps the policy of a process, and of its children.
const PROCESS_POLICY: &str = "PSExecutionPolicyPreference";

/// PowerShell 7 must not call home.
pub const QUIET: [(&str, &str); 2] =
    [("POWERSHELL_TELEMETRY_OPTOUT", "1"), ("POWERSHELL_UPDATECHECK", "Off")];

const GROUP_POLICY: &str =
    r#"{ "PowerShellPolicies": { "ScriptExecution": { "EnableScripts": false } } }"#;

pub fn variables(pwsh: &Path, device: &Device) -> Environment {
    let mut variables = Environment::from([(PROGRAM_VARIABLE, pwsh.into())]);
    let mut rules: Vec<_> = device.restriction.map(Restriction::name).into_iter().collect();
    match device.execution_policy {
        ExecutionPolicy::Restricted if cfg!(unix) => rules.push("executionPolicy"),
        // The tests' Wine has it so already, as a new PC does.
        ExecutionPolicy::Restricted if is_wine() => {}
        ExecutionPolicy::RemoteSigned if cfg!(unix) => {}
        policy => drop(variables.insert(PROCESS_POLICY, format!("{policy:?}").into())),
    }
    variables.insert(RULES_VARIABLE, rules.join(",").into());
    variables
}

fn is_wine() -> bool {
    #[cfg(windows)]
    return crate::wine::is_running();
    #[cfg(unix)]
    false
}

/// What this binary does under the name `powershell`.
pub fn run(args: &[String]) -> Result<i32> {
    let mut command =
        Command::new(env::var_os(PROGRAM_VARIABLE).context("not on a remote device")?);
    let listed = env::var(RULES_VARIABLE).unwrap_or_default();
    let mut rules: Vec<_> = listed.split_terminator(',').collect();
    let task_at = args.iter().position(|arg| is_option(arg, "-command") || is_option(arg, "-file"));
    let (options, task) = args.split_at(task_at.unwrap_or(args.len()));

    let is_policy =
        |arg: &String| arg.len() > 2 && is_option(arg, "-executionpolicy") || arg == "-ep";
    let chosen = options.iter().skip_while(|arg| !is_policy(arg)).nth(1);
    // PowerShell ignores the option outside Windows.
    if let Some(policy) = chosen.map(OsString::from).or_else(|| env::var_os(PROCESS_POLICY)) {
        command.env(PROCESS_POLICY, policy);
        rules.retain(|rule| *rule != "executionPolicy");
    }
    if is_wine() && rules.contains(&"groupPolicy") {
        // The real thing, which PowerShell 7 takes from a file as well as from the registry.
        let file = env::temp_dir().join("group-policy.json");
        fs::write(&file, GROUP_POLICY)?;
        command.arg("-SettingsFile").arg(file);
        rules.retain(|rule| *rule != "groupPolicy");
    }

    if rules.is_empty() {
        command.args(args);
    } else {
        command.env(RULES_SCRIPT_VARIABLE, include_str!("../powershell/rules.ps1"));
        command.args(options).args(task.is_empty().then_some("-NoExit"));
        command.arg("-Command").arg(prelude(&rules)).args(as_command(task));
    }
    crate::processes::become_program(command)
}

/// PowerShell takes any start of an option's name.
fn is_option(arg: &str, name: &str) -> bool {
    arg.len() > 1 && name.starts_with(&arg.to_lowercase())
}

fn prelude(rules: &[&str]) -> String {
    let apply =
        format!("& ([scriptblock]::Create($env:{RULES_SCRIPT_VARIABLE})) {};", rules.join(","));
    // Only the top level can set the mode for good.
    if rules.contains(&Restriction::ConstrainedLanguage.name()) {
        return apply + " $ExecutionContext.SessionState.LanguageMode = 'ConstrainedLanguage';";
    }
    apply
}

/// The words after `-Command` that do what `task` does, whether that starts with `-Command` or `-File`.
fn as_command(task: &[String]) -> Vec<String> {
    let Some((option, words)) = task.split_first() else { return Vec::new() };
    if is_option(option, "-command") {
        return words.to_vec();
    }
    let quote = |word: &String| match word {
        name if name.starts_with('-') => name.clone(),
        value => format!("'{}'", value.replace('\'', "''")),
    };
    std::iter::once("&".into()).chain(words.iter().map(quote)).collect()
}
