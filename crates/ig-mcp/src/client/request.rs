//! A caller's request, in a form that is the same for every era.

use http::HeaderMap;

use super::tool::Tool;
use crate::edge::ClientProfile;
use crate::json::{Fields, Json, RawObject};
use crate::memory::Claimant;
use crate::message::ServerRequest;
use crate::method::Method;

/// A request on behalf of a caller. Whatever the server's era does not have is left out.
#[derive(Debug)]
#[must_use]
pub struct OutgoingRequest<'a> {
    pub(super) method: Method,
    pub(super) params: Fields<'a>,
    pub(super) meta: Fields<'a>,
    pub(super) client: Option<&'a ClientProfile>,
    pub(super) input: Option<&'a Input>,
    pub(super) tool: Option<&'a Tool>,
    pub(super) headers: Option<&'a HeaderMap>,
    pub(super) claimant: Claimant,
}

/// A server's reply that asks for the request again, with answers.
#[derive(Debug)]
#[non_exhaustive]
pub struct InputRequired {
    /// The server's questions, each with the key to use for its answer.
    pub requests: Vec<(String, ServerRequest)>,
    /// The server's state, which must be sent back unchanged.
    pub state: Option<Json<'static>>,
}

/// What a request adds when it is repeated after [`InputRequired`].
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Input {
    /// The answers, by their keys.
    pub responses: Option<RawObject<'static>>,
    /// The server's state.
    pub state: Option<Json<'static>>,
}

impl Input {
    /// The answers to a server's requests, and the state that came with those.
    pub fn new(responses: Option<RawObject<'static>>, state: Option<Json<'static>>) -> Self {
        Self { responses, state }
    }
}

impl<'a> OutgoingRequest<'a> {
    /// A request from a client that takes only the reply. `params` must have no `_meta`.
    pub fn new(method: Method, params: Fields<'a>) -> Self {
        Self {
            method,
            params,
            meta: Fields::new(),
            client: None,
            input: None,
            tool: None,
            headers: None,
            claimant: None,
        }
    }

    /// Sets its `_meta`. MCP's own keys are dropped, and any progress token asks for progress.
    pub fn with_meta(self, meta: Fields<'a>) -> Self {
        Self { meta, ..self }
    }

    /// Says what its client can be asked and told while it runs.
    pub fn with_client(self, client: &'a ClientProfile) -> Self {
        Self { client: Some(client), ..self }
    }

    /// Sets whom a large reply's memory counts against, so that callers are served fairly.
    pub fn with_claimant(self, claimant: Claimant) -> Self {
        Self { claimant, ..self }
    }

    /// Adds the answers to an earlier [`InputRequired`].
    pub fn with_input(self, input: &'a Input) -> Self {
        Self { input: Some(input), ..self }
    }

    /// Sets its `Mcp-Param-*` headers. Those that `tool` calls for are made from the arguments, and
    /// any others in `headers` are passed on, as MCP asks of a proxy.
    pub fn with_mirrored(self, tool: Option<&'a Tool>, headers: Option<&'a HeaderMap>) -> Self {
        Self { tool, headers, ..self }
    }
}
