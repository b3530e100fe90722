//! What the model is told: a few words in every prompt, and more in a skill that it may load.

use serde_json::{Value, json};

use super::config::Config;

pub fn prompt(config: &Config, has_remote: bool) -> String {
    let sentences = [
        Some(if config.fix_builtin_shell {
            "Use encoding_run for cmd or a command that reads input; encoding_decode for garbled text."
        } else {
            "Use encoding_run when output may not be UTF-8; encoding_decode for garbled text."
        }),
        config
            .fix_builtin_files
            .then_some("read, edit, write and grep handle any file encoding and keep it."),
        has_remote.then_some("Use uuyc_terminal for the user's other PCs."),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

pub fn skill() -> Value {
    json!({
        "name": "winshell",
        "description": "Windows shells, long jobs, remote PCs, and GBK or other legacy projects.",
        "source": "runtime",
        "content": include_str!("skill.md"),
    })
}
