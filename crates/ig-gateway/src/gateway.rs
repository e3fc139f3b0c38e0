use std::{fmt, sync::Arc};

use ig_core::{KeyRing, SecretString};
use ig_store_traits::{CounterStore, RevocationStore};
use tokio::net::TcpListener;

use crate::pipeline::Pipeline;
use crate::upstream::Upstream;
use crate::{Config, ConfigError, UpstreamError, server};

/// A running gateway. Clones are handles to the same one.
#[derive(Clone)]
pub struct Gateway(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) pipeline: Pipeline,
    pub(crate) admin_token: Option<SecretString>,
    pub(crate) allowed_origins: Vec<String>,
}

/// Where the gateway keeps its state. Any store that implements every trait converts into it.
#[derive(Clone)]
#[non_exhaustive]
pub struct Stores {
    /// What tokens have spent.
    pub counters: Arc<dyn CounterStore>,
    /// Which tokens were revoked.
    pub revocations: Arc<dyn RevocationStore>,
}

/// Why the gateway did not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// A setting cannot work.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// The tool server did not start, shake hands or list its tools.
    #[error(transparent)]
    Upstream(#[from] UpstreamError),
}

impl Gateway {
    /// The checks that every tool call goes through, in their order.
    pub const CHECKS: &[&str] =
        &["capability token", "revocation", "caveats", "memory provenance", "budget"];

    /// Starts or reaches the tool server, shakes hands with it and lists its tools.
    pub async fn start(config: Config, keys: KeyRing, stores: Stores) -> Result<Self, StartError> {
        let Config { upstream, limits, admin_token, allowed_origins, .. } = config;
        limits.validate()?;
        if admin_token.as_ref().is_some_and(|token| token.expose().trim().is_empty()) {
            return Err(ConfigError::invalid("admin_token", "must not be blank").into());
        }
        let upstream = Upstream::start(&upstream, limits.reply_bytes).await?;
        let pipeline = Pipeline { keys, stores, limits, upstream };
        Ok(Self(Arc::new(Shared { pipeline, admin_token, allowed_origins })))
    }

    /// The names of the tools that the server listed at start-up.
    pub fn tools(&self) -> &[String] {
        self.0.pipeline.upstream.tools().as_slice()
    }

    /// The gateway's routes, to serve among your own. Call [`close`](Self::close) at the end.
    pub fn router(&self) -> axum::Router {
        server::router(self.clone())
    }

    /// Serves until `shutdown` completes, then finishes the calls in flight and closes.
    pub async fn serve(self, listener: TcpListener, shutdown: impl Future<Output = ()>) {
        server::serve(self.router(), listener, &self.0.pipeline.limits, shutdown).await;
        self.close().await;
    }

    /// Ends the session with the tool server, and stops it if the gateway started it.
    pub async fn close(&self) {
        self.0.pipeline.upstream.close().await;
    }
}

impl<S: CounterStore + RevocationStore + 'static> From<S> for Stores {
    fn from(store: S) -> Self {
        let store = Arc::new(store);
        Self { counters: store.clone(), revocations: store }
    }
}

impl fmt::Debug for Gateway {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gateway").field("tools", &self.tools()).finish_non_exhaustive()
    }
}

impl fmt::Debug for Stores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stores").finish_non_exhaustive()
    }
}
