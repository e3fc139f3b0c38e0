//! The tool server: one shared session, which is opened again when it ends.

mod error;
mod http;
mod message;
mod process;
mod session;
mod stdio;
mod tools;

use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::json;
use tokio::{sync::Mutex, time::timeout};

use crate::pipeline::Recorded;
use crate::privacy::Redactor;
use crate::{ConfigError, StartError, UpstreamConfig};
pub use error::UpstreamError;
use http::HttpEndpoint;
use message::Reply;
use session::{Endpoint, Session};
use tools::Catalog;
pub(crate) use tools::{Tool, ToolPage};

/// How long a failure to reopen the session stands before the next attempt.
const REOPEN_PAUSE: Duration = Duration::from_secs(1);

/// A server whose tool list has more pages than this is taken to be looping.
const MAX_TOOL_PAGES: usize = 1000;

pub(crate) struct Upstream {
    opener: Arc<Opener>,
    state: Arc<Mutex<State>>,
    call_timeout: Duration,
    catalog: RwLock<Arc<Catalog>>,
}

struct Opener {
    endpoint: Endpoint,
    reply_limit: usize,
    start_timeout: Duration,
}

enum State {
    Open(Arc<Session>),
    Failed(Instant, UpstreamError),
    Closed,
}

impl Upstream {
    pub(crate) async fn start(
        config: &UpstreamConfig,
        reply_limit: usize,
        log_redactor: Redactor,
    ) -> Result<Self, StartError> {
        let (call_timeout, start_timeout) = timeouts(config)?;
        let opener =
            Opener { endpoint: endpoint(config, log_redactor)?, reply_limit, start_timeout };

        let session = opener.open().await?;
        let catalog = Arc::new(catalog(&session, start_timeout).await?).into();
        let state = Arc::new(Mutex::new(State::Open(session)));
        Ok(Self { opener: Arc::new(opener), state, call_timeout, catalog })
    }

    /// Fails on the settings that [`start`](Self::start) would fail on, except for there being none.
    pub(crate) fn check(config: &UpstreamConfig) -> Result<(), ConfigError> {
        match timeouts(config).and_then(|_| endpoint(config, Redactor::default())) {
            Err(ConfigError::NoToolServer) => Ok(()),
            outcome => outcome.map(drop),
        }
    }

    pub(crate) fn catalog(&self) -> Arc<Catalog> {
        Arc::clone(&self.catalog.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// Takes note of the tools on a page that is about to be shown.
    pub(crate) fn learn(&self, tools: &[Tool<'_>]) {
        let mut catalog = self.catalog.write().unwrap_or_else(PoisonError::into_inner);
        for tool in tools {
            if !catalog.has(tool) {
                Arc::make_mut(&mut catalog).add(tool);
            }
        }
    }

    /// Fails unless the server answers. An error is an answer too.
    pub(crate) async fn ping(&self) -> Result<(), UpstreamError> {
        self.request("ping", &json!({})).await.map(drop)
    }

    /// The only way to run a tool.
    pub(crate) async fn call_tool(&self, call: &Recorded<'_>) -> Result<Reply, UpstreamError> {
        self.request("tools/call", &call.params()).await
    }

    pub(crate) async fn list_tools(&self, cursor: Option<&str>) -> Result<Reply, UpstreamError> {
        self.request("tools/list", &page_params(cursor)).await
    }

    pub(crate) async fn close(&self) {
        let state = std::mem::replace(&mut *self.state.lock().await, State::Closed);
        if let State::Open(session) = state {
            session.close().await;
        }
    }

    async fn request(&self, method: &str, params: &impl Serialize) -> Result<Reply, UpstreamError> {
        let attempt =
            async || self.session().await?.request(method, params, self.call_timeout).await;
        match attempt().await {
            // The server did not take the request, so this is no repeat.
            Err(UpstreamError::SessionEnded) => attempt().await,
            outcome => outcome,
        }
    }

    async fn session(&self) -> Result<Arc<Session>, UpstreamError> {
        let current_or_new = async {
            let mut state = Arc::clone(&self.state).lock_owned().await;
            match &*state {
                State::Open(session) if !session.has_ended() => return Ok(Arc::clone(session)),
                State::Failed(at, error) if at.elapsed() < REOPEN_PAUSE => {
                    return Err(error.clone());
                }
                State::Closed => return Err(unavailable("the gateway is shutting down")),
                _ => {}
            }
            // A task of its own finishes the start even if this caller gives up.
            let opener = Arc::clone(&self.opener);
            let reopening = tokio::spawn(async move {
                let opened = opener.open().await.map_err(|error| match error.may_have_run() {
                    true => unavailable(format_args!("its handshake failed ({error})")),
                    false => error,
                });
                *state = match opened.clone() {
                    Ok(session) => State::Open(session),
                    Err(error) => State::Failed(Instant::now(), error),
                };
                opened
            });
            reopening.await.map_err(unavailable)?
        };
        let session = timeout(self.call_timeout, current_or_new).await;
        session.map_err(|_| unavailable("it is still starting"))?
    }
}

impl Opener {
    async fn open(&self) -> Result<Arc<Session>, UpstreamError> {
        let opened =
            timeout(self.start_timeout, Session::open(&self.endpoint, self.reply_limit)).await;
        opened.map_err(|_| UpstreamError::Timeout(self.start_timeout))?.map(Arc::new)
    }
}

/// For a call, and for starting.
fn timeouts(config: &UpstreamConfig) -> Result<(Duration, Duration), ConfigError> {
    let duration = |setting, millis| match millis {
        0 => Err(ConfigError::invalid(setting, "must be more than zero")),
        _ => Ok(Duration::from_millis(millis)),
    };
    Ok((
        duration("upstream.timeout_ms", config.timeout_ms)?,
        duration("upstream.start_timeout_ms", config.start_timeout_ms)?,
    ))
}

fn endpoint(config: &UpstreamConfig, log_redactor: Redactor) -> Result<Endpoint, ConfigError> {
    match (&config.url, config.command.as_slice()) {
        (None, []) => Err(ConfigError::NoToolServer),
        (None, command) => Ok(Endpoint::Command(command.to_vec(), log_redactor)),
        (Some(url), []) => {
            Ok(Endpoint::Http(HttpEndpoint::new(url, config.auth_header.as_ref())?.into()))
        }
        (Some(_), _) => Err(ConfigError::invalid("upstream", "set `url` or `command`, not both")),
    }
}

async fn catalog(session: &Arc<Session>, limit: Duration) -> Result<Catalog, UpstreamError> {
    let (mut catalog, mut cursor) = (Catalog::default(), None);
    for _ in 0..MAX_TOOL_PAGES {
        let reply = session.request("tools/list", &page_params(cursor.as_deref()), limit).await?;
        let result =
            reply.map_err(|error| unavailable(format_args!("tools/list failed: {error}")))?;
        let page = ToolPage::read(&result)?;
        page.tools.iter().for_each(|tool| catalog.add(tool));
        cursor = page.next_cursor.filter(|cursor| !cursor.is_empty());
        if cursor.is_none() {
            return Ok(catalog);
        }
    }
    Err(UpstreamError::malformed("tools/list never reaches a last page"))
}

fn page_params(cursor: Option<&str>) -> serde_json::Value {
    cursor.map_or_else(|| json!({}), |cursor| json!({"cursor": cursor}))
}

fn unavailable(cause: impl ToString) -> UpstreamError {
    UpstreamError::Unavailable(cause.to_string())
}
