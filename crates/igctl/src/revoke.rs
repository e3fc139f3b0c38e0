use anyhow::{Context, bail, ensure};
use clap::Args;
use ig_capability::Token;
use ig_client::{Client, Error, GatewayError};
use ig_core::{SecretString, system};
use ig_gateway::StateDir;
use ig_store_traits::{Revocation, RevocationStore};

use crate::output;

/// End a token and every token derived from it
#[derive(Args)]
#[command(after_help = "Example:\n  igctl revoke --jti ZVPxAAECAwQFBgcICQoLDA --reason leaked")]
pub(crate) struct Revoke {
    /// The token's id, which `igctl decode` shows
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    jti: String,
    /// Why, for the record
    #[arg(long, value_name = "TEXT", default_value = "", allow_hyphen_values = true)]
    reason: String,
    /// Ask this gateway, instead of writing to the state folder
    #[arg(long, value_name = "URL", env = "INTENTGATE_GATEWAY_URL", hide_env_values = true)]
    gateway: Option<String>,
    /// The gateway's admin token
    #[arg(long, value_name = "TOKEN", env = "INTENTGATE_ADMIN_TOKEN")]
    #[arg(hide_env_values = true, allow_hyphen_values = true)]
    admin_token: Option<SecretString>,
}

impl Revoke {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        let id = self.jti.trim();
        if id.is_empty() {
            bail!("--jti is empty");
        } else if let Ok(token) = Token::decode(id) {
            bail!("--jti takes a token's id, not the token; this one's is {:?}", token.header().id);
        }

        let place = match self.gateway.filter(|url| !url.is_empty()) {
            Some(url) => {
                let admin_token = self
                    .admin_token
                    .context("--gateway needs --admin-token or INTENTGATE_ADMIN_TOKEN")?;
                match Client::new(&url)?.with_token(admin_token)?.revoke(id, &self.reason).await {
                    Err(Error::Gateway(GatewayError::Status { status: 404, .. })) => bail!(
                        "there is no admin API there; the gateway needs INTENTGATE_ADMIN_TOKEN"
                    ),
                    outcome => outcome?,
                }
                url
            }
            None => {
                let state = StateDir::locate()?;
                // A mistyped folder would take the revocation, and no gateway would ever see it.
                ensure!(
                    state.path().is_dir(),
                    "no gateway keeps its state in {}; set INTENTGATE_STATE_DIR, or use --gateway",
                    state.path().display()
                );
                let revoked_at = system::unix_seconds();
                let revocation = Revocation { id: id.into(), reason: self.reason, revoked_at };
                state.open_store()?.revoke(revocation).await?;
                state.path().display().to_string()
            }
        };
        output::note(format_args!("revoked {id:?} at {place}"));
        Ok(())
    }
}
