use std::{collections::BTreeMap, fmt, path::PathBuf};

use ig_core::SecretString;
use serde::Deserialize;

/// Where a tool server is. Exactly one of `url` and `command` must be set.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct UpstreamConfig {
    /// A Streamable HTTP endpoint.
    pub url: Option<String>,
    /// A program and its arguments, which speaks MCP on its standard input and output.
    pub command: Vec<String>,
    /// More variables for `command`. A `${NAME}` in a value is taken from the gateway's own.
    pub env: BTreeMap<String, SecretString>,
    /// The folder to run `command` in.
    pub cwd: Option<PathBuf>,
    /// Headers for `url`, such as its credential. A `${NAME}` is filled in as for `env`.
    pub headers: BTreeMap<String, SecretString>,
    /// How long a call may go without a reply or a report of progress.
    pub timeout_ms: u64,
    /// How long a call may take in all.
    pub max_call_ms: u64,
    /// How many sessions, and so processes, there may be. All but one are for single callers.
    pub max_sessions: usize,
    /// How long starting the server and its handshake may take.
    pub start_timeout_ms: u64,
    /// The gateway's own credential for `url`, as `Header-Name: value`.
    #[serde(skip)]
    pub auth_header: Option<SecretString>,
    /// The variables that `url` and `command` have been filled in from.
    #[serde(skip)]
    pub(crate) filled_from: Vec<String>,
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

impl Default for UpstreamConfig {
    fn default() -> Self {
        Self {
            url: None,
            command: Vec::new(),
            env: BTreeMap::new(),
            cwd: None,
            headers: BTreeMap::new(),
            timeout_ms: 30_000,
            max_call_ms: 3_600_000,
            max_sessions: 8,
            start_timeout_ms: 60_000,
            auth_header: None,
            filled_from: Vec::new(),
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
