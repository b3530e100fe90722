//! Reads what a control command printed. A failure may show in the exit code, the JSON or the
//! text alone, so all three are checked.

use serde::Serialize;
use serde_json::Value;

use super::{Dialect, messages};
use crate::uuyc::{Cause, Device, Failure};

#[derive(Debug, Default)]
pub struct Reply {
    pub stdout: String,
    pub stderr: String,
    pub code: Option<i64>,
}

/// A terminal session on a device, whoever opened it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct RemoteSession {
    /// A number in the older dialect, a name in the newer.
    pub id: String,
    pub shell: String,
    /// Unreliable: dead sessions can show as `running`.
    pub state: String,
}

impl Reply {
    pub fn text(&self) -> String {
        format!("{}\n{}", self.stdout, self.stderr)
    }

    /// The JSON envelope, on either stream, behind any progress lines or prompt.
    fn envelope(&self) -> Option<Value> {
        [&self.stdout, &self.stderr].into_iter().find_map(|text| {
            text.match_indices('{').take(8).find_map(|(at, _)| {
                let mut values = serde_json::Deserializer::from_str(&text[at..]).into_iter();
                values.next()?.ok().filter(|value: &Value| value["success"].is_boolean())
            })
        })
    }

    pub fn check(&self, dialect: Dialect) -> Result<(), Failure> {
        let (words, code) = match self.envelope() {
            // Names inside the data could pass for error text.
            Some(json) if json["success"] == true && self.code == Some(0) => return Ok(()),
            Some(json) if json["success"] == false => {
                let error = &json["error"];
                let words = [&error["message"], error, &json["message"]].map(Value::as_str);
                let words =
                    words.into_iter().flatten().next().map_or_else(|| self.text(), String::from);
                (words, error["code"].as_i64().or(json["code"].as_i64()).or(self.code))
            }
            _ => match messages::failure(&self.text()) {
                None if self.code == Some(0) => return Ok(()),
                _ => (self.text(), self.code),
            },
        };
        Err(dialect.failure(&words, code))
    }

    /// The first list in the envelope's data that has one of these names.
    fn list(&self, names: &[&str]) -> Result<Vec<Value>, Failure> {
        let json = self.envelope().unwrap_or_default();
        let list = names.iter().find_map(|name| json["data"][name].as_array().cloned());
        list.ok_or_else(|| self.unreadable())
    }

    fn unreadable(&self) -> Failure {
        Cause::Unknown.saying(format_args!("unreadable answer: {}", self.text()))
    }

    pub fn devices(&self) -> Result<Vec<Device>, Failure> {
        let devices = self.list(&["devices", "items"])?;
        devices
            .iter()
            .map(|json| Device::from_json(json).ok_or_else(|| self.unreadable()))
            .collect()
    }

    /// Whether `device status` shows the device as connected.
    pub fn is_connected(&self, device_id: &str) -> Result<bool, Failure> {
        let connections = self.list(&["connected_devices", "connections"])?;
        let is_ours =
            |json: &&Value| json["targetId"] == device_id || json["deviceId"] == device_id;
        let Some(connection) = connections.iter().find(is_ours) else { return Ok(false) };
        match connection["connectionState"].as_str() {
            Some("failed") => {
                Err(Dialect::Subcommands.failure(&text(&connection["lastError"]), None))
            }
            state => Ok(matches!(state, None | Some("connected"))),
        }
    }

