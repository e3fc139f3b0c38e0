mod env;

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use ig_core::{Printable, SecretString};
use serde::Deserialize;
use tokio::net::TcpListener;

pub(crate) use env::is_ours as is_our_variable;

/// The gateway's settings. The fields are also the keys of its TOML file.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// The host and port to listen on.
    pub listen: String,
    /// Web origins, such as `https://app.example`, whose requests are not refused as foreign.
    pub allowed_origins: Vec<String>,
    /// The tool server.
    pub upstream: UpstreamConfig,
    /// The largest inputs accepted.
    pub limits: Limits,
    /// The bearer token for the admin routes. Without one they do not exist.
    #[serde(skip)]
    pub admin_token: Option<SecretString>,
}

/// Where the tool server is. Exactly one of `url` and `command` must be set.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct UpstreamConfig {
    /// A Streamable HTTP endpoint.
    pub url: Option<String>,
    /// A program and its arguments, which speaks MCP on its standard input and output.
    pub command: Vec<String>,
    /// How long one call may take.
    pub timeout_ms: u64,
    /// How long starting the server and its handshake may take.
    pub start_timeout_ms: u64,
    /// The gateway's own credential for `url`, as `Header-Name: value`.
    #[serde(skip)]
    pub auth_header: Option<SecretString>,
}

/// The largest inputs accepted. A refusal names the limit that was passed.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Limits {
    /// A request's body.
    pub request_bytes: usize,
    /// A tool server's reply.
    pub reply_bytes: usize,
    /// Nested arrays and objects in a request.
    pub json_depth: usize,
    /// A token's text.
    pub token_bytes: usize,
    /// A token's caveats.
    pub token_caveats: usize,
    /// The provenance header.
    pub provenance_bytes: usize,
    /// A tool's name, which bounds the work of matching it against a token's patterns.
    pub tool_name_bytes: usize,
}

/// Why the settings cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    /// The file cannot be read or has a mistake.
    #[error("{}: {}", path.display(), Printable(problem))]
    File {
        /// The file.
        path: PathBuf,
        /// The mistake, and its line.
        problem: String,
    },
    /// A setting has a value that cannot work.
    #[error("{setting}: {problem}")]
    Invalid {
        /// The key or variable.
        setting: String,
        /// What is wrong with it.
        problem: String,
    },
    /// These variables ask for something that this gateway cannot do.
    #[error(
        "this gateway does not implement {}, and will not run without a control that was asked \
         for; unset it to start",
        Printable(.0.join(", "))
    )]
    Unsupported(Vec<String>),
    /// No tool server is set.
    #[error("no tool server: give its URL with --upstream, or its command after `--`")]
    NoToolServer,
}

impl Config {
    /// Reads a TOML file. An unknown key is an error.
    pub fn from_file(path: &Path) -> Result<Self, ConfigError> {
        let mistake = |problem| ConfigError::File { path: path.into(), problem };
        let text = fs::read_to_string(path).map_err(|error| mistake(error.to_string()))?;
        toml::from_str(&text).map_err(|error| {
            // The parser's own report quotes the line, which may hold a credential.
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            mistake(format!("line {}: {}", before.split('\n').count(), error.message()))
        })
    }

    /// Opens [`listen`](Self::listen). As in Go, `:8080` means every interface.
    pub async fn bind(&self) -> Result<TcpListener, ConfigError> {
        let host = if self.listen.starts_with(':') { "0.0.0.0" } else { "" };
        TcpListener::bind([host, &self.listen].concat()).await.map_err(|error| {
            ConfigError::invalid("listen", format_args!("cannot use {:?}: {error}", self.listen))
        })
    }
}

impl UpstreamConfig {
    /// Uses this URL, in place of any command.
    pub fn set_url(&mut self, url: impl Into<String>) {
        (self.url, self.command) = (Some(url.into()), Vec::new());
    }

    /// Uses this command, in place of any URL.
    pub fn set_command(&mut self, command: impl IntoIterator<Item: Into<String>>) {
        (self.url, self.command) = (None, command.into_iter().map(Into::into).collect());
    }
}

impl Limits {
    /// Requests are read recursively, so more could overflow the stack.
    const MAX_JSON_DEPTH: usize = 512;

    pub(crate) fn validate(&self) -> Result<(), ConfigError> {
        if self.json_depth > Self::MAX_JSON_DEPTH {
            let problem = format!("must be at most {}", Self::MAX_JSON_DEPTH);
            return Err(ConfigError::invalid("limits.json_depth", problem));
        }
        Ok(())
    }

    pub(crate) fn token(&self) -> ig_capability::Limits {
        ig_capability::Limits { bytes: self.token_bytes, caveats: self.token_caveats }
    }
}

impl ConfigError {
    pub(crate) fn invalid(setting: &str, problem: impl ToString) -> Self {
        Self::Invalid { setting: setting.into(), problem: problem.to_string() }
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            listen: "127.0.0.1:8080".into(),
            allowed_origins: Vec::new(),
            upstream: UpstreamConfig::default(),
            limits: Limits::default(),
            admin_token: None,
        }
    }
}

impl Default for UpstreamConfig {
    fn default() -> Self {
        Self {
            url: None,
            command: Vec::new(),
            timeout_ms: 30_000,
            start_timeout_ms: 60_000,
            auth_header: None,
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        let token = ig_capability::Limits::default();
        Self {
            request_bytes: 8 << 20,
            reply_bytes: 64 << 20,
            json_depth: 128,
            token_bytes: token.bytes,
            token_caveats: token.caveats,
            provenance_bytes: 256 << 10,
            tool_name_bytes: 256,
        }
    }
}

impl fmt::Debug for UpstreamConfig {
    /// A URL's query and a command's arguments often hold credentials.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UpstreamConfig")
            .field("timeout_ms", &self.timeout_ms)
            .finish_non_exhaustive()
    }
}
