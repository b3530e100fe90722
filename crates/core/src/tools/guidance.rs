//! What the model is told: a few words in every prompt, and more in a skill that it may load.

pub fn prompt(has_remote: bool) -> String {
    const LOCAL: &str = "Use encoding_run for cmd, for commands that read input, and for output that looks garbled; encoding_decode for text that is already garbled.";
    let remote = if has_remote { " Use uuyc_terminal for the user's other PCs." } else { "" };
    format!("{LOCAL}{remote}")
}
