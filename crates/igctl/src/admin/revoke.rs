use anyhow::bail;
use clap::{ArgGroup, Args};
use ig_capability::Token;
use ig_core::SecretString;

use super::connection::{ConnectionFlags, explain};
use crate::flags::read_token;
use crate::output;

/// Revoke a token and every token derived from it
#[derive(Args)]
#[command(after_help = "Examples:
  igctl revoke --jti ZVPxAAECAwQFBgcICQoLDA --reason leaked
  igctl revoke --token \"$CHILD\"")]
#[command(group(ArgGroup::new("what").required(true)))]
pub(crate) struct Revoke {
    /// Revoke every token with this id: the original, its children and its renewals. `igctl decode`
    /// shows a token's id
    #[arg(long, value_name = "ID", allow_hyphen_values = true, group = "what")]
    jti: Option<String>,
    /// Revoke this token and those derived from it, but not its parent. Use - to read it from
    /// standard input
    #[arg(long, value_name = "TOKEN", allow_hyphen_values = true, group = "what")]
    token: Option<SecretString>,
    /// The reason, which is written to the audit log
    #[arg(long, value_name = "TEXT", default_value = "", allow_hyphen_values = true)]
    reason: String,
    #[command(flatten)]
    connection: ConnectionFlags,
}

impl Revoke {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        if let Some(token) = self.token.map(read_token).transpose()? {
            let (client, place) = self.connection.connect().await?;
            client.revoke_child(&token, &self.reason).await.map_err(explain)?;
            output::note(format_args!(
                "revoked this token of {:?} and its descendants at {place}",
                token.header().id
            ));
            return Ok(());
        }
        let id = self.jti.as_deref().unwrap_or_default().trim();
        if id.is_empty() {
            bail!("--jti is empty; `igctl decode` shows a token's id");
        } else if let Ok(token) = Token::decode(id) {
            bail!("--jti takes a token's id, not the token; this one's is {:?}", token.header().id);
        }
        let (client, place) = self.connection.connect().await?;
        let revoked = client.revoke_and_report(id, &self.reason).await.map_err(explain)?;
        output::note(format_args!("revoked {id:?} at {place}"));
        if revoked.never_seen {
            output::note(
                "warning: the gateway has never seen this id, so check it for a typo; `igctl \
                 tokens list` shows the ids",
            );
        }
        Ok(())
    }
}
