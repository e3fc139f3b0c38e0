use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::time::{Instant, timeout_at};

use super::entry::{BackgroundRefresh, Reservation};
use super::lease::{Lease, Subscription};
use super::state::{PoolState, Startup, renewing};
use super::upkeep;
use crate::client::error::UpstreamError;
use crate::client::observer::Owner;
use crate::client::options::{FOREVER, Options};
use crate::client::pages::all_pages;
use crate::client::request::OutgoingRequest;
use crate::client::server_info::ServerInfo;
use crate::client::tool::ToolList;
use crate::client::transport::Endpoint;
use crate::edge::ClientProfile;
use crate::json::{Fields, Json, RawObject};
use crate::lock::lock;
use crate::message::{ErrorObject, Reply};
use crate::method::{Listing, Method};

/// The sessions with one tool server. Clones share them.
///
/// Callers share one session by default. A caller with an [`Owner`] gets its own if its client
/// takes questions or log messages, and the server could not otherwise say which caller those are
/// for.
///
/// A session that ends is reopened when it is next needed, after a pause if it keeps ending. A
/// request that may have run is never sent again.
///
/// A server that speaks both eras is used in the modern one. Only a legacy client that can be asked
/// questions gets a legacy session with it as well.
///
/// ```no_run
/// use ig_mcp::RawObject;
/// use ig_mcp::client::{HttpEndpoint, Options, SessionPool};
///
/// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
/// let endpoint = HttpEndpoint::new("http://127.0.0.1:3001/mcp")?;
/// let pool = SessionPool::connect(endpoint, Options::default()).await?;
/// let reply = pool.call_tool("echo", &RawObject::parse(r#"{"message":"hello"}"#)?).await?;
/// pool.close().await;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct SessionPool(Arc<PoolState>);

impl SessionPool {
    /// Starts or connects to the server, performs the handshake and lists its tools.
    ///
    /// # Errors
    ///
    /// Fails if any of these fails, or together they take longer than [`Options::start_timeout`].
    pub async fn connect(
        endpoint: impl Into<Endpoint>,
        options: Options,
    ) -> Result<Self, UpstreamError> {
        let state = PoolState::new(endpoint.into(), options);
        state.any_session().await?;
        Ok(Self::with_upkeep(state))
    }

    /// As [`connect`](Self::connect), but in the background. It retries until the server answers.
    ///
    /// # Panics
    ///
    /// Panics if it is called outside a Tokio runtime.
    pub fn start(endpoint: impl Into<Endpoint>, options: Options) -> Self {
        Self::with_upkeep(PoolState::new(endpoint.into(), options))
    }

    fn with_upkeep(state: Arc<PoolState>) -> Self {
        tokio::spawn(upkeep::run(Arc::downgrade(&state)));
        Self(state)
    }

    /// Waits until the first attempt to reach the server has succeeded or failed.
    pub async fn first_attempt(&self) {
        let mut startup = self.0.startup.subscribe();
        // It fails only without a sender, and `self` holds that.
        let _ = startup.wait_for(|startup| *startup == Startup::Attempted).await;
    }

    /// Where the server is.
    pub fn endpoint(&self) -> &Endpoint {
        &self.0.endpoint
    }

    /// What the pool was made with.
    pub fn options(&self) -> &Options {
        &self.0.options
    }

    /// What the server says about itself, or `None` until it has answered.
    pub fn server_info(&self) -> Option<Arc<ServerInfo>> {
        self.0.discovery.info()
    }

    /// The tools that a caller's session last listed. Without an `owner`, those of the shared one.
    ///
    /// They are listed at each handshake, and whenever the server says that they have changed.
    pub fn tools(&self, owner: Option<Owner>) -> Arc<ToolList> {
        self.0.entry_of(owner).listed_tools()
    }

    /// Lists the tools of a caller's session again.
    ///
    /// # Errors
    ///
    /// Fails if the server fails or takes longer than [`Options::timeout`], or if the observer
    /// returns an error.
    pub async fn refresh_tools(&self, owner: Option<Owner>) -> Result<(), UpstreamError> {
        self.0.refresh(&self.0.entry_of(owner), false).await
    }

    /// As [`refresh_tools`](Self::refresh_tools), but waits only until `grace` after the listing
    /// began.
    ///
    /// It joins a listing that is already running, so a server that hangs causes that delay only
    /// once.
    pub async fn refresh_tools_briefly(&self, owner: Option<Owner>, grace: Duration) {
        let entry = self.0.entry_of(owner);
        let refresh = lock(&entry.refresh)
            .get_or_insert_with(|| self.spawn_refresh(entry.clone(), grace))
            .clone();
        let _ = timeout_at(refresh.deadline, refresh.done).await;
    }

    fn spawn_refresh(&self, entry: Reservation, grace: Duration) -> BackgroundRefresh {
        let state = Arc::clone(&self.0);
        let task = tokio::spawn(async move {
            // After a failure, the last list stays in use.
            let _ = state.refresh(&entry, false).await;
            *lock(&entry.refresh) = None;
        });
        let deadline = Instant::now() + grace.min(FOREVER);
        BackgroundRefresh { deadline, done: task.map(drop).boxed().shared() }
    }

