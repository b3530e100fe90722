//! The local sandbox can't contain a remote command, so the user's consent stands in for it.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::Mutex;

use crate::local::sandbox::Mode;
use crate::tools::host::{Approval, Call};
use crate::tools::{Error, Result};
use crate::uuyc::Device;

/// What an agent wants to do on a device.
pub struct Request<'a> {
    pub device: &'a Device,
    /// Whether `trustedDevices` names it.
    pub trusted: bool,
    /// Completes "Allow this on DEVICE: …".
    pub deed: String,
    /// No earlier consent covers it, short of full access.
    pub always_ask: bool,
}

/// Held while the user is asked, so that calls at the same time ask once.
type Consent = Arc<Mutex<bool>>;

/// By agent, then by device id.
#[derive(Default)]
pub struct Gate(Mutex<HashMap<String, HashMap<String, Consent>>>);

impl Gate {
    pub async fn pass(&self, call: &Call<'_>, request: Request<'_>) -> Result<()> {
        let Request { device, trusted, deed, always_ask } = request;
        match call.mode() {
            Mode::DangerFullAccess => Ok(()),
            Mode::WorkspaceWrite if !always_ask => {
                let consent = self.consent(call, device).await;
                let mut given = call.unless_cancelled(consent.lock()).await?;
                if !(trusted || *given) {
                    let reason = format!(
                        "Allow this agent to use the remote PC {device}, outside the sandbox? This is \
                         asked once: it covers all its later commands and transfers there. First: {deed}"
                    );
                    ask(
                        call,
                        device,
                        reason,
                        "add its id to trustedDevices in the plugin's config",
                    )
                    .await?;
                    *given = true;
                }
                Ok(())
            }
            _ => {
                let reason = format!(
                    "Allow this once on the remote PC {device}, outside the sandbox? {deed}"
                );
                let remedy = if always_ask {
                    "copy the file into the workspace first, since trustedDevices does not cover this"
                } else {
                    "switch to workspace-write and add its id to trustedDevices in the plugin's config"
                };
                ask(call, device, reason, remedy).await
            }
        }
    }

    /// Whether `pass` would let the agent through without asking.
    pub async fn is_open(&self, call: &Call<'_>, device: &Device, trusted: bool) -> bool {
        match call.mode() {
            Mode::DangerFullAccess => true,
            Mode::WorkspaceWrite => {
                trusted || self.consent(call, device).await.try_lock().is_ok_and(|given| *given)
            }
            Mode::ReadOnly => false,
        }
    }

    pub async fn forget(&self, agent: &str) {
        self.0.lock().await.remove(agent);
    }

    async fn consent(&self, call: &Call<'_>, device: &Device) -> Consent {
        let mut agents = self.0.lock().await;
        agents.entry(call.agent().into()).or_default().entry(device.id.clone()).or_default().clone()
    }
}

async fn ask(call: &Call<'_>, device: &Device, reason: String, remedy: &str) -> Result<()> {
    Err(Error::Refused(match call.ask(reason).await? {
        Approval::AllowedOnce => return Ok(()),
        Approval::Rejected => {
            format!(
                "this was rejected for {device}, so nothing was done. Ask the user how to go on."
            )
        }
        Approval::Cancelled | Approval::Unavailable => format!(
            "using {device} needs the user's approval and nobody answered, so nothing was done. \
             For unattended runs, the user can {remedy}."
        ),
    }))
}
