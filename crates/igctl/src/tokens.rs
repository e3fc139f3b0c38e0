//! The commands that make and show tokens.

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use clap::Args;
use ig_capability::{
    BuildError, Glob, Header, KeyRing, Limits, MasterKey, Mint, SecretString, Token,
};
use ig_client::{Minted, describe_limits};
use ig_core::Printable;
use ig_gateway::{IssueError, StateDir, StateError, record_token, renew, reveal_key};

use crate::flags::{KeyFlag, Narrowing, TokenArgument, read_token};
use crate::output;

pub(crate) fn gen_key() -> anyhow::Result<()> {
    Ok(output::data(MasterKey::generate()?.to_base64().expose())?)
}

/// Create a token that says what an agent may do, or renew one
#[derive(Args)]
#[command(
    after_help = "Examples:\n  igctl mint --subject bot --tools 'read_*' --max-calls 4 --ttl 1h\n  \
                  igctl mint --renew \"$TOKEN\" --ttl 1h"
)]
pub(crate) struct MintFlags {
    /// The name of the agent that the token is for
    #[arg(long, value_name = "NAME", required_unless_present = "renew")]
    subject: Option<String>,
    /// Renew this token: keep its id and restrictions, so that the agent keeps its placeholders and
    /// signed memory, and set a new expiry. Without --ttl, it is valid for as long as before. Use -
    /// to read it from standard input
    #[arg(long, value_name = "TOKEN", allow_hyphen_values = true)]
    #[arg(conflicts_with_all = ["subject", "issuer", "tenant", "zone"])]
    renew: Option<SecretString>,
    /// The name to record in the token as its issuer
    #[arg(long, value_name = "NAME", default_value = "intentgate")]
    issuer: String,
    /// The tenant (customer or organisation) that the agent belongs to
    #[arg(long, value_name = "NAME", default_value = Header::DEFAULT_TENANT)]
    tenant: String,
    /// The agent's zone: a group name that policies and --callee-zones can refer to
    #[arg(long, value_name = "NAME", default_value = "default")]
    zone: String,
    #[command(flatten)]
    key: KeyFlag,
    /// Print JSON with the token, its id, and the key with which the agent signs its memory
    #[arg(long)]
    with_memory_signing_key: bool,
    /// Print JSON with the token, its id, and a key that reveals the values of its placeholders
    #[arg(long)]
    with_reveal_key: bool,
    /// Also show the decoded token, on standard error
    #[arg(long)]
    pretty: bool,
    #[command(flatten)]
    narrowing: Narrowing,
}

impl MintFlags {
    pub(crate) fn run(mut self) -> anyhow::Result<()> {
        if let Some(old) = self.renew.take() {
            return crate::runtime::block_on(self.renew(read_token(old)?));
        }
        let keys = self.key.or_else(keys_for_minting)?;
        let token = Mint::new(self.subject.as_deref().unwrap_or_default().trim())
            .issuer(self.issuer.trim())
            .tenant(self.tenant.trim())
            .zone(self.zone.trim())
            .restrict(self.narrowing.restrictions())
            .issue(keys.current())?;
        self.print(&token, keys.current())
    }

    async fn renew(&self, old: Token) -> anyhow::Result<()> {
        ensure!(
            self.narrowing.is_only_ttl(),
            "--renew keeps the token's limits and takes only --ttl; narrow it with `igctl attenuate`"
        );
        let keys = self.key.or_else(StateDir::keys)?;
        let stores = StateDir::locate()?.existing_stores().await?;
        match renew(old, self.narrowing.ttl, &keys, stores.as_ref()).await {
            Ok((token, key)) => self.print(&token, key),
            Err(error @ IssueError::Build(BuildError::NoLifetime)) => {
                bail!("{error}; give one, such as --ttl 1h")
            }
            Err(error) => Err(error).context("refused"),
        }
    }

