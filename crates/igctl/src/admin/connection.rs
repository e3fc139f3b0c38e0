//! Connects a command to the state folder or to a gateway.

use anyhow::Context;
use clap::Args;
use ig_client::{Client, Error, GatewayError};
use ig_core::{Printable, SecretString};
use ig_gateway::{ReadableState, StateDir, local_admin};

use crate::output;

#[derive(Args)]
#[command(next_help_heading = "Remote gateway")]
pub(super) struct ConnectionFlags {
    /// Send the command to the admin API of this running gateway, instead of using the local state
    /// folder
    #[arg(
        long,
        global = true,
        value_name = "URL",
        env = "INTENTGATE_GATEWAY_URL",
        hide_env_values = true
    )]
    gateway: Option<String>,
    /// The admin token of the gateway that --gateway names
    #[arg(long, global = true, value_name = "TOKEN", env = "INTENTGATE_ADMIN_TOKEN")]
    #[arg(hide_env_values = true, allow_hyphen_values = true)]
    admin_token: Option<SecretString>,
}

impl ConnectionFlags {
    /// Fails if there is no local audit log. With Redis alone, each replica keeps the audit log of
    /// its own calls.
    pub(super) fn require_audit(&self) -> anyhow::Result<()> {
        let state = StateDir::locate();
        let is_elsewhere = self.gateway.is_none()
            && state.is_ok_and(|state| state.is_shared() && !state.has_audit());
        anyhow::ensure!(
            !is_elsewhere,
            "there is no audit log on this machine; give the URL of a replica with --gateway"
        );
        Ok(())
    }

    /// Returns a client, and a description of what it is connected to.
    pub(super) async fn connect(self) -> anyhow::Result<(Client, String)> {
        if let Some(remote) = self.remote()? {
            return Ok(remote);
        }
        let state = existing_state()?;
        let keys = state.keys()?;
        let stores = state.open_checked(&keys).await?;
        Ok((local_admin(keys, stores)?, state.describe()))
    }

    /// A client that only reads the audit, and the state to keep for as long as it is used.
    pub(super) async fn connect_to_audit(self) -> anyhow::Result<(Client, Option<ReadableState>)> {
        if let Some((client, _)) = self.remote()? {
            return Ok((client, None));
        }
        let state = existing_state()?;
        let keys = state.keys()?;
        let readable = state.open_for_reading().await?;
        // Only warn, because the audit log is needed to investigate a wrong key or a loss.
        if let Err(error) = readable.stores.check(&keys).await {
            output::note(format_args!("warning: {}", Printable(error)));
        }
        Ok((local_admin(keys, readable.stores.clone())?, Some(readable)))
    }

    fn remote(self) -> anyhow::Result<Option<(Client, String)>> {
        let Some(url) = self.gateway.filter(|url| !url.is_empty()) else { return Ok(None) };
        let token =
            self.admin_token.context("--gateway needs --admin-token or INTENTGATE_ADMIN_TOKEN")?;
        Ok(Some((Client::new(&url)?.with_token(token)?, url)))
    }
}

fn existing_state() -> anyhow::Result<StateDir> {
    let state = StateDir::locate()?;
    // With a mistyped folder the command would succeed, but no gateway would ever see its effect.
    anyhow::ensure!(
        state.is_shared() || state.path().is_dir(),
        "no gateway keeps its state in {}; set INTENTGATE_STATE_DIR, or use --gateway",
        state.describe()
    );
    Ok(state)
}

/// Rewords an admin API error for the user, without the HTTP details.
pub(super) fn explain(error: Error) -> anyhow::Error {
    match error {
        Error::Gateway(GatewayError::Status { status: 404, message, .. }) if message.is_empty() => {
            anyhow::anyhow!("there is no admin API there; the gateway needs INTENTGATE_ADMIN_TOKEN")
        }
        Error::Gateway(GatewayError::Status { status: 401, message, .. }) => {
            anyhow::anyhow!("{message}; give --admin-token the gateway's INTENTGATE_ADMIN_TOKEN")
        }
        Error::Gateway(GatewayError::Status { status: 400..=404 | 409 | 503, message, .. }) => {
            anyhow::anyhow!(message)
        }
        error => error.into(),
    }
}