    /// Calls a tool in the shared session, as a client that takes only the reply.
    ///
    /// # Errors
    ///
    /// Fails if there is no reply. [`UpstreamError::may_have_run`] says whether it is safe to call
    /// again.
    pub async fn call_tool(
        &self,
        name: &str,
        arguments: &RawObject<'_>,
    ) -> Result<Reply, UpstreamError> {
        let attempt = async || {
            let lease = self.lease(None, &ClientProfile::default()).await?;
            let tools = lease.entry.listed_tools();
            let params = Fields::new().with_string("name", name).with("arguments", arguments);
            let request = OutgoingRequest::new(Method::CallTool, params)
                .with_mirrored(tools.get(name).map(Arc::as_ref), None);
            lease.send(request).reply().await
        };
        renewing(attempt).await
    }

    /// Leases a session for a caller. `owner` is `None` for a caller that cannot be told from
    /// others.
    ///
    /// A new session may list different tools, so check a tool only after this returns.
    ///
    /// ```no_run
    /// use ig_mcp::client::{OutgoingRequest, SessionPool, Step, UpstreamError};
    /// use ig_mcp::{ClientProfile, Fields, Method};
    ///
    /// # async fn example(pool: SessionPool) -> Result<(), UpstreamError> {
    /// let request = OutgoingRequest::new(Method::CallTool, Fields::new().with_string("name", "build"))
    ///     .with_meta(Fields::new().with("progressToken", 1_u64));
    /// let mut exchange = pool.lease(None, &ClientProfile::default()).await?.send(request);
    /// let reply = loop {
    ///     match exchange.next().await? {
    ///         Step::Notification(progress) => println!("{}", progress.params.text()),
    ///         Step::Question(question) => exchange.decline(&question.id),
    ///         Step::Withdrawn(_) => {}
    ///         Step::InputRequired(_) => return Err(UpstreamError::Unanswered),
    ///         Step::Reply(reply) => break reply,
    ///     }
    /// };
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// Fails if no session runs, and none can be opened within [`Options::timeout`].
    pub async fn lease(
        &self,
        owner: Option<Owner>,
        client: &ClientProfile,
    ) -> Result<Lease, UpstreamError> {
        self.0.lease(owner, client, None).await
    }

    /// As [`lease`](Self::lease), for a call of `tool`. A server that speaks both eras may offer
    /// the tool only in the modern one.
    ///
    /// # Errors
    ///
    /// Fails as [`lease`](Self::lease) does.
    pub async fn lease_for_tool(
        &self,
        owner: Option<Owner>,
        client: &ClientProfile,
        tool: &str,
    ) -> Result<Lease, UpstreamError> {
        self.0.lease(owner, client, Some(tool)).await
    }

    /// Fetches every page of a list, and returns the items or the server's error. It uses the
    /// caller's session, since the caller's calls may have created resources there.
    ///
    /// # Errors
    ///
    /// Fails if the server fails, or the list is malformed, endless or too long.
    pub async fn list(
        &self,
        listing: Listing,
        owner: Option<Owner>,
        client: &ClientProfile,
    ) -> Result<Result<Vec<Json<'static>>, ErrorObject>, UpstreamError> {
        let page = async |params: Fields<'static>| {
            let attempt = async || {
                let request = OutgoingRequest::new(listing.method(), params.clone());
                self.lease(owner, client).await?.send(request).reply().await
            };
            renewing(attempt).await
        };
        all_pages(listing, self.0.options.max_reply_bytes, page).await
    }

    /// Subscribes to a resource in the caller's session. The inner error is the server's refusal.
    ///
    /// # Errors
    ///
    /// Fails if the server fails, takes longer than [`Options::timeout`], or has 10,000
    /// subscriptions.
    pub async fn subscribe(
        &self,
        uri: &str,
        owner: Option<Owner>,
        client: &ClientProfile,
    ) -> Result<Result<Subscription, ErrorObject>, UpstreamError> {
        self.0.in_time(async || self.lease(owner, client).await?.subscribe(uri).await).await
    }

    /// Checks that the server answers. An error reply is an answer too.
    ///
    /// # Errors
    ///
    /// Fails if it cannot be reached, or is silent for [`Options::timeout`].
    pub async fn ping(&self) -> Result<(), UpstreamError> {
        let limit = self.0.options.timeout;
        let session = self.0.any_session().await?;
        let reply = tokio::time::timeout(limit, session.ping()).await;
        reply.map_err(|_| UpstreamError::Timeout(limit))?.map(drop)
    }

    /// Ends every session, and waits for each child to stop. Later requests fail.
    ///
    /// Dropping the last clone also stops the children, but does not wait for them.
    pub async fn close(&self) {
        self.0.close().await;
    }
}

impl fmt::Debug for SessionPool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SessionPool").field("endpoint", &self.0.endpoint).finish_non_exhaustive()
    }
}
