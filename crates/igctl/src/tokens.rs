//! The commands that make and show tokens.

use anyhow::Context;
use clap::Args;
use ig_capability::{Glob, Header, Limits, MasterKey, Mint, Token};
use ig_gateway::{StateError, describe_minted};

use crate::flags::{KeyFlag, Narrowing, TokenArgument};
use crate::output;

pub(crate) fn gen_key() -> anyhow::Result<()> {
    Ok(output::data(MasterKey::generate()?.to_base64().expose())?)
}

/// Print a new token for an agent
#[derive(Args)]
#[command(
    after_help = "Example:\n  igctl mint --subject bot --tools 'read_*' --max-calls 4 --ttl 1h"
)]
pub(crate) struct MintFlags {
    /// The agent that the token is for
    #[arg(long, value_name = "NAME")]
    subject: String,
    /// Who mints it
    #[arg(long, value_name = "NAME", default_value = "intentgate")]
    issuer: String,
    /// The tenant that it acts in
    #[arg(long, value_name = "NAME", default_value = Header::DEFAULT_TENANT)]
    tenant: String,
    /// The agent's zone
    #[arg(long, value_name = "NAME", default_value = "default")]
    zone: String,
    #[command(flatten)]
    key: KeyFlag,
    /// Print JSON with the token, its id and the key for its signed memory
    #[arg(long)]
    with_memory_signing_key: bool,
    /// Also show the decoded token, on standard error
    #[arg(long)]
    pretty: bool,
    #[command(flatten)]
    narrowing: Narrowing,
}

impl MintFlags {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        let keys = self.key.or_else(|state| match state.keys() {
            Err(StateError::NoKey(_)) => state.keys_or_generate().inspect(|_| {
                output::note(format_args!("generated a new master key: {}", state.key_source()))
            }),
            keys => keys,
        })?;
        let token = Mint::new(self.subject.trim())
            .issuer(self.issuer.trim())
            .tenant(self.tenant.trim())
            .zone(self.zone.trim())
            .restrict(self.narrowing.restrictions())
            .issue(keys.current())?;
        review(&token, self.pretty)?;
        let text = match self.with_memory_signing_key {
            true => describe_minted(&token, Some(keys.current()))?,
            false => token.encode(),
        };
        Ok(output::data(ig_core::Printable(text.expose()))?)
    }
}

/// Print a narrower token made from another; needs no key and no gateway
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

/// Show a token as JSON, without verifying it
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

/// Tells the user now what they would otherwise learn from a refused call.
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
