//! dsh's services, reached through the shim. Requests and answers cross as JSON text; a child's
//! output crosses as raw chunks.

use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use napi::Status;
use napi::bindgen_prelude::{Promise, Uint8ArraySlice};
use napi::threadsafe_function::ThreadsafeFunction;
use napi_derive::napi;
use secrecy::SecretString;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use winshell_core::job::Capture;
use winshell_core::local::sandbox::{Confinement, Mode};
use winshell_core::process::{DRAIN, Spec};
use winshell_core::tools::host::{Approval, Host, Ran};
use winshell_core::tools::{Error, Result};

pub(super) type Services = ThreadsafeFunction<String, Promise<String>, String, Status, false>;

/// The shim's handle on one call.
#[napi]
#[derive(Clone)]
pub struct Call {
    pub(super) cancel: CancellationToken,
    streams: Arc<Mutex<[Capture; 2]>>,
}

#[napi]
impl Call {
    pub(super) fn new(cancel: CancellationToken) -> Self {
        Self { cancel, streams: Arc::default() }
    }

    #[napi]
    pub fn cancel(&self) {
        self.cancel.cancel();
    }

    #[napi(catch_unwind)]
    pub fn push(&self, is_stderr: bool, chunk: Uint8ArraySlice<'_>) {
        self.streams()[usize::from(is_stderr)].push(&chunk);
    }

    fn streams(&self) -> MutexGuard<'_, [Capture; 2]> {
        self.streams.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct Dsh {
    pub services: Services,
    pub call: Call,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Answer<T> {
    /// Null when dsh has no such service, or the service has nothing.
    Value(Option<T>),
    Error(String),
}

impl Dsh {
    async fn ask<T: DeserializeOwned>(&self, service: &str, request: Value) -> Result<Option<T>> {
        let request = json!([service, request]).to_string();
        let answer = self.services.call_async_catch(request).await.map_err(Error::bug)?;
        let answer = serde_json::from_str(&answer.await.map_err(Error::bug)?);
        match answer {
            Ok(Answer::Value(value)) => Ok(value),
            Ok(Answer::Error(message)) => Err(Error::Host(message)),
            Err(_) => Err(Error::Host(format!(
                "dsh gave an unexpected answer to {service}. Update dsh-winshell."
            ))),
        }
    }

    async fn run_piped(&self, spec: Spec, stop: CancellationToken) -> Result<Ran> {
        let request = json!({ "spec": spec, "graceMs": DRAIN.as_millis() });
        let mut running = pin!(self.ask("run", request));
        let exit = tokio::select! {
            exit = &mut running => exit,
            () = stop.cancelled() => tokio::join!(running, self.ask::<Value>("abort", Value::Null)).0,
        };
        let missing = || {
            Error::Refused(
                "dsh has no subprocess service, so no command can run. Enable its row.".into(),
            )
        };
        let [stdout, stderr] = std::mem::take(&mut *self.call.streams()).map(Capture::finish);
        Ok(Ran { exit: exit?.ok_or_else(missing)?, stdout, stderr })
    }
}

impl Host for Dsh {
    fn approve(&self, reason: String) -> BoxFuture<'_, Result<Approval>> {
        let answer = self.ask("approve", json!({ "reason": reason }));
        answer.map(|answer| Ok(answer?.unwrap_or(Approval::Unavailable))).boxed()
    }

    fn confine(&self, argv: Vec<String>, mode: Mode) -> BoxFuture<'_, Result<Option<Confinement>>> {
        self.ask("confine", json!({ "argv": argv, "mode": mode })).boxed()
    }

    fn run(&self, spec: Spec, stop: CancellationToken) -> BoxFuture<'_, Result<Ran>> {
        self.run_piped(spec, stop).boxed()
    }

    fn shares_console(&self) -> bool {
        true
    }

    fn credential(&self, name: String) -> BoxFuture<'_, Result<Option<SecretString>>> {
        let answer = self.ask::<String>("credential", json!({ "name": name }));
        answer.map(|answer| Ok(answer?.map(SecretString::from))).boxed()
    }
}
