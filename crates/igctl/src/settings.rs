//! The gateway's settings as flags, and `igctl check`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::BoolishValueParser;
use ig_gateway::{Config, ConfigError, Gateway, StateDir};

use crate::{logging::Logging, output};

/// The flag that a refusal for a missing grant names.
pub(crate) const GRANT_FLAG: &str = "--grant";

#[derive(Args, Default)]
pub(crate) struct Settings {
    /// The address to listen on [default: 127.0.0.1:8080]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// Serve the admin API and metrics at this address, instead of the one that agents use
    #[arg(long, value_name = "ADDR")]
    admin_listen: Option<String>,
    /// Serve HTTPS with this PEM certificate chain. The file is reloaded when it changes
    #[arg(long, value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE")]
    tls_key: Option<PathBuf>,
    /// The URL of the MCP server to guard, which may use Streamable HTTP or HTTP+SSE
    #[arg(long, value_name = "URL", conflicts_with = "command")]
    upstream: Option<String>,
    /// A JSON file that lists MCP servers under `mcpServers`, as desktop clients do
    #[arg(long, value_name = "FILE", conflicts_with_all = ["command", "upstream"])]
    servers: Option<PathBuf>,
    /// A TOML settings file. Environment variables and flags override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A policy in Rego that allows or denies each tool call, or sends it for approval
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Whether to replace personal data in tool results with placeholders [default: on]
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    privacy: Option<bool>,
    /// Give these tools the real values of these types in place of placeholders, as in
    /// send_mail=EMAIL,PERSON. Can be repeated
    #[arg(long, value_name = "TOOL_GLOB=TYPE,TYPE")]
    grant: Vec<String>,
    /// Declare that the servers never pass data on to others. Any hidden value can then be sent
    /// back to the server that it came from, without a grant
    #[arg(long)]
    closed_world: bool,
    /// The command that starts the MCP server to guard, for one that uses standard input and output
    #[arg(last = true)]
    command: Vec<String>,
}

/// Check the settings and the policy without starting the gateway. Exits with 1 on a mistake
#[derive(Args)]
#[command(after_help = "Example:\n  igctl check --config gateway.toml --policy policy.rego")]
pub(crate) struct Check {
    #[command(flatten)]
    settings: Settings,
}

impl Settings {
    pub(crate) fn of_files(config: Option<PathBuf>, servers: Option<PathBuf>) -> Self {
        Self { config, servers, ..Self::default() }
    }

    pub(crate) fn load(&self) -> Result<Config, ConfigError> {
        let mut config = self.read_config_file()?;
        config.grant_flag = Some(GRANT_FLAG);
        config.settings_flags = self.file_flags();
        if let Some(path) = &self.servers {
            config.add_servers(path)?;
        }
        config.apply_env(std::env::vars_os())?;

        if let Some(address) = &self.listen {
            config.listen.clone_from(address);
        }
        config.admin_listen = self.admin_listen.clone().or(config.admin_listen);
        config.tls_cert = self.tls_cert.clone().or(config.tls_cert);
        config.tls_key = self.tls_key.clone().or(config.tls_key);
        if let Some(path) = &self.policy {
            config.policy = Some(path.clone());
        }
        if let Some(is_enabled) = self.privacy {
            config.privacy.enabled = is_enabled;
        }
        for grant in &self.grant {
            config.grant(grant)?;
        }
        if self.closed_world {
            for server in config.servers.values_mut() {
                server.closed_world.get_or_insert(true);
            }
            if config.servers.is_empty() {
                config.upstream.closed_world.get_or_insert(true);
            }
        }
        if let Some(url) = &self.upstream {
            config.upstream.set_url(url);
            config.settings_flags.clear();
        } else if !self.command.is_empty() {
            config.upstream.set_command(&self.command);
        }
        Ok(config)
    }

    /// The flags that name the same files from any folder, quoted for a shell.
    fn file_flags(&self) -> String {
        let mut flags = String::new();
        for (flag, path) in [("--config", &self.config), ("--servers", &self.servers)] {
            let Some(path) = path else { continue };
            let path = std::path::absolute(path).unwrap_or_else(|_| path.clone());
            let path = path.to_string_lossy();
            flags += &format!(" {flag} {}", shlex::try_quote(&path).unwrap_or_default());
        }
        flags
    }

    /// `--config` also takes a desktop client's JSON file.
    fn read_config_file(&self) -> Result<Config, ConfigError> {
        let Some(path) = &self.config else { return Ok(Config::default()) };
        let is_json = path.extension().is_some_and(|extension| {
            ["json", "jsonc"].iter().any(|known| extension.eq_ignore_ascii_case(known))
        });
        if !is_json {
            return Config::from_file(path);
        }
        let mut config = Config::default();
        config.add_servers(path)?;
        Ok(config)
    }
}

/// Fails or warns if a server that is about to start could read the state.
pub(crate) fn check_exposure(state: &StateDir, config: &Config) -> anyhow::Result<()> {
    for server in config.servers.values().chain([&config.upstream]) {
        if let Some(exposed) = state.judge_exposure_to(server)? {
            output::note(format_args!("warning: {exposed}"));
        }
    }
    Ok(())
}

impl Check {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        let _logging = Logging::start()?;
        let config = self.settings.load()?;
        Gateway::check(&config).await?;
        if let Ok(state) = StateDir::locate()
            && state.is_shared()
        {
            state.keys()?;
        }
        let policy = config
            .policy
            .map_or("no policy".into(), |path| format!("the policy {}", path.display()));
        Ok(output::data(format_args!("ok: {} tool rules and {policy}", config.tools.len()))?)
    }
}
