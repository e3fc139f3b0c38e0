use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::{fmt, time::Duration};

use bytes::Bytes;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method, Request, Response};
use ig_capability::{Limits, Restrictions, Token};
use ig_core::{ErrorCode, SecretString, strict::Object};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::gateway_kind::{self, GatewayKind};
use crate::model_names::ModelNames;
use crate::transport::{self, HttpTransport, Transport};
use crate::{Error, GatewayError, RpcError, ToolCall, ToolResult};

/// The client sets no limit on a token's size. The gateway enforces its own.
const ANY_SIZE: Limits = Limits { bytes: usize::MAX, caveats: usize::MAX };

/// How much of a reply that is not JSON an error quotes.
const MAX_QUOTED_BYTES: usize = 500;

/// A connection to one gateway. Clones share its pool of connections.
///
/// ```
/// use ig_client::{Client, ToolCall};
///
/// # async fn run(token: String) -> Result<(), ig_client::Error> {
/// let client = Client::new("http://127.0.0.1:8080")?.with_token(&token)?;
/// let result = client.tool_call(ToolCall::new("list_allowed_directories")).await?;
/// println!("{}", result.text());
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Client {
    base_url: Arc<str>,
    authorization: Option<HeaderValue>,
    /// The credential, if it is a capability token.
    token: Option<Arc<Token>>,
    pub(crate) gateway: GatewayKind,
    pub(crate) model_names: Arc<ModelNames>,
    timeout: Duration,
    transport: Arc<dyn Transport>,
    next_id: Arc<AtomicI64>,
}

impl Client {
    /// How long a request may take unless [`with_timeout`](Self::with_timeout) says otherwise.
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

    /// A client for the gateway at `url`, such as `http://127.0.0.1:8080`.
    ///
    /// # Errors
    ///
    /// The URL is not a plain `http` or `https` one, or it is `https` and the system has no
    /// certificate authorities.
    pub fn new(url: &str) -> Result<Self, Error> {
        Self::with_transport(url, HttpTransport::for_url(&transport::parse_url(url)?)?)
    }

    /// A client that sends its requests through `transport`.
    ///
    /// # Errors
    ///
    /// The URL is not `http` or `https`, or it has a query or a password.
    pub fn with_transport(url: &str, transport: impl Transport + 'static) -> Result<Self, Error> {
        let url = transport::parse_url(url)?;
        if url.query().is_some() {
            return Err(Error::invalid_input("the gateway's URL must not have a query"));
        }
        Ok(Self {
            base_url: url.to_string().trim_end_matches('/').into(),
            authorization: None,
            token: None,
            gateway: GatewayKind::default(),
            model_names: Arc::default(),
            timeout: Self::DEFAULT_TIMEOUT,
            transport: Arc::new(transport),
            next_id: Arc::new(AtomicI64::new(1)),
        })
    }

    /// Presents this capability token or JWT, or for the admin calls this admin token. It takes
    /// text or a [`Token`]. White space around it is dropped.
    ///
    /// # Errors
    ///
    /// The credential holds a control character.
    pub fn with_token(self, token: impl Into<SecretString>) -> Result<Self, Error> {
        let credential = token.into();
        let bearer = credential.expose().trim();
        let authorization = transport::secret_header(["Bearer ", bearer].concat().into())?;
        let token = Token::decode_within(bearer, ANY_SIZE).ok().map(Arc::new);
        Ok(Self { authorization: Some(authorization), token, ..self })
    }

    /// Makes a client for a sub-agent, whose token is this one's under more `restrictions`. The
    /// gateway is not asked, and the two clients share their connections.
    ///
    /// ```
    /// # use ig_client::{Client, Restrictions};
    /// # fn run(client: Client) -> Result<(), ig_client::Error> {
    /// let sub_agent = client.attenuate(Restrictions::new().allow_tools(["read_*"]).max_calls(3))?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// This client has no capability token, or the restrictions are empty or have a mistake.
    #[doc(alias = "delegate", alias = "sub_agent")]
    pub fn attenuate(&self, restrictions: Restrictions) -> Result<Self, Error> {
        let Some(token) = self.token() else {
            return Err(Error::invalid_input("only a capability token can be narrowed"));
        };
        self.clone().with_token(token.attenuate(restrictions).map_err(Error::invalid_input)?)
    }

    /// Returns the client's capability token, to pass on or revoke. It is `None` for a JWT.
    pub fn token(&self) -> Option<&Token> {
        self.token.as_deref()
    }

    /// Sets which gateway implementation this client talks to. Set it when sending citations to the
    /// Go gateway.
    #[must_use]
    pub fn with_gateway(self, gateway: GatewayKind) -> Self {
        Self { gateway, ..self }
    }

    /// Limits each request, from connecting to the reply's last byte.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Calls a tool, without retrying. The name may be the gateway's, or one that
    /// [`list_tools`](Self::list_tools) returned.
    ///
    /// # Errors
    ///
    /// The gateway refused the call or gave no answer, or the call could not be sent. A failure
    /// that the tool itself reports is a result with [`is_error`](ToolResult::is_error) set.
    pub async fn tool_call(&self, call: ToolCall<'_>) -> Result<ToolResult, Error> {
        let call = call.renamed(|name| self.model_names.gateway_name(name));
        let body = call.body(|| self.next_id())?;
        let headers = call.headers(self.gateway).await?;
        if self.token().is_some_and(gateway_kind::has_zero_max_calls) {
            self.require_igctl("a token whose max_calls is zero").await?;
        }
        self.rpc(headers, body).await
    }

