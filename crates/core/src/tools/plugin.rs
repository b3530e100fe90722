//! One loaded instance of the plugin. dsh can reload it, so nothing lives in a global.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::builtin::BuiltinShell;
use super::config::Config;
use super::fields::Fields;
use super::host::Call;
use super::jobs::Jobs;
use super::uuyc_terminal::{self, UuycTerminal};
use super::{
    Error, Result, Tool, builtin, encoding_convert, encoding_decode, encoding_run, guidance,
    winshell_input,
};
use crate::files::Knowledge;
use crate::remote::Recorder;
use crate::uuyc::discovery;
use winshell_text::Repair;

pub struct Plugin {
    pub config: Config,
    pub files: Arc<Knowledge>,
    pub uuyc: UuycTerminal,
    pub jobs: Jobs,
    pub builtin_shell: BuiltinShell,
    /// Whether `uuyc_terminal` is offered.
    pub has_remote: bool,
    unloaded: CancellationToken,
    calls: TaskTracker,
}

impl Plugin {
    pub fn new(config: Config, recorder: Option<Recorder>) -> Self {
        let uuyc = UuycTerminal::new(&config, recorder);
        let files = Knowledge::new(config.file_encodings.clone(), config.code_pages);
        let jobs = Jobs::default();
        let builtin_shell = BuiltinShell::new(&config, jobs.spills.clone());
        // Off Windows, the search is a look at a few paths.
        let has_remote =
            cfg!(windows) || config.cli_path.is_some() || discovery::find(None).is_ok();
        Self {
            config,
            files,
            uuyc,
            jobs,
            builtin_shell,
            has_remote,
            unloaded: CancellationToken::new(),
            calls: TaskTracker::new(),
        }
    }

    /// What to register with dsh.
    pub fn manifest(&self) -> Value {
        let tools =
            Tool::ALL.into_iter().filter(|&tool| self.has_remote || tool != Tool::UuycTerminal);
        json!({
            "tools": tools.map(Tool::definition).collect::<Vec<_>>(),
            "prompt": guidance::prompt(&self.config, self.has_remote),
            "skill": guidance::skill(),
            "watchedTools": builtin::WATCHED,
            "fixBuiltinShell": self.config.fix_builtin_shell,
            "fixBuiltinFiles": self.config.fix_builtin_files,
        })
    }

    /// What cancels one call. Unloading cancels them all.
    pub fn new_cancel(&self) -> CancellationToken {
        self.unloaded.child_token()
    }

    /// Boxed, since the future is large.
    pub fn execute<'a>(
        &'a self,
        tool: Tool,
        call: &'a Call<'a>,
        arguments: Value,
    ) -> BoxFuture<'a, Result<Value>> {
        Box::pin(async move {
            let work = AssertUnwindSafe(self.dispatch(tool, call, arguments)).catch_unwind();
            match self.calls.track_future(work).await {
                Ok(Err(Error::Cancelled)) if self.unloaded.is_cancelled() => Err(Error::Unloaded),
                Ok(result) => result,
                Err(panic) => {
                    let message = panic.downcast_ref::<String>().map(String::as_str);
                    Err(Error::bug(message.or(panic.downcast_ref().copied()).unwrap_or("a panic")))
                }
            }
        })
    }

    async fn dispatch(&self, tool: Tool, call: &Call<'_>, arguments: Value) -> Result<Value> {
        let mut fields = Fields::new("arguments", arguments)?;
        fields.ignore("description");
        match tool {
            Tool::EncodingRun => {
                let result = encoding_run::execute(&self.config, call, fields).await?;
                with_moved(result, "stdout", |result| &mut result.transcript.stdout)
            }
            Tool::EncodingDecode => {
                let repair = encoding_decode::execute(&self.config, call, fields).await?;
                with_moved(repair, "text", |repair| &mut repair.text)
            }
            Tool::EncodingConvert => {
                to_value(encoding_convert::execute(&self.files, call, fields).await?)
            }
            Tool::WinshellInput => to_value(winshell_input::execute(call, fields).await?),
            Tool::UuycTerminal => to_value(self.uuyc.execute(&self.config, call, fields).await?),
        }
    }

    /// A result of the right shape for a cancelled call. dsh replaces it with its own error.
    pub fn blank(tool: Tool) -> Result<Value> {
        match tool {
            Tool::EncodingRun => to_value(encoding_run::RunResult::default()),
            Tool::EncodingDecode => to_value(Repair::default()),
            Tool::EncodingConvert => to_value(encoding_convert::Report::default()),
            Tool::WinshellInput => to_value(winshell_input::InputResult::default()),
            Tool::UuycTerminal => Ok(uuyc_terminal::blank()),
        }
    }

    /// Ends what belongs to an agent that is gone.
    pub async fn forget_agent(&self, agent: &str) {
        self.builtin_shell.forget_agent(agent);
        self.jobs.forget_agent(agent);
        self.uuyc.forget_agent(agent).await;
    }

    /// Ends every call and every process, and waits for that.
    pub async fn unload(&self) {
        self.unloaded.cancel();
        self.calls.close();
        self.jobs.unload().await;
        tokio::join!(self.calls.wait(), self.uuyc.shutdown());
        self.jobs.spills.remove_all();
    }
}

fn to_value(result: impl Serialize) -> Result<Value> {
    serde_json::to_value(result).map_err(Error::bug)
}

/// As `to_value`, which would copy a field that may hold megabytes.
fn with_moved<T: Serialize>(
    mut result: T,
    name: &str,
    field: fn(&mut T) -> &mut String,
) -> Result<Value> {
    let text = std::mem::take(field(&mut result));
    let mut value = to_value(result)?;
    value[name] = text.into();
    Ok(value)
}
