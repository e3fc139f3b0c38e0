//! Real programs in a sandbox, and the files and sockets that the tests make for them.
#![cfg(test)]
#![cfg(target_os = "linux")]

use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::symlink;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::path::PathBuf;
use std::process::Command;

use ig_sandbox::{Error, Sandbox};
use tempfile::TempDir;

/// A folder with `docs`, `out`, `other` and `data/state`, each of which holds a file named `file`.
struct Place(TempDir);

impl Place {
    fn new() -> Self {
        let place = Self(tempfile::tempdir().unwrap());
        for name in ["docs", "out", "other", "data", "data/state"] {
            fs::create_dir(place.path(name)).unwrap();
            fs::write(place.path(name).join("file"), name).unwrap();
        }
        place
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn sandbox(&self, read: &[&str], write: &[&str]) -> Sandbox {
        let mut sandbox = Sandbox::default();
        sandbox.read = read.iter().map(|name| self.path(name)).collect();
        sandbox.write = write.iter().map(|name| self.path(name)).collect();
        sandbox.hidden = vec![self.path("data/state")];
        sandbox
    }

    fn shell(&self, script: &str) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).current_dir(&self.0);
        shell
    }

    #[track_caller]
    fn allows(&self, sandbox: &Sandbox, script: &str) -> String {
        run(sandbox, &mut self.shell(script)).unwrap_or_else(|log| panic!("{script}: {log}"))
    }

    #[track_caller]
    fn refuses(&self, sandbox: &Sandbox, script: &str) {
        let log = run(sandbox, &mut self.shell(script)).expect_err(script);
        let refusals = ["Permission denied", "not permitted", "cross-device"];
        assert!(refusals.iter().any(|it| log.contains(it)), "{script}: {log}");
    }
}

/// The program's output, or its log if it fails.
fn run(sandbox: &Sandbox, command: &mut Command) -> Result<String, String> {
    let confinement = sandbox.prepare(command).unwrap();
    let output = confinement.run(|| command.output()).unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

fn python(code: &str) -> String {
    format!("python3 -c \"from socket import *; {code}\"")
}

#[test]
fn a_child_and_its_own_children_reach_only_what_is_named() {
    let place = Place::new();
    let sandbox = place.sandbox(&["docs"], &["out"]);
    let work = "cat docs/file; mkdir out/a; cp docs/file out/a/b; mv out/a/b out/c; rm out/file";
    assert_eq!(place.allows(&sandbox, &format!("set -e; {work}")), "docs");
    for script in [
        "cat other/file",
        "ls other",
        "sh -c 'cat docs/../other/file'",
        "echo x >docs/file",
        "rm docs/file",
        "ln other/file out/hard",
        "ln -s ../other/file out/soft && cat out/soft",
        &python("import os; os.truncate('docs/file', 0)"),
    ] {
        place.refuses(&sandbox, script);
    }
    assert_eq!(fs::read_to_string(place.path("docs/file")).unwrap(), "docs");
    fs::write(place.path("other/file"), "the parent is as free as before").unwrap();
}

#[test]
fn a_hidden_folder_stays_closed_inside_an_allowed_one() {
    let place = Place::new();
    symlink("data/state", place.path("shortcut")).unwrap();
    let sandbox = place.sandbox(&["/"], &["."]);
    assert_eq!(place.allows(&sandbox, "echo x >out/new && cat data/file docs/file"), "datadocs");
    for script in [
        "cat data/state/file",
        "cat shortcut/file",
        "ls data/state",
        "echo x >data/state/new",
        "mv data out/",
        "mv data/state data/moved",
    ] {
        place.refuses(&sandbox, script);
    }
    for path in ["data/state", "data/state/file", "shortcut"] {
        assert!(matches!(place.sandbox(&[path], &[]).check(), Err(Error::Hidden { .. })), "{path}");
    }
}

#[test]
fn a_hidden_folder_that_is_made_later_is_closed_too() {
    let place = Place::new();
    let mut sandbox = place.sandbox(&["docs"], &[]);
    sandbox.hidden.push(place.path("docs/later"));
    let mut command = place.shell("cat docs/later/file");
    let confinement = sandbox.prepare(&mut command).unwrap();
    fs::rename(place.path("other"), place.path("docs/later")).unwrap();
    let output = confinement.run(|| command.output()).unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("Permission denied"), "{output:?}");
}

