//! A server of revision 2026-07-28 or later, for which each request is self-contained.

use std::collections::BTreeSet;
use std::sync::Arc;

use http::{HeaderMap, HeaderName};
use tokio::sync::watch;
use tokio::task::JoinHandle;

use super::listen;
use crate::client::error::UpstreamError;
use crate::client::mirror::header_value;
use crate::client::options::Options;
use crate::client::request::{InputRequired, OutgoingRequest};
use crate::client::server_info::ServerInfo;
use crate::client::session::connection::{Connection, EncodedRequest, accepted};
use crate::edge::ClientProfile;
use crate::json::{Fields, Json, RawObject};
use crate::message::{ErrorObject, Reply, ServerRequest};
use crate::method::{Method, ServerMethod};
use crate::revision::{Era, Revision};
use crate::{header, meta};

pub(crate) struct ModernServer {
    pub(super) connection: Arc<Connection>,
    pub(super) info: Arc<ServerInfo>,
    client_info: RawObject<'static>,
    /// The resources that the server is to report on.
    watched: watch::Sender<BTreeSet<String>>,
}

impl ModernServer {
    pub(super) async fn discover(
        connection: &Arc<Connection>,
        options: &Options,
    ) -> Result<Self, UpstreamError> {
        let ours = Revision::MODERN.name();
        let discovery = || {
            let request = OutgoingRequest::new(Method::Discover, Fields::new());
            encode(connection.new_id(), request, &options.client_info)
        };
        let mut reply = connection.request(discovery()).await?;
        // During a server's upgrade, one replica may refuse the revision that it says is supported.
        if matches!(&reply, Reply::Error(error) if lists_as_supported(error, ours)) {
            reply = connection.request(discovery()).await?;
        }
        let result = accepted(Method::Discover, reply, options)?;
        let result = result.fields();

        let spoken: Vec<String> = result.get_as("supportedVersions").unwrap_or_default();
        if !spoken.iter().any(|revision| revision == ours) {
            return Err(UpstreamError::unavailable(format_args!("it does not speak {ours}")));
        }
        connection.discovery.get_or_init(discovery);
        Ok(Self {
            connection: Arc::clone(connection),
            info: ServerInfo::read(Era::Modern, &result).into(),
            client_info: options.client_info.clone(),
            watched: watch::Sender::default(),
        })
    }

    pub(super) fn spawn_listener(&self) -> JoinHandle<()> {
        let client_info = self.client_info.clone();
        let encode_listen = move |id, params: Fields<'static>| {
            encode(id, OutgoingRequest::new(Method::Listen, params), &client_info)
        };
        let connection = Arc::clone(&self.connection);
        tokio::spawn(listen::follow(connection, self.watched.subscribe(), encode_listen))
    }

    pub(super) fn encode(&self, id: u64, request: OutgoingRequest<'_>) -> EncodedRequest {
        encode(id, request, &self.client_info)
    }

    /// Cancels a request. Over HTTP, closing the connection has already done so.
    pub(super) fn cancel(&self, id: u64) {
        if self.connection.transport.as_http().is_none() {
            self.connection.send_cancellation(id);
        }
    }

    pub(super) fn subscribe(&self, uri: &str) {
        self.watched.send_modify(|uris| {
            uris.insert(uri.into());
        });
    }

    pub(super) fn unsubscribe(&self, uri: &str) {
        self.watched.send_modify(|uris| {
            uris.remove(uri);
        });
    }
}

fn lists_as_supported(error: &ErrorObject, revision: &str) -> bool {
    let fields = error.as_object().fields();
    let supported = fields.get_fields("data").and_then(|it| it.get_as::<Vec<String>>("supported"));
    error.code() == Some(ErrorObject::UNSUPPORTED_VERSION)
        && supported.is_some_and(|names| names.iter().any(|name| name == revision))
}

fn encode(id: u64, request: OutgoingRequest<'_>, client_info: &RawObject<'_>) -> EncodedRequest {
    let headers = headers(&request);
    let OutgoingRequest { method, params, meta: own_meta, client, input, .. } = request;
    let capabilities = client.map(|client| client.capabilities.to_object()).unwrap_or_default();
    let log_level = client.and_then(ClientProfile::least_log_level);
    let envelope = own_meta
        .with_string(meta::VERSION, Revision::MODERN.name())
        .with(meta::CAPABILITIES, capabilities)
        .with(meta::CLIENT_INFO, client_info)
        .with_some(meta::LOG_LEVEL, log_level.map(|level| Json::string(level.name())));
    let params = params
        .with_some("inputResponses", input.and_then(|input| input.responses.as_ref()))
        .with_some("requestState", input.and_then(|input| input.state.as_ref()))
        .with("_meta", envelope);
    EncodedRequest::new(id, method, &params, headers)
}

/// The headers that repeat parts of the request's body.
fn headers(request: &OutgoingRequest<'_>) -> HeaderMap {
    let mut headers = HeaderMap::new();
    for (name, value) in request.headers.into_iter().flatten() {
        if name.as_str().starts_with(header::PARAM) {
            headers.append(name, value.clone());
        }
    }
    if let Some(tool) = request.tool {
        tool.mirrors.write(request.params.get("arguments").unwrap_or(&Json::NULL), &mut headers);
    }
    let mut set = |name, text: &str| {
        if let Some(value) = header_value(text) {
            headers.insert(HeaderName::from_static(name), value);
        }
    };
    set(header::VERSION, Revision::MODERN.name());
    set(header::METHOD, request.method.name());
    if let Some(name) = request.method.named_by().and_then(|key| request.params.get_string(key)) {
        set(header::NAME, &name);
    }
    headers
}

/// What a result asks for, unless it is complete.
pub(super) fn input_required(
    result: &RawObject<'_>,
) -> Result<Option<InputRequired>, UpstreamError> {
    if is_plainly_complete(result.text()) {
        return Ok(None);
    }
    let result = result.fields();
    match result.get_string("resultType").as_deref() {
        None | Some("complete") => return Ok(None),
        Some("input_required") => {}
        Some(_) => return Err(UpstreamError::malformed("its resultType was not asked for")),
    }
    let mut requests = Vec::new();
    for (key, request) in result.get_fields("inputRequests").unwrap_or_default().iter() {
        // No client can answer a request that is not understood.
        requests.push((key.into(), server_request(request).ok_or(UpstreamError::Unanswered)?));
    }
    let state = result.get("requestState").map(|state| state.clone().into_owned());
    Ok(Some(InputRequired { requests, state }))
}

/// A quick check that saves parsing most results a second time. It is true if `resultType` occurs,
/// and every occurrence is `complete`.
fn is_plainly_complete(result: &str) -> bool {
    const KEY: &str = r#""resultType""#;
    let is_complete = |at: usize| {
        let value = result.get(at + KEY.len()..).and_then(|rest| rest.strip_prefix(':'));
        value.is_some_and(|value| value.trim_ascii_start().starts_with(r#""complete""#))
    };
    let mut keys = memchr::memmem::find_iter(result.as_bytes(), KEY).peekable();
    keys.peek().is_some() && keys.all(is_complete)
}

fn server_request(request: &Json<'_>) -> Option<ServerRequest> {
    let fields = Fields::parse(request.text()).ok()?;
    let method = ServerMethod::from_name(&fields.get_string("method")?)?;
    let params = fields.get("params").and_then(|params| RawObject::new(params).ok());
    Some(ServerRequest { method, params: params.unwrap_or_default().into_owned() })
}
