use std::{collections::BTreeMap, fmt, path::PathBuf};

use ig_core::SecretString;
use ig_mcp::Era;
use serde::Deserialize;

use super::{OAuthConfig, PrivacyOverride, SandboxConfig, variables};

/// Where a tool server is. Exactly one of `url` and `command` must be set.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct UpstreamConfig {
    /// An endpoint of Streamable HTTP, or of the older HTTP+SSE transport.
    pub url: Option<String>,
    /// A program and its arguments, which speaks MCP on its standard input and output.
    pub command: Vec<String>,
    /// Environment variables for `command`, besides the basic ones that it inherits. A `${NAME}` in
    /// a value is expanded from the gateway's environment.
    pub env: BTreeMap<String, SecretString>,
    /// The folder to run `command` in.
    pub cwd: Option<PathBuf>,
    /// What `command` is confined to. If that cannot be enforced, the server does not start.
    pub sandbox: Option<SandboxConfig>,
    /// Headers for `url`, such as its credential. A `${NAME}` is filled in as for `env`.
    pub headers: BTreeMap<String, SecretString>,
    /// A PEM file of certificate authorities that are trusted for `url`, beside the system's.
    pub ca_file: Option<PathBuf>,
    /// The protocol era whose handshake is tried first. If it is not set, the server is probed for
    /// the modern protocol.
    pub era: Option<Era>,
    /// How to log in to `url`, if the OAuth defaults are not enough.
    pub oauth: Option<OAuthConfig>,
    /// Whether it is called with each signed-in person's own OAuth grant.
    pub per_user: bool,
    /// The only tools to offer, by the server's own names or by globs. Without it, all of them.
    pub include_tools: Option<Vec<String>>,
    /// Tools to leave out, even if `include_tools` has them.
    pub exclude_tools: Vec<String>,
    /// Whether a tool that appears later, or that is never listed, can be called without a review.
    pub trust_new_tools: bool,
    /// Whether the server's tools keep their input within the server, so that any value from it may
    /// be restored for them. It overrides the tools' `openWorldHint`.
    pub closed_world: Option<bool>,
    /// Overrides `[privacy]` for everything that this server sends.
    pub privacy: Option<PrivacyOverride>,
    /// On Linux, whether `command` keeps those of root's capabilities that let it read the gateway's
    /// environment and memory.
    pub keep_capabilities: bool,
    /// How long a call may go without a reply or a report of progress.
    pub timeout_ms: u64,
    /// How long a call may take in all.
    pub max_call_ms: u64,
    /// The most sessions, and so processes, for this server. One is shared, and each of the others
    /// serves a single caller.
    pub max_sessions: usize,
    /// How long starting the server and its handshake may take.
    pub start_timeout_ms: u64,
    /// The gateway's own credential for `url`, as `Header-Name: value`.
    #[serde(skip)]
    pub auth_header: Option<SecretString>,
    /// The variables that `url` and `command` have been filled in from.
    #[serde(skip)]
    pub(crate) filled_from: Vec<String>,
    /// Whether `command` inherits more than the basic environment variables. No file can set it.
    #[serde(skip)]
    pub(crate) inherits_env: bool,
    /// Whether the variables in `env` and `headers` have been filled in already.
    #[serde(skip)]
    pub(crate) is_filled: bool,
    /// The files of a desktop client that these settings come from.
    #[serde(skip)]
    pub(crate) read_from: Vec<PathBuf>,
    /// Why the server cannot run, if its settings could not be filled in.
    #[serde(skip)]
    pub(crate) unusable: Option<Unusable>,
}

/// Why one server of a desktop client's file cannot run.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Unusable {
    /// A variable or a file is missing.
    #[error("{0}")]
    Mistake(String),
    /// The file is right, but only the client has one of its values.
    #[error("{0}")]
    NeedsClient(String),
}

impl UpstreamConfig {
    /// Uses this URL, in place of any command.
    pub fn set_url(&mut self, url: impl Into<String>) {
        self.url = Some(url.into());
        self.command.clear();
    }

    /// Uses this command, in place of any URL.
    ///
    /// Like a command run from a shell, it inherits the environment, except for the gateway's
    /// secrets.
    pub fn set_command(&mut self, command: impl IntoIterator<Item: Into<String>>) {
        self.url = None;
        self.command = command.into_iter().map(Into::into).collect();
        self.inherits_env = true;
    }

    /// Expands the variables in a value of `env` or `headers`, unless that has been done already.
    pub(crate) fn value_of(&self, written: &SecretString) -> Result<SecretString, String> {
        if self.is_filled { Ok(written.clone()) } else { variables::expand(written.expose()) }
    }

    /// The paths that are relative to the file that has them.
    pub(super) fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let of_sandbox = self.sandbox.iter_mut().flat_map(SandboxConfig::paths_mut);
        self.cwd.iter_mut().chain(&mut self.ca_file).chain(of_sandbox)
    }

    /// Whether the two are equal, apart from the settings that a reload can change.
    pub(super) fn starts_like(&self, other: &Self) -> bool {
        let fixed_part = |server: &Self| Self {
            include_tools: None,
            exclude_tools: Vec::new(),
            privacy: None,
            closed_world: None,
            ..server.clone()
        };
        fixed_part(self) == fixed_part(other)
    }
}

impl Default for UpstreamConfig {
    fn default() -> Self {
        Self {
            url: None,
            command: Vec::new(),
            env: BTreeMap::new(),
            cwd: None,
            sandbox: None,
            headers: BTreeMap::new(),
            ca_file: None,
            era: None,
            oauth: None,
            per_user: false,
            include_tools: None,
            exclude_tools: Vec::new(),
            trust_new_tools: false,
            closed_world: None,
            privacy: None,
            keep_capabilities: false,
            timeout_ms: 30_000,
            max_call_ms: 3_600_000,
            max_sessions: 8,
            start_timeout_ms: 60_000,
            auth_header: None,
            filled_from: Vec::new(),
            inherits_env: false,
            is_filled: false,
            read_from: Vec::new(),
            unusable: None,
        }
    }
}

impl fmt::Debug for UpstreamConfig {
    /// Omits the URL and the command, because queries and arguments often hold credentials.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UpstreamConfig")
            .field("timeout_ms", &self.timeout_ms)
            .finish_non_exhaustive()
    }
}
