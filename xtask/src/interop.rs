//! The README's story, live: two clients, `igctl serve` with one grant, and the filesystem server.

use std::io::{self, BufRead, BufReader};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use ig_client::{Client, Error, Restrictions, Token, ToolCall};
use serde_json::json;

use crate::{build_igctl, output, root};

const PYTHON_SDK: &str = "intentgate==0.3.0";
const FILESYSTEM_SERVER: &str = "@modelcontextprotocol/server-filesystem@2026.8.31";
const NOTE: &str = "Grüße, 世界\nsecond line\n";
const CONTACT: &str = "Write to jo.baker@example.com today.\n";

pub(crate) async fn run() -> Result<()> {
    let program = build_igctl("dev")?;
    let python = install_python_sdk(&program.with_file_name("interop-python"))?;
    let (state, files) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let note = files.path().canonicalize()?.join("note.txt");
    let contact = note.with_file_name("contact.txt");
    fs::write(&note, NOTE)?;
    fs::write(&contact, CONTACT)?;

    let igctl = || {
        let mut igctl = Command::new(&program);
        let inherited =
            env::vars_os().filter(|(name, _)| !name.as_encoded_bytes().starts_with(b"INTENTGATE_"));
        igctl.env_clear().envs(inherited).env("INTENTGATE_STATE_DIR", state.path());
        igctl
    };
    let mut serve = igctl();
    serve.args(["serve", "--listen", "127.0.0.1:0", "--grant", "write_file=EMAIL"]);
    serve.args(["--", "npx", "-y", FILESYSTEM_SERVER]).arg(files.path());
    // The tests run with the `otlp` feature, so this is the one build that must warn of its lack.
    let unused_collector = TcpListener::bind("127.0.0.1:0")?;
    serve.env("OTEL_EXPORTER_OTLP_ENDPOINT", format!("http://{}", unused_collector.local_addr()?));
    let mut gateway = KillOnDrop(serve.stderr(Stdio::piped()).spawn()?);
    let (url, log) = wait_for_address(&mut gateway.0)?;
    ensure!(log.matches("--features otlp").count() == 1, "not one warning that traces are off");
    let mint = || {
        output(igctl().args(["mint", "--subject", "bot", "--tools", "read_*", "--max-calls", "4"]))
    };

    rust_client(&url, &mint()?, &note).await.context("ig-client")?;
    println!("ig-client: ok");
    let run_python = |script: &str, file: &Path, token: String| {
        let mut python = Command::new(&python);
        python.arg(root().join("xtask/interop").join(script)).arg(&url).arg(file);
        crate::run(python.env("INTENTGATE_TOKEN", token))
    };
    run_python("python_sdk.py", &note, mint()?)?;
    println!("{PYTHON_SDK}: ok");
    run_python("placeholders.py", &contact, output(igctl().args(["mint", "--subject", "bot"]))?)?;
    println!("{PYTHON_SDK}, placeholders: ok");

    ensure!(fs::read_to_string(&note)? == NOTE, "a refused write reached the file");
    println!("interop: 3 passed, 0 failed");
    Ok(())
}

/// The same steps as `python_sdk.py`.
async fn rust_client(url: &str, token: &str, note: &Path) -> Result<()> {
    let call =
        |tool| ToolCall::new(tool).arguments(&json!({"path": note, "content": "overwritten"}));
    let reads = async |client: &Client| {
        let result = client.tool_call(call("read_text_file").intent_prompt(NOTE)).await?;
        ensure!(result.text() == NOTE && result.intentgate.is_some(), "wrong result: {result:?}");
        Ok(())
    };
    let refusal = async |client: &Client, tool| client.tool_call(call(tool)).await.err();

    let parent = Client::new(url)?.with_token(token)?;
    reads(&parent).await?;
    ensure!(matches!(refusal(&parent, "write_file").await, Some(Error::Capability(_))));

    let narrower = Restrictions::new().allow_tools(["read_text_file"]).max_calls(1);
    let child = parent.clone().with_token(Token::decode(token)?.attenuate(narrower)?.encode())?;
    ensure!(matches!(refusal(&child, "read_file").await, Some(Error::Capability(_))));
    reads(&child).await?;
    ensure!(matches!(refusal(&child, "read_text_file").await, Some(Error::Budget(_))));

    reads(&parent).await?;
    reads(&parent).await?;
    ensure!(matches!(refusal(&parent, "read_text_file").await, Some(Error::Budget(_))));
    Ok(())
}

fn install_python_sdk(environment: &Path) -> Result<PathBuf> {
    let python = environment.join("bin/python");
    crate::run(Command::new("python3").args(["-m", "venv"]).arg(environment))?;
    let install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", PYTHON_SDK];
    crate::run(Command::new(&python).args(install))?;
    Ok(python)
}

/// The gateway's URL, and what it logged before that.
fn wait_for_address(gateway: &mut Child) -> Result<(String, String)> {
    let mut log = BufReader::new(gateway.stderr.take().context("no log")?);
    let mut earlier = String::new();
    loop {
        let mut line = String::new();
        ensure!(log.read_line(&mut line)? > 0, "the gateway did not start");
        eprint!("{line}");
        if let Some(url) =
            line.strip_prefix("Listening on ").and_then(|rest| rest.split(' ').next())
        {
            thread::spawn(move || io::copy(&mut log, &mut io::stderr()));
            return Ok((url.into(), earlier));
        }
        earlier.push_str(&line);
    }
}

/// The tool server follows when its input closes.
struct KillOnDrop(Child);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