#[test]
fn no_link_that_a_child_could_have_made_widens_its_sandbox() {
    let place = Place::new();
    symlink("../other", place.path("out/link")).unwrap();
    for path in ["out/link", "out/link/", "out/link/file"] {
        let outcome = place.sandbox(&[path], &["out"]).check();
        assert!(matches!(outcome, Err(Error::WritableLink(_))), "{path}");
    }
    symlink("other", place.path("node_modules")).unwrap();
    place.refuses(&place.sandbox(&[], &[]), "cat node_modules/file");
    assert!(matches!(place.sandbox(&["absent"], &[]).check(), Err(Error::Path { .. })));
}

#[test]
fn the_parent_cannot_be_looked_into() {
    let place = Place::new();
    place.refuses(&place.sandbox(&[], &[]), "cat /proc/$PPID/cmdline");
    for script in ["cat /proc/$PPID/environ", "true </proc/$PPID/mem", "ls /proc/$PPID/root/"] {
        place.refuses(&place.sandbox(&["/proc"], &[]), script);
    }
}

#[test]
fn without_the_network_no_protocol_works() {
    let place = Place::new();
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    let tcp_port = tcp.local_addr().unwrap().port();
    let udp_port = udp.local_addr().unwrap().port();
    let mut sandbox = place.sandbox(&[], &[]);
    for code in [
        format!("create_connection(('127.0.0.1', {tcp_port}))"),
        format!("socket(AF_INET, SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {udp_port}))"),
        "create_server(('127.0.0.1', 0))".into(),
    ] {
        sandbox.network = false;
        place.refuses(&sandbox, &python(&code));
        sandbox.network = true;
        place.allows(&sandbox, &python(&code));
    }
    sandbox.network = false;
    for kind in ["AF_INET6", "AF_INET, SOCK_STREAM, 262", "AF_INET, SOCK_RAW, 1", "AF_PACKET"] {
        place.refuses(&sandbox, &python(&format!("socket({kind})")));
    }
}

#[test]
fn unix_sockets_outside_are_closed_even_with_the_network() {
    let place = Place::new();
    let name = place.path("other/socket").display().to_string();
    let _in_folder = UnixListener::bind(&name).unwrap();
    let _nameless = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap());
    let mut sandbox = place.sandbox(&["other"], &[]);
    sandbox.network = true;
    for address in [name.clone(), format!("\\0{name}")] {
        let script = python(&format!("socket(AF_UNIX).connect('{address}')"));
        assert!(place.shell(&script).status().unwrap().success());
        place.refuses(&sandbox, &script);
    }
}

#[test]
fn node_and_python_run_a_script_with_nothing_named() {
    let place = Place::new();
    let node = "const fs = require('fs'), os = require('os');
        os.cpus(); os.userInfo(); os.networkInterfaces(); require('crypto').randomBytes(1);
        fs.writeFileSync(os.tmpdir() + '/a', 'x'); require('child_process').execSync('true');
        console.log(require('helper'))";
    let python = "import asyncio, json, mimetypes, sqlite3, ssl, subprocess, tempfile, uuid\n\
        ssl.create_default_context(); mimetypes.init(); tempfile.mkstemp(); uuid.uuid4()\n\
        subprocess.run('true'); print(asyncio.run(asyncio.sleep(0, 'done')))";
    fs::create_dir(place.path("docs/node_modules")).unwrap();
    fs::write(place.path("docs/node_modules/helper.js"), "module.exports = 'done'").unwrap();
    for (program, name, script) in [("node", "docs/a.js", node), ("python3", "docs/a.py", python)] {
        fs::write(place.path(name), script).unwrap();
        let outcome = run(&Sandbox::default(), Command::new(program).arg(place.path(name)));
        assert_eq!(outcome.as_deref(), Ok("done\n"), "{program}");
    }
}

#[test]
fn npm_is_told_the_users_registries_and_none_of_their_logins() {
    let place = Place::new();
    let settings = "registry = https://ada:hunter2@npm.example/a@b/\n\
        @acme:registry=https://acme.example\n//acme.example/:_authToken=hunter2\n";
    fs::write(place.path(".npmrc"), settings).unwrap();
    let mut command = place.shell("cat \"$npm_config_userconfig\"; ! cat .npmrc");
    command.env("HOME", place.0.path());
    command.env_remove("npm_config_userconfig").env_remove("NPM_CONFIG_USERCONFIG");
    let shown = run(&Sandbox::default(), &mut command).unwrap();
    assert_eq!(shown, "registry=https://npm.example/a@b/\n@acme:registry=https://acme.example\n");
}
