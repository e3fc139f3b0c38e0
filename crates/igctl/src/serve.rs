use std::net::SocketAddr;
use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, bail, ensure};
use clap::Args;
use ig_core::{Printable, SecretString};
use ig_gateway::{Config, ConfigError, Gateway, Reloader, StateDir};
use tokio::net::TcpListener;
use tokio::sync::oneshot;

use crate::settings::{Settings, check_exposure};
use crate::signals::{Hangups, StopSignals};
use crate::{console, logging::Logging, output};

const OBSERVING: &str = "\
!!! WARNING: OBSERVE MODE IS ON (--observe)
!!! Tool rules, grants, destinations and the policy are NOT ENFORCED, and nobody is asked to approve.
!!! What they would refuse is recorded and let through, with real values in place of placeholders.
!!! Credentials, token caveats, revocation and the guard on secrets still hold.
!!! Run your job, read what `igctl learn` prints, and restart without --observe.
";

/// Run the gateway in front of one or more MCP servers
#[derive(Args)]
#[command(after_help = "Examples:
  igctl serve -- npx -y @modelcontextprotocol/server-filesystem DIR
  igctl serve --upstream http://127.0.0.1:3001/mcp
  igctl serve --stdio --token-file bot.token --servers servers.json")]
pub(crate) struct Serve {
    /// Serve one client on standard input and output instead of HTTP. Give its token in
    /// INTENTGATE_TOKEN or with --token-file
    #[arg(long, conflicts_with = "listen")]
    stdio: bool,
    /// With --stdio, read the client's token from this file
    #[arg(long, value_name = "FILE", requires = "stdio")]
    token_file: Option<PathBuf>,
    /// Allow the calls that tool rules, grants, destinations or the policy would refuse, and record
    /// them. `igctl learn` then suggests settings that allow those calls
    #[arg(long)]
    observe: bool,
    #[command(flatten)]
    settings: Settings,
}

/// How clients reach the gateway.
enum Transport {
    Http(TcpListener),
    Stdio(SecretString),
}

impl Serve {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        let _logging = Logging::start()?;
        // Each connection is an open file, and the usual soft limit of 1,024 is soon reached.
        if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
            tracing::warn!("cannot raise the limit on open files: {error}");
        }
        let (mut reloader, mut config) = Reloader::new(|| self.load())?;
        let state = StateDir::locate()?;
        let keys = state.keys_or_generate()?;
        let stores = state.open_stores().await?;
        check_exposure(&state, &config)?;

        let mut signals = StopSignals::new()?;
        let mut hangups = Hangups::new()?;
        let transport = if self.stdio {
            let token = self.token(&config)?;
            // Block the token now, since a server may log it before the client's first message.
            config.other_secrets.push(token.clone());
            Transport::Stdio(token)
        } else {
            Transport::Http(config.bind().await?)
        };
        let admin_listener = config.bind_admin().await?;
        let gateway = tokio::select! {
            started = Gateway::start(config.clone(), keys, stores) => started?,
            () = signals.next() => bail!("stopped before the tool server was ready"),
        };
        let mut admin_port = None;
        if let Some(listener) = admin_listener {
            admin_port = Some(describe_admin_port(listener.local_addr()?, &gateway, &config).await);
            tokio::spawn(gateway.clone().serve_admin(listener));
        }
        if self.observe {
            output::note(OBSERVING);
        }
        let (stop, stopped) = oneshot::channel::<()>();
        let serving = async {
            let gateway = gateway.clone();
            let shutdown = async { drop(stopped.await) };
            match transport {
                Transport::Stdio(token) => {
                    admin_port.into_iter().for_each(output::note);
                    gateway
                        .serve_stdio(&token, tokio::io::stdin(), tokio::io::stdout(), shutdown)
                        .await?
                }
                Transport::Http(listener) => {
                    announce(listener.local_addr()?, admin_port, &gateway, &state, &config);
                    gateway.serve(listener, shutdown).await;
                }
            }
            Ok(())
        };
        let second_signal = async {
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
        tokio::select! {
            outcome = serving => outcome,
            () = reloading => Ok(()),
            () = second_signal => bail!("stopped with calls in flight"),
        }
    }

    fn load(&self) -> Result<Config, ConfigError> {
        let mut config = self.settings.load()?;
        config.observe = self.observe;
        Ok(config)
    }

    fn token(&self, config: &Config) -> anyhow::Result<SecretString> {
        ensure!(
            !config.audit_to_stdout,
            "with --stdio, standard output carries the client's messages; turn audit_to_stdout off"
        );
        let text = SecretString::from(match &self.token_file {
            Some(path) => fs::read_to_string(path)
                .with_context(|| format!("cannot read {}", path.display()))?,
            None => env::var("INTENTGATE_TOKEN").unwrap_or_default(),
        });
        let token = text.expose().trim_start_matches('\u{feff}').trim();
        ensure!(
            !token.is_empty(),
            "--stdio needs a token from `igctl mint`, in INTENTGATE_TOKEN or --token-file"
        );
        Ok(token.into())
    }
}

fn scheme(config: &Config) -> &'static str {
    if config.tls_cert.is_some() { "https" } else { "http" }
}

async fn describe_admin_port(address: SocketAddr, gateway: &Gateway, config: &Config) -> String {
    let scheme = scheme(config);
    let console = match console::entrance(gateway.console(), scheme, address).await {
        Ok(Some(entrance)) => entrance.expose().clone(),
        Ok(None) => "off (on this address people must sign in; set [console] and [openid])".into(),
        Err(error) => format!("no link ({}); run `igctl console`", Printable(error)),
    };
    format!("Admin port: {scheme}://{address}\nConsole: {console}")
}

fn announce(
    address: SocketAddr,
    admin_port: Option<String>,
    gateway: &Gateway,
    state: &StateDir,
    config: &Config,
) {
    let tools = gateway.tools();
    let has_admin = config.admin_token.is_some() || !config.tenant_admins.is_empty();
    let mut offer = match config.servers.len() {
        ..=1 => format!("Tools ({}): {}", tools.len(), Printable(tools.join(", "))),
        count => format!(
            "Servers ({count}): {}",
            Vec::from_iter(config.servers.keys().map(String::as_str)).join(", ")
        ),
    };
    let scheme = scheme(config);
    for name in config.models.keys() {
        offer +=
            &format!("\nModel {name}: set the SDK's base URL to /models/{name} at that address");
    }
    let admin = if has_admin { "on" } else { "off (set INTENTGATE_ADMIN_TOKEN to turn it on)" };
    let admin_port = admin_port.unwrap_or_else(|| "Console: run `igctl console`".into());
    let is_shell_safe =
        |name: &&String| name.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
    let example = tools.iter().find(is_shell_safe).map_or("TOOL", String::as_str);
    let next = match config.public_url.as_deref().filter(|_| config.signin.is_some()) {
        Some(url) => format!(
            "Next, add this URL to an MCP client, which will ask its user to sign in:\n  {}/mcp",
            url.trim_end_matches('/')
        ),
        None => format!(
            "Next, give an agent a token:\n  \
             igctl mint --subject bot --tools '{example}' --max-calls 10 --ttl 1h"
        ),
    };
    output::note(format_args!(
        "Listening on {scheme}://{address} (/mcp and /v1/mcp)\n\
         {offer}\n\
         Checks on: {}\n\
         {admin_port}\n\
         Admin API: {admin}\n\
         State: {}\n\
         Master key: {}\n\n\
         {next}",
        gateway.checks().join(", "),
        state.describe(),
        state.key_source(),
    ));
}
