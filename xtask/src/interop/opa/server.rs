//! A real `opa` on loopback, which ends with its handle.

use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use ig_client::transport::http::{Method, Request, StatusCode};
use ig_client::transport::{HttpTransport, Transport};
use serde::Deserialize;
use tokio::time::{sleep, timeout};

use crate::interop::process::KillOnDrop;
use crate::output;

/// Rego's meaning changes between releases, and this is the one that the manual names.
const RELEASE: &str = "1.22";
const PATIENCE: Duration = Duration::from_secs(60);

/// Puts many inputs to the policy in one request. An undefined decision gives an empty list.
const BATCH: &str = "package batch
reasons := [reason |
    some one in input
    reason := [r | r := data.intentgate.policy.decision.reason with input as one]
]";

/// What a policy's `result` is for one input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Value(String),
    /// This is no denial: `not` or a default can turn it into a yes.
    Undefined,
    Error,
}

pub(super) struct Opa {
    url: String,
    client: HttpTransport,
    _process: KillOnDrop,
}

impl Opa {
    pub(super) async fn start() -> Result<Self> {
        let version = output(Command::new("opa").arg("version")).with_context(|| {
            format!(
                "opa {RELEASE} must be on the PATH; docs/contributing/checks.md says how to get it"
            )
        })?;
        let version = version.lines().next().unwrap_or_default();
        ensure!(
            version.starts_with(&format!("Version: {RELEASE}.")),
            "opa {RELEASE} is needed, but the one on the PATH says `{version}`"
        );

        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
        let mut server = Command::new("opa");
        server.args(["run", "--server", "--skip-version-check", "--log-level", "error"]);
        server.args(["--addr", &address]).stdin(Stdio::null()).stdout(Stdio::null());
        let url = format!("http://{address}");
        let client = HttpTransport::for_url(&url.parse()?)?;
        let opa = Self { url, client, _process: KillOnDrop(server.spawn()?) };

        let deadline = Instant::now() + PATIENCE;
        while opa.send(Method::PUT, "policies/batch", BATCH.into()).await.is_err() {
            ensure!(Instant::now() < deadline, "opa did not start");
            sleep(Duration::from_millis(50)).await;
        }
        Ok(opa)
    }

    /// Makes `policy` the one that is evaluated, and says whether OPA takes it.
    pub(super) async fn load(&self, policy: &str) -> Result<bool> {
        let (status, body) = self.send(Method::PUT, "policies/case", policy.into()).await?;
        match status {
            StatusCode::OK => Ok(true),
            StatusCode::BAD_REQUEST => Ok(false),
            _ => bail!("opa answered {status}: {body}"),
        }
    }

    /// What each input gives under OPA's defaults, where a builtin that fails is undefined.
    pub(super) async fn evaluate(&self, inputs: &[&str]) -> Result<Vec<Outcome>> {
        if let Some(outcomes) = self.query(inputs, "").await? {
            return Ok(outcomes);
        }
        if inputs.len() == 1 {
            return Ok(vec![Outcome::Error]);
        }
        // One error spoils the whole batch.
        let (first, second) = inputs.split_at(inputs.len() / 2);
        let mut outcomes = Box::pin(self.evaluate(first)).await?;
        outcomes.extend(Box::pin(self.evaluate(second)).await?);
        Ok(outcomes)
    }

    /// Whether a builtin fails on `input`, which OPA reports only when it is asked to.
    pub(super) async fn hides_an_error(&self, input: &str) -> Result<bool> {
        Ok(self.query(&[input], "?strict-builtin-errors=true").await?.is_none())
    }

    /// Gives `None` if the evaluation fails.
    async fn query(&self, inputs: &[&str], options: &str) -> Result<Option<Vec<Outcome>>> {
        #[derive(Deserialize)]
        struct Answer {
            result: Vec<Vec<String>>,
        }

        let path = format!("data/batch/reasons{options}");
        let request = format!(r#"{{"input":[{}]}}"#, inputs.join(","));
        let (status, body) = self.send(Method::POST, &path, request).await?;
        if status.is_server_error() {
            return Ok(None);
        }
        let answer: Answer = serde_json::from_str(&body).context(body)?;
        ensure!(answer.result.len() == inputs.len(), "opa left out some answers");
        let outcome = |mut reason: Vec<_>| reason.pop().map_or(Outcome::Undefined, Outcome::Value);
        Ok(Some(answer.result.into_iter().map(outcome).collect()))
    }

    async fn send(&self, method: Method, path: &str, body: String) -> Result<(StatusCode, String)> {
        let request = Request::builder().method(method).uri(format!("{}/v1/{path}", self.url));
        let response = timeout(PATIENCE, self.client.send(request.body(body.into())?)).await?;
        let response = response.map_err(anyhow::Error::from_boxed)?;
        Ok((response.status(), String::from_utf8(response.body().to_vec())?))
    }
}
