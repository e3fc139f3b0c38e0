//! The settings files of VS Code, Cursor and Gemini.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{IGCTL, User};

/// Writes its folder, arguments and variables to `~/NAME.seen`, and is then the demo's server.
const RECORDER: &str = r#"out=$HOME/$1.seen; shift
{ echo "cwd=$(pwd -P)"; for word; do echo "arg=$word"; done; env; } >"$out"
exec "$0" demo-server"#;

/// A server that records what it is given, with `settings` besides.
pub(crate) fn recorder(name: &str, arguments: &[&str], mut settings: Value) -> Value {
    settings["command"] = "sh".into();
    settings["args"] = json!([&["-c", RECORDER, IGCTL, name], arguments].concat());
    settings
}

impl User {
    pub(crate) fn real_home(&self) -> PathBuf {
        self.home.path().canonicalize().unwrap()
    }

    /// Writes a file, and the folders above it.
    pub(crate) fn nested_file(&self, name: &str, text: impl ToString) -> String {
        fs::create_dir_all(self.home.path().join(name).parent().unwrap()).unwrap();
        self.file(name, &text.to_string())
    }

    #[track_caller]
    pub(crate) fn assert_seen(&self, server: &str, lines: &[&str]) {
        let seen = fs::read_to_string(self.home.path().join(format!("{server}.seen"))).unwrap();
        for line in lines {
            let line = line.replace('~', self.real_home().to_str().unwrap());
            assert!(seen.contains(&format!("{line}\n")), "{line} is not in {seen}");
        }
    }

    /// Lists the tools of a gateway with these flags.
    pub(crate) fn list(&self, flags: &[&str]) -> Listing {
        let token = self.ok(&["mint", "--subject", "bot"]);
        let mut gateway = self.command(IGCTL, &[&["serve", "--stdio"], flags].concat());
        Listing::of(gateway.env("INTENTGATE_TOKEN", token))
    }
}

#[derive(Debug)]
pub(crate) struct Listing {
    pub(crate) tools: Vec<String>,
    pub(crate) log: String,
}

impl Listing {
    pub(crate) fn of(gateway: &mut Command) -> Self {
        let mut gateway = gateway.spawn().unwrap();
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": {}});
        // A gateway that does not start may have closed its input already.
        let _ = writeln!(gateway.stdin.take().unwrap(), "{request}");
        let output = gateway.wait_with_output().unwrap();
        let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
        let tools = messages.filter_map(|it| it.unwrap()["result"]["tools"].as_array().cloned());
        Self {
            tools: tools.flatten().map(|tool| tool["name"].as_str().unwrap().into()).collect(),
            log: String::from_utf8(output.stderr).unwrap(),
        }
    }

    pub(crate) fn has(&self, tool: &str) -> bool {
        self.tools.iter().any(|listed| listed == tool)
    }
}

#[test]
fn the_variables_of_each_client_are_filled_in() {
    let user = User::new().with("KEY", "k${HOME}").with("SUB", "sub");
    let arguments = [
        "${workspaceFolder}${/}src",
        "${workspaceFolderBasename}",
        "--key=$KEY",
        "${FOR_THE_SERVER} ${env:SUB} $1",
    ];
    let settings = json!({
        "cwd": "${workspaceFolder}/$SUB",
        "env": {"A": "${userHome}/a", "B": "$KEY", "C": "pa$word", "D": "${input:region}"},
    });
    let inputs = json!([{"id": "region", "type": "promptString", "default": "eu"}]);
    let servers = json!({"inputs": inputs, "servers": {"a": recorder("a", &arguments, settings)}});
    user.nested_file("project/sub/file", "");
    let file = user.nested_file("project/.vscode/mcp.json", servers);
    assert!(user.list(&["--servers", &file]).has("refund"));
    user.assert_seen(
        "a",
        &[
            "cwd=~/project/sub",
            "arg=~/project/src",
            "arg=project",
            "arg=--key=k${HOME}",
            "arg=${FOR_THE_SERVER} sub $1",
            "A=~/a",
            "B=k${HOME}",
            "C=pa$word",
            "D=eu",
        ],
    );
}

#[test]
fn a_shells_script_is_not_given_the_gateways_variables() {
    let user = User::new().with("KEY", "secret");
    let script = "echo \"key=$KEY\" >~/a.seen; exec \"$0\" demo-server";
    let servers = json!({"mcpServers": {"a": {"command": "sh", "args": ["-ec", script, IGCTL]}}});
    user.list(&["--servers", &user.nested_file("mcp.json", servers)]);
    user.assert_seen("a", &["key="]);
}

#[test]
fn a_relative_folder_is_taken_from_the_file() {
    let user = User::new();
    user.nested_file("project/sub/file", "");
    for (file, cwd, expected) in [
        ("project/servers.json", "sub", "cwd=~/project/sub"),
        ("project/.cursor/mcp.json", "../sub", "cwd=~/project/sub"),
        ("project/.gemini/settings.json", "./sub", "cwd=~/project/sub"),
        ("project/.vscode/mcp.json", ".", "cwd=~/project"),
        ("elsewhere/servers.json", "~/project", "cwd=~/project"),
    ] {
        let servers = json!({"mcpServers": {"a": recorder("a", &[], json!({"cwd": cwd}))}});
        user.list(&["--servers", &user.nested_file(file, servers)]);
        user.assert_seen("a", &[expected]);
    }
    let command = json!(["sh", "-c", RECORDER, IGCTL, "b"]);
    let settings = format!("[upstream]\ncommand = {command}\ncwd = '${{UNSET:-sub}}'");
    user.list(&["--config", &user.nested_file("project/gateway.toml", settings)]);
    user.assert_seen("b", &["cwd=~/project/sub"]);
}