    /// `key` is the one that signed `token`.
    fn print(&self, token: &Token, key: &MasterKey) -> anyhow::Result<()> {
        review(token, self.pretty)?;
        let text = if self.with_memory_signing_key || self.with_reveal_key {
            let reveal_key = self.with_reveal_key.then(|| reveal_key(token, key)).transpose()?;
            let memory_from = self.with_memory_signing_key.then_some(key);
            Minted::describe(token, memory_from, reveal_key.as_ref())?
        } else {
            token.encode()
        };
        // The token is valid without its audit record, so minting works even while the store is
        // down.
        let recorded = pollster::block_on(record(token));
        output::data(Printable(text.expose()))?;
        // With --pretty, standard error is the token's JSON, which scripts read.
        if self.pretty {
            return Ok(());
        }
        output::note(Printable(summary(token)));
        if let Err(error) = recorded {
            output::note(format_args!(
                "warning: the token is not in the audit log, and `igctl tokens list` shows it \
                 only once it is used: {}",
                Printable(format_args!("{error:#}"))
            ));
        }
        Ok(())
    }
}

/// What a new token allows, and for how long.
fn summary(token: &Token) -> String {
    let Header { id, subject, issued_at, .. } = token.header();
    let expiry = match token.expires_at() {
        Some(expiry) => {
            let seconds = expiry.saturating_sub(*issued_at).try_into().unwrap_or(0);
            format!("It expires in {}.", humantime::format_duration(Duration::from_secs(seconds)))
        }
        None => "It never expires; --ttl gives it a lifetime.".into(),
    };
    format!("Token {id} for {subject} allows: {}. {expiry}", describe_limits(token).join("; "))
}

/// Puts a new token in the state's audit and list of tokens.
async fn record(token: &Token) -> anyhow::Result<()> {
    let state = StateDir::locate()?;
    let keys = state.keys().ok().filter(|keys| token.clone().verify(keys).is_ok());
    let keys = keys.context("its master key is not the one that the state was written with")?;
    // Recording would bind the default folder to a key that may have been set only for this
    // command.
    ensure!(
        !state.is_default() || state.is_shared() || state.path().is_dir(),
        "no gateway has kept its state on this machine yet"
    );
    let stores = state.open_checked(&keys).await?;
    Ok(record_token(token, keys, stores).await?)
}

/// The state's keys. No gateway would take a token under any other.
pub(crate) fn keys_for_minting(state: &StateDir) -> Result<KeyRing, StateError> {
    let keys = match state.keys() {
        Err(StateError::NoKey(_)) => state.keys_or_generate().inspect(|_| {
            output::note(format_args!("generated a new master key: {}", state.key_source()))
        })?,
        keys => keys?,
    };
    let check = async {
        let Some(stores) = state.existing_stores().await? else { return Ok(()) };
        stores.check(&keys).await
    };
    // Any other failure is reported when the token cannot be recorded.
    if let Err(StateError::WrongKey) = pollster::block_on(check) {
        return Err(StateError::WrongKey);
    }
    Ok(keys)
}

/// Derive a token with more restrictions from an existing one. Needs no key and no gateway
#[derive(Args)]
#[command(
    after_help = "Examples:\n  igctl attenuate \"$TOKEN\" --tools read_text_file --max-calls 1\n  \
                  igctl attenuate \"$TOKEN\" --arg-under path=/data --arg-range cents@refund=0..5000"
)]
pub(crate) struct Attenuate {
    #[command(flatten)]
    parent: TokenArgument,
    /// Also show the decoded token, on standard error
    #[arg(long)]
    pretty: bool,
    #[command(flatten)]
    narrowing: Narrowing,
}

impl Attenuate {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        let child = self.parent.read()?.attenuate(self.narrowing.restrictions())?;
        review(&child, self.pretty)?;
        Ok(output::data(child.encode().expose())?)
    }
}

/// Show a token's contents as JSON, without checking its signature
#[derive(Args)]
#[command(after_help = "Example:\n  igctl decode \"$TOKEN\"")]
pub(crate) struct Decode {
    #[command(flatten)]
    token: TokenArgument,
}

impl Decode {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        Ok(output::data(output::indented(&self.token.read()?)?)?)
    }
}

/// Reports problems with a new token now, before they cause a refused call.
fn review(token: &Token, show: bool) -> anyhow::Result<()> {
    token.fits(Limits::default()).context("a gateway would refuse this token")?;
    let patterns = token.caveats().iter().flat_map(|caveat| &caveat.tools);
    for pattern in patterns.filter(|pattern| Glob::new(pattern).is_err()) {
        output::note(format_args!(
            "warning: {pattern:?} is not a valid glob; check its [ ] and \\"
        ));
    }
    if show {
        output::note(output::indented(token)?);
    }
    Ok(())
}
