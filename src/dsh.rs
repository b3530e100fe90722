//! dsh's services, reached through the shim. Requests and answers cross as JSON text.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use napi::Status;
use napi::bindgen_prelude::{Buffer, Either3, FnArgs, Promise};
use napi::threadsafe_function::ThreadsafeFunction;
use napi_derive::napi;
use secrecy::SecretString;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::jobs::JobReader;
use super::pipes::Pipes;
use winshell_core::job::{Feed, Input};
use winshell_core::local::sandbox::{Confinement, Mode};
use winshell_core::process::{DRAIN, Exit, Spec};
use winshell_core::tools::host::{Approval, Host};
use winshell_core::tools::jobs::Reader;
use winshell_core::tools::{Error, Result};

/// What goes with a request, and can't be JSON.
type Enclosure = Either3<Pipes, JobReader, Buffer>;
type Request = FnArgs<(String, Option<Enclosure>)>;
pub(super) type Services = ThreadsafeFunction<Request, Promise<String>, Request, Status, false>;

/// The shim's handle on one call.
#[napi]
pub struct Call {
    pub(super) cancel: CancellationToken,
}

#[napi]
impl Call {
    #[napi]
    pub fn cancel(&self) {
        self.cancel.cancel();
    }
}

/// A background job keeps a clone after its call has ended.
#[derive(Clone)]
pub(super) struct Dsh(Arc<Services>);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Answer<T> {
    /// Null when dsh has no such service, or the service has nothing.
    Value(Option<T>),
    Error(String),
}

impl Dsh {
    pub fn new(services: Services) -> Self {
        Self(Arc::new(services))
    }

    async fn ask<T: DeserializeOwned>(
        &self,
        service: &str,
        request: Value,
        enclosure: Option<Enclosure>,
    ) -> Result<Option<T>> {
        Self::answer(service, self.send(service, request, enclosure).await?).await
    }

    async fn send(
        &self,
        service: &str,
        request: Value,
        enclosure: Option<Enclosure>,
    ) -> Result<Promise<String>> {
        let request = (json!([service, request]).to_string(), enclosure);
        self.0.call_async_catch(request.into()).await.map_err(Error::bug)
    }

    async fn answer<T: DeserializeOwned>(
        service: &str,
        sent: Promise<String>,
    ) -> Result<Option<T>> {
        match serde_json::from_str(&sent.await.map_err(Error::bug)?) {
            Ok(Answer::Value(value)) => Ok(value),
            Ok(Answer::Error(message)) => Err(Error::Host(message)),
            Err(_) => Err(Error::Host(format!(
                "dsh gave an unexpected answer to {service}. Update dsh-winshell."
            ))),
        }
    }

    async fn run_piped(self, spec: Spec, has_input: bool, feed: Feed) -> Result<Exit> {
        static CHILDREN: AtomicU32 = AtomicU32::new(0);
        let id = CHILDREN.fetch_add(1, Ordering::Relaxed);
        let Feed { events, inputs, stop, detach } = feed;
        let (pipes, forwarding) = Pipes::to(events);
        let stdin = if has_input { "pipe" } else { "ignore" };
        let request =
            json!({ "id": id, "spec": spec, "stdin": stdin, "graceMs": DRAIN.as_millis() });
        let started = self.send("run", request, Some(Either3::A(pipes.clone()))).await?;
        let stopping = async {
            stop.run_until_cancelled(detach.cancelled()).await;
            self.ask::<Value>("stop", json!({ "id": id }), None).await
        };
        let steering = async {
            let _ = tokio::join!(self.write_inputs(id, inputs), stopping);
            std::future::pending().await
        };
        let running = async {
            // In this order, so that input which made the child exit counts as written.
            let exit = tokio::select! {
                biased;
                never = steering => never,
                exit = Self::answer("run", started) => exit,
            };
            pipes.close();
            exit
        };
        tokio::join!(running, forwarding).0?.ok_or_else(|| {
            Error::Refused(
                "dsh has no subprocess service, so no command can run. Enable its row.".into(),
            )
        })
    }

    async fn write_inputs(&self, id: u32, mut inputs: mpsc::Receiver<Input>) {
        let mut is_closed = false;
        while let Some(Input { bytes, close, written }) = inputs.recv().await {
            let (request, bytes) = (json!({ "id": id, "close": close }), Either3::C(bytes.into()));
            let result = if is_closed {
                Err("its input was closed".into())
            } else {
                let answer = self.ask::<Value>("write", request, Some(bytes)).await;
                answer.map(drop).map_err(|error| format!("it no longer reads its input ({error})"))
            };
            is_closed |= close;
            // The writer may have stopped waiting.
            let _ = written.send(result);
        }
    }
}

impl Host for Dsh {
    fn approve(&self, english: String, chinese: String) -> BoxFuture<'_, Result<Approval>> {
        let answer = self.ask("approve", json!({ "en": english, "zh": chinese }), None);
        answer.map(|answer| Ok(answer?.unwrap_or(Approval::Unavailable))).boxed()
    }

    fn confine(&self, argv: Vec<String>, mode: Mode) -> BoxFuture<'_, Result<Option<Confinement>>> {
        self.ask("confine", json!({ "argv": argv, "mode": mode }), None).boxed()
    }

    fn run(&self, spec: Spec, has_input: bool, feed: Feed) -> BoxFuture<'static, Result<Exit>> {
        self.clone().run_piped(spec, has_input, feed).boxed()
    }

    fn start_job(&self, job: Reader) -> BoxFuture<'_, Result<Option<String>>> {
        let request = json!({ "label": job.label() });
        self.ask("startJob", request, Some(Either3::B(JobReader(job)))).boxed()
    }

    fn shares_console(&self) -> bool {
        true
    }

    fn credential(&self, name: String) -> BoxFuture<'_, Result<Option<SecretString>>> {
        let answer = self.ask::<String>("credential", json!({ "name": name }), None);
        answer.map(|answer| Ok(answer?.map(SecretString::from))).boxed()
    }
}
