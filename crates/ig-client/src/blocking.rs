//! The client, for programs without an async runtime.
//!
//! ```no_run
//! use ig_client::{ToolCall, blocking};
//!
//! # fn run(token: &str) -> Result<(), ig_client::Error> {
//! let client = ig_client::Client::new("http://127.0.0.1:8080")?.with_token(token)?;
//! let result = blocking::Client::new(client)?.tool_call(ToolCall::new("list_allowed_directories"))?;
//! # Ok(()) }
//! ```

use std::{io, sync::Arc, thread};

use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

use crate::{
    Error, GatewayError, MintRequest, Minted, RenewRequest, Restrictions, RevealRequest, Revealed,
};
use crate::{Tool, ToolCall, ToolResult};

/// Wraps a [`crate::Client`], and waits for each answer.
///
/// Do not call it on a thread that runs async tasks: it would stall them, and tokio panics.
#[derive(Clone, Debug)]
pub struct Client {
    client: crate::Client,
    runtime: Handle,
    /// The runtime's thread stops when the last clone of this is dropped.
    _alive: Arc<oneshot::Sender<()>>,
}

impl Client {
    /// Starts one thread, which notices between calls when the gateway closes a pooled connection.
    ///
    /// # Errors
    ///
    /// The runtime or its thread cannot be started.
    pub fn new(client: crate::Client) -> Result<Self, Error> {
        let start = || -> io::Result<Self> {
            let runtime = Builder::new_current_thread().enable_all().build()?;
            let handle = runtime.handle().clone();
            let (alive, dropped) = oneshot::channel();
            thread::Builder::new()
                .name("ig-client".into())
                .spawn(move || runtime.block_on(dropped))?;
            Ok(Self { client, runtime: handle, _alive: Arc::new(alive) })
        };
        start().map_err(|cause| GatewayError::Unreachable(cause.into()).into())
    }

    /// See [`crate::Client::tool_call`].
    ///
    /// # Errors
    ///
    /// Returns the same errors as the async method.
    pub fn tool_call(&self, call: ToolCall<'_>) -> Result<ToolResult, Error> {
        self.wait(self.client.tool_call(call))
    }

    /// See [`crate::Client::list_tools`].
    ///
    /// # Errors
    ///
    /// Returns the same errors as the async method.
    pub fn list_tools(&self) -> Result<Vec<Tool>, Error> {
        self.wait(self.client.list_tools())
    }

    /// See [`crate::Client::attenuate`]. The two clients share one thread.
    ///
    /// # Errors
    ///
    /// Returns the same errors as the async method.
    pub fn attenuate(&self, restrictions: Restrictions) -> Result<Self, Error> {
        Ok(Self { client: self.client.attenuate(restrictions)?, ..self.clone() })
    }

    /// See [`crate::Client::mint`].
    ///
    /// # Errors
    ///
    /// Returns the same errors as the async method.
    pub fn mint(&self, request: &MintRequest) -> Result<Minted, Error> {
        self.wait(self.client.mint(request))
    }

    /// See [`crate::Client::renew`].
    ///
    /// # Errors
    ///
    /// Returns the same errors as the async method.
    pub fn renew(&self, request: &RenewRequest) -> Result<Minted, Error> {
        self.wait(self.client.renew(request))
    }

    /// See [`crate::Client::revoke`].
    ///
    /// # Errors
    ///
    /// Returns the same errors as the async method.
    pub fn revoke(&self, jti: &str, reason: &str) -> Result<(), Error> {
        self.wait(self.client.revoke(jti, reason))
    }

    /// See [`crate::Client::reveal`].
    ///
    /// # Errors
    ///
    /// Returns the same errors as the async method.
    pub fn reveal(&self, request: &RevealRequest) -> Result<Revealed, Error> {
        self.wait(self.client.reveal(request))
    }

    /// Waits for any other future, such as a [`MemoryStore`](crate::MemoryStore)'s.
    pub fn wait<T>(&self, future: impl Future<Output = T>) -> T {
        self.runtime.block_on(future)
    }
}
