//! Flags that several commands share.

use std::{io, time::Duration};

use anyhow::Context;
use clap::Args;
use ig_capability::{KeyRing, MasterKey, Restrictions, Token};
use ig_core::{SecretString, system};
use ig_gateway::{StateDir, StateError, tidy_names};

#[derive(Args)]
pub(crate) struct TokenArgument {
    /// The token, or - to read it from standard input
    token: SecretString,
}

impl TokenArgument {
    pub(crate) fn read(self) -> anyhow::Result<Token> {
        let text = match self.token.expose().as_str() {
            "-" => io::read_to_string(io::stdin()).context("cannot read standard input")?.into(),
            _ => self.token,
        };
        Ok(Token::decode(text.expose().trim_start_matches('\u{feff}').trim())?)
    }
}

#[derive(Args)]
pub(crate) struct KeyFlag {
    /// The master key in base64 [default: $INTENTGATE_MASTER_KEY, or the state folder's]
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    master_key: Option<SecretString>,
}

impl KeyFlag {
    pub(crate) fn or_else(
        &self,
        from_state: fn(&StateDir) -> Result<KeyRing, StateError>,
    ) -> anyhow::Result<KeyRing> {
        Ok(match &self.master_key {
            Some(key) => {
                MasterKey::from_base64(key.expose().trim()).context("--master-key")?.into()
            }
            None => from_state(&StateDir::locate()?)?,
        })
    }
}

#[derive(Args)]
#[command(next_help_heading = "Restrictions")]
pub(crate) struct Narrowing {
    /// Allow only these tools: names or globs, separated by commas
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    tools: Option<Vec<String>>,
    /// Forbid these tools: names or globs, separated by commas
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    forbidden: Option<Vec<String>>,
    /// Allow this many calls, shared with every token derived from this one; 0 allows none
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    max_calls: Option<u64>,
    /// Expire after this long, such as 30m or 1h30m; 0 adds no expiry
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    ttl: Option<Duration>,
    /// Allow only tools whose names start with one of these MCP servers' names
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    servers: Option<Vec<String>>,
    /// Allow calls to only these other agents
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    callees: Option<Vec<String>>,
    /// Allow calls to only the agents in these zones
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    callee_zones: Option<Vec<String>>,
}

impl Narrowing {
    pub(crate) fn restrictions(&self) -> Restrictions {
        let list = |names: &Option<Vec<String>>| names.as_deref().map(tidy_names);
        let mut all = Restrictions::new().deny_tools(list(&self.forbidden).unwrap_or_default());
        if let Some(tools) = list(&self.tools) {
            all = all.allow_tools(tools);
        }
        if let Some(calls) = self.max_calls {
            all = all.max_calls(calls);
        }
        if let Some(lifetime) = self.ttl.filter(|lifetime| !lifetime.is_zero()) {
            all = all.expires_in(lifetime, system::unix_seconds());
        }
        if let Some(servers) = list(&self.servers) {
            all = all.allow_servers(servers);
        }
        match (list(&self.callees), list(&self.callee_zones)) {
            (None, None) => all,
            (agents, zones) => {
                all.allow_callees(agents.unwrap_or_default(), zones.unwrap_or_default())
            }
        }
    }
}
