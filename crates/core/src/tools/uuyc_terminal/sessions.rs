//! `open_session`, `kill_session` and `list_sessions`.

use std::time::Duration;

use serde::Serialize;

use super::answer::Report;
use super::gate::{Purpose, Reach};
use super::on_device::{OnDevice, Setback};
use crate::uuyc::cli::RemoteSession;
use crate::uuyc::{Device, Shell};

pub struct OpenSession {
    pub shell: Option<Shell>,
    pub workdir: Option<String>,
}

impl OpenSession {
    pub fn purpose(&self, default_shell: Shell) -> Purpose {
        let shell = self.shell.unwrap_or(default_shell).name();
        Purpose::new(Reach::Terminal)
            .and(&format!("open a {shell} session"), &format!("打开一个 {shell} 会话"))
    }
}

#[derive(Serialize)]
pub struct SessionOpened {
    session_id: String,
    #[serde(skip)]
    shell: Shell,
    #[serde(skip)]
    device: Device,
    #[serde(skip)]
    idle_ttl: Duration,
}

impl Report for SessionOpened {
    fn message(&self) -> String {
        let Self { session_id, shell, device, idle_ttl } = self;
        let (shell, idle) = (shell.name(), idle_ttl.as_millis());
        format!("Opened {shell} session {session_id} on {device}. It closes after {idle}ms idle.")
    }
}

#[derive(Serialize)]
pub struct SessionClosed {
    pub session_id: String,
}

impl Report for SessionClosed {
    fn message(&self) -> String {
        format!("Closed session {}.", self.session_id)
    }
}

#[derive(Serialize)]
pub struct SessionList {
    /// The caller's.
    sessions: Vec<OwnSession>,
    /// UU Remote's own.
    terminals: Vec<RemoteSession>,
    /// `terminals` is the last known list.
    stale: bool,
    #[serde(skip)]
    device: Device,
}

#[derive(Serialize)]
struct OwnSession {
    session_id: String,
    shell: &'static str,
}

impl Report for SessionList {
    fn message(&self) -> String {
        let section = |heading: String, rows: Vec<String>, when_empty: &str| match rows[..] {
            [] => format!("{heading}: {when_empty}"),
            _ => format!("{heading}:\n- {}", rows.join("\n- ")),
        };
        let ours = self.sessions.iter().map(|it| format!("{} ({})", it.session_id, it.shell));
        let terminals =
            self.terminals.iter().map(|it| format!("{} ({}, {})", it.id, it.shell, it.state));
        let (age, none) = if self.stale {
            ("last known list, since asking would displace ours; ", "none known")
        } else {
            ("", "none")
        };
        let heading = format!("UU Remote terminals there ({age}not usable as session_id)");
        [
            section(format!("Your sessions on {}", self.device), ours.collect(), "none"),
            section(heading, terminals.collect(), none),
        ]
        .join("\n")
    }
}

impl OnDevice<'_> {
    pub async fn open_session(&self, open: &OpenSession) -> Result<SessionOpened, Setback> {
        let Self { tool, config, call, .. } = self;
        let (target, shell) = (self.target().await?, open.shell.unwrap_or(config.default_shell));
        let workdir = open.workdir.as_deref();
        let session_id =
            tool.remotes.open_session(&target, call.agent(), shell, workdir, &call.cancel).await?;
        let idle_ttl = config.session_idle_ttl;
        Ok(SessionOpened { session_id, shell, device: target.device, idle_ttl })
    }

    /// Asks nobody, so it offers the password only where the gate is open already.
    pub async fn list_sessions(&self) -> Result<SessionList, Setback> {
        let Self { tool, config, call, resolved, .. } = self;
        resolved.has_terminal()?;
        let target = if tool.gate.is_open(config, call, resolved).await {
            self.target().await?
        } else {
            resolved.without_password()
        };
        let listing = tool.remotes.list_sessions(&target, call.agent(), &call.cancel).await?;
        let ours = listing.ours.into_iter();
        Ok(SessionList {
            sessions: ours
                .map(|it| OwnSession { session_id: it.id, shell: it.shell.name() })
                .collect(),
            terminals: listing.terminals,
            stale: listing.stale,
            device: target.device,
        })
    }
}
