//! From the name that a model gives to a device that may be used: which one it is, whether the
//! user allows it, and its password.

use std::time::Duration;

use secrecy::SecretString;

use super::gate::{Gate, Request};
use crate::remote::Target;
use crate::tools::Result;
use crate::tools::config::Config;
use crate::tools::fields::Invalid;
use crate::tools::host::Call;
use crate::uuyc::devices::{self, Directory, LIST_TTL, Listing};
use crate::uuyc::{Cause, Device, Failure, Refusals, Unlock};

/// A device that is missing or offline in an older list may have come up since.
const RECHECK_AFTER: Duration = Duration::from_secs(5);

pub struct Access {
    pub directory: Directory,
    pub gate: Gate,
    refusals: Refusals,
}

/// A device, and the list that it was found in.
pub struct Resolved {
    pub device: Device,
    pub listing: Listing,
}

impl Access {
    pub fn new(config: &Config) -> Self {
        let directory = Directory::new(config.cli_path.clone(), config.control_timeout);
        Self { directory, gate: Gate::default(), refusals: Refusals::default() }
    }

    pub async fn resolve(&self, call: &Call<'_>, target: &str) -> Result<Resolved> {
        let mut listing = call.unless_cancelled(self.directory.listing(LIST_TTL)).await??;
        if !devices::matches(&listing.devices, target).iter().any(|device| device.online) {
            listing = call.unless_cancelled(self.directory.listing(RECHECK_AFTER)).await??;
        }
        let list = |devices: Vec<&Device>| {
            devices.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
        };
        let problem = match devices::matches(&listing.devices, target) {
            found if found.len() == 1 => return Ok(Resolved { device: found[0].clone(), listing }),
            found if found.len() > 1 => {
                format!("{target:?} matches several devices; give one id: {}", list(found))
            }
            _ if listing.devices.is_empty() => {
                format!("{target:?} was not found: {}", super::NO_DEVICES)
            }
            _ => format!(
                "{target:?} was not found; expected one of {}",
                list(listing.devices.iter().collect())
            ),
        };
        Err(Invalid::new("target", problem).into())
    }

    pub async fn allow(
        &self,
        config: &Config,
        call: &Call<'_>,
        resolved: &Resolved,
        deed: String,
        always_ask: bool,
    ) -> Result<()> {
        let request = Request {
            device: &resolved.device,
            trusted: resolved.is_trusted(config),
            deed,
            always_ask,
        };
        self.gate.pass(call, request).await
    }

    /// The device with its password, if the gate is open to this caller without asking.
    pub async fn target_unasked(
        &self,
        config: &Config,
        call: &Call<'_>,
        resolved: &Resolved,
    ) -> Result<Target> {
        if self.gate.is_open(call, &resolved.device, resolved.is_trusted(config)).await {
            return self.target(config, call, resolved).await;
        }
        Ok(resolved.with_unlock(Unlock::default()))
    }

    /// The device with its password. Only for a caller that the gate has let through.
    pub async fn target(
        &self,
        config: &Config,
        call: &Call<'_>,
        resolved: &Resolved,
    ) -> Result<Target> {
        let password = call.unless_cancelled(password(config, call, resolved)).await??;
        let unlock =
            password.map(|password| Unlock::new(&resolved.device.id, &password, &self.refusals));
        Ok(resolved.with_unlock(unlock.unwrap_or_default()))
    }
}

async fn password(
    config: &Config,
    call: &Call<'_>,
    resolved: &Resolved,
) -> Result<Option<SecretString>> {
    let own = config.device_password_env.iter().filter(|(device, _)| resolved.is_named(device));
    for name in own.map(|(_, name)| name).chain([&config.password_env]) {
        if let Some(password) = call.host.credential(name.clone()).await? {
            return Ok(Some(password));
        }
    }
    Ok(config.password.clone())
}

impl Resolved {
    /// Whether the config's `name` means this device and no other. Anyone on the account can
    /// give a second device the same name.
    fn is_named(&self, name: &str) -> bool {
        devices::exact_matches(&self.listing.devices, name) == [&self.device]
    }

    fn is_trusted(&self, config: &Config) -> bool {
        config.trusted_devices.iter().any(|name| self.is_named(name))
    }

    fn with_unlock(&self, unlock: Unlock) -> Target {
        Target { cli: self.listing.cli.clone(), device: self.device.clone(), unlock }
    }

    /// Checked before the user is asked anything.
    pub fn has_terminal(&self) -> std::result::Result<(), Failure> {
        self.listing.cli.dialect().has_terminal()?;
        match self.device.foreign_system() {
            Some(system) => Err(Cause::UnsupportedOs
                .saying(format_args!("{} is not Windows but {system}", self.device))),
            None if !self.device.online => Err(Cause::Offline.saying(&self.device)),
            None => Ok(()),
        }
    }
}
