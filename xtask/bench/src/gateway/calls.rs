//! Calls through the gateway, beside nginx proxying the same with no checks.

use std::fs;

use anyhow::Result;
use tempfile::TempDir;

use super::load::{CONNECTIONS, Load, take_turns};
use super::{call::Call, credentials, nginx::Nginx, piped::PipedGateway};
use super::{served::Gateway, tool_server::ToolServer};
use crate::table::{self, grouped};
use crate::{report::Report, setup::Setup, timing::median};

struct Case {
    name: &'static str,
    call: Call,
    /// The least of nginx's calls a second.
    target: Option<f64>,
}

const CASES: [Case; 4] = [
    Case { name: "A sentence", call: Call::MCP, target: Some(0.45) },
    Case { name: "An order of 1.7 KB", call: Call::ORDER, target: Some(0.27) },
    Case { name: "An order with a new email address", call: Call::FIRST_ORDER, target: None },
    Case { name: "20 KB of Python source", call: Call::SOURCE, target: Some(0.18) },
];

/// The most of nginx's median latency.
const LATENCY_TARGET: f64 = 2.0;
/// The least of the calls a second without TLS.
const TLS_TARGET: f64 = 0.8;
const PEER: &str = "nginx, no checks";

/// The gateway and its peer, in front of one tool server.
struct Rivals<'a> {
    tool_server: &'a ToolServer,
    nginx: Nginx,
    gateway: Gateway<'a>,
    token: [String; 1],
}

pub fn run(setup: Setup, report: &mut Report) -> Result<()> {
    let tool_server = &ToolServer::start()?;
    let rivals = Rivals {
        tool_server,
        nginx: Nginx::start(tool_server)?,
        gateway: Gateway::start(tool_server)?,
        token: [credentials::token()?],
    };
    rivals.results(setup, report)?;
    rivals.latency(setup, report)?;
    rivals.tls(setup, report)?;
    rivals.callers(setup)
}

impl Rivals<'_> {
    fn results(&self, setup: Setup, report: &mut Report) -> Result<()> {
        table::start(
            &format!("Calls a second on {CONNECTIONS} connections"),
            "Result | nginx | Its core busy | `/mcp` | `/v1/mcp` | stdio",
        );
        for Case { name, call, target } in CASES {
            let loads =
                [self.plain(call)?, self.guarded(call)?, self.guarded(call.on(Call::V1.path))?];
            let [nginx, standard, v1] = take_turns(loads, setup.rounds(5))?;
            let mut piped = PipedGateway::start(self.tool_server)?;
            piped.time(call)?;
            let rounds = (0..setup.rounds(3)).map(|_| piped.time(call));
            let stdio = median(rounds.collect::<Result<Vec<_>>>()?);

            let cell = |rate: f64| format!("{} ({:.2}x)", grouped(rate), rate / nginx.per_second);
            let cells = [standard.per_second, v1.per_second, stdio].map(cell).join(" | ");
            let busy = nginx.busy * 100.0;
            println!("| {name} | {} | {busy:.0}% | {cells} |", grouped(nginx.per_second));
            if let Some(target) = target {
                let share = standard.per_second / nginx.per_second;
                report.at_least(&format!("{name} on `/mcp` / nginx"), share, target, "x");
                report.headline(name, PEER, share, Some(target));
            }
        }
        Ok(())
    }

    fn latency(&self, setup: Setup, report: &mut Report) -> Result<()> {
        table::start(
            "Median latency on one connection, in µs",
            "Route | nginx | The gateway | Ratio",
        );
        for call @ Call { path, .. } in [Call::MCP, Call::V1] {
            let loads = [self.plain(call)?, self.guarded(call)?].map(|load| load.connections(1));
            let [nginx, ours] =
                take_turns(loads, setup.rounds(5))?.map(|speed| speed.median_micros);
            println!("| `{path}` | {nginx:.0} | {ours:.0} | {:.2}x |", ours / nginx);
            if path == Call::MCP.path {
                report.at_most(
                    "A lone call's latency / nginx's",
                    ours / nginx,
                    LATENCY_TARGET,
                    "x",
                );
                report.headline(
                    "One call at a time",
                    PEER,
                    nginx / ours,
                    Some(1.0 / LATENCY_TARGET),
                );
            }
        }
        Ok(())
    }

    fn tls(&self, setup: Setup, report: &mut Report) -> Result<()> {
        let folder = tempfile::tempdir()?;
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".into()])?;
        let pem = folder.path().join("identity.pem");
        fs::write(&pem, identity.cert.pem() + &identity.signing_key.serialize_pem())?;
        let with_tls = Gateway::start_with(self.tool_server, |serve| {
            serve.arg("--tls-cert").arg(&pem).arg("--tls-key").arg(&pem)
        })?;
        let over_tls = Load::guarded(&with_tls, Call::MCP, &self.token)?.over_tls();
        let speeds = take_turns([self.guarded(Call::MCP)?, over_tls], setup.rounds(5))?;
        let [plain, tls] = speeds.map(|speed| speed.per_second);

        table::start("Calls a second with TLS", "Plain | TLS | Ratio");
        println!("| {} | {} | {:.2}x |", grouped(plain), grouped(tls), tls / plain);
        report.at_least("Calls over TLS / plain", tls / plain, TLS_TARGET, "x");
        Ok(())
    }

    fn callers(&self, setup: Setup) -> Result<()> {
        let (jwt, public_key) = credentials::jwt_and_key()?;
        let settings = jwt_settings(&public_key)?;
        let with_policy = Gateway::start_with(self.tool_server, |serve| {
            serve.arg("--config").arg(settings.path().join("jwt.toml"))
        })?;
        let tokens = (0..setup.size(10_000)).map(|_| credentials::token());
        let tokens = tokens.collect::<Result<Vec<_>>>()?;
        let loads = [
            self.guarded(Call::MCP)?,
            Load::guarded(&with_policy, Call::MCP, &[jwt])?,
            Load::guarded(&self.gateway, Call::MCP, &tokens)?,
        ];
        let speeds = take_turns(loads, setup.rounds(5))?;

        table::start("Callers", "Caller | Calls/s | Of one token");
        let many = format!("{} tokens", grouped(tokens.len() as f64));
        for (name, speed) in ["One token", "A JWT, with a policy", &many].iter().zip(speeds) {
            let share = speed.per_second / speeds[0].per_second;
            println!("| {name} | {} | {share:.2}x |", grouped(speed.per_second));
        }
        Ok(())
    }

    fn plain(&self, call: Call) -> Result<Load<'_>> {
        Load::plain(&self.nginx, self.tool_server, call, &self.token[0])
    }

    fn guarded(&self, call: Call) -> Result<Load<'_>> {
        Load::guarded(&self.gateway, call, &self.token)
    }
}

/// The files of a gateway that takes the JWT and asks a policy.
fn jwt_settings(public_key: &str) -> Result<TempDir> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("jwt.toml"), include_str!("jwt.toml"))?;
    fs::write(folder.path().join("policy.rego"), include_str!("policy.rego"))?;
    fs::write(folder.path().join("key.pem"), public_key)?;
    Ok(folder)
}
