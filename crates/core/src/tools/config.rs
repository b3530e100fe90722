//! The plugin's config: its checks and its defaults.

use std::path::PathBuf;
use std::time::Duration;

use secrecy::SecretString;
use serde_json::Value;

use super::fields::{self, Checked, Fields, Invalid};
use crate::local::host_code_pages;
use crate::process::is_scrubbed;
use crate::uuyc::Shell;
use winshell_text::{CodePages, Encoding};

const MOST_RETRIES: u32 = 10;

#[derive(Debug)]
pub struct Config {
    pub cli_path: Option<PathBuf>,
    pub default_shell: Shell,
    pub exec_timeout: Duration,
    pub control_timeout: Duration,
    pub session_idle_ttl: Duration,
    pub handshake_retries: u32,
    pub handshake_backoff: Duration,
    pub password: Option<SecretString>,
    pub password_env: String,
    /// A device's id or name, and the name of its credential.
    pub device_password_env: Vec<(String, String)>,
    pub trusted_devices: Vec<String>,
    pub fix_builtin_shell: bool,
    pub code_pages: Option<CodePages>,
}

impl Config {
    pub fn parse(config: Value) -> Checked<Self> {
        let mut fields = Fields::new("config", config)?;
        let retries = format_args!("a whole number from 0 to {MOST_RETRIES}");
        let config = Self {
            cli_path: fields.word("cliPath")?.map(PathBuf::from),
            default_shell: fields
                .choice("defaultShell", &Shell::ALL, Shell::name)?
                .unwrap_or_default(),
            exec_timeout: fields.timeout("execTimeoutMs")?.unwrap_or(Duration::from_mins(2)),
            control_timeout: fields.timeout("controlTimeoutMs")?.unwrap_or(Duration::from_secs(15)),
            session_idle_ttl: fields
                .timeout("sessionIdleTtlMs")?
                .unwrap_or(Duration::from_mins(10)),
            handshake_retries: fields
                .number("handshakeRetries", retries, |count| {
                    count.to_string().parse().ok().filter(|count| *count <= MOST_RETRIES)
                })?
                .unwrap_or(1),
            handshake_backoff: fields
                .number("handshakeBackoffMs", "a number of milliseconds", fields::duration)?
                .unwrap_or(Duration::from_millis(1500)),
            password: password(fields.value("password")?)?,
            password_env: credential_name("passwordEnv", fields.word("passwordEnv")?)?
                .unwrap_or("UUYC_PASSWORD".into()),
            device_password_env: device_credentials(fields.value("devicePasswordEnv")?)?,
            trusted_devices: trusted_devices(fields.value("trustedDevices")?)?,
            fix_builtin_shell: fields.flag("fixBuiltinShell")?,
            code_pages: code_pages(fields.nullable("codePages")?)?,
        };
        fields.finish()?;
        Ok(config)
    }
}

fn password(value: Option<Value>) -> Checked<Option<SecretString>> {
    match value {
        None => Ok(None),
        Some(Value::String(password)) => Ok((!password.is_empty()).then(|| password.into())),
        // YAML has already made 0123 into 123, and a wrong password could lock the account.
        Some(_) => Err(Invalid::new("password", "expected a string; put it in quotes")),
    }
}

/// Never quotes the name: a password put here by mistake would end up in a log.
fn credential_name(field: &str, name: Option<String>) -> Checked<Option<String>> {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    match name {
        Some(name) if !is_name(&name) || !is_scrubbed(&name) => Err(Invalid::new(
            field,
            "expected a credential's name with PASSWORD, SECRET, TOKEN or KEY in it, \
             since dsh would pass any other to every command",
        )),
        name => Ok(name),
    }
}

fn device_credentials(value: Option<Value>) -> Checked<Vec<(String, String)>> {
    const FIELD: &str = "devicePasswordEnv";
    let invalid =
        || Invalid::new(FIELD, "expected a map from device id or name to credential name");
    let map = match value {
        None => return Ok(Vec::new()),
        Some(Value::Object(map)) => map,
        Some(_) => return Err(invalid()),
    };
    let entry = |(device, name): (String, Value)| {
        let name = credential_name(FIELD, fields::word(FIELD, &name)?)?;
        Ok((device, name.ok_or_else(invalid)?))
    };
    map.into_iter().map(entry).collect()
}

fn trusted_devices(value: Option<Value>) -> Checked<Vec<String>> {
    const FIELD: &str = "trustedDevices";
    match value {
        None => Ok(Vec::new()),
        Some(Value::Array(list)) => {
            list.iter().filter_map(|device| fields::word(FIELD, device).transpose()).collect()
        }
        Some(other) => Err(Invalid::expected(FIELD, "a list of device ids or names", &other)),
    }
}

fn code_pages(value: Option<Value>) -> Checked<Option<CodePages>> {
    let Some(value) = value else { return Ok(host_code_pages()) };
    let page = |key| {
        let page = fields::word(key, &value[key]).ok()??.parse().ok()?;
        Encoding::for_page(page).map(|_| page)
    };
    match (page("ansi"), page("oem")) {
        (Some(ansi), Some(oem)) => Ok(Some(CodePages { ansi, oem })),
        _ if value.is_null() => Ok(None),
        _ => Err(Invalid::new(
            "codePages",
            "expected null, or two known pages such as { ansi: 936, oem: 936 }",
        )),
    }
}
