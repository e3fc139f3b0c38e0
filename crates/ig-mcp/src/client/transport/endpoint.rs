//! Where a server is, or how to start it.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use http::{HeaderMap, HeaderName, Uri};
use ig_core::SecretString;
use ig_http::{HttpTransport, InvalidInput};
use ig_sandbox::Sandbox;

use super::authorizer::Authorizer;
use super::environment::Inherit;

/// How to reach a tool server. Make one from a [`Command`] or an [`HttpEndpoint`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Endpoint {
    /// Each session is a child process.
    Stdio(Command),
    /// The server is behind Streamable HTTP, or the older HTTP+SSE transport.
    Http(Box<HttpEndpoint>),
}

/// A program that speaks MCP on its standard input and output.
///
/// It runs in a process group of its own, which is stopped with it, and its log is copied to
/// standard error. On Linux, starting it makes this process non-dumpable, so that the child cannot
/// read this one's environment or memory through `/proc`.
///
/// ```
/// use ig_mcp::client::Command;
///
/// let mut command = Command::new("npx", ["-y", "@modelcontextprotocol/server-filesystem", "."]);
/// command.env.push(("LOG_LEVEL".into(), "warn".into()));
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Command {
    /// The program's name or path.
    pub program: String,
    /// Its arguments.
    pub arguments: Vec<String>,
    /// Its environment variables, besides those that it inherits.
    pub env: Vec<(String, SecretString)>,
    /// Which variables it inherits.
    pub inherit: Inherit,
    /// The folder to run it in, if not the current one.
    pub folder: Option<PathBuf>,
    /// On Linux, whether it keeps those of root's capabilities that let it read other processes.
    pub keep_capabilities: bool,
    /// What it is confined to. If that cannot be enforced, it does not start.
    pub sandbox: Option<Sandbox>,
}

/// The URL of a server, and the headers that go with every request to it.
///
/// ```
/// let mut endpoint = ig_mcp::client::HttpEndpoint::new("http://127.0.0.1:3001/mcp")?;
/// endpoint.set_header("Authorization", "Bearer key")?;
/// # Ok::<(), ig_mcp::client::InvalidEndpoint>(())
/// ```
#[derive(Clone)]
pub struct HttpEndpoint {
    pub(super) url: Uri,
    /// These override any header of the same name in a request.
    pub(super) headers: HeaderMap,
    pub(super) client: HttpTransport,
    authorities: Option<Arc<[u8]>>,
    pub(super) authorizer: Option<Arc<dyn Authorizer>>,
}

/// Why an [`HttpEndpoint`] cannot be used. The message quotes neither a URL nor a header.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidEndpoint {
    /// The URL is wrong, or TLS cannot be set up for it.
    #[error(transparent)]
    Url(InvalidInput),
    /// The certificates of a private authority cannot be used.
    #[error(transparent)]
    Authorities(InvalidInput),
    /// A header's name or value has a character that HTTP does not allow.
    #[error("it is not a valid header")]
    Header,
}

impl Endpoint {
    /// Whether the server is a child of this process.
    pub fn is_child(&self) -> bool {
        matches!(self, Self::Stdio(_))
    }

    pub(crate) fn authorizer(&self) -> Option<&dyn Authorizer> {
        match self {
            Self::Stdio(_) => None,
            Self::Http(endpoint) => endpoint.authorizer.as_deref(),
        }
    }

    /// The login that a new session would run under, if there is one.
    pub(crate) async fn login(&self) -> Option<u64> {
        Some(self.authorizer()?.credential().await.ok()??.login)
    }
}

impl Command {
    /// A command that inherits only the basic variables of `Inherit::Everyday`.
    pub fn new(
        program: impl Into<String>,
        arguments: impl IntoIterator<Item: Into<String>>,
    ) -> Self {
        Self {
            program: program.into(),
            arguments: arguments.into_iter().map(Into::into).collect(),
            env: Vec::new(),
            inherit: Inherit::Everyday,
            folder: None,
            keep_capabilities: false,
            sandbox: None,
        }
    }
}

impl HttpEndpoint {
    /// A server at an `http` or `https` URL. It is reached through the proxy that the environment
    /// names, and its 307 and 308 redirects are followed within its origin.
    ///
    /// # Errors
    ///
    /// Fails if the URL is malformed or holds a user name or password, or if it is `https` and the
    /// system has no certificate authorities.
    pub fn new(url: &str) -> Result<Self, InvalidEndpoint> {
        let url = ig_http::parse_url(url).map_err(InvalidEndpoint::Url)?;
        let client = HttpTransport::for_url(&url).map_err(InvalidEndpoint::Url)?;
        Ok(Self { url, headers: HeaderMap::new(), client, authorities: None, authorizer: None })
    }

    /// As [`new`](Self::new), and trusts the certificate authorities in `pem` beside the system's.
    ///
    /// # Errors
    ///
    /// Fails if the URL is malformed or holds a user name or password, or if `pem` holds no
    /// certificate or a malformed one.
    pub fn also_trusting(url: &str, pem: &[u8]) -> Result<Self, InvalidEndpoint> {
        let url = ig_http::parse_url(url).map_err(InvalidEndpoint::Url)?;
        let client = HttpTransport::also_trusting(pem).map_err(InvalidEndpoint::Authorities)?;
        let authorities = Some(pem.into());
        Ok(Self { url, headers: HeaderMap::new(), client, authorities, authorizer: None })
    }

    /// The private certificate authorities that it trusts, as PEM.
    pub fn authorities(&self) -> Option<&[u8]> {
        self.authorities.as_deref()
    }

    /// Sets a header for every request. Its value is treated as a secret.
    ///
    /// # Errors
    ///
    /// Fails if the name or the value has a character that HTTP does not allow.
    pub fn set_header(&mut self, name: &str, value: &str) -> Result<(), InvalidEndpoint> {
        let name = HeaderName::try_from(name.trim()).map_err(|_| InvalidEndpoint::Header)?;
        let value = ig_http::secret_header(value.trim().into());
        self.headers.insert(name, value.map_err(|_| InvalidEndpoint::Header)?);
        Ok(())
    }

    /// The server's URL, which may hold a credential.
    pub fn url(&self) -> &Uri {
        &self.url
    }

    /// Whether an `Authorization` header has been set.
    pub fn has_authorization(&self) -> bool {
        self.headers.contains_key(http::header::AUTHORIZATION)
    }

    /// Sets the authorizer that supplies the `Authorization` header and handles a 401 or 403.
    pub fn set_authorizer(&mut self, authorizer: Arc<dyn Authorizer>) {
        self.authorizer = Some(authorizer);
    }
}

impl From<Command> for Endpoint {
    fn from(command: Command) -> Self {
        Self::Stdio(command)
    }
}

impl From<HttpEndpoint> for Endpoint {
    fn from(endpoint: HttpEndpoint) -> Self {
        Self::Http(endpoint.into())
    }
}

// A command's arguments often hold credentials.
impl fmt::Debug for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Command").field("program", &self.program).finish_non_exhaustive()
    }
}

// A URL's path and query often hold credentials.
impl fmt::Debug for HttpEndpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HttpEndpoint").field("host", &self.url.host()).finish_non_exhaustive()
    }
}
