//! The `sandbox` setting. `ig-sandbox` tests what a sandbox allows.

use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::json;

use crate::harness::{IGCTL, User};

/// The demo's server, as a table of the settings file.
fn server(name: &str, sandbox: &str) -> String {
    format!("[servers.{name}]\ncommand = [{IGCTL:?}, 'demo-server']\n{sandbox}\n")
}

#[test]
fn the_state_stays_closed_to_a_server_that_is_given_the_folder_around_it() {
    let user = User::new();
    user.nested_file("work/note", "readable\n");
    let script = "cat ~/work/note ~/state/master.key >~/work/seen 2>&1; exec \"$0\" demo-server";
    let command = json!(["sh", "-c", script, IGCTL]);
    let sandbox = format!("{{ read = ['~', {IGCTL:?}], write = ['work'] }}");
    let settings = format!("[upstream]\ncommand = {command}\nsandbox = {sandbox}");
    let listing = user.list(&["--config", &user.file("gateway.toml", &settings)]);
    assert!(listing.has("refund") && listing.log.contains("holds the state"), "{listing:?}");
    let seen = fs::read_to_string(user.home.path().join("work/seen")).unwrap();
    assert!(seen.starts_with("readable\n") && seen.ends_with("key: Permission denied\n"), "{seen}");
}

#[test]
fn a_server_whose_sandbox_cannot_be_enforced_does_not_start_and_the_others_do() {
    let user = User::new();
    for (sandbox, cause) in [("read = ['absent']", "absent"), ("write = ['state']", "never")] {
        let settings =
            server("a", &format!("sandbox = {{ {sandbox} }}")) + &server("b", "sandbox = {}");
        let file = user.file("gateway.toml", &settings);
        let listing = user.list(&["--config", &file]);
        assert!(listing.has("b__refund") && !listing.has("a__refund"), "{listing:?}");
        assert!(listing.log.contains(cause), "{listing:?}");
        user.fails(&["check", "--config", &file], 1, "line 3: servers.a.sandbox: the sandbox");
    }
}

#[test]
fn a_sandbox_that_would_confine_nothing_is_a_mistake() {
    let user = User::new();
    for (settings, cause) in [
        ("[upstream]\nurl = 'http://127.0.0.1:9'\nsandbox = {}".into(), "with a `command`"),
        (format!("upstream.sandbox = {{}}\n{}", server("a", "")), "not apply to the `servers`"),
        (server("a", "sandbox = {}\nkeep_capabilities = true"), "cannot keep Linux capabilities"),
        (server("a", "sandbox = { netwrok = false }"), "unknown field `netwrok`"),
    ] {
        user.fails(&["check", "--config", &user.file("gateway.toml", &settings)], 1, cause);
    }
}

#[test]
fn a_killed_gateway_leaves_no_temporary_folder_behind() {
    let temporary = tempfile::tempdir().unwrap();
    let folders = || fs::read_dir(&temporary).unwrap().count();
    let user = User::new().with("TMPDIR", temporary.path().to_str().unwrap());
    let file = user.file("gateway.toml", &server("a", "sandbox = {}"));
    let gateway = user.serve_with(&["--config", &file], &[]);
    assert_eq!(folders(), 1);
    drop(gateway);
    let killed = Instant::now();
    while folders() > 0 {
        assert!(killed.elapsed() < Duration::from_secs(20));
        thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn a_sandbox_that_may_write_the_gateways_own_files_gets_a_warning() {
    let user = User::new();
    let toml = user.nested_file("project/gateway.toml", server("a", "sandbox.write = ['.']"));
    let variables = user.nested_file("project/.env", "A=1");
    let settings = json!({"command": "x", "envFile": variables, "sandbox": {"write": ["."]}});
    let json = user.nested_file("project/mcp.json", json!({"servers": {"a": settings}}));
    let log_of = |file: &str| user.run_with_input(&["check", "--config", file], "").stderr;
    for (file, writable) in [(&toml, "gateway.toml"), (&json, "mcp.json"), (&json, ".env")] {
        assert!(log_of(file).contains(&format!("{writable}\", so its server could")), "{writable}");
    }
    let safe = user.nested_file("project/gateway.toml", server("a", "sandbox.read = ['.']"));
    assert_eq!(log_of(&safe), "");
}
