//! Signing in over TLS, with a real provider, a real browser and the official clients.
//!
//! This starts the servers. The checks are in `xtask/interop/signin_*.mjs`, since they drive the
//! browser.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, iter};

use anyhow::Result;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::Tally;
use super::certificates::Certificates;
use super::peers::{CONFORMANCE, FILESYSTEM_SERVER, Peers};
use super::process::{Igctl, Server};
use super::provider::{Provider, free_port};
use super::redis::Redis;
use crate::output;

/// A secret with the characters that HTTP Basic must escape.
const CLIENT_SECRET: &str = "made up: a+b/c%d&e";

pub(super) fn run(program: &Path, peers: &Peers, tally: &mut Tally) -> Result<()> {
    single(&Site::new(program, peers)?, tally)?;
    replicas(&Site::new(program, peers)?, tally)
}

fn single(site: &Site<'_>, tally: &mut Tally) -> Result<()> {
    let igctl = Igctl::new(site.program)?;
    let config = site.config(&igctl, "token_lifetime_s = 3\nallow_addresses = ['127.0.0.1']")?;
    let _gateway = site.serve(&igctl, &config, site.port, &[])?;
    let mut script = site.script("signin_single.mjs", &igctl, json!({"config": config}));
    tally.record_script("sign-in", &mut script)
}

fn replicas(site: &Site<'_>, tally: &mut Tally) -> Result<()> {
    let redis = Redis::start()?;
    let key = output(Command::new(site.program).arg("gen-key"))?;
    let shared = [("INTENTGATE_MASTER_KEY", key), ("INTENTGATE_REDIS_URL", redis.url())];
    let folders = [Igctl::new(site.program)?, Igctl::new(site.program)?];
    let start = |igctl| site.serve(igctl, &site.config(igctl, "refresh_grace_s = 2")?, 0, &shared);
    let gateways = folders.iter().map(start).collect::<Result<Vec<_>>>()?;

    let urls: Vec<_> = gateways.iter().map(|gateway| &gateway.url).collect();
    let [first, _] = &folders;
    let mut script = site.script("signin_replicas.mjs", first, json!({"replicas": urls}));
    script.envs(shared.clone());
    tally.record_script("sign-in across replicas", &mut script)
}

/// A company: its provider, its certificate, and the files that its tool server has.
struct Site<'a> {
    program: &'a Path,
    peers: &'a Peers,
    certificates: Certificates,
    provider: Provider,
    files: TempDir,
    /// The port of the public URL.
    port: u16,
}

impl<'a> Site<'a> {
    fn new(program: &'a Path, peers: &'a Peers) -> Result<Self> {
        let certificates = Certificates::new()?;
        let port = free_port()?;
        let provider = Provider::start(peers, &provider_settings(port, &certificates))?;
        let files = tempfile::tempdir()?;
        fs::write(files.path().join("note.txt"), "Write to grace@navy.example")?;
        Ok(Self { program, peers, certificates, provider, files, port })
    }

    /// Writes the settings, with `signin` among those of that table.
    fn config(&self, igctl: &Igctl, signin: &str) -> Result<PathBuf> {
        let public_url = public_url(self.port);
        let issuer = &self.provider.issuer;
        let files = self.files.path().display();
        let text = format!(
            r#"public_url = "{public_url}"
openid = {{ issuer = "{issuer}", client_id = "gateway" }}
jwt = {{ issuer = "{issuer}", audience = "{public_url}/mcp" }}

[signin]
{signin}

[[signin.profiles]]
name = "support"
groups = ["support"]
tools = ["read_*", "write_file"]
arguments = [{{ name = "path", under = "{files}" }}]
max_calls = 3
exchange = true
with_memory_signing_key = true
with_reveal_key = true

[[signin.profiles]]
name = "audit"
groups = ["auditors"]
tools = ["*"]
forbidden = ["write_*"]
"#
        );
        igctl.file("gateway.toml", &text)
    }

    fn serve(
        &self,
        igctl: &Igctl,
        config: &Path,
        port: u16,
        variables: &[(&str, String)],
    ) -> Result<Server> {
        let mut serve = igctl.command();
        serve.args(["serve", "--listen", &format!("127.0.0.1:{port}"), "--config"]).arg(config);
        serve.arg("--tls-cert").arg(self.certificates.certificate());
        serve.arg("--tls-key").arg(self.certificates.key());
        serve.arg("--").arg(&self.peers.node).arg(self.peers.script(FILESYSTEM_SERVER));
        serve.arg(self.files.path());
        serve.env("SSL_CERT_FILE", self.certificates.authority());
        serve.env("INTENTGATE_OPENID_CLIENT_SECRET", CLIENT_SECRET);
        Server::start_quietly(serve.envs(variables.iter().cloned()))
    }

    /// The command that runs some checks, with `more` among their settings.
    fn script(&self, name: &str, igctl: &Igctl, more: Value) -> Command {
        let python = self.peers.python("signin_client");
        let python_line = iter::once(python.get_program()).chain(python.get_args());
        let mut settings = json!({
            "publicUrl": public_url(self.port),
            "issuer": self.provider.issuer,
            "tls": tls(&self.certificates),
            "files": self.files.path(),
            "igctl": self.program,
            "conformance": self.peers.script(CONFORMANCE),
            "python": python_line.map(|word| word.to_string_lossy()).collect::<Vec<_>>(),
        });
        if let (Value::Object(settings), Value::Object(more)) = (&mut settings, more) {
            settings.extend(more);
        }
        let mut script = self.peers.node_script(name);
        igctl.configure(&mut script);
        script.envs(python.get_envs().filter_map(|(name, value)| Some((name, value?))));
        for variable in ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"] {
            script.env(variable, self.certificates.authority());
        }
        script.arg(settings.to_string());
        script
    }
}

fn public_url(port: u16) -> String {
    format!("https://127.0.0.1:{port}")
}

fn tls(certificates: &Certificates) -> Value {
    json!({"cert": certificates.certificate(), "key": certificates.key()})
}

fn provider_settings(port: u16, certificates: &Certificates) -> Value {
    let public_url = public_url(port);
    let service = |name| {
        json!({
            "client_id": name,
            "client_secret": "secret",
            "grant_types": ["client_credentials"],
            "response_types": [],
        })
    };
    let gateway = json!({
        "client_id": "gateway",
        "client_secret": CLIENT_SECRET,
        "redirect_uris": [format!("{public_url}/oauth/callback")],
    });
    json!({
        "tls": tls(certificates),
        "clients": [gateway, service("nightly"), service("stranger")],
        "people": {
            "ada": {"groups": ["staff", "auditors", "support"]},
            "bob": {"roles": ["auditors"]},
            "eve": {"groups": ["staff"]},
            "nightly": {"groups": ["support"]},
        },
        "resources": {format!("{public_url}/mcp"): "tools", "https://other.example/mcp": "tools"},
        "ttl": {"ClientCredentials": 120},
    })
}
