//! `exec` and `run_in_session`.

use std::time::Duration;

use serde::Serialize;
use winshell_text::DecodeOptions;

use super::answer::{Report, is_false};
use super::gate::{Purpose, Reach};
use super::on_device::{OnDevice, Setback};
use crate::remote::{self, Ending, Session};
use crate::tools::transcript::Transcript;
use crate::uuyc::{Failure, Shell};

pub struct Command {
    pub text: String,
    pub shell: Option<Shell>,
    pub session: Option<Session>,
    pub workdir: Option<String>,
    pub timeout: Duration,
}

impl Command {
    fn shell(&self, default: Shell) -> Shell {
        self.shell.or(self.session.as_ref().map(|session| session.shell)).unwrap_or(default)
    }

    pub fn purpose(&self, default_shell: Shell) -> Purpose {
        let (text, shell) = (&self.text, self.shell(default_shell).name());
        let (place, chinese_place) = match &self.workdir {
            Some(workdir) => (format!(" in {workdir}"), format!("在 {workdir} 中")),
            None => Default::default(),
        };
        Purpose {
            english: format!("run with {shell}{place}: {text}"),
            chinese: format!("{chinese_place}用 {shell} 运行：{text}"),
            reach: Reach::Terminal,
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CommandEnded {
    #[serde(flatten)]
    transcript: Transcript,
    #[serde(rename = "session_id", skip_serializing_if = "Option::is_none")]
    session_id: Option<String>,
    #[serde(skip_serializing_if = "is_false")]
    outcome_unknown: bool,
    #[serde(skip)]
    link_failure: Option<Failure>,
    #[serde(skip_serializing_if = "is_false")]
    cut_short: bool,
    #[serde(skip_serializing_if = "is_false")]
    state_lost: bool,
}

impl Report for CommandEnded {
    /// It ran to its end, whatever its exit code.
    fn ok(&self) -> bool {
        self.transcript.exit_code.is_some()
    }

    fn message(&self) -> String {
        let notes = [
            self.link_failure.as_ref().map(|failure| {
                let failure = failure.to_string().replace('\n', " ");
                format!("outcome unknown: the link died after the command was sent, and it was not sent again. Check what it did before repeating it. {failure}")
            }),
            self.cut_short.then(|| "the output was too large to fetch in the time left; raise timeout_ms, or print less".into()),
            self.state_lost.then(|| "the session's state is gone: set its variables and directory again".into()),
        ];
        notes.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }
}

impl OnDevice<'_> {
    pub async fn run(&self, command: &Command) -> Result<CommandEnded, Setback> {
        let Self { tool, config, call, .. } = self;
        let target = self.target().await?;
        let Command { text, workdir, timeout, .. } = command;
        let (shell, workdir) = (command.shell(config.default_shell), workdir.as_deref());
        let spec = remote::Command { text, shell, workdir, timeout: *timeout };
        let session_id = command.session.as_ref().map(|session| session.id.clone());
        let ran = match &session_id {
            Some(id) => {
                tool.remotes.run_in_session(&target, id, call.agent(), spec, &call.cancel).await?
            }
            None => tool.remotes.exec(&target, spec, &call.cancel).await?,
        };
        let options =
            DecodeOptions { encoding: None, code_pages: ran.code_pages.or(config.code_pages) };
        let mut transcript = Transcript::decode(ran.stdout, ran.stderr, options).await?;
        let mut link_failure = None;
        match ran.ending {
            Ending::Exited(code) => transcript.exit_code = Some(code.into()),
            Ending::TimedOut => transcript.time_out(*timeout),
            Ending::Unknown(failure) => {
                tool.directory.forget_listing().await;
                link_failure = Some(failure);
            }
        }
        Ok(CommandEnded {
            transcript,
            session_id,
            outcome_unknown: link_failure.is_some(),
            link_failure,
            cut_short: ran.cut_short,
            state_lost: ran.state_lost,
        })
    }
}
