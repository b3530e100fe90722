//! From the name that a model gives to a device that may be used: which one it is, whether the
//! config trusts it, and its password.

use std::time::Duration;

use secrecy::SecretString;

use crate::remote::Target;
use crate::tools::Result;
use crate::tools::config::Config;
use crate::tools::fields::{Checked, Invalid};
use crate::tools::host::Call;
use crate::uuyc::devices::{self, Directory, LIST_TTL, Listing};
use crate::uuyc::{Cause, Device, Failure, Refusals, System, Unlock};

/// A device that is missing or offline in an older list may have come up since.
const RECHECK_AFTER: Duration = Duration::from_secs(5);

pub const NO_DEVICES: &str =
    "this UU Remote account has no other devices. Ask the user to sign in to it on the other PC.";

/// A device, and the list that it was found in.
pub struct Resolved {
    pub device: Device,
    pub listing: Listing,
    /// It was named by a part of its name or id.
    pub matched_in_part: bool,
}

/// The devices that `names` mean, or an error in the parameter `field` if any one is unclear.
pub async fn resolve(
    directory: &Directory,
    call: &Call<'_>,
    field: &str,
    names: &[String],
) -> Result<Vec<Resolved>> {
    let mut listing = call.unless_cancelled(directory.listing(LIST_TTL)).await??;
    let is_up = |name: &String| {
        devices::exact_matches(&listing.devices, name).iter().any(|device| device.online)
    };
    if !names.iter().all(is_up) {
        listing = call.unless_cancelled(directory.listing(RECHECK_AFTER)).await??;
    }
    let mut found: Vec<Resolved> = Vec::new();
    for name in names {
        let resolved = find(&listing, field, name)?;
        if found.iter().any(|earlier| earlier.device.id == resolved.device.id) {
            let problem = format!("{} is named twice; name each device once", resolved.device);
            return Err(Invalid::new(field, problem).into());
        }
        found.push(resolved);
    }
    Ok(found)
}

fn find(listing: &Listing, field: &str, name: &str) -> Checked<Resolved> {
    let problem = match devices::matches(&listing.devices, name)[..] {
        [device] => {
            let matched_in_part = devices::exact_matches(&listing.devices, name).is_empty();
            return Ok(Resolved {
                device: device.clone(),
                listing: listing.clone(),
                matched_in_part,
            });
        }
        [] if listing.devices.is_empty() => format!("{name:?} was not found: {NO_DEVICES}"),
        [] => format!("{name:?} was not found; expected one of {}", list(&*listing.devices)),
        ref several => {
            format!(
                "{name:?} matches several devices; give one id: {}",
                list(several.iter().copied())
            )
        }
    };
    Err(Invalid::new(field, problem))
}

pub fn list<'a>(devices: impl IntoIterator<Item = &'a Device>) -> String {
    devices.into_iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

/// A sentence for each entry of `trustedDevices` that trusts nothing, with a line that would.
pub fn idle_trust(config: &Config, devices: &[Device]) -> Vec<String> {
    let complaint = |entry: &String| {
        let why = match devices::exact_matches(devices, entry).len() {
            0 => "is no device's whole name or id",
            1 => return None,
            _ => "is the name of several devices",
        };
        let remedy = match devices::matches(devices, entry)[..] {
            [] => format!("The devices are: {}.", list(devices)),
            ref meant => {
                format!(
                    "For {}, write {}.",
                    list(meant.iter().copied()),
                    trust_line(config, devices, meant)
                )
            }
        };
        Some(format!("The trustedDevices entry {entry:?} {why}, so it trusts nothing. {remedy}"))
    };
    config.trusted_devices.iter().filter_map(complaint).collect()
}

/// The line of config that trusts the `added` devices, and all that are trusted now.
pub fn trust_line(config: &Config, listed: &[Device], added: &[&Device]) -> String {
    let is_wanted = |device: &&Device| added.contains(device) || is_trusted(config, listed, device);
    let ids: Vec<_> = listed.iter().filter(is_wanted).map(|device| &*device.id).collect();
    format!("`trustedDevices: [{}]`", ids.join(", "))
}

/// Whether the config's `name` means this device and no other. Anyone on the account can give a
/// second device the same name.
fn is_named(listed: &[Device], device: &Device, name: &str) -> bool {
    devices::exact_matches(listed, name) == [device]
}

fn is_trusted(config: &Config, listed: &[Device], device: &Device) -> bool {
    config.trusted_devices.iter().any(|name| is_named(listed, device, name))
}

impl Resolved {
    pub fn is_trusted(&self, config: &Config) -> bool {
        is_trusted(config, &self.listing.devices, &self.device)
    }

    pub fn has_terminal(&self) -> std::result::Result<(), Failure> {
        self.listing.cli.dialect().has_terminal()?;
        match self.device.system() {
            System::Mobile => Err(Cause::UnsupportedOs.saying(&self.device)),
            _ if !self.device.online => Err(Cause::Offline.saying(&self.device)),
            _ => Ok(()),
        }
    }

    pub fn without_password(&self) -> Target {
        let (cli, device) = (self.listing.cli.clone(), self.device.clone());
        Target { cli, device, unlock: Unlock::default() }
    }

    /// Only for a caller that the gate has let through.
    pub async fn with_password(
        &self,
        config: &Config,
        call: &Call<'_>,
        refusals: &Refusals,
    ) -> Result<Target> {
        let password = call.unless_cancelled(self.password(config, call)).await??;
        let unlock = password.map(|password| Unlock::new(&self.device.id, &password, refusals));
        Ok(Target { unlock: unlock.unwrap_or_default(), ..self.without_password() })
    }

    async fn password(&self, config: &Config, call: &Call<'_>) -> Result<Option<SecretString>> {
        let own = config
            .device_password_env
            .iter()
            .filter(|(name, _)| is_named(&self.listing.devices, &self.device, name));
        for name in own.map(|(_, name)| name).chain([&config.password_env]) {
            if let Some(password) = call.host.credential(name.clone()).await? {
                return Ok(Some(password));
            }
        }
        Ok(config.password.clone())
    }
}
