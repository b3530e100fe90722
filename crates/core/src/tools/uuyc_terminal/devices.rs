//! The actions that need no terminal: `list_devices`, `connect`, `disconnect` and `wait_online`.

use std::time::Duration;

use serde::Serialize;
use tokio::time::{Instant, sleep, timeout};

use super::access::NO_DEVICES;
use super::answer::Report;
use super::gate::{Purpose, Reach};
use super::on_device::OnDevice;
use crate::tools::Result;
use crate::uuyc::{Device, Failure, System};

const ONLINE_POLL: Duration = Duration::from_secs(1);

#[derive(Serialize)]
pub struct DeviceList {
    pub devices: Vec<Device>,
}

impl Report for DeviceList {
    fn message(&self) -> String {
        if self.devices.is_empty() {
            return format!("No devices: {NO_DEVICES}");
        }
        let line = |device: &Device| {
            let state = if device.online { "online" } else { "offline" };
            let system = match device.system() {
                System::MacOs => ", macOS",
                System::Linux => ", Linux",
                System::Mobile => ", no terminal",
                _ if device.is_listed_as_other_than_windows() => ", not Windows",
                _ => "",
            };
            format!("- {device} [{state}{system}]")
        };
        self.devices.iter().map(line).collect::<Vec<_>>().join("\n")
    }
}

#[derive(Serialize)]
pub struct DesktopView {
    #[serde(skip)]
    device: Device,
    /// Whether the view came up in time. `None` for `disconnect`.
    #[serde(skip_serializing_if = "Option::is_none")]
    connected: Option<bool>,
}

impl DesktopView {
    pub fn purpose(english: &str, chinese: &str) -> Purpose {
        Purpose::new(Reach::DesktopView).and(english, chinese).and(" its desktop view", "远程桌面")
    }
}

impl Report for DesktopView {
    fn message(&self) -> String {
        let device = &self.device;
        match self.connected {
            None => format!("Disconnected from {device}."),
            Some(true) => format!("Connected to {device}."),
            Some(false) => format!(
                "Asked UU Remote to connect to {device}; it has not confirmed yet. Commands don't need to wait for it."
            ),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WaitEnded {
    timed_out: bool,
    waited_ms: u128,
    was_offline: bool,
    /// The last entry in the list.
    #[serde(skip)]
    pub device: Device,
    /// Why the last look at the list failed.
    #[serde(skip)]
    failure: Option<Failure>,
}

impl Report for WaitEnded {
    fn ok(&self) -> bool {
        !self.timed_out
    }

    fn message(&self) -> String {
        let waited = self.waited_ms;
        match &self.failure {
            _ if !self.timed_out && self.was_offline => "The device is online again.".into(),
            _ if !self.timed_out => {
                "The device is online, and was from the start. If it was just told \
                to restart, it may not have gone down yet: check its boot time before going on."
                    .into()
            }
            Some(failure) => {
                format!("Timed out after {waited}ms without a list of devices: {failure}")
            }
            None => format!(
                "Timed out after {waited}ms: the device is still offline. Wait again, or ask the \
                 user to switch it on and start UU Remote there."
            ),
        }
    }
}

impl OnDevice<'_> {
    pub async fn connect(&self) -> Result<DesktopView> {
        let (cli, device) = (&self.resolved.listing.cli, &self.resolved.device);
        let connected = self.call.unless_cancelled(cli.connect(device)).await??;
        self.tool.directory.forget_listing().await;
        Ok(DesktopView { device: device.clone(), connected: Some(connected) })
    }

    pub async fn disconnect(&self) -> Result<DesktopView> {
        let (cli, device) = (&self.resolved.listing.cli, &self.resolved.device);
        self.call.unless_cancelled(cli.disconnect(device)).await??;
        self.tool.directory.forget_listing().await;
        Ok(DesktopView { device: device.clone(), connected: None })
    }

    /// Believes no list from before the call, which may be from before a reboot.
    pub async fn wait_online(&self, limit: Duration) -> Result<WaitEnded> {
        let (mut device, mut failure) = (self.resolved.device.clone(), None);
        let (mut since, mut was_offline) = (self.called_at, false);
        let watch = async {
            loop {
                match self.tool.directory.listing_since(since).await {
                    Ok(listing) => {
                        let listed = listing.devices.iter().find(|it| it.id == device.id);
                        device.online = listed.is_some_and(|listed| listed.online);
                        failure = None;
                        if device.online {
                            return;
                        }
                        was_offline = true;
                    }
                    Err(error) => failure = Some(error),
                }
                since = Instant::now() + ONLINE_POLL / 2;
                sleep(ONLINE_POLL).await;
            }
        };
        let timed_out = self.call.unless_cancelled(timeout(limit, watch)).await?.is_err();
        let waited = if timed_out { limit } else { self.called_at.elapsed() };
        Ok(WaitEnded { timed_out, waited_ms: waited.as_millis(), was_offline, device, failure })
    }
}