    pub fn sessions(&self) -> Result<Vec<RemoteSession>, Failure> {
        if self.envelope().is_some() {
            let session = |json: &Value| RemoteSession {
                id: text(&json["name"]),
                shell: text(&json["shell"]),
                state: text(&json["state"]),
            };
            return Ok(self.list(&["items"])?.iter().map(session).collect());
        }
        // The table comes in two layouts, so columns are found by their headings.
        let Some(start) = self.stdout.find("SESSION_ID\t") else {
            let is_empty = self.text().contains("No active sessions");
            return if is_empty { Ok(Vec::new()) } else { Err(self.unreadable()) };
        };
        let lines = self.stdout[start..].lines().filter(|line| line.contains('\t'));
        let mut rows = lines.map(|line| line.split('\t').map(str::trim).collect::<Vec<_>>());
        let headings = rows.next().unwrap_or_default();
        let session = |row: Vec<&str>| {
            let cell = |heading| {
                let cell = headings.iter().zip(&row).find(|(found, _)| **found == heading);
                cell.map(|(_, cell)| (*cell).to_owned()).unwrap_or_default()
            };
            RemoteSession { id: cell("SESSION_ID"), shell: cell("SHELL"), state: cell("STATE") }
        };
        Ok(rows.map(session).collect())
    }
}

fn text(json: &Value) -> String {
    match json {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DEVICES: &str = r#"{"data":{"devices":[{"deviceId":"aeaw1","deviceName":"正在被远控 {","isOnline":true,"platform":1}]},"success":true}"#;
    const TABLE: &str =
        "[连接] 初始化连接\r\nSESSION_ID\tNAME\tSHELL\tSTATE\r\n2147483650\ts2\tcmd\trunning\r\n";

    fn reply(stdout: &str, code: i64) -> Reply {
        Reply { stdout: stdout.into(), stderr: String::new(), code: Some(code) }
    }

    fn cause(stdout: &str, code: i64, dialect: Dialect) -> Cause {
        reply(stdout, code).check(dialect).unwrap_err().cause
    }

    #[test]
    fn a_failure_shows_in_any_one_signal() {
        assert_eq!(cause("", 2, Dialect::Flags), Cause::NotRunning);
        assert_eq!(cause("Error: 操作过于频繁", 0, Dialect::Flags), Cause::RateLimited);
        let signed_out = r#"{"success":false,"error":{"code":1001,"message":"x"}}"#;
        assert_eq!(cause(signed_out, 0, Dialect::Mac), Cause::NotRunning);
    }

    #[test]
    fn a_device_name_is_never_a_failure() {
        let reply = reply(&format!("\u{feff}{DEVICES}"), 0);
        assert_eq!(reply.check(Dialect::Flags), Ok(()));
        assert_eq!(reply.devices().unwrap()[0].name, "正在被远控 {");
    }

    #[test]
    fn sessions_are_read_by_heading() {
        let expected =
            RemoteSession { id: "2147483650".into(), shell: "cmd".into(), state: "running".into() };
        assert_eq!(reply(TABLE, 0).sessions().unwrap(), [expected]);
    }

    #[test]
    fn a_cut_device_list_is_an_error_not_an_empty_list() {
        for (end, _) in DEVICES.char_indices() {
            assert!(reply(&DEVICES[..end], 0).devices().is_err());
        }
    }

    #[test]
    fn mangled_replies_never_panic() {
        let rounds = std::env::var("FUZZ_ROUNDS").map_or(2000, |rounds| rounds.parse().unwrap());
        let mut random = fastrand::Rng::with_seed(3);
        let alphabet: Vec<char> = DEVICES.chars().chain(TABLE.chars()).collect();
        for _ in 0..rounds {
            let mut text: Vec<char> = random.choice([DEVICES, TABLE]).unwrap().chars().collect();
            for _ in 0..random.usize(1..8) {
                let at = random.usize(..text.len());
                text.splice(
                    at..=at,
                    (0..random.usize(..3)).filter_map(|_| random.choice(&alphabet)).copied(),
                );
            }
            let reply = reply(&String::from_iter(text), random.i64(0..3));
            let _ = (reply.check(Dialect::Flags), reply.sessions(), reply.is_connected("aeaw1"));
            let ids_are_safe =
                |device: &Device| !device.id.is_empty() && !device.id.starts_with('-');
            assert!(reply.devices().unwrap_or_default().iter().all(ids_are_safe));
        }
    }
}
