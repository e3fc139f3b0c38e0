//! Puts a gateway together from its settings, and starts, reloads and closes it.

use std::path::PathBuf;
use std::sync::Arc;
use std::{fmt, io};

use ig_core::{KeyRing, SecretString};
use ig_mcp::client::UpstreamError;
use ig_mcp::memory::ReplyAllowance;
use ig_privacy::{Privacy, PrivacyBuilder};
use ig_store_traits::StoreError;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;

use crate::audit::{Audit, StdoutCopy};
use crate::caller::token_cache;
use crate::clock::{Clock, ClockedVault};
use crate::config::{Config, ConfigError};
use crate::controls::{Controls, Mode};
use crate::dispatch::Dispatcher;
use crate::mcp::{self, Sessions};
use crate::metrics::Metrics;
use crate::pipeline::{ApprovalIndex, Pipeline, tool_summaries};
use crate::privacy::Redactor;
use crate::server::{self, AdminState, Admins, BodyReader, Port, ServerState, TrustedProxies};
use crate::state::{StateDir, StateError};
use crate::stores::Stores;
use crate::token_list::{Sightings, TokenList};
use crate::upkeep::Upkeep;
use crate::upstream::{Pins, ServerSettings, ServerStarter, Upstreams, explain};
use crate::webhook::Webhook;

/// A running gateway. Clones are handles to the same one.
#[derive(Clone)]
pub struct Gateway {
    dispatcher: Arc<Dispatcher>,
    server: Arc<ServerState>,
    upkeep: Arc<Upkeep>,
    /// For the settings that a reload does not replace.
    started_with: Arc<Config>,
}

