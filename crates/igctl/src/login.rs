//! `igctl login` and `igctl logout`: OAuth towards a hosted server.

use std::path::PathBuf;
use std::time::Duration;
use std::{env, io, thread};

use anyhow::Context;
use clap::Args;
use ig_core::{Printable, SecretString};
use ig_gateway::{OAuthServer, StateDir};
use ig_oauth::{Access, Account, LocalLogin};
use tokio::sync::oneshot;

use crate::{output, settings::Settings};

#[derive(Args)]
struct Server {
    /// The server's name in the settings, or its URL
    server: String,
    /// The gateway's TOML settings file
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A JSON file that lists MCP servers under `mcpServers`, as desktop clients do
    #[arg(long, value_name = "FILE")]
    servers: Option<PathBuf>,
}

/// Log the gateway in to a hosted MCP server with OAuth. Running gateways need no restart
#[derive(Args)]
#[command(after_help = "Examples:
  igctl login crm --config gateway.toml
  igctl login https://mcp.example.com/mcp --no-browser")]
pub(crate) struct Login {
    #[command(flatten)]
    server: Server,
    /// Print the login link without opening a browser
    #[arg(long)]
    no_browser: bool,
    /// How long to wait for you to finish logging in
    #[arg(long, value_name = "DURATION", default_value = "10m", value_parser = humantime::parse_duration)]
    timeout: Duration,
}

/// Log the gateway out of a hosted MCP server, by deleting and revoking its OAuth tokens
#[derive(Args)]
#[command(after_help = "Examples:
  igctl logout crm --config gateway.toml
  igctl logout wiki --config gateway.toml --person ada")]
pub(crate) struct Logout {
    #[command(flatten)]
    server: Server,
    /// Log out the person with this subject. For a server that has per_user set
    #[arg(long, value_name = "SUBJECT")]
    person: Option<String>,
    /// The tenant of the person that --person names
    #[arg(long, value_name = "NAME", requires = "person")]
    tenant: Option<String>,
    /// Log out every person. For a server that has per_user set
    #[arg(long, conflicts_with = "person")]
    everyone: bool,
}

impl Server {
    fn find(self) -> anyhow::Result<OAuthServer> {
        let servers = self.servers.map(|file| ig_gateway::wrapped_servers(&file).unwrap_or(file));
        let config = Settings::of_files(self.config, servers).load()?;
        Ok(OAuthServer::find(&config, &self.server)?)
    }
}

impl Login {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        let server = self.server.find()?;
        let name = Printable(server.name());
        let state = StateDir::locate()?;
        let keys = state.keys_or_generate()?;
        let account = server.shared_account(&keys, &state.open_checked(&keys).await?)?;
        let outcome = if account.server().config().acts_for_itself() {
            account.log_in_as_client().await.map_err(Into::into)
        } else {
            through_browser(&account, self.no_browser, self.timeout).await
        };
        outcome.with_context(|| format!("cannot log in to {name}"))?;

        let status = account.status().await?.context("the login has ended already")?;
        output::note(format_args!("Logged in to {name} at {}.", Printable(status.issuer)));
        if !status.scopes.is_empty() {
            output::note(format_args!("Scopes: {}", Printable(status.scopes.join(" "))));
        }
        if status.ends_at.is_some() {
            output::note(
                "warning: the server gave no refresh token, so you will have to log in again.",
            );
        }
        Ok(())
    }
}

async fn through_browser(
    account: &Account,
    only_print: bool,
    limit: Duration,
) -> anyhow::Result<()> {
    let login = LocalLogin::begin(account).await?;
    output::note("Open this link to log in:");
    output::data(login.link())?;
    output::note(
        "If the browser is on another machine, it ends at a page that does not load. Paste that \
         page's address here.",
    );
    if !only_print {
        // Ignore a failure to open a browser, since the link has already been printed.
        let _ = match env::var("BROWSER") {
            Ok(browser) if !browser.is_empty() => open::with_detached(login.link(), browser),
            _ => open::that_detached(login.link()),
        };
    }
    let finished = tokio::time::timeout(limit, login.finish(pasted_address())).await;
    Ok(finished.context("the browser did not come back in time")??)
}

/// The first non-empty line of standard input. If the input ends first, this never completes.
async fn pasted_address() -> SecretString {
    let (sender, line) = oneshot::channel();
    thread::spawn(move || {
        let mut lines = io::stdin().lines().map_while(Result::ok);
        if let Some(line) = lines.find(|line| !line.trim().is_empty()) {
            let _ = sender.send(line.into());
        }
    });
    match line.await {
        Ok(line) => line,
        Err(_) => std::future::pending().await,
    }
}

impl Logout {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        let server = self.server.find()?;
        let name = Printable(server.name());
        let state = StateDir::locate()?;
        let keys = state.keys()?;
        let stores = state.open_checked(&keys).await?;
        let accounts = if self.everyone {
            server.all_accounts(&keys, &stores).await?
        } else if let Some(subject) = &self.person {
            vec![server.personal_account(&keys, &stores, self.tenant.as_deref(), subject)?]
        } else {
            vec![server.shared_account(&keys, &stores)?]
        };

        let mut ended = 0;
        for account in accounts {
            match account.log_out().await? {
                ig_oauth::Logout::NotLoggedIn => continue,
                ig_oauth::Logout::Revoked => {}
                ig_oauth::Logout::Deleted(reason) => output::note(format_args!(
                    "warning: the tokens are deleted, but the provider has not revoked them: {reason}"
                )),
            }
            ended += 1;
        }
        if ended == 0 {
            output::note(format_args!(
                "There was no such login to {name}, so nothing was changed."
            ));
            return Ok(());
        }
        // Wait until no gateway uses the tokens any more.
        tokio::time::sleep(Access::MAX_DELAY).await;
        let logins = if ended == 1 { String::new() } else { format!(" ({ended} logins)") };
        output::note(format_args!("Logged out of {name}{logins}."));
        Ok(())
    }
}
