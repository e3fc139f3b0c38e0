use std::net::SocketAddr;

use anyhow::bail;
use clap::Args;
use ig_core::Printable;
use ig_gateway::{Gateway, Reloader, StateDir};
use tokio::sync::oneshot;

use crate::signals::{Hangups, StopSignals};
use crate::{logging::Logging, output, settings::Settings};

/// Run the gateway in front of one MCP server
#[derive(Args)]
#[command(after_help = "Examples:
  igctl serve -- npx -y @modelcontextprotocol/server-filesystem DIR
  igctl serve --upstream http://127.0.0.1:3001/mcp")]
pub(crate) struct Serve {
    #[command(flatten)]
    settings: Settings,
}

impl Serve {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        let (mut reloader, config) = Reloader::new(|| self.settings.load())?;
        let state = StateDir::locate()?;
        let (keys, stores) = (state.keys_or_generate()?, state.open_stores()?);
        match state.check_hidden_from(&config.upstream.command) {
            Err(exposed) if !state.is_default() => output::note(format_args!("warning: {exposed}")),
            outcome => outcome?,
        }

        let _logging = Logging::start()?;
        let (mut signals, mut hangups) = (StopSignals::new()?, Hangups::new()?);
        let listener = config.bind().await?;
        let has_admin = config.admin_token.is_some() || !config.tenant_admins.is_empty();
        let gateway = tokio::select! {
            started = Gateway::start(config, keys, stores) => started?,
            () = signals.next() => bail!("stopped before the tool server was ready"),
        };
        announce(listener.local_addr()?, &gateway, &state, has_admin);
        let (stop, stopped) = oneshot::channel::<()>();
        let impatience = async {
            signals.next().await;
            drop(stop);
            output::note("Finishing the calls in flight; press Ctrl-C again to stop now.");
            signals.next().await;
        };
        let reloading = async {
            loop {
                tokio::select! {
                    () = reloader.changed() => {}
                    () = hangups.next() => {}
                }
                reloader.reload(&gateway).await;
            }
        };
        tokio::select! { () = reloading => Ok(()), () = gateway.clone().serve(listener, async { drop(stopped.await) }) => Ok(()),
            () = impatience => bail!("stopped with calls in flight"),
        }
    }
}

fn announce(address: SocketAddr, gateway: &Gateway, state: &StateDir, has_admin: bool) {
    let tools = gateway.tools();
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
        gateway.checks().join(", "),
        state.path().display(),
        state.key_source(),
    ));
}
