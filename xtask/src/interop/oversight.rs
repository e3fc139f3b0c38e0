//! A stock agent framework finishes an approval, and its job is observed, learnt and enforced.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::Tally;
use super::client::TIMEOUT;
use super::peers::{FILESYSTEM_SERVER, Peers};
use super::process::{Igctl, Server};
use crate::output;

const CUSTOMER: &str = "ines.okafor@fernmail.net";

const POLICY: &str = r#"package intentgate.policy
decision := {"allow": true, "escalate": input.tool == "move_file", "reason": "it moves a file"}
"#;

/// The file server says that its world is closed, so without this no value would need a grant.
const SETTINGS: &str = "[tools.write_file]\nclosed_world = false\ndestinations = [\"path\"]\n";

/// The framework gives up on a call after 5 seconds, so the person takes longer than that.
const TIME_TO_DECIDE: Duration = Duration::from_secs(6);

/// An agent's model, and a gateway's state in front of a folder.
struct Office<'a> {
    peers: &'a Peers,
    model: Server,
    igctl: Igctl,
    folder: TempDir,
}

pub(super) fn run(program: &Path, peers: &Peers, tally: &mut Tally) -> Result<()> {
    let outcome = Office::open(program, peers)?.finish_an_approval();
    tally.record("a stock agent finishes an approval", outcome);
    let outcome = Office::open(program, peers)?.observe_learn_and_enforce();
    tally.record("a stock agent's job is observed, learnt and enforced", outcome);
    Ok(())
}

impl<'a> Office<'a> {
    fn open(program: &Path, peers: &'a Peers) -> Result<Self> {
        let model = Server::start_quietly(&mut peers.python("model_api"))?;
        let office = Self { peers, model, igctl: Igctl::new(program)?, folder: TempDir::new()? };
        let record = format!("Write to {CUSTOMER}, or ring +44 20 7946 0321.\n");
        fs::write(office.path("customer.txt")?, record)?;
        Ok(office)
    }

    fn finish_an_approval(&self) -> Result<()> {
        let policy = self.igctl.file("policy.rego", POLICY)?;
        let gateway = self.serve(&["--policy", &policy.to_string_lossy()])?;
        let filed = self.path("filed.txt")?;
        let arguments = json!({"source": self.path("customer.txt")?, "destination": filed});
        let calls = json!([{"name": "move_file", "arguments": arguments}]);
        let mut agent = self.agent(&gateway, &self.igctl.mint(&[])?, &calls);
        agent.arg("--default-timeouts");
        let running = thread::spawn(move || output(&mut agent));

        let deadline = Instant::now() + TIMEOUT;
        while self.json_lines(&["approvals", "list"])?.is_empty() && !running.is_finished() {
            ensure!(Instant::now() < deadline, "no approval was asked for");
            thread::sleep(Duration::from_secs(1));
        }
        thread::sleep(TIME_TO_DECIDE);
        let approvals = self.json_lines(&["approvals", "list", "--all"])?;
        ensure!(approvals.len() == 1 && !filed.exists(), "the approvals are {approvals:?}");
        let id =
            approvals.first().and_then(|it| it.get("pending_id")?.as_str()).context("no id")?;
        output(self.igctl.command().args(["approvals", "approve", id, "--by", "ines"]))?;

        let seen = running.join().map_err(|_| anyhow!("the agent's thread panicked"))??;
        ensure!(seen.contains("Successfully moved") && filed.exists(), "the model saw {seen}");
        let records = self.json_lines(&["audit", "tail"])?;
        let count = |reason: &str| {
            records.iter().filter(|it| it.get("reason") == Some(&reason.into())).count()
        };
        let was_repeated = count("it moves a file") + count("approval pending") > 1;
        ensure!(was_repeated && count("forwarded") == 1, "the audit has {records:?}");
        Ok(())
    }

    fn observe_learn_and_enforce(&self) -> Result<()> {
        let settings = self.igctl.file("gateway.toml", SETTINGS)?;
        let path = settings.to_string_lossy();
        let observing = self.serve(&["--observe", "--config", &path])?;
        self.write_the_letter(&observing, &self.igctl.mint(&[])?)?;
        drop(observing);

        let learnt = output(self.igctl.command().arg("learn"))?;
        fs::write(&settings, format!("{SETTINGS}{learnt}"))?;
        ensure!(!learnt.contains("fernmail") && !learnt.contains("letter"), "it learnt {learnt}");
        let mint = learnt.lines().find_map(|line| line.strip_prefix("#   igctl "));
        let mint = mint.and_then(shlex::split).context("no mint line")?;
        let enforcing = self.serve(&["--config", &path])?;
        self.write_the_letter(&enforcing, &output(self.igctl.command().args(&mint))?)?;

        let token = output(self.igctl.command().args(&mint))?;
        let phone = self.read_placeholder(&enforcing, &token, "PHONE")?;
        let seen = self.write_file(&enforcing, &token, &phone)?;
        ensure!(seen.contains("may not be given [PHONE_"), "with a phone number it saw {seen}");
        Ok(())
    }

    /// The job: read the customer's file, and write a letter to the address in it.
    fn write_the_letter(&self, gateway: &Server, token: &str) -> Result<()> {
        let letter = self.path("letter.txt")?;
        fs::write(&letter, "")?;
        let address = self.read_placeholder(gateway, token, "EMAIL")?;
        let seen = self.write_file(gateway, token, &format!("To {address}"))?;
        ensure!(fs::read_to_string(letter)? == format!("To {CUSTOMER}"), "the model saw {seen}");
        Ok(())
    }

    fn read_placeholder(&self, gateway: &Server, token: &str, entity: &str) -> Result<String> {
        let arguments = json!({"path": self.path("customer.txt")?});
        let calls = json!([{"name": "read_text_file", "arguments": arguments}]);
        let seen = output(&mut self.agent(gateway, token, &calls))?;
        let rest = seen.split_once(&format!("[{entity}_")).and_then(|(_, it)| it.split_once(']'));
        let (id, _) = rest.with_context(|| format!("no {entity} in {seen}"))?;
        Ok(format!("[{entity}_{id}]"))
    }

    fn write_file(&self, gateway: &Server, token: &str, content: &str) -> Result<String> {
        let arguments = json!({"path": self.path("letter.txt")?, "content": content});
        let calls = json!([{"name": "write_file", "arguments": arguments}]);
        output(&mut self.agent(gateway, token, &calls))
    }

    fn path(&self, name: &str) -> Result<PathBuf> {
        Ok(self.folder.path().canonicalize()?.join(name))
    }

    fn serve(&self, flags: &[&str]) -> Result<Server> {
        self.igctl.serve_in_front_of(flags, self.peers.node(FILESYSTEM_SERVER).arg(self.path("")?))
    }

    fn agent(&self, gateway: &Server, token: &str, calls: &Value) -> Command {
        super::agent::stock_agent(self.peers, &self.model, gateway, token, calls)
    }

    fn json_lines(&self, command: &[&str]) -> Result<Vec<Value>> {
        let lines = output(self.igctl.command().args(command).arg("--json"))?;
        Ok(lines.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
    }
}
