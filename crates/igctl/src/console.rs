//! `igctl console`.

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::ensure;
use clap::Args;
use ig_core::{Printable, SecretString};
use ig_gateway::{Config, Console, StateDir, StateError, local_console, serve_console};

use crate::{logging::Logging, output, signals::StopSignals};

/// Run the web console, which shows activity, approvals, servers and tokens
#[derive(Args)]
#[command(after_help = "Examples:\n  igctl console\n  igctl console --config gateway.toml")]
pub(crate) struct ConsoleFlags {
    /// The address to listen on. For any address but loopback, --config must set up sign-in
    #[arg(long, value_name = "ADDR", default_value = Config::CONSOLE_ADDRESS)]
    listen: String,
    /// The gateway's TOML settings file, whose `console` and `openid` tables set up sign-in
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Sign the person with this name or subject out of the console, and exit
    #[arg(long, value_name = "NAME", conflicts_with_all = ["listen", "config"])]
    sign_out: Option<String>,
}

impl ConsoleFlags {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        if let Some(who) = &self.sign_out {
            return sign_out(who).await;
        }
        let _logging = Logging::start()?;
        let mut config = self.config.as_deref().map_or(Ok(Config::default()), Config::from_file)?;
        config.apply_env(std::env::vars_os())?;
        config.listen = self.listen;
        let listener = config.bind().await?;
        let address = listener.local_addr()?;

        let state = StateDir::locate()?;
        let keys = state.keys_or_generate()?;
        let stores = state.open_stores().await?;
        match stores.check(&keys).await {
            // Only warn, because the audit log is needed to investigate a loss.
            Err(lost @ StateError::Lost(_)) => {
                output::note(format_args!("warning: {}", Printable(lost)));
            }
            checked => checked?,
        }
        let console = local_console(&config, keys, stores)?;
        let is_team = console.team_page().is_some();
        let is_loopback = address.ip().is_loopback();
        ensure!(
            is_team || is_loopback,
            "{address} is not a loopback address, so people must sign in; set [console] and \
             [openid] in the file given to --config, or reach 127.0.0.1 through an SSH tunnel"
        );

        let mut signals = StopSignals::new()?;
        output::note(format_args!("Console for {}, on {address}", state.describe()));
        if !is_team {
            output::note(
                "Open this link. It works once, within an hour; Ctrl-C stops the console.",
            );
        } else if !is_loopback {
            output::note(
                "warning: the console uses plain HTTP, so let only a proxy that adds TLS reach it",
            );
        }
        if let Some(entrance) = entrance(&console, "http", address).await? {
            output::data(entrance.expose())?;
        }
        tokio::select! {
            outcome = serve_console(&console, listener) => Ok(outcome?),
            () = signals.next() => Ok(()),
        }
    }
}

async fn sign_out(who: &str) -> anyhow::Result<()> {
    let state = StateDir::locate()?;
    let keys = state.keys()?;
    let stores = state.open_checked(&keys).await?;
    let ended = local_console(&Config::default(), keys, stores)?.sign_out(who).await?;
    ensure!(ended > 0, "nobody is signed in as {who:?}");
    output::note(format_args!("sessions ended: {ended}"));
    Ok(())
}

/// The URL to open: the team's page, or a one-time link on loopback. Otherwise there is none.
pub(crate) async fn entrance(
    console: &Console,
    scheme: &str,
    address: SocketAddr,
) -> anyhow::Result<Option<SecretString>> {
    if let Some(page) = console.team_page() {
        return Ok(Some(page.into()));
    }
    if !address.ip().is_loopback() {
        return Ok(None);
    }
    Ok(Some(console.one_time_link(&format!("{scheme}://{address}")).await?))
}