#[test]
fn an_env_file_is_read_as_the_clients_read_it() {
    let user = User::new();
    let text = "\u{feff}# Keys\n\nexport A = ab$cd${HOME}\nB=two words # why\nC='#\"x\"'\n\
        D=\"one\\ntwo\nthree\"\nE=C:\\Users\\new\nF=\nOWN=file";
    user.nested_file("project/.env", text.replace('\n', "\r\n"));
    let settings = json!({"envFile": "${workspaceFolder}/.env", "env": {"OWN": "env"}});
    let servers = json!({"mcpServers": {"a": recorder("a", &[], settings)}});
    let file = user.nested_file("project/.cursor/mcp.json", servers);
    user.list(&["--servers", &file]);
    let expected = ["A=ab$cd${HOME}", "B=two words", "C=#\"x\"", "D=one\ntwo\nthree"];
    user.assert_seen("a", &[&expected[..], &["E=C:\\Users\\new", "F=", "OWN=env"]].concat());

    user.nested_file("project/.env", "A=1\nB=\"hunter2\n");
    let outcome = user.run_with_input(&["check", "--servers", &file], "");
    assert!(outcome.stderr.contains(".env: line 2") && !outcome.stderr.contains("hunter2"));
}

#[test]
fn a_server_that_lacks_a_value_stops_no_other_and_renames_no_tool() {
    let user = User::new();
    let file_with = |settings| {
        let servers =
            json!({"a": recorder("a", &[], settings), "b": recorder("b", &[], json!({}))});
        user.nested_file("mcp.json", json!({"servers": servers}))
    };
    for (settings, cause, check_exit) in [
        (json!({"env": {"K": "$UNSET"}}), "UNSET is not set", 1),
        (json!({"cwd": "${UNSET}"}), "UNSET is not set", 1),
        (json!({"envFile": "absent.env"}), "absent.env", 1),
        (json!({"env": {"K": "${input:api-key}"}}), "set INTENTGATE_INPUT_API_KEY", 0),
    ] {
        let file = file_with(settings);
        let listing = user.list(&["--servers", &file]);
        assert!(listing.has("b__refund") && !listing.has("a__refund"), "{listing:?}");
        assert!(listing.log.contains(cause), "{listing:?}");
        let checked = user.run_with_input(&["check", "--servers", &file], "");
        assert!(checked.code == check_exit && checked.stderr.contains(cause), "{checked:?}");
    }

    let file = file_with(json!({"env": {"K": "${input:api-key}"}}));
    let user = user.with("INTENTGATE_INPUT_API_KEY", "given");
    assert!(user.list(&["--servers", &file]).has("a__refund"));
    user.assert_seen("a", &["K=given"]);
}

#[test]
fn check_refuses_unknown_keys_and_a_gateway_with_no_server() {
    let user = User::new();
    user.fails(&["check"], 1, "no tool server");
    for (servers, cause) in [
        (json!({}), "no tool server"),
        (json!({"a": {"command": "x", "disabled": true}}), "no tool server"),
        (json!({"a": {"command": "x", "arguments": []}}), "\"arguments\" is not known"),
        (json!({"a": {"command": "x", "type": "stdoi"}}), "\"stdoi\" is not supported"),
        (json!({"a": {"command": "x", "sandbox": {"raed": []}}}), "\"sandbox\" must be"),
    ] {
        let file = user.nested_file("mcp.json", json!({"mcpServers": servers}));
        user.fails(&["check", "--servers", &file], 1, cause);
    }
}

#[test]
fn a_clients_time_limits_raise_the_gateways_and_its_own_keys_set_them() {
    let user = User::new();
    for (mut settings, of_calls, of_start) in [
        (json!({"timeout": 600_000}), 600_000, 60_000),
        (json!({"timeout": 120, "startup_timeout_sec": 90.5}), 120_000, 90_500),
        (json!({"timeout": 5000, "tool_timeout_sec": 1}), 30_000, 60_000),
        (json!({"timeout": 600, "timeoutMs": 7, "start_timeout_ms": 8}), 7, 8),
    ] {
        settings["url"] = "https://127.0.0.1:9".into();
        settings["caFile"] = "ca.pem".into();
        settings["era"] = "legacy".into();
        let file = user.nested_file("mcp.json", json!({"servers": {"a": settings}}));
        let mut config = ig_gateway::Config::default();
        config.add_servers(file.as_ref()).unwrap();
        let server = &config.servers["a"];
        assert_eq!([server.timeout_ms, server.start_timeout_ms], [of_calls, of_start]);
        assert!(server.era.is_some() && server.ca_file == Some(user.real_home().join("ca.pem")));
    }
}
