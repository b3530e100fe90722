//! `/winshell doctor [device]`, typed inside dsh: the doctor, on the plugin as dsh has loaded it.

use serde::Deserialize;
use serde_json::{Value, json};

use super::doctor::{self, Check};
use crate::tools::host::{Call, Caller};
use crate::tools::{Error, Plugin, Result, fields};

pub const NAME: &str = "winshell";

const USAGE: &str = "Usage: /winshell doctor [device]";

/// A service of dsh, the check's name, what it gives, and what is lost without it.
const SERVICES: [(&str, &str, &str, &str); 5] = [
    ("jobs", "jobs", "run_in_background and winshell_input", "nothing runs in the background"),
    (
        "sandbox",
        "sandbox",
        "encoding_run is confined as dsh's shell is",
        "commands run only with full access",
    ),
    (
        "approval",
        "approvals",
        "the user is asked where one can answer",
        "whatever needs consent is refused",
    ),
    (
        "credentials",
        "credentials",
        "passwords come from dsh's store, then the environment",
        "passwords come from the environment alone",
    ),
    (
        "skills",
        "skill",
        "the model can load the skill winshell",
        "the model has only the short guidance",
    ),
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Invocation {
    raw_input: String,
    /// All that the plugin has printed since it loaded.
    warnings: Vec<String>,
    /// Those of `services()` that dsh has.
    services: Vec<String>,
}

pub fn definition() -> Value {
    json!({
        "name": NAME,
        "description": "Check dsh-winshell's config, shells and devices",
        "input": { "hint": "doctor [device]" },
    })
}

/// The services that the shim should look for.
pub fn services() -> Vec<&'static str> {
    SERVICES.map(|(service, ..)| service).into()
}

pub async fn run(plugin: &Plugin, mut call: Call<'_>, invocation: Value) -> Result<Value> {
    let invocation: Invocation = serde_json::from_value(invocation).map_err(Error::bug)?;
    let input = invocation.raw_input.trim();
    let (action, device) = input.split_once(char::is_whitespace).unwrap_or((input, ""));
    if !action.is_empty() && !action.eq_ignore_ascii_case("doctor") {
        return Ok(json!({ "kind": "error", "text": USAGE }));
    }
    let device = fields::word("device", &device.trim().trim_start_matches("--device").into())?;
    // Naming a device is the user's consent to these checks, and grants the agent nothing. Nor
    // could dsh ask, outside a turn.
    let policy = call.caller.policy.filter(|_| device.is_none());
    call.caller = Caller { agent: Some(format!("/{NAME}")), policy, ..call.caller };
    let checks = features(plugin, &invocation);
    let (ok, text) = doctor::examine(plugin, &call, device.as_deref(), checks).await;
    plugin.forget_agent(call.agent()).await;
    Ok(json!({ "kind": if ok { "success" } else { "error" }, "text": text }))
}

fn features(plugin: &Plugin, Invocation { warnings, services, .. }: &Invocation) -> Vec<Check> {
    let config = &plugin.config;
    let fixes = [
        (
            "dsh's shell",
            "fixBuiltinShell",
            config.fix_builtin_shell,
            "bash and pwsh decode any encoding, except on a terminal (the preset minimal)",
        ),
        (
            "dsh's files",
            "fixBuiltinFiles",
            config.fix_builtin_files,
            "read, edit, write and grep keep any encoding",
        ),
    ];
    let mut warnings: Vec<_> = warnings.iter().collect();
    let mut checks = Vec::from(fixes.map(|(name, key, is_wanted, gain)| {
        let warning = warnings.extract_if(.., |warning| warning.starts_with(key)).next();
        Check::new(
            name,
            match warning {
                Some(warning) => Err(warning.clone()),
                None if is_wanted => Ok(format!("on: {gain}")),
                None => Ok(format!("off: the config says {key}: false")),
            },
        )
    }));
    checks.extend(SERVICES.map(|(service, name, gain, loss)| {
        Check::new(
            name,
            Ok(if services.iter().any(|present| present == service) {
                format!("on: {gain}")
            } else {
                format!("off: this dsh has no {service} service, so {loss}")
            }),
        )
    }));
    checks.push(Check::new("remote tool", Ok(if plugin.has_remote {
        "on: uuyc_terminal".into()
    } else {
        "off: uuyc-cli was not found at load. Install UU Remote or set cliPath, then restart dsh".into()
    })));
    checks.extend(warnings.into_iter().map(|warning| Check::new("tools", Err(warning.clone()))));
    checks
}
