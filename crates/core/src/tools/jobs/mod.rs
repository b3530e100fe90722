//! Background jobs, local or remote, as dsh's own job tools and `winshell_input` reach them.

mod reader;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio_util::task::TaskTracker;

pub use reader::Reader;

use super::fields::{Checked, Fields, Invalid};
use super::host::Call;
use super::{Error, Result};
use crate::job::{Description, Feed, Job, Limits, Spills};
use winshell_text::Encoding;

/// How long unloading waits for sources to let go.
const UNLOAD_PATIENCE: Duration = Duration::from_secs(5);

/// The jobs of one loaded plugin.
pub struct Jobs {
    pub spills: Spills,
    /// By agent, then by dsh's id.
    owned: Mutex<HashMap<String, HashMap<String, Arc<Job>>>>,
    followers: TaskTracker,
}

/// The arguments that every command takes, local or remote.
#[derive(Debug, Default)]
pub struct JobArguments {
    pub stdin: Option<String>,
    pub background: bool,
    pub interactive: bool,
}

impl Default for Jobs {
    fn default() -> Self {
        let spills = Spills::new(Limits::DEFAULT);
        Self { spills, owned: Mutex::default(), followers: TaskTracker::new() }
    }
}

impl Jobs {
    /// Registers a job with dsh, which may refuse it. So the work starts only afterwards.
    pub async fn start(
        &self,
        call: &Call<'_>,
        description: Description,
    ) -> Result<(String, Arc<Job>, Feed)> {
        let (job, feed, follower) = Job::new(description, &self.spills);
        self.followers.spawn(follower);
        let id = call.host.start_job(Reader::new(job.clone())).await?.ok_or_else(|| {
            Error::Refused(
                "this dsh has no background jobs, so nothing ran. Leave out run_in_background, \
                 and raise the timeout instead."
                    .into(),
            )
        })?;
        self.owned().entry(call.agent().into()).or_default().insert(id.clone(), job.clone());
        // Checked only now, so that an unload either finds the job or is seen here.
        if call.cancel.is_cancelled() { Err(Error::Cancelled) } else { Ok((id, job, feed)) }
    }

    pub fn find(&self, agent: &str, id: &str) -> Option<Arc<Job>> {
        self.owned().get(agent)?.get(id).cloned()
    }

    pub fn forget_agent(&self, agent: &str) {
        let jobs = self.owned().remove(agent).unwrap_or_default();
        for job in jobs.values() {
            job.controls.detach.cancel();
        }
    }

    /// dsh would let the jobs outlive the plugin.
    pub async fn unload(&self) {
        let owned = std::mem::take(&mut *self.owned());
        owned.values().flat_map(HashMap::values).for_each(|job| job.controls.detach.cancel());
        self.followers.close();
        let _ = tokio::time::timeout(UNLOAD_PATIENCE, self.followers.wait()).await;
    }

    fn owned(&self) -> MutexGuard<'_, HashMap<String, HashMap<String, Arc<Job>>>> {
        self.owned.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl JobArguments {
    pub fn parse(fields: &mut Fields) -> Checked<Self> {
        let stdin = fields.text("stdin")?;
        let background = fields.flag("run_in_background")?;
        let interactive = fields.flag("interactive")?;
        if interactive && !background {
            return Err(Invalid::new(
                "interactive",
                "expected only with run_in_background; a call that waits takes its input as stdin",
            ));
        }
        Ok(Self { stdin, background, interactive })
    }

    pub fn has_input(&self) -> bool {
        self.interactive || self.stdin.is_some()
    }
}

/// `text` as a program that reads `encoding` needs it. No character is ever replaced.
pub fn encode_input(field: &str, text: &str, encoding: Encoding) -> Checked<Vec<u8>> {
    encoding.encode(text).ok_or_else(|| {
        let foreign = encoding.first_lacking(text).unwrap_or(char::REPLACEMENT_CHARACTER);
        Invalid::new(
            field,
            format_args!(
                "the program reads {}, which has no {foreign} (U+{:04X}), so nothing was sent. \
                 Do without it or, if the program reads another encoding, name that as `encoding`.",
                encoding.name(),
                u32::from(foreign)
            ),
        )
    })
}

/// The text of a call that started a job. It begins as that of dsh's own shell.
pub fn started(job_id: &str, interactive: bool) -> String {
    let advice = if interactive { "\n[write to it with winshell_input]" } else { "" };
    format!("started background job {job_id}{advice}")
}
