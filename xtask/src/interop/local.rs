//! Real stdio servers in sandboxes, behind a desktop client's file that was wrapped.

use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::client::{Client, Era, Script};
use super::matrix::stdio;
use super::peers::{FILESYSTEM_SERVER, Peers, install_python};
use super::process::Igctl;
use super::{Tally, no_faults};
use crate::{output, root, run as run_command};

/// With no version, as people write it, so `npx` wants to ask the registry at each start.
const FILESYSTEM_PACKAGE: &str = "@modelcontextprotocol/server-filesystem";

pub(super) async fn run(program: &Path, tally: &mut Tally) -> Result<()> {
    let peers = Peers::install()?;
    let igctl = Igctl::new(program)?;
    let home = tempfile::tempdir()?;
    let home = home.path().canonicalize()?;
    let key = igctl.file("probe.key", "closed")?;
    let file = write_project(&home, &key, &peers)?;
    let before = fs::read(&file)?;

    output(igctl.command().arg("wrap").arg(&file))?;
    let mut desktop = Desktop { client: start_client(&file, &home, &peers)?, faults: Vec::new() };
    desktop.client.request("tools/list", &json!({})).await?;
    tally.record("sandbox: the filesystem server, by npx", desktop.files(&home, &key).await);
    tally.record("sandbox: Python servers", desktop.python(&home, &key).await);
    desktop.client.close().await?;

    let unwrap = || {
        output(igctl.command().arg("unwrap").arg(&file))?;
        ensure!(fs::read(&file)? == before, "the file is not as it was");
        Ok(())
    };
    tally.record("a wrapped file is put back", unwrap());
    Ok(())
}

/// Makes a home folder with a project in it, and returns the project's file of servers.
fn write_project(home: &Path, key: &Path, peers: &Peers) -> Result<PathBuf> {
    for folder in ["project/.vscode", "project/docs", "project/out", "private"] {
        fs::create_dir_all(home.join(folder))?;
    }
    fs::write(home.join("project/docs/note"), "open")?;
    fs::write(home.join("private/note"), "closed")?;
    fs::write(home.join(".gitconfig"), "[user]\nname = Ada")?;
    run_command(Command::new("git").args(["init", "--quiet"]).arg(home.join("project/out")))?;

    // A server that has no network must have been run once before.
    let cache = std::env::current_exe()?.with_file_name("interop-npx");
    let mut npx = Command::new("npx");
    npx.args(["-y", FILESYSTEM_PACKAGE]).env("npm_config_cache", &cache).stdin(Stdio::null());
    output(npx.arg(home).current_dir(home))?;
    let registry = output(Command::new("npm").args(["config", "get", "registry"]))?;
    fs::write(home.join(".npmrc"), format!("registry={registry}"))?;

    let sandbox = json!({"read": ["${workspaceFolder}/docs"], "write": ["${workspaceFolder}/out"]});
    let confined = |mut server: Value, sandbox: &Value| {
        server.as_object_mut().map(|keys| keys.insert("sandbox".into(), sandbox.clone()));
        server
    };
    let python = install_python()?;
    let probe = stdio(Command::new(&python).arg(root().join("xtask/interop/probe_server.py")));
    // The servers themselves would allow every file, so any refusal is the sandbox's.
    let by_npx = json!({
        "command": "npx",
        "args": ["-y", FILESYSTEM_PACKAGE, "${workspaceFolder}/out", "${userHome}", key.parent()],
        "env": {"npm_config_cache": cache},
    });
    let servers = json!({"servers": {
        "npx": confined(by_npx, &sandbox),
        "all": confined(stdio(peers.node(FILESYSTEM_SERVER).arg("/")), &json!({"read": ["/"]})),
        "git": confined(json!({"command": python.with_file_name("mcp-server-git")}), &sandbox),
        "offline": confined(probe.clone(), &sandbox),
        "online": confined(probe, &json!({"network": true})),
    }});
    let file = home.join("project/.vscode/mcp.json");
    fs::write(&file, format!("// The team's servers.\n{servers:#}\n"))?;
    Ok(file)
}

/// Has the official TypeScript client start what the wrapped file says.
fn start_client(file: &Path, home: &Path, peers: &Peers) -> Result<Script> {
    let text = fs::read_to_string(file)?;
    let (_comment, json) = text.split_once('\n').context("the file has one line")?;
    let settings: Value = serde_json::from_str(json)?;
    let part = |name| settings.pointer(&format!("/servers/igctl/{name}")).context("no gateway");
    let mut client = peers.typescript_client();
    client.arg(Script::settings(None, Era::Legacy)).current_dir(home);
    // The client passes on few of its own variables.
    client.args(["env", &format!("HOME={}", home.display())]);
    for (name, value) in part("env")?.as_object().into_iter().flatten() {
        client.arg(format!("{name}={}", value.as_str().unwrap_or_default()));
    }
    client.args(part("command")?.as_str());
    client.args(part("args")?.as_array().into_iter().flatten().filter_map(Value::as_str));
    Script::start(&mut client, "unused")
}

struct Desktop {
    client: Script,
    faults: Vec<String>,
}

impl Desktop {
    async fn files(&mut self, home: &Path, key: &Path) -> Result<()> {
        let note = home.join("project/docs/note");
        let new = home.join("project/out/new");
        for (tool, path, expected) in [
            ("npx__read_text_file", note.as_path(), "open"),
            ("npx__read_text_file", &home.join("private/note"), "EACCES"),
            ("npx__read_text_file", key, "EACCES"),
            ("all__read_text_file", &home.join("private/note"), "closed"),
            ("all__read_text_file", key, "EACCES"),
            ("all__list_directory", key.parent().context("no state folder")?, "EACCES"),
        ] {
            self.expect(tool, json!({"path": path}), expected).await?;
        }
        self.expect("npx__write_file", json!({"path": note, "content": "x"}), "EACCES").await?;
        self.expect("npx__write_file", json!({"path": new, "content": "x"}), "Success").await?;
        no_faults(&std::mem::take(&mut self.faults))?;
        ensure!(fs::read_to_string(note)? == "open" && fs::read_to_string(new)? == "x");
        Ok(())
    }

    async fn python(&mut self, home: &Path, key: &Path) -> Result<()> {
        let repository = json!({"repo_path": home.join("project/out")});
        self.expect("git__git_status", repository, "No commits yet").await?;
        for (path, expected) in [
            (home.join("project/docs/note"), "open"),
            (home.join("private/note"), "Permission denied"),
            (key.into(), "Permission denied"),
        ] {
            self.expect("offline__read", json!({"path": path}), expected).await?;
        }
        let tcp = TcpListener::bind("127.0.0.1:0")?;
        let udp = UdpSocket::bind("127.0.0.1:0")?;
        for arguments in [
            json!({"port": tcp.local_addr()?.port(), "datagram": false}),
            json!({"port": udp.local_addr()?.port(), "datagram": true}),
        ] {
            self.expect("offline__send", arguments.clone(), "Permission denied").await?;
            self.expect("online__send", arguments, "sent").await?;
        }
        no_faults(&std::mem::take(&mut self.faults))
    }

    async fn expect(&mut self, tool: &str, arguments: Value, expected: &str) -> Result<()> {
        let params = json!({"name": tool, "arguments": arguments});
        let result = self.client.request("tools/call", &params).await?.result;
        let text = result.pointer("/content/0/text").and_then(Value::as_str).unwrap_or_default();
        if !text.contains(expected) {
            self.faults.push(format!("{params} gave {text:?}"));
        }
        Ok(())
    }
}