/// Why the gateway did not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// A setting cannot work.
    #[error(transparent)]
    Config(#[from] ConfigError),
    /// The tool server failed to start, to complete the handshake or to list its tools.
    #[error("{}", explain(.0))]
    Upstream(UpstreamError),
    /// The audit chain or its anchor cannot be read.
    #[error("cannot use the audit log")]
    Audit(#[from] StoreError),
    /// The state was written with another master key, or cannot be read.
    #[error(transparent)]
    State(#[from] StateError),
}

// With `#[from]`, the error would also be the source, and its text would be shown twice.
impl From<UpstreamError> for StartError {
    fn from(error: UpstreamError) -> Self {
        Self::Upstream(error)
    }
}

impl Gateway {
    /// Finds every mistake that [`start`](Self::start) would, without starting a server or using state.
    ///
    /// ```no_run
    /// # async fn run() -> Result<(), Box<dyn std::error::Error>> {
    /// use ig_gateway::{Config, Gateway};
    ///
    /// Gateway::check(&Config::from_file("gateway.toml".as_ref())?).await?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// Fails on the first invalid setting, and names it.
    pub async fn check(config: &Config) -> Result<(), ConfigError> {
        config.check_addresses().await?;
        prepare(config, Privacy::builder(), None).await?;
        ServerSettings::check_each(config, &state_folders(None)).map_err(|it| config.locate(it))
    }

    /// Starts or connects to the tool servers, performs the handshakes and lists their tools.
    ///
    /// A single server must start successfully now. If there are several, they start in the
    /// background. If the stores have lost writes, the gateway starts, and refuses every call until
    /// [`Stores::recover`].
    ///
    /// ```no_run
    /// # async fn run() -> Result<(), Box<dyn std::error::Error>> {
    /// use ig_gateway::{Config, Gateway, StateDir};
    ///
    /// let mut config = Config::default();
    /// config.upstream.set_command(["mcp-server-git"]);
    /// let state = StateDir::locate()?;
    /// let keys = state.keys_or_generate()?;
    /// let gateway = Gateway::start(config, keys, state.open_stores().await?).await?;
    /// println!("{:?}", gateway.tools());
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// Fails on a mistake in the settings, a lone server that does not work, or unreadable state.
    pub async fn start(
        config: Config,
        keys: KeyRing,
        mut stores: Stores,
    ) -> Result<Self, StartError> {
        let clock = Arc::new(Clock::default());
        stores.vault = Arc::new(ClockedVault { store: stores.vault, clock: Arc::clone(&clock) });
        let (controls, admins) = prepare(&config, vault(&keys, &stores), None).await?;
        stores.warn_of_replaced_ledger();
        let audit = Audit::new(&keys, &stores);
        let limits = config.limits;
        stores.bind_keys(&keys, &audit).await?;
        let copy = if config.audit_to_stdout {
            Some(StdoutCopy::start(audit.clone()).await?)
        } else {
            None
        };

        let admin = AdminState {
            admins,
            keys: keys.clone(),
            stores: stores.clone(),
            audit: audit.clone(),
            token_list: TokenList::new(&keys, &stores),
            limits,
        };
        let redactor = Redactor::default();
        redactor.configure(&config, &keys)?;
        redactor.set_policy(controls.privacy.as_ref().map(|privacy| &privacy.policy));
        let servers = ServerSettings::to_start(&config, &state_folders(stores.folder.clone()))?;
        let records = stores.record_keeper(&keys);
        let webhook = Webhook::new(&config, &records, &redactor)?.map(Arc::new);
        let pins = Pins {
            variants: None,
            store: Arc::clone(&stores.pins),
            audit: audit.clone(),
            webhook: webhook.clone(),
            is_read_only: config.is_trial,
        };
        // After a key rotation, re-encrypt the logins so that the previous key can be retired.
        #[cfg(feature = "oauth")]
        if keys.iter().count() > 1
            && let Err(error) = Box::pin(ig_oauth::reseal(&records)).await
        {
            tracing::warn!("the logins to servers still need the previous master key: {error}");
        }
        let reply_allowance = ReplyAllowance::new(limits.reply_room_bytes);
        let servers = ServerStarter::all(servers, &redactor, &pins, &records, &reply_allowance)?;
        let pipeline = Pipeline {
            tokens: token_cache(&keys, config.limits.token()),
            // Unboxed, its nested futures would exceed the compiler's depth limit in our callers.
            upstreams: Box::pin(Upstreams::start(servers)).await?,
            sightings: Sightings::default(),
            redactor,
            controls: Arc::new(controls).into(),
            allow_roots: config.allow_roots,
            approval_index: ApprovalIndex::new(&records),
            webhook,
            keys,
            stores,
            audit,
            limits,
            reply_allowance,
        };
        let dispatcher = Arc::new(Dispatcher::new(pipeline, config.metrics.then(Metrics::new)));
        let sessions = Arc::new(Sessions::default());
        #[cfg(feature = "signin")]
        let openid = config.openid_provider(&dispatcher.pipeline.keys)?;
        let admin = Arc::new(admin);
        let server = Arc::new(ServerState {
            dispatcher: Arc::clone(&dispatcher),
            sessions: Arc::clone(&sessions),
            #[cfg(feature = "console")]
            console: server::console(&config, Arc::clone(&admin))?,
            admin,
            bodies: BodyReader::new(&limits),
            allowed_origins: config.allowed_origins.clone(),
            proxies: TrustedProxies::new(&config)?,
            has_admin_port: config.admin_listen.is_some(),
            #[cfg(feature = "signin")]
            signin: crate::signin::start(&config, openid.as_ref(), &dispatcher)?,
            #[cfg(feature = "signin")]
            openid,
        });
        let upkeep = Upkeep::start(&dispatcher, sessions, clock, copy);
        let gateway = Self { dispatcher, server, upkeep, started_with: Arc::new(config) };
        let starting = gateway.clone();
        tokio::spawn(async move {
            starting.pipeline().upstreams.settle().await;
            starting.warn_of_unused_rules();
        });
        Ok(gateway)
    }

    /// Applies `config` to the calls that start from now on. If it has a mistake, nothing changes.
    ///
    /// The addresses, origins, proxies, tool servers, webhook, limits, admin tokens, `allow_roots`,
    /// `metrics` and `audit_to_stdout` stay as they were. A server's `include_tools`,
    /// `exclude_tools`, `closed_world` and `privacy` do change.
    ///
    /// # Errors
    ///
    /// Fails on the first invalid setting, and names it.
    pub async fn reload(&self, config: &Config) -> Result<(), ConfigError> {
        let pipeline = self.pipeline();
        let vault = vault(&pipeline.keys, &pipeline.stores);
        let (controls, _) = prepare(config, vault, Some(&pipeline.controls())).await?;
        pipeline.upstreams.select_tools(config).await?;
        pipeline.redactor.configure(config, &pipeline.keys)?;
        pipeline.redactor.set_policy(controls.privacy.as_ref().map(|privacy| &privacy.policy));
        #[cfg(feature = "signin")]
        crate::signin::reload(self.server.signin.as_ref(), config)?;
        pipeline.replace_controls(controls);
        for setting in config.needs_restart_from(&self.started_with) {
            tracing::warn!("{setting} changes only on a restart");
        }
        self.warn_of_unused_rules();
        Ok(())
    }

    /// The names of the tools that the servers have listed so far, except those that are withheld.
    pub fn tools(&self) -> Vec<String> {
        let mut names = Vec::new();
        for server in self.pipeline().upstreams.servers() {
            names.extend(
                server.offer().catalog.served().map(|tool| server.naming.outer(tool.name())),
            );
        }
        names
    }

    /// The checks that a tool call must now pass, in their order.
    pub fn checks(&self) -> Vec<&'static str> {
        let controls = self.pipeline().controls();
        let is_enforcing = controls.mode == Mode::Enforce;
        let all = [
            ("capability token", true),
            ("JWT", controls.auth.is_some()),
            ("revocation", true),
            ("caveats", true),
            ("intent", controls.intent.is_some()),
            ("memory provenance", true),
            ("privacy", controls.privacy.is_some()),
            ("destinations", is_enforcing && controls.rules.have_destinations()),
            ("policy", is_enforcing && controls.policy.is_some()),
            ("budget", true),
            ("audit", true),
        ];
        all.into_iter().filter_map(|(name, is_on)| is_on.then_some(name)).collect()
    }

    /// The gateway's routes, to serve among your own. Call [`close`](Self::close) at the end.
    ///
    /// If a request has a `SocketAddr` extension, it is used as the caller's address.
    ///
    /// ```no_run
    /// # fn run(gateway: ig_gateway::Gateway) {
    /// let routes = axum::Router::new().nest("/tools", gateway.router());
    /// # }
    /// ```
    pub fn router(&self) -> axum::Router {
        server::router(Arc::clone(&self.server), Port::Main)
    }

    /// The admin API and metrics. [`router`](Self::router) has them too, unless
    /// [`Config::admin_listen`] is set.
    pub fn admin_router(&self) -> axum::Router {
        server::router(Arc::clone(&self.server), Port::Admin)
    }

    /// The console, which is among the [admin routes](Self::admin_router).
    #[cfg(feature = "console")]
    pub fn console(&self) -> &ig_console::Console {
        &self.server.console
    }

    /// Serves the [admin routes](Self::admin_router) until the gateway closes.
    pub async fn serve_admin(self, listener: TcpListener) {
        server::serve(&self.server, Port::Admin, listener, self.dispatcher.closing.cancelled())
            .await;
    }

    /// The provider that people sign in with, if `[openid]` and `public_url` are set.
    #[cfg(feature = "signin")]
    pub fn openid(&self) -> Option<&ig_signin::OpenId> {
        self.server.openid.as_ref()
    }

    /// Serves until `shutdown` completes, then finishes the calls in flight and closes.
    pub async fn serve(self, listener: TcpListener, shutdown: impl Future<Output = ()>) {
        let shutdown = async {
            shutdown.await;
            self.dispatcher.closing.cancel();
        };
        server::serve(&self.server, Port::Main, listener, shutdown).await;
        self.close().await;
    }

    /// Serves one client over `input` and `output`. Every message is authenticated with `token`,
    /// which is a capability token or a JWT.
    ///
    /// When `input` ends or `shutdown` completes, it finishes the calls in flight and closes.
    ///
    /// # Errors
    ///
    /// Fails if `input` cannot be read, or `output` cannot be written.
    pub async fn serve_stdio(
        self,
        token: &SecretString,
        input: impl AsyncRead + Unpin,
        output: impl AsyncWrite + Unpin,
        shutdown: impl Future<Output = ()>,
    ) -> io::Result<()> {
        self.pipeline().redactor.add_secrets([token.clone()]).map_err(io::Error::other)?;
        let outcome = mcp::serve_stdio(&self.dispatcher, token, input, output, shutdown).await;
        self.close().await;
        outcome
    }

    /// Ends the sessions with the tool servers, and stops those that the gateway started.
    pub async fn close(&self) {
        let pipeline = self.pipeline();
        self.dispatcher.closing.cancel();
        pipeline.upstreams.close().await;
        if let Err(error) = self.dispatcher.refusals.flush(&pipeline.audit).await {
            tracing::error!("cannot record the count of refusals: {error}");
        }
        self.upkeep.finish(pipeline).await;
    }

    pub(crate) fn count_reload(&self, is_applied: bool) {
        if let Some(metrics) = &self.dispatcher.metrics {
            metrics.reloaded(is_applied);
        }
    }

    pub(crate) fn dispatcher(&self) -> &Dispatcher {
        &self.dispatcher
    }

    fn pipeline(&self) -> &Pipeline {
        &self.dispatcher.pipeline
    }

    fn warn_of_unused_rules(&self) {
        let pipeline = self.pipeline();
        if !pipeline.upstreams.servers().iter().all(|server| server.has_answered()) {
            return;
        }
        let mut names: Vec<_> =
            tool_summaries(&pipeline.upstreams).into_iter().map(|tool| tool.name).collect();
        names.extend(self.started_with.models.keys().map(|name| format!("models/{name}")));
        // If model providers are configured, a grant may be meant for one of the host's own tools.
        let is_for_host = |tools: &&str| {
            let Config { models, tools: rules, .. } = &*self.started_with;
            !models.is_empty() && rules.get(*tools).is_some_and(|rule| !rule.grant.is_empty())
        };
        for tools in pipeline.controls().rules.unused(&names).filter(|it| !is_for_host(it)) {
            tracing::warn!("the rule or grant for {tools:?} matches no tool");
        }
    }
}

async fn prepare(
    config: &Config,
    vault: PrivacyBuilder,
    previous: Option<&Controls>,
) -> Result<(Controls, Admins), ConfigError> {
    let prepared = async {
        config.limits.validate()?;
        Webhook::check(config)?;
        config.check_signin()?;
        config.check_console()?;
        ServerSettings::all(config)?;
        TrustedProxies::new(config)?;
        Ok((Controls::new(config, vault, previous).await?, Admins::new(config)?))
    };
    prepared.await.map_err(|error| config.locate(error))
}

/// The folder of the stores in use, and the one that the environment names.
fn state_folders(in_use: Option<PathBuf>) -> Vec<PathBuf> {
    let located = StateDir::locate().map(|state| state.path().to_owned());
    in_use.into_iter().chain(located).collect()
}

fn vault(keys: &KeyRing, stores: &Stores) -> PrivacyBuilder {
    Privacy::builder().key(keys.clone()).store(Arc::clone(&stores.vault))
}

impl fmt::Debug for Gateway {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gateway").field("tools", &self.tools()).finish_non_exhaustive()
    }
}
