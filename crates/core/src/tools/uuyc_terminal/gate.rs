//! The local sandbox can't contain a remote command, so the user's consent stands in for it.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::Mutex;

use super::access::{self, Resolved};
use crate::local::sandbox::Mode;
use crate::tools::config::Config;
use crate::tools::host::{Approval, Call};
use crate::tools::{Error, Result};
use crate::uuyc::{Device, System};

/// What an agent wants to do on some devices, as the user is told.
pub struct Purpose {
    pub english: String,
    pub chinese: String,
    pub reach: Reach,
}

impl Purpose {
    pub fn new(reach: Reach) -> Self {
        Self { english: String::new(), chinese: String::new(), reach }
    }

    pub fn and(self, english: &str, chinese: &str) -> Self {
        Self { english: self.english + english, chinese: self.chinese + chinese, ..self }
    }

    pub fn and_if(self, applies: bool, english: &str, chinese: &str) -> Self {
        if applies { self.and(english, chinese) } else { self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// UU Remote's own window, which leaves nothing on the device.
    DesktopView,
    Terminal,
    /// It sends files from outside the workspace. No earlier consent covers that.
    OutsideWorkspace,
}

/// Held while the user is asked, so that calls at the same time ask once.
type Consent = Arc<Mutex<bool>>;

/// By agent, then by device id.
#[derive(Default)]
pub struct Gate(Mutex<HashMap<String, HashMap<String, Consent>>>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    ThisCall,
    LaterCallsToo,
}

impl Gate {
    /// Asks at most one question, which names all the devices.
    pub async fn pass(
        &self,
        config: &Config,
        call: &Call<'_>,
        devices: &[Resolved],
        purpose: &Purpose,
    ) -> Result<()> {
        let question = |scope| Question { config, devices, purpose, scope };
        match call.mode() {
            Mode::DangerFullAccess => Ok(()),
            Mode::WorkspaceWrite if purpose.reach != Reach::OutsideWorkspace => {
                let untrusted = devices.iter().filter(|resolved| !resolved.is_trusted(config));
                let mut ids: Vec<_> = untrusted.map(|resolved| &resolved.device.id).collect();
                // Every call locks in one order, so that none waits for another in a circle.
                ids.sort();
                let mut missing = Vec::new();
                for id in ids {
                    let consent = self.consent(call, id).await.lock_owned();
                    missing.extend(Some(call.unless_cancelled(consent).await?).filter(|it| !**it));
                }
                if !missing.is_empty() {
                    question(Scope::LaterCallsToo).ask(call).await?;
                }
                for consent in &mut missing {
                    **consent = true;
                }
                Ok(())
            }
            _ => question(Scope::ThisCall).ask(call).await,
        }
    }

    /// Whether `pass` would let the agent through without asking.
    pub async fn is_open(&self, config: &Config, call: &Call<'_>, resolved: &Resolved) -> bool {
        match call.mode() {
            Mode::DangerFullAccess => true,
            Mode::WorkspaceWrite => {
                let consent = self.consent(call, &resolved.device.id).await;
                resolved.is_trusted(config) || consent.try_lock().is_ok_and(|given| *given)
            }
            Mode::ReadOnly => false,
        }
    }

    pub async fn forget(&self, agent: &str) {
        self.0.lock().await.remove(agent);
    }

    async fn consent(&self, call: &Call<'_>, device_id: &str) -> Consent {
        let mut agents = self.0.lock().await;
        agents.entry(call.agent().into()).or_default().entry(device_id.into()).or_default().clone()
    }
}

struct Question<'a> {
    config: &'a Config,
    devices: &'a [Resolved],
    purpose: &'a Purpose,
    scope: Scope,
}

impl Question<'_> {
    async fn ask(&self, call: &Call<'_>) -> Result<()> {
        let names = self.names();
        let unanswered = match call.ask_in(self.english(), self.chinese()).await? {
            Approval::AllowedOnce => return Ok(()),
            Approval::Rejected => {
                return Err(Error::Refused(format!(
                    "this was rejected for {names}, so nothing was done. Ask the user how to go on."
                )));
            }
            Approval::Cancelled => "nobody answered",
            Approval::Unavailable => "nobody could be asked, as in a subagent or a headless run",
        };
        Err(Error::Refused(format!(
            "using {names} needs the user's approval and {unanswered}, so nothing was done. \
             For unattended runs, the user can {}",
            self.remedy()
        )))
    }

    fn each(&self) -> impl Iterator<Item = &Device> {
        self.devices.iter().map(|resolved| &resolved.device)
    }

    fn names(&self) -> String {
        access::list(self.each())
    }

    fn remedy(&self) -> String {
        if self.purpose.reach == Reach::OutsideWorkspace {
            return "copy the file into the workspace first, since trustedDevices does not cover this.".into();
        }
        let first =
            if self.scope == Scope::ThisCall { "switch to workspace-write and " } else { "" };
        let listed = self.devices.first().map_or(&[][..], |resolved| &resolved.listing.devices);
        let line = access::trust_line(self.config, listed, &self.each().collect::<Vec<_>>());
        let mut sentences = access::idle_trust(self.config, listed);
        sentences.insert(0, format!("{first}set {line} in the plugin's config."));
        sentences.join(" ")
    }

    /// Where the helper is saved, if this consent can lead to that.
    fn helper_folder(&self) -> Option<&'static str> {
        let is_unix = |device: &Device| matches!(device.system(), System::MacOs | System::Linux);
        if self.purpose.reach == Reach::DesktopView && self.scope == Scope::ThisCall {
            None
        } else if self.each().all(is_unix) {
            Some("~/.local/share/dsh-winshell")
        } else if self.each().any(|device| device.system() != System::Windows) {
            Some(r"%LOCALAPPDATA%\dsh-winshell (macOS, Linux: ~/.local/share/dsh-winshell)")
        } else {
            Some(r"%LOCALAPPDATA%\dsh-winshell")
        }
    }

    fn english(&self) -> String {
        let (names, purpose) = (self.names(), &self.purpose.english);
        let pcs = if self.devices.len() == 1 { "PC" } else { "PCs" };
        let helper = self.helper_folder().map_or_else(String::new, |folder| {
            format!(
                " Readable helper scripts are left there, in {folder}; \
                 `dsh-winshell clean` removes them."
            )
        });
        match self.scope {
            Scope::ThisCall => format!(
                "Allow this once on the remote {pcs} {names}, outside the sandbox?{helper} To do: {purpose}"
            ),
            Scope::LaterCallsToo => format!(
                "Allow this agent to use the remote {pcs} {names}, outside the sandbox? This is asked \
                 once: it covers all its later commands, background jobs, edits and transfers \
                 there.{helper} First: {purpose}"
            ),
        }
    }

    fn chinese(&self) -> String {
        let (names, purpose) = (self.names(), &self.purpose.chinese);
        let helper = self.helper_folder().map_or_else(String::new, |folder| {
            format!("设备的 {folder} 中会留下可读的辅助脚本，可用 `dsh-winshell clean` 删除。")
        });
        match self.scope {
            Scope::ThisCall => {
                format!(
                    "是否允许在远程电脑 {names} 上执行一次以下操作（不受沙箱限制）？{helper}操作：{purpose}"
                )
            }
            Scope::LaterCallsToo => format!(
                "是否允许此智能体使用远程电脑 {names}（不受沙箱限制）？只询问这一次：它之后在那里的命令、\
                 后台任务、文件编辑和传输都不再询问。{helper}首个操作：{purpose}"
            ),
        }
    }
}
