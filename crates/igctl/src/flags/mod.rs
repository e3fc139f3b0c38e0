//! Flags that several commands share.

mod argument_rules;

use std::{io, time::Duration};

use anyhow::{Context, ensure};
use clap::Args;
use ig_capability::{KeyRing, MasterKey, Restrictions, Token};
use ig_client::MintRequest;
use ig_core::{SecretString, seconds_rounded_up, system};
use ig_gateway::{StateDir, StateError};

use argument_rules::ArgumentRules;

#[derive(Args)]
pub(crate) struct TokenArgument {
    /// The token, or - to read it from standard input
    token: SecretString,
}

impl TokenArgument {
    pub(crate) fn read(self) -> anyhow::Result<Token> {
        read_token(self.token)
    }

    pub(crate) fn read_with_jwt(self) -> anyhow::Result<SecretString> {
        read_token_or_jwt(self.token)
    }
}

pub(crate) fn read_token(argument: SecretString) -> anyhow::Result<Token> {
    Ok(Token::decode(read_token_text(argument)?.expose())?)
}

/// A JWT is left for the gateway to check.
pub(crate) fn read_token_or_jwt(argument: SecretString) -> anyhow::Result<SecretString> {
    let text = read_token_text(argument)?;
    if text.expose().contains('.') { Ok(text) } else { Ok(Token::decode(text.expose())?.encode()) }
}

/// The argument itself, or standard input if it is `-`.
pub(crate) fn read_token_text(argument: SecretString) -> anyhow::Result<SecretString> {
    let text = match argument.expose().as_str() {
        "-" => io::read_to_string(io::stdin()).context("cannot read standard input")?.into(),
        _ => argument,
    };
    let text = text.expose().trim_start_matches('\u{feff}').trim();
    ensure!(!text.is_empty(), "the token is empty; `igctl mint` makes one");
    Ok(text.into())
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
    /// Allow this many calls in total, counting those of derived tokens. 0 allows no calls
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    max_calls: Option<u64>,
    /// Allow this many calls per minute, counting those of derived tokens
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    rate_per_min: Option<u64>,
    /// Allow calls that cost this many cents per minute, counting those of derived tokens. The
    /// prices are in the gateway's settings
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    max_cents: Option<u64>,
    /// Make the token expire after this long, such as 30m or 1h30m. 0 adds no expiry
    #[arg(long, value_name = "DURATION", value_parser = humantime::parse_duration)]
    pub(crate) ttl: Option<Duration>,
    /// Allow only the tools of these MCP servers. For example, crm allows crm.lookup
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    servers: Option<Vec<String>>,
    /// Let the agent call only these other agents. This does not affect tool calls
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    callees: Option<Vec<String>>,
    /// Let the agent call only the agents in these zones. This does not affect tool calls
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    callee_zones: Option<Vec<String>>,
    #[command(flatten)]
    arguments: ArgumentRules,
}

impl Narrowing {
    pub(crate) fn restrictions(&self) -> Restrictions {
        let request = MintRequest {
            // Rounding a short lifetime down to zero would mean "never".
            ttl_seconds: self.ttl.map(seconds_rounded_up),
            ..self.limits()
        };
        let forbidden = self.forbidden.iter().flatten().map(|name| name.trim());
        let forbidden = forbidden.filter(|name| !name.is_empty());
        request.restrictions(system::unix_seconds()).deny_tools(forbidden)
    }

    /// Whether no flag but `--ttl` is given.
    pub(crate) fn is_only_ttl(&self) -> bool {
        self.forbidden.is_none() && self.limits() == MintRequest::default()
    }

    fn limits(&self) -> MintRequest {
        MintRequest {
            tools: self.tools.clone(),
            max_calls: self.max_calls,
            rate_per_min: self.rate_per_min,
            max_cents: self.max_cents,
            servers: self.servers.clone(),
            callees: self.callees.clone(),
            callee_zones: self.callee_zones.clone(),
            arguments: self.arguments.all(),
            ..Default::default()
        }
    }
}