    pub(crate) fn next_id(&self) -> i64 {
        self.next_id.fetch_add(1, Ordering::Relaxed)
    }

    /// Posts a JSON-RPC request, and returns its result.
    pub(crate) async fn rpc<T: DeserializeOwned>(
        &self,
        headers: HeaderMap,
        body: String,
    ) -> Result<T, Error> {
        #[derive(Deserialize)]
        struct RpcReply<T> {
            result: Option<Object<T>>,
            error: Option<RpcError>,
        }

        let response = self.send(Method::POST, "/v1/mcp", headers, body).await?;
        let reply: RpcReply<T> = parse(&response)?;
        if let Some(error) = reply.error {
            return Err(with_retry_after(error.into(), retry_after(&response)));
        }
        match reply.result {
            Some(Object(result)) => Ok(result),
            None => Err(GatewayError::malformed("it has neither a result nor an error").into()),
        }
    }

    /// Fails unless the gateway is known to be `igctl`. `what` describes a value that the Go
    /// gateway would treat as no limit.
    pub(crate) async fn require_igctl(&self, what: &str) -> Result<(), Error> {
        let is_igctl = match self.gateway {
            GatewayKind::Igctl => true,
            GatewayKind::Go => false,
            GatewayKind::Unknown => self.says_it_is_igctl().await?,
        };
        if is_igctl {
            return Ok(());
        }
        Err(Error::InvalidInput(format!(
            "{what} was not sent, because the Go gateway reads it as no limit; if this gateway is \
             igctl, say so with Client::with_gateway"
        )))
    }

    async fn says_it_is_igctl(&self) -> Result<bool, Error> {
        #[derive(Deserialize)]
        struct Health {
            server: String,
        }

        match self.send(Method::GET, "/healthz", HeaderMap::new(), String::new()).await {
            Ok(response) => Ok(parse(&response).is_ok_and(|Health { server }| server == "igctl")),
            // A proxy in front of the gateway may not forward this route.
            Err(Error::Gateway(GatewayError::Status { status: ..500, .. })) => Ok(false),
            Err(outage) => Err(outage),
        }
    }

    /// Posts to an admin route.
    pub(crate) async fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        request: &impl Serialize,
    ) -> Result<T, Error> {
        let body = serde_json::to_string(request).map_err(Error::invalid_input)?;
        Ok(parse(&self.send(Method::POST, path, HeaderMap::new(), body).await?)?)
    }

    /// Posts to an admin route whose reply only confirms.
    pub(crate) async fn command(&self, path: &str, request: &impl Serialize) -> Result<(), Error> {
        #[derive(Deserialize)]
        struct Confirmation {
            ok: bool,
        }

        let Confirmation { ok } = self.post(path, request).await?;
        if ok { Ok(()) } else { Err(GatewayError::unconfirmed().into()) }
    }

    /// Reads from an admin route.
    pub(crate) async fn get<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &impl Serialize,
    ) -> Result<T, Error> {
        let path =
            format!("{path}?{}", serde_urlencoded::to_string(query).map_err(Error::invalid_input)?);
        Ok(parse(&self.send(Method::GET, &path, HeaderMap::new(), String::new()).await?)?)
    }

    async fn send(
        &self,
        method: Method,
        path: &str,
        mut headers: HeaderMap,
        body: String,
    ) -> Result<Response<Bytes>, Error> {
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        if let Some(authorization) = &self.authorization {
            headers.insert(AUTHORIZATION, authorization.clone());
        }
        let request = Request::builder().method(method).uri([&self.base_url, path].concat());
        let mut request = request.body(body.into()).map_err(Error::invalid_input)?;
        *request.headers_mut() = headers;

        let response = tokio::time::timeout(self.timeout, self.transport.send(request))
            .await
            .map_err(|_| GatewayError::Timeout(self.timeout))?
            .map_err(GatewayError::Unreachable)?;
        if response.status().is_success() { Ok(response) } else { Err(failure(&response).into()) }
    }
}

fn parse<T: DeserializeOwned>(response: &Response<Bytes>) -> Result<T, GatewayError> {
    let Object(reply) = serde_json::from_slice(response.body()).map_err(GatewayError::malformed)?;
    Ok(reply)
}

fn failure(response: &Response<Bytes>) -> GatewayError {
    #[derive(Deserialize)]
    struct ErrorReply {
        error: String,
    }

    let message = match parse(response) {
        Ok(ErrorReply { error }) => error,
        Err(_) => {
            let start = response.body().slice(..response.body().len().min(MAX_QUOTED_BYTES));
            String::from_utf8_lossy(&start).into_owned()
        }
    };
    let status = response.status().as_u16();
    GatewayError::Status { status, message, retry_after: retry_after(response) }
}

/// Uses a `Retry-After` header to classify an error as a rate limit or an outage. A refusal is
/// returned unchanged.
fn with_retry_after(error: Error, retry_after: Option<Duration>) -> Error {
    if retry_after.is_none() {
        return error;
    }
    match error {
        Error::Protocol(error) if error.code == ErrorCode::RateLimited.code() => {
            Error::RateLimited { error, retry_after }
        }
        Error::Protocol(error) | Error::Unavailable { error, .. } => {
            Error::Unavailable { error, retry_after }
        }
        verdict => verdict,
    }
}

fn retry_after(response: &Response<Bytes>) -> Option<Duration> {
    ig_http::retry_after(response.headers()).map(Duration::from_secs)
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("url", &self.base_url)
            .field("gateway", &self.gateway)
            .field("timeout", &self.timeout)
            .finish_non_exhaustive()
    }
}
