//! The settings as they are read, from a file, from variables or from a desktop client.

mod address;
mod allowance;
mod console;
pub(crate) mod desktop;
mod env;
mod error;
mod file;
mod limits;
mod model;
mod oauth;
pub(crate) mod paths;
mod privacy_override;
mod sandbox;
mod sections;
mod signin;
mod tool_rule;
mod upstream;
pub(crate) mod variables;
mod webhook;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub use allowance::{Allowance, AllowedCaller};
pub(crate) use env::{OFF, is_ours as is_our_variable};
pub use error::ConfigError;
use file::SettingsFile;
use ig_core::{SecretString, crypto::sha256};
pub use limits::Limits;
pub use model::ModelConfig;
pub use oauth::OAuthConfig;
pub use privacy_override::PrivacyOverride;
pub use sandbox::SandboxConfig;
pub use sections::{ApprovalsConfig, JwtConfig, Plugins, PrivacyConfig};
use serde::Deserialize;
pub use tool_rule::ToolRule;
pub(crate) use upstream::Unusable;
pub use upstream::UpstreamConfig;
pub use webhook::WebhookConfig;

use crate::IntentConfig;

/// The gateway's settings. The fields are also the keys of its TOML file.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// The host and port to listen on.
    pub listen: String,
    /// Where to serve the admin API and metrics. Without it, they share `listen`.
    pub admin_listen: Option<String>,
    /// A PEM file of the certificate chain. If it is set, every port accepts only TLS.
    pub tls_cert: Option<PathBuf>,
    /// A PEM file of the certificate's private key.
    pub tls_key: Option<PathBuf>,
    /// The addresses and networks of proxies whose `X-Forwarded-For` names the client.
    pub trusted_proxies: Vec<String>,
    /// Web origins, such as `https://app.example`, whose pages may call the gateway.
    pub allowed_origins: Vec<String>,
    /// A Rego policy file that is evaluated for every call.
    pub policy: Option<PathBuf>,
    /// How long the policy may take over one call.
    pub policy_timeout_ms: u64,
    /// Whether to serve `GET /metrics`.
    pub metrics: bool,
    /// Whether to also print each audit record on standard output.
    pub audit_to_stdout: bool,
    /// Whether the audit keeps each call's arguments, with personal data and secrets hidden.
    pub audit_arguments: bool,
    /// How long audit records are kept. If it is not set, they are kept forever.
    pub audit_retention_s: Option<u32>,
    /// Whether a client may send its roots to a server. Some servers treat them as the folders to
    /// serve.
    pub allow_roots: bool,
    /// The tool server, if there is only one.
    pub upstream: UpstreamConfig,
    /// The tool servers by name, as an alternative to `upstream`.
    pub servers: BTreeMap<String, UpstreamConfig>,
    /// The providers of language models, by name.
    pub models: BTreeMap<String, ModelConfig>,
    /// The largest inputs accepted.
    pub limits: Limits,
    /// The issuer whose JWTs are accepted.
    pub jwt: Option<JwtConfig>,
    /// The address under which browsers and clients reach the gateway, such as `https://gate.example`.
    pub public_url: Option<String>,
    /// The provider that people sign in with.
    #[cfg(feature = "signin")]
    pub openid: Option<ig_signin::OpenIdConfig>,
    #[cfg(not(feature = "signin"))]
    openid: Option<serde::de::IgnoredAny>,
    /// Who gets a token by signing in, and what it allows.
    #[cfg(feature = "signin")]
    pub signin: Option<ig_signin::SignInConfig>,
    #[cfg(not(feature = "signin"))]
    signin: Option<serde::de::IgnoredAny>,
    /// Which members of a team may sign in to the console.
    #[cfg(feature = "console")]
    pub console: ig_console::ConsoleConfig,
    #[cfg(not(feature = "console"))]
    console: Option<serde::de::IgnoredAny>,
    /// The rules for tools, by name or glob.
    pub tools: BTreeMap<String, ToolRule>,
    /// Extra permissions for individual tools, in addition to those rules.
    pub allow: Vec<Allowance>,
    /// How a call is checked against the user's prompt.
    pub intent: IntentConfig,
    /// What happens when the policy escalates.
    pub approvals: ApprovalsConfig,
    /// Where approvals and withheld tools are announced.
    pub webhook: WebhookConfig,
    /// What is hidden in results.
    pub privacy: PrivacyConfig,
    /// The bearer token for the admin routes of all tenants.
    #[serde(skip)]
    pub admin_token: Option<SecretString>,
    /// Tenants, each with a bearer token for its own admin routes.
    #[serde(skip)]
    pub tenant_admins: Vec<(String, SecretString)>,
    /// The key of HS256 JWTs.
    #[serde(skip)]
    pub jwt_secret: Option<SecretString>,
    /// The secret of the gateway's client at the OpenID provider.
    #[serde(skip)]
    pub openid_client_secret: Option<SecretString>,
    /// More secrets to block in the servers' output, besides the keys and the secrets in these
    /// settings.
    #[serde(skip)]
    pub other_secrets: Vec<SecretString>,
    /// Your own implementations, in place of the built-in ones.
    #[serde(skip)]
    pub plugins: Plugins,
    /// The flag that your program passes to [`grant`](Self::grant), if it has one. Errors and
    /// refusals then name it in place of the setting.
    #[serde(skip)]
    pub grant_flag: Option<&'static str>,
    /// Whether to record and allow the calls that the rules, grants, destinations or policy would
    /// refuse. It cannot be set in a file, so it cannot be left on there by accident.
    #[serde(skip)]
    pub observe: bool,
    /// Whether the gateway only answers a [`TrialCall`](crate::TrialCall).
    #[serde(skip)]
    pub(crate) is_trial: bool,
    /// The flags that give `igctl login` these settings, each preceded by a space. They are
    /// appended to the command that an error suggests for logging in.
    #[serde(skip)]
    pub settings_flags: String,
    /// The variable that forbids anonymous callers, if one does.
    #[serde(skip)]
    pub(crate) credential_required_by: Option<String>,
    #[serde(skip)]
    pub(crate) is_intent_required: bool,
    #[serde(skip)]
    source: Option<SettingsFile>,
    /// The hash that each file had when a reload checked it.
    #[serde(skip)]
    checked_files: BTreeMap<PathBuf, [u8; 32]>,
}

