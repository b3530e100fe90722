//! `uuyc_terminal`: devices, commands, sessions and files on the user's other PCs.

mod access;
mod arguments;
mod gate;
mod local_file;
mod outcome;
mod terminal;

use serde_json::json;

use access::{Access, Resolved};
use arguments::{Action, Arguments};
pub use arguments::{definition, is_concurrency_safe};
pub use outcome::Outcome;
use terminal::OnDevice;

use super::Result;
use super::config::Config;
use super::fields::{Fields, Invalid};
use super::host::Call;
use crate::remote::{Recorder, Remotes, Session, Settings};
use crate::uuyc::devices::{Directory, LIST_TTL};

const NO_DEVICES: &str =
    "this UU Remote account has no other devices. Ask the user to sign in to it on the other PC.";

/// What the tool keeps between calls.
pub struct UuycTerminal {
    access: Access,
    remotes: Remotes,
}

impl UuycTerminal {
    pub fn new(config: &Config, recorder: Option<Recorder>) -> Self {
        let remotes = Remotes::new(Settings {
            idle_ttl: config.session_idle_ttl,
            handshake_retries: config.handshake_retries,
            handshake_backoff: config.handshake_backoff,
            recorder,
        });
        Self { access: Access::new(config), remotes }
    }

    pub fn directory(&self) -> &Directory {
        &self.access.directory
    }

    pub async fn execute(
        &self,
        config: &Config,
        call: &Call<'_>,
        fields: Fields,
    ) -> Result<Outcome> {
        let arguments = Arguments::parse(fields, config)?;
        let outcome = match arguments.action {
            Action::ListDevices => self.list_devices(call).await?,
            Action::KillSession => self.kill_session(call, &arguments).await?,
            _ => self.on_device(config, call, &arguments).await?,
        };
        Ok(outcome.with("action", arguments.action.name()))
    }

    async fn list_devices(&self, call: &Call<'_>) -> Result<Outcome> {
        let devices = call.unless_cancelled(self.directory().listing(LIST_TTL)).await??.devices;
        let lines = devices.iter().map(|device| {
            let state = if device.online { "online" } else { "offline" };
            let system = device.foreign_system().map(|_| ", not Windows").unwrap_or_default();
            format!("- {device} [{state}{system}]")
        });
        let message = if devices.is_empty() {
            format!("No devices: {NO_DEVICES}")
        } else {
            lines.collect::<Vec<_>>().join("\n")
        };
        Ok(Outcome::done(message).with("devices", json!(*devices)))
    }

    /// Needs no consent: it only ends what the caller opened.
    async fn kill_session(&self, call: &Call<'_>, arguments: &Arguments) -> Result<Outcome> {
        let Session { id, device, .. } = self.session(call, arguments)?;
        self.remotes
            .kill_session(&id, call.agent())
            .await
            .map_err(|error| Invalid::new("session_id", error))?;
        Ok(Outcome::done(format!("Closed session {id}."))
            .with("session_id", id)
            .with("device", json!(device)))
    }

    async fn on_device(
        &self,
        config: &Config,
        call: &Call<'_>,
        arguments: &Arguments,
    ) -> Result<Outcome> {
        let session = (arguments.action == Action::RunInSession)
            .then(|| self.session(call, arguments))
            .transpose()?;
        let target = match (&session, &arguments.target) {
            (Some(session), None) => &session.device.id,
            _ => arguments.target()?,
        };
        let resolved = self.access.resolve(call, target).await?;
        if let Some(Session { device, .. }) =
            session.as_ref().filter(|session| session.device.id != resolved.device.id)
        {
            return Err(Invalid::new(
                "target",
                format_args!("the session is on {device}; leave target out"),
            )
            .into());
        }
        let on_device = OnDevice { tool: self, config, call, arguments, resolved: &resolved };
        let outcome = match arguments.action {
            Action::Connect | Action::Disconnect => {
                self.connection(config, call, arguments.action, &resolved).await?
            }
            _ => on_device.perform(session).await?,
        };
        Ok(outcome.with("device", json!(resolved.device)))
    }

    async fn connection(
        &self,
        config: &Config,
        call: &Call<'_>,
        action: Action,
        resolved: &Resolved,
    ) -> Result<Outcome> {
        let Resolved { device, listing } = resolved;
        self.access
            .allow(config, call, resolved, format!("{} its desktop view", action.name()), false)
            .await?;
        let outcome = if action == Action::Disconnect {
            call.unless_cancelled(listing.cli.disconnect(device)).await??;
            Outcome::done(format!("Disconnected from {device}."))
        } else if call.unless_cancelled(listing.cli.connect(device)).await?? {
            Outcome::done(format!("Connected to {device}.")).with("connected", true)
        } else {
            let message = format!(
                "Asked UU Remote to connect to {device}; it has not confirmed yet. Commands don't need to wait for it."
            );
            Outcome::done(message).with("connected", false)
        };
        self.directory().forget_listing().await;
        Ok(outcome)
    }

    fn session(&self, call: &Call<'_>, arguments: &Arguments) -> Result<Session> {
        let session = self.remotes.session(arguments.session_id()?, call.agent());
        Ok(session.map_err(|error| Invalid::new("session_id", error))?)
    }

    pub async fn forget_agent(&self, agent: &str) {
        self.access.gate.forget(agent).await;
        self.remotes.close_owner(agent).await;
    }

    pub async fn shutdown(&self) {
        self.remotes.shutdown().await;
    }
}
