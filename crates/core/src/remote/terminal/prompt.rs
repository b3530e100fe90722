//! From starting the CLI to a shell's prompt, and from a prompt to the session's end.

use std::time::Duration;

use tokio::time::Instant;

use super::typist::{CTRL_C, MARGIN};
use super::{Ended, Setback, TICK, Terminal};
use crate::uuyc::cli::messages;
use crate::uuyc::{Cause, Failure};

/// How long a prompt must stand still: it may be the start of some longer text.
pub const SETTLE: Duration = Duration::from_millis(60);

/// Waits for a shell, answering the lock prompt once. Nothing else is typed, since a locked device
/// would take it for the password.
pub async fn reach_shell(terminal: &mut Terminal, limit: Duration) -> Result<(), Setback> {
    let start = Instant::now();
    let (mut answered, mut left_prompt) = (false, false);
    while start.elapsed() < limit {
        terminal.read(4 * TICK).await?;
        let (text, quiet) = (terminal.words(), terminal.shown_at.elapsed());
        let row = terminal.screen.cursor_row();
        let (asks, is_prompt) = (messages::password_prompts(row) > 0, is_prompt(row));
        // The shell's first frame may wipe the banner within one read.
        terminal.connected |= messages::is_connected(&terminal.screen.recent_text());

        if asks && !terminal.connected {
            if !answered {
                terminal.type_password()?;
                answered = true;
            } else if left_prompt || messages::password_prompts(&text) > 1 {
                return Err(Failure::from(Cause::WrongPassword).into());
            }
            continue;
        }
        left_prompt = answered;
        let reported = messages::failure(&text)
            // Once connected, any `Error:` may come from the shell's profile.
            .filter(|failure| !terminal.connected || failure.cause != Cause::Unknown);
        // Neither the newer dialect's banner nor a customised prompt is known to us.
        let seems_ready = if terminal.connected {
            quiet > Duration::from_secs(8)
        } else {
            let may_be_asking = row.ends_with([':', '：']);
            !row.is_empty() && !may_be_asking && quiet > Duration::from_secs(25)
        };
        match reported {
            _ if is_prompt && quiet > SETTLE => {}
            // The CLI usually exits after a failure, and then its code says more.
            Some(failure) if quiet > Duration::from_secs(2) => return Err(failure.into()),
            None if seems_ready => {}
            _ => continue,
        }
        terminal.connected = true;
        return Ok(());
    }
    Err(Cause::NoAnswer.saying(terminal.last_lines()).into())
}

pub fn is_prompt(row: &str) -> bool {
    row.ends_with(['>', '❯', '$', '#', '%'])
}

pub fn is_powershell(row: &str) -> bool {
    row.starts_with("PS") && row.ends_with('>')
}

/// Ends the session from its shell, where no helper runs. One `exit` may be lost, or may end only
/// the PowerShell that cmd started.
pub async fn leave(terminal: &mut Terminal) -> Result<(), Ended> {
    // A session that is being created can be ended only once it is there.
    let start = Instant::now();
    while !terminal.connected {
        let row = terminal.screen.cursor_row();
        if start.elapsed() > Duration::from_secs(6) || messages::password_prompts(row) > 0 {
            return Ok(());
        }
        terminal.connected = is_prompt(row) || messages::is_connected(&terminal.screen.text());
        terminal.read(4 * TICK).await?;
    }
    for wait in [1, 2, 4] {
        terminal.type_text(CTRL_C);
        terminal.watch(Duration::from_millis(400)).await?;
        terminal.type_text(&format!("{}exit\r", " ".repeat(MARGIN)));
        terminal.watch(Duration::from_secs(wait)).await?;
    }
    Ok(())
}
