//! The plugin, as the shim sees it.

use std::sync::Arc;

use futures_util::FutureExt;
use napi::bindgen_prelude::{PromiseRaw, Unknown};
use napi::{Env, Error, Result};
use napi_derive::napi;
use serde_json::{Value, json};

use super::builtin::Collector;
use super::dsh::{Call, Dsh, Services};
use super::values::{Incoming, Outgoing};
use winshell_core::cli::slash;
use winshell_core::tools::config::Config;
use winshell_core::tools::fields::Invalid;
use winshell_core::tools::{self, Tool, cards, host};

/// Rendering needs only to know that a longer string is not empty, and to leave it out of a quote.
const RENDERED_STRING_LIMIT: usize = 16 * 1024;

#[napi]
pub struct Plugin(pub(super) Arc<tools::Plugin>);

/// What is wrong with a config, as Standard Schema reports it. Null if nothing is.
#[napi(catch_unwind)]
fn config_issues(config: Unknown<'_>) -> Result<Option<Value>> {
    let report =
        |it: Invalid| json!({ "issues": [{ "message": it.to_string(), "path": [it.field] }] });
    Ok(Config::parse(whole(config)?.into_json()).err().map(report))
}

/// The config's keys, in Schemastery's form.
#[napi(catch_unwind)]
fn config_schema() -> Result<Value> {
    Config::schema().map_err(thrown)
}

#[napi]
impl Plugin {
    #[napi(constructor, catch_unwind)]
    pub fn new(config: Unknown<'_>) -> Result<Self> {
        let config = Config::parse(whole(config)?.into_json()).map_err(thrown)?;
        Ok(Self(Arc::new(tools::Plugin::new(config, None))))
    }

    #[napi(catch_unwind)]
    pub fn manifest(&self) -> Value {
        let mut manifest = self.0.manifest();
        manifest["command"] = slash::definition();
        manifest["services"] = slash::services().into();
        manifest
    }

    #[napi]
    pub fn new_call(&self) -> Call {
        Call { cancel: self.0.new_cancel() }
    }

    /// Runs a tool, or the slash command.
    #[napi(catch_unwind)]
    pub fn execute<'env>(
        &self,
        env: &'env Env,
        name: String,
        arguments: Unknown<'_>,
        caller: Unknown<'_>,
        call: &Call,
        services: Services,
    ) -> Result<PromiseRaw<'env, Outgoing>> {
        let tool = (name != slash::NAME).then(|| named(&name)).transpose()?;
        let (plugin, arguments) = (self.0.clone(), whole(arguments)?);
        let caller = serde_json::from_value(whole(caller)?.into_json()).map_err(|error| {
            thrown(format_args!(
                "dsh's sandbox policy is not understood ({error}). Update dsh-winshell."
            ))
        })?;
        let dsh = Dsh::new(services);
        let cancel = call.cancel.clone();
        env.spawn_future(async move {
            let call = host::Call { host: &dsh, jobs: &plugin.jobs, caller, cancel };
            let result = match tool {
                Some(tool) => match plugin.execute(tool, &call, arguments.into_json()).await {
                    Err(tools::Error::Cancelled) => tools::Plugin::blank(tool),
                    result => result,
                },
                None => Box::pin(slash::run(&plugin, call, arguments.into_json())).await,
            };
            result.map(Outgoing::from).map_err(thrown)
        })
    }

    /// For the stdout and stderr of one of dsh's own shell commands, or null to leave them to dsh.
    #[napi(catch_unwind)]
    pub fn collectors(
        &self,
        agent: Option<String>,
        stdio: Unknown<'_>,
    ) -> Result<Option<Vec<Collector>>> {
        let collectors =
            self.0.builtin_shell.collectors(agent.unwrap_or_default(), &abridged(stdio)?);
        Ok(collectors.map(|collectors| collectors.map(Collector).into()))
    }

    /// Gives the words for the user, once.
    #[napi]
    pub fn give_up_builtin_shell(&self) -> Option<&'static str> {
        self.0.builtin_shell.give_up()
    }

    #[napi(catch_unwind)]
    pub fn hinted(&self, result: Unknown<'_>) -> Result<Option<String>> {
        let result = serde_json::from_value(whole(result)?.into_json()).ok();
        Ok(result.and_then(|result| self.0.builtin_shell.hinted(&result)))
    }

    /// Gives a promise if a call's arguments name saved output that is still becoming text.
    #[napi(catch_unwind)]
    pub fn saved_output_ready<'env>(
        &self,
        env: &'env Env,
        arguments: Unknown<'_>,
    ) -> Result<Option<PromiseRaw<'env, ()>>> {
        let text = || abridged(arguments).map(|it| it.to_string()).unwrap_or_default();
        let finished = self.0.jobs.spills.finished(text);
        finished.map(|finished| env.spawn_future(finished.map(Ok))).transpose()
    }

    #[napi]
    pub async fn forget_agent(&self, agent: String) {
        self.0.forget_agent(&agent).await;
    }

    #[napi]
    pub async fn unload(&self) {
        self.0.unload().await;
    }
}

#[napi(catch_unwind)]
fn render(tool: String, value: Unknown<'_>) -> Result<Value> {
    let tool = named(&tool)?;
    let blocks = tool.render(&abridged(value)?).map_err(thrown)?;
    Ok(serde_json::to_value(blocks)?)
}

#[napi(catch_unwind)]
fn is_concurrency_safe(tool: String, arguments: Unknown<'_>) -> Result<bool> {
    let tool = named(&tool)?;
    Ok(tool.is_concurrency_safe(&abridged(arguments)?))
}

#[napi(catch_unwind)]
fn present_call(tool: String, arguments: Unknown<'_>) -> Result<Value> {
    let tool = named(&tool)?;
    let arguments =
        if tool == Tool::EncodingDecode { Value::Null } else { whole(arguments)?.into_json() };
    Ok(cards::call(tool, &arguments))
}

#[napi(catch_unwind)]
fn present_result(tool: String, text: String, is_error: bool) -> Result<Value> {
    let tool = named(&tool)?;
    Ok(cards::result(tool, &text, is_error))
}

fn whole(value: Unknown<'_>) -> Result<Incoming> {
    Incoming::read(value, usize::MAX)
}

fn abridged(value: Unknown<'_>) -> Result<Value> {
    Ok(Incoming::read(value, RENDERED_STRING_LIMIT)?.into_json())
}

fn thrown(error: impl std::fmt::Display) -> Error {
    Error::from_reason(error.to_string())
}

fn named(name: &str) -> Result<Tool> {
    Tool::ALL.into_iter().find(|tool| tool.name() == name).ok_or_else(|| thrown("no such tool"))
}
