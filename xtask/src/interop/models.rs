//! The official SDKs of two providers, with `/models/NAME` for their base URL.

use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use ig_client::transport::{HttpTransport, Transport, http::Request};
use serde_json::Value;

use super::peers::{install_python, python_module};
use super::process::{Igctl, KillOnDrop, Server};
use super::{Tally, no_faults};
use crate::{output, run as run_command};

const PROVIDER_KEY: &str = "made-up-provider-key";
const TYPED: &str = "jo.baker@example.com";

/// All that the programs and the tools hold, in the spellings that a request could have.
const VALUES: [&str; 7] =
    [TYPED, "4111 1111", "Elm St", "ines@", "Okafor", "SSBhbSBqby5iYWtlckBleGFtcGxl", "igr1_"];

const TOOL_RULES: &str = "
    approvals.enabled = false
    intent.rules = [{ words = ['invoice'], allow = ['lookup_customer', 'send_mail'] }]
    tools.send_mail = { grant = ['EMAIL'], destinations = ['to'] }
    tools.notify.grant = ['EMAIL']
";

const PATIENCE: Duration = Duration::from_secs(120);

/// A gateway in front of one provider, and the keys of one agent.
struct Site<'a> {
    python: &'a Path,
    igctl: Igctl,
    gateway: Server,
    token: String,
    reveal_key: String,
}

pub(super) async fn run(program: &Path, tally: &mut Tally) -> Result<()> {
    let python = &install_python()?;
    let record = tempfile::NamedTempFile::new()?;
    let mut provider = python_module(python, "model_provider");
    let provider = Server::start(provider.arg(record.path()).env("PROVIDER_KEY", PROVIDER_KEY))?;
    let site = Site::start(program, python, &provider.url, Some(TOOL_RULES))?;
    tally.record("the openai and anthropic SDKs", site.run("model_sdks"));
    tally.record("an agent with the gateway for its model and its tools", site.run_agent());
    tally.record("what the provider saw", site.check_record(record.path()));
    tally.record("llama.cpp with a real model", real_model(program, python).await);
    Ok(())
}

impl<'a> Site<'a> {
    /// Without `tool_rules`, the gateway has no tool server.
    fn start(
        program: &Path,
        python: &'a Path,
        url: &str,
        tool_rules: Option<&str>,
    ) -> Result<Self> {
        let igctl = Igctl::new(program)?;
        let rules = tool_rules.unwrap_or_default();
        let model = format!("[models.main]\nurl = '{url}/v1'\napi_key = '${{UPSTREAM}}'");
        let mut serve = igctl.serve();
        serve.arg("--config").arg(igctl.file("gateway.toml", &format!("{rules}{model}"))?);
        if tool_rules.is_some() {
            serve.arg("--").arg(program).arg("demo-server");
        }
        let gateway = Server::start_quietly(serve.env("UPSTREAM", PROVIDER_KEY))?;
        let token = igctl.mint(&["--ttl", "1h"])?;
        let reveal_key = output(igctl.command().args(["reveal-key", &token]))?;
        Ok(Self { python, igctl, gateway, token, reveal_key })
    }

    fn base_url(&self) -> String {
        format!("{}/models/main", self.gateway.url)
    }

    fn run(&self, module: &str) -> Result<()> {
        let mut host = python_module(self.python, module);
        host.env("REVEAL_KEY", &self.reveal_key).env("INTENTGATE_TOKEN", &self.token);
        run_command(host.arg(self.base_url()))
    }

    /// The agent sends no prompt with its calls, and mails an address that only the user has named.
    fn run_agent(&self) -> Result<()> {
        let mut agent = python_module(self.python, "stock_agent");
        agent.arg(self.gateway.mcp_url()).arg(format!("Mail the invoice of C-7 to {TYPED}"));
        agent.env("INTENTGATE_TOKEN", &self.token);
        agent.env("OPENAI_BASE_URL", self.base_url()).env("OPENAI_API_KEY", &self.reveal_key);
        let answer = output(&mut agent)?;
        let expected = format!(" {TYPED} ines@fernmail.net Ines Okafor");
        ensure!(answer.ends_with(&expected), "the person read {answer:?}");

        let audit = output(self.igctl.command().args(["audit", "tail", "-n", "5", "--json"]))?;
        let records = audit.lines().map(str::parse).collect::<Result<Vec<Value>, _>>()?;
        let has = |key: &str, value: Value| records.iter().any(|it| it.get(key) == Some(&value));
        let is_complete =
            has("origins", ["EMAIL from user"].into()) && has("output_tokens", 7.into());
        ensure!(is_complete, "the audit ends with {audit}");
        Ok(())
    }

    fn check_record(&self, record: &Path) -> Result<()> {
        let record = fs::read_to_string(record)?;
        let mut faults = Vec::new();
        for value in VALUES.into_iter().chain([self.token.as_str()]) {
            faults.extend(record.contains(value).then(|| format!("it saw {value:.30}")));
        }
        for needed in ["[EMAIL_", "[CREDIT_CARD_", "[ADDRESS_", "[PERSON_", "delivered to"] {
            faults.extend((!record.contains(needed)).then(|| format!("it saw no {needed}")));
        }
        no_faults(&faults)
    }
}

async fn real_model(program: &Path, python: &Path) -> Result<()> {
    let model = env::current_exe()?.with_file_name("interop-model.gguf");
    if !model.exists() {
        run_command(python_module(python, "make_gguf").arg(&model))?;
    }
    let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port().to_string();
    let mut server = Command::new("llama-server");
    server.arg("--model").arg(model).args(["--host", "127.0.0.1", "--port", &port]);
    server.args(["--api-key", PROVIDER_KEY, "--ctx-size", "1024", "--parallel", "1"]);
    // Its threads spin while they wait for each other, which is very slow on a busy machine.
    server.args(["--threads", "1"]).stdout(Stdio::null()).stderr(Stdio::null());
    let missing =
        "llama-server must be on the PATH; docs/contributing/checks.md says how to get it";
    let _server = KillOnDrop(server.spawn().context(missing)?);

    let url = format!("http://127.0.0.1:{port}");
    let client = HttpTransport::for_url(&url.parse()?)?;
    let deadline = Instant::now() + PATIENCE;
    loop {
        let health = Request::get(format!("{url}/health")).body(Default::default())?;
        if client.send(health).await.is_ok_and(|reply| reply.status().is_success()) {
            return Site::start(program, python, &url, None)?.run("real_model");
        }
        ensure!(Instant::now() < deadline, "llama-server did not start");
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}