impl Config {
    /// Reads a TOML file. An unknown key is an error, and paths are relative to the file.
    ///
    /// ```no_run
    /// # async fn run() -> Result<(), Box<dyn std::error::Error>> {
    /// let mut config = ig_gateway::Config::from_file("gateway.toml".as_ref())?;
    /// config.apply_env(std::env::vars_os())?;
    /// config.grant("send_mail=EMAIL")?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// Fails if the file cannot be read or has a mistake. The error names the line of a mistake.
    pub fn from_file(path: &Path) -> Result<Self, ConfigError> {
        let (mut config, source) = SettingsFile::read::<Self>(path)?;
        let folder = path.parent().unwrap_or(path);
        let mut files = vec![&mut config.policy, &mut config.tls_cert, &mut config.tls_key];
        if let Some(jwt) = &mut config.jwt {
            files.extend([&mut jwt.jwks_file, &mut jwt.public_key_file]);
        }
        for file in files.into_iter().flatten() {
            *file = folder.join(&file);
        }
        let servers = config.servers.values_mut().chain([&mut config.upstream]);
        for written in servers.flat_map(UpstreamConfig::paths_mut) {
            let filled = variables::expand(&written.to_string_lossy())
                .map_err(|problem| ConfigError::File { path: path.into(), problem })?;
            *written = paths::resolve(folder, filled.expose().as_ref());
        }
        Ok(Self { source: Some(source), ..config })
    }

    /// Adds a grant of the form `TOOL_GLOB=TYPE,TYPE`, which lets the matching tools receive the
    /// real values of those types.
    ///
    /// # Errors
    ///
    /// Fails if the text has another form, or a type is not a valid name.
    pub fn grant(&mut self, grant: &str) -> Result<(), ConfigError> {
        let setting = self.grant_flag.unwrap_or("grant");
        let parts = grant.rsplit_once('=').filter(|(tools, _)| !tools.trim().is_empty());
        let Some((tools, types)) = parts else {
            return Err(ConfigError::invalid(setting, "write it as in send_mail=EMAIL,PERSON"));
        };
        for name in types.split(',') {
            let grant = name.parse().map_err(|error| ConfigError::invalid(setting, error))?;
            self.tools.entry(tools.trim().into()).or_default().grant.push(grant);
        }
        Ok(())
    }

