//! How dsh's interface shows a call and its result. dsh replays these, with unchecked arguments.

use serde_json::{Value, json};

use super::Tool;

pub fn call(tool: Tool, arguments: &Value) -> Value {
    let text = |key| arguments.get(key).and_then(Value::as_str);
    let action = text("action").unwrap_or_default();
    let targets = arguments["targets"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let targets = Some(targets.collect::<Vec<_>>().join(", ")).filter(|list| !list.is_empty());
    let target = text("target").or(targets.as_deref()).or(text("session_id"));
    match (tool, text("command")) {
        (Tool::EncodingRun, command) => {
            let mut card = json!({ "card": "terminal", "title": command.unwrap_or(tool.name()) });
            for (name, key) in [("description", "description"), ("cwd", "workdir")] {
                if let Some(value) = text(key) {
                    card[name] = value.into();
                }
            }
            card
        }
        (Tool::EncodingDecode, _) => json!({ "card": "generic", "title": "Repair garbled text" }),
        (Tool::EncodingConvert, _) => {
            let title = format!(
                "Convert {} to {}",
                text("path").unwrap_or_default(),
                text("to").unwrap_or_default()
            );
            json!({ "card": "generic", "title": title, "kind": "edit" })
        }
        (Tool::WinshellInput, _) => json!({
            "card": "generic",
            "title": format!("Write to job {}", text("job_id").unwrap_or_default()),
            "kind": "execute",
            "rawInput": text("text").unwrap_or_default(),
        }),
        (Tool::UuycTerminal, Some(command)) => json!({
            "card": "terminal",
            "title": command,
            "description": format!("uuyc {action} → {}", target.unwrap_or_default()),
        }),
        (Tool::UuycTerminal, None) => json!({
            "card": "generic",
            "title": format!("uuyc {action}"),
            "kind": "execute",
            "content": [{ "type": "text", "text": target.unwrap_or(action) }],
        }),
    }
}

pub fn result(tool: Tool, text: &str, is_error: bool) -> Value {
    if is_error || !matches!(tool, Tool::EncodingRun | Tool::UuycTerminal) {
        let fenced = format!("```console\n{}\n```", text.trim_end_matches('\n'));
        return json!({ "card": "generic", "content": [{ "type": "text", "text": fenced }] });
    }
    let (output, last) = text.rsplit_once('\n').unwrap_or(("", text));
    match (exit_code(last), marker(last, SIGNAL)) {
        (Some(code), _) => json!({ "card": "terminal", "output": output, "exitCode": code }),
        (_, Some(signal)) => json!({ "card": "terminal", "output": output, "signal": signal }),
        _ => json!({ "card": "terminal", "output": text }),
    }
}

const EXIT_CODE: &str = "[exit code: ";
const SIGNAL: &str = "[killed by signal: ";

/// Whether `line` is one that a terminal card takes from the end of a result.
pub fn is_status(line: &str) -> bool {
    marker(line, EXIT_CODE).or(marker(line, SIGNAL)).is_some()
}

pub fn exit_code(line: &str) -> Option<i64> {
    marker(line, EXIT_CODE)?.parse().ok()
}

fn marker<'a>(line: &'a str, start: &str) -> Option<&'a str> {
    line.strip_prefix(start)?.strip_suffix(']')
}
