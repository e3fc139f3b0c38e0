//! Two replicas' settings, with one master key and one tool server.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, anyhow, ensure};
use axum::http::Request;
use ig_capability::{MasterKey, Mint, Restrictions, Token};
use ig_client::transport::{HttpTransport, Transport};
use ig_client::{Client, ToolCall, ToolResult};
use serde_json::Value;

use super::tool::Tool;
use crate::interop::process::{Igctl, Server};
use crate::output;

const ADMIN_TOKEN: &str = "admin-secret";

const SETTINGS: &str = r#"
policy = "policy.rego"
approvals.async = true
tools.mail.grant = ["EMAIL"]
"#;

const POLICY: &str = r#"package intentgate.policy
decision := {"allow": input.tool != "pay", "escalate": input.tool == "pay", "reason": "money"}"#;

pub(super) struct Cluster {
    pub(super) tool: Tool,
    key: MasterKey,
    variables: Vec<(&'static str, String)>,
    /// Without a server, the replicas share one folder.
    folders: Vec<Igctl>,
}

pub(super) type Pair = [Server; 2];

impl Cluster {
    pub(super) async fn new(
        program: &Path,
        redis: Option<String>,
        postgres: Option<String>,
    ) -> Result<Self> {
        let count = if redis.is_some() || postgres.is_some() { 2 } else { 1 };
        let folders = (0..count).map(|_| Igctl::new(program)).collect::<Result<Vec<_>>>()?;
        let (tool, key) = (Tool::start().await?, output(Command::new(program).arg("gen-key"))?);
        let variables = [
            ("INTENTGATE_MASTER_KEY", Some(key.clone())),
            ("INTENTGATE_ADMIN_TOKEN", Some(ADMIN_TOKEN.into())),
            ("INTENTGATE_UPSTREAM_URL", Some(tool.url.clone())),
            ("INTENTGATE_REDIS_URL", redis),
            ("INTENTGATE_POSTGRES_URL", postgres),
        ];
        let variables =
            variables.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
        Ok(Self { tool, key: MasterKey::from_base64(&key)?, variables, folders })
    }

    /// Takes the master key of stores that exist already.
    pub(super) fn with_key(mut self, key: &str) -> Result<Self> {
        self.key = MasterKey::from_base64(key)?;
        // Of two variables with one name, a command gets the later.
        self.variables.push(("INTENTGATE_MASTER_KEY", key.into()));
        Ok(self)
    }

    /// `igctl` with a replica's environment.
    pub(super) fn igctl(&self, replica: usize) -> Result<Command> {
        let mut command = self.folder(replica)?.command();
        command.envs(self.variables.clone());
        Ok(command)
    }

    /// `launcher` is a shell's prelude to the gateway.
    pub(super) fn serve(&self, replica: usize, launcher: &str) -> Result<Command> {
        let (folder, mut shell) = (self.folder(replica)?, Command::new("sh"));
        folder.file("policy.rego", POLICY)?;
        folder.configure(&mut shell);
        shell.envs(self.variables.clone()).args(["-c", &format!("{launcher}\nexec \"$0\" \"$@\"")]);
        shell.arg(folder.command().get_program()).args(folder.serve().get_args());
        shell.arg("--config").arg(folder.file("gateway.toml", SETTINGS)?);
        Ok(shell)
    }

    pub(super) fn start(&self, replica: usize) -> Result<Server> {
        Server::start_quietly(&mut self.serve(replica, "")?)
    }

    /// At the same moment, so that both find the stores empty.
    pub(super) fn start_pair(&self) -> Result<Pair> {
        let [mut first, mut second] = [self.serve(0, "")?, self.serve(1, "")?];
        std::thread::scope(|scope| {
            let other = scope.spawn(|| Server::start_quietly(&mut second));
            Ok([
                Server::start_quietly(&mut first)?,
                other.join().map_err(|_| anyhow!("a thread panicked"))??,
            ])
        })
    }

    pub(super) fn mint(&self, restrictions: Restrictions) -> Result<Token> {
        Ok(Mint::new("bot").restrict(restrictions).issue(&self.key)?)
    }

    pub(super) fn refuses_to_start_without_a_key(&self) -> Result<()> {
        let mut serve = self.serve(0, "unset INTENTGATE_MASTER_KEY")?;
        expect_refusal(&mut serve, "replicas must share a master key")
    }

    pub(super) fn is_refused_for_its_key(&self) -> Result<()> {
        let mut commands = vec![self.serve(0, "")?];
        for line in ["mint --subject bot", "protect --scope s", "revoke --jti j", "recover"] {
            let mut command = self.igctl(0)?;
            command.args(line.split(' '));
            commands.push(command);
        }
        commands.iter_mut().try_for_each(|command| expect_refusal(command, "another master key"))
    }

    /// `self` has a Redis without persistence.
    pub(super) fn starts_only_if_loss_is_accepted(&self) -> Result<()> {
        let variable = "INTENTGATE_REDIS_ACCEPT_DATA_LOSS";
        expect_refusal(&mut self.serve(0, "")?, variable)?;
        Server::start_quietly(self.serve(0, "")?.env(variable, "true")).map(drop)
    }

    pub(super) fn verify_audits(&self) -> Result<()> {
        (0..2).try_for_each(|replica| {
            output(self.igctl(replica)?.args(["audit", "verify"])).map(drop)
        })
    }

    fn folder(&self, replica: usize) -> Result<&Igctl> {
        self.folders.get(replica).or(self.folders.first()).ok_or(anyhow!("there is no folder"))
    }
}

fn expect_refusal(command: &mut Command, reason: &str) -> Result<()> {
    let outcome = command.output()?;
    let said = String::from_utf8_lossy(&outcome.stderr);
    ensure!(!outcome.status.success() && said.contains(reason), "{said}");
    Ok(())
}

pub(super) fn admin(gateway: &Server) -> Result<Client> {
    Ok(Client::new(&gateway.url)?.with_token(ADMIN_TOKEN)?)
}

pub(super) fn client(gateway: &Server, token: &Token) -> Result<Client> {
    Ok(Client::new(&gateway.url)?.with_token(token.encode())?)
}

pub(super) async fn is_ready(gateway: &Server) -> Result<bool> {
    let probe = Request::get(format!("{}/readyz", gateway.url)).body(Default::default())?;
    let answer = HttpTransport::for_url(probe.uri())?.send(probe).await;
    Ok(answer.map_err(anyhow::Error::from_boxed)?.status() == 200)
}

pub(super) async fn call(
    client: Client,
    tool: &str,
    arguments: Value,
) -> Result<ToolResult, ig_client::Error> {
    client.tool_call(ToolCall::new(tool).arguments(&arguments)).await
}