    /// The settings that differ from `running`, and that a reload does not apply.
    pub(crate) fn needs_restart_from(&self, running: &Self) -> impl Iterator<Item = &'static str> {
        let mut pairs = self.servers.values().zip(running.servers.values());
        let has_same_servers = self.servers.keys().eq(running.servers.keys())
            && pairs.all(|(new, old)| new.starts_like(old));
        let all = [
            ("listen", self.listen == running.listen),
            ("admin_listen", self.admin_listen == running.admin_listen),
            ("trusted_proxies", self.trusted_proxies == running.trusted_proxies),
            ("allowed_origins", self.allowed_origins == running.allowed_origins),
            ("upstream", self.upstream.starts_like(&running.upstream)),
            ("servers", has_same_servers),
            ("allow_roots", self.allow_roots == running.allow_roots),
            ("public_url", self.public_url == running.public_url),
            ("openid", self.openid == running.openid),
            ("a new [signin]", self.signin.is_none() || running.signin.is_some()),
            ("console", self.console == running.console),
            ("limits", self.limits == running.limits),
            ("webhook", self.webhook.has_same_url(&running.webhook)),
            ("metrics", self.metrics == running.metrics),
            ("audit_to_stdout", self.audit_to_stdout == running.audit_to_stdout),
        ];
        all.into_iter().filter(|(_, is_same)| !is_same).map(|(setting, _)| setting)
    }

    /// The files whose change calls for a reload.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        let public_key = self.jwt.as_ref().and_then(|jwt| jwt.public_key_file.as_ref());
        let own = self.source.as_ref().map(|source| &source.path);
        let files =
            [own, self.policy.as_ref(), public_key, self.tls_cert.as_ref(), self.tls_key.as_ref()];
        files.into_iter().flatten().cloned().collect()
    }

    /// Requires the files to have these hashes from now on, so that a reload applies exactly what
    /// it checked. Fails if the settings themselves were parsed from different contents.
    pub(crate) fn hold_files_to(
        &mut self,
        hashes: BTreeMap<PathBuf, [u8; 32]>,
    ) -> Result<(), ConfigError> {
        self.checked_files = hashes;
        let Some(SettingsFile { path, hash, .. }) = &self.source else { return Ok(()) };
        self.require_unchanged(path, hash)
            .map_err(|error| ConfigError::File { path: path.clone(), problem: error.to_string() })
    }

    /// Reads one of the [`files`](Self::files).
    pub(crate) fn read_file(&self, path: &Path) -> io::Result<String> {
        let text = fs::read_to_string(path)?;
        self.require_unchanged(path, &sha256(text.as_bytes()))?;
        Ok(text)
    }

    fn require_unchanged(&self, path: &Path, hash: &[u8; 32]) -> io::Result<()> {
        match self.checked_files.get(path) {
            Some(checked) if checked != hash => {
                Err(io::Error::other("it changed while it was read"))
            }
            _ => Ok(()),
        }
    }

    /// Adds the file and line to an error about a setting that the file has.
    pub(crate) fn locate(&self, error: ConfigError) -> ConfigError {
        match &self.source {
            Some(source) => source.locate(error),
            None => error,
        }
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            listen: "127.0.0.1:8080".into(),
            admin_listen: None,
            tls_cert: None,
            tls_key: None,
            trusted_proxies: Vec::new(),
            allowed_origins: Vec::new(),
            policy: None,
            policy_timeout_ms: 100,
            metrics: false,
            audit_to_stdout: false,
            audit_arguments: false,
            audit_retention_s: None,
            allow_roots: false,
            upstream: UpstreamConfig::default(),
            servers: BTreeMap::new(),
            models: BTreeMap::new(),
            limits: Limits::default(),
            jwt: None,
            public_url: None,
            openid: None,
            signin: None,
            console: Default::default(),
            tools: BTreeMap::new(),
            allow: Vec::new(),
            intent: IntentConfig::default(),
            approvals: ApprovalsConfig::default(),
            webhook: WebhookConfig::default(),
            privacy: PrivacyConfig::default(),
            admin_token: None,
            tenant_admins: Vec::new(),
            jwt_secret: None,
            openid_client_secret: None,
            other_secrets: Vec::new(),
            plugins: Plugins::default(),
            grant_flag: None,
            observe: false,
            is_trial: false,
            settings_flags: String::new(),
            credential_required_by: None,
            is_intent_required: false,
            source: None,
            checked_files: BTreeMap::new(),
        }
    }
}
