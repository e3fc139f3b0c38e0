use std::{io, net::SocketAddr, path::PathBuf};

use anyhow::bail;
use clap::Args;
use ig_core::Printable;
use ig_gateway::{Config, Gateway, StateDir};
use tokio::sync::oneshot;
use tracing_subscriber::{filter::Targets, prelude::*};

use crate::{output, signals::StopSignals};

/// Run the gateway in front of one MCP server
#[derive(Args)]
#[command(after_help = "Examples:
  igctl serve -- npx -y @modelcontextprotocol/server-filesystem DIR
  igctl serve --upstream http://127.0.0.1:3001/mcp")]
pub(crate) struct Serve {
    /// The address to listen on [default: 127.0.0.1:8080]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// The tool server's Streamable HTTP endpoint
    #[arg(long, value_name = "URL", conflicts_with = "command")]
    upstream: Option<String>,
    /// A TOML file of settings; variables and flags override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The tool server's command, if it speaks MCP on standard input and output
    #[arg(last = true)]
    command: Vec<String>,
}

impl Serve {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        let config = self.settings()?;
        let state = StateDir::locate()?;
        let (keys, store) = (state.keys_or_generate()?, state.open_store()?);
        match state.check_hidden_from(&config.upstream.command) {
            Err(exposed) if !state.is_default() => output::note(format_args!("warning: {exposed}")),
            outcome => outcome?,
        }

        tracing_subscriber::registry()
            .with(tracing_subscriber::fmt::layer().with_writer(io::stderr).with_target(false))
            .with(Targets::new().with_target("ig_gateway", tracing::Level::INFO))
            .init();
        let mut signals = StopSignals::new()?;
        let listener = config.bind().await?;
        let has_admin = config.admin_token.is_some();
        let gateway = tokio::select! {
            started = Gateway::start(config, keys, store.into()) => started?,
            () = signals.next() => bail!("stopped before the tool server was ready"),
        };
        announce(listener.local_addr()?, gateway.tools(), &state, has_admin);
        let (stop, stopped) = oneshot::channel::<()>();
        let impatience = async {
            signals.next().await;
            drop(stop);
            output::note("Finishing the calls in flight; press Ctrl-C again to stop now.");
            signals.next().await;
        };
        tokio::select! {
            () = gateway.serve(listener, async { drop(stopped.await) }) => Ok(()),
            () = impatience => bail!("stopped with calls in flight"),
        }
    }

    fn settings(self) -> anyhow::Result<Config> {
        let mut config =
            self.config.as_deref().map(Config::from_file).transpose()?.unwrap_or_default();
        config.apply_env(std::env::vars_os())?;
        if let Some(listen) = self.listen {
            config.listen = listen;
        }
        if let Some(url) = self.upstream {
            config.upstream.set_url(url);
        } else if !self.command.is_empty() {
            config.upstream.set_command(self.command);
        }
        Ok(config)
    }
}

fn announce(address: SocketAddr, tools: &[String], state: &StateDir, has_admin: bool) {
    let admin = if has_admin { "on" } else { "off (set INTENTGATE_ADMIN_TOKEN to turn it on)" };
    let is_shell_safe =
        |name: &&String| name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
    let example = tools.iter().find(is_shell_safe).map_or("TOOL", String::as_str);
    output::note(format_args!(
        "Listening on http://{address} (POST /v1/mcp)\n\
         Tools ({}): {}\n\
         Checks on: {}\n\
         Admin API: {admin}\n\
         State: {}\n\
         Master key: {}\n\n\
         Next, give an agent a token:\n  \
         igctl mint --subject bot --tools '{example}' --max-calls 10 --ttl 1h",
        tools.len(),
        Printable(tools.join(", ")),
        Gateway::CHECKS.join(", "),
        state.path().display(),
        state.key_source(),
    ));
}
