//! A temporary folder with the files that the manual names.

use std::ffi::OsStr;
use std::fs;
use std::process::{Command, Stdio};

use serde_json::json;
use tempfile::TempDir;

pub(crate) const IGCTL: &str = env!("CARGO_BIN_EXE_igctl");

pub(crate) struct Sandbox(TempDir);

impl Sandbox {
    pub(crate) fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        let servers = json!({"mcpServers": {"crm": {"command": IGCTL, "args": ["demo-server"]}}});
        // The public key of RFC 8037, appendix A.
        let key = "11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo";
        let keys = json!({"keys": [{"kty": "OKP", "crv": "Ed25519", "x": key}]});
        for folder in ["drafts", "reports"] {
            fs::create_dir(sandbox.0.path().join(folder)).unwrap();
        }
        sandbox.write("servers.json", &servers.to_string());
        sandbox.write("jwks.json", &keys.to_string());
        let identity = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
        sandbox.write("fullchain.pem", &identity.cert.pem());
        sandbox.write("privkey.pem", &identity.signing_key.serialize_pem());
        sandbox.write("customers.csv", "full_name,email\nInes Okafor,ines@fernmail.net\n");
        sandbox.write("reply.txt", "Write to [PERSON_1] at [EMAIL_1].\n");
        sandbox.write("texts.jsonl", "{\"text\":\"ines@fernmail.net\"}\n");
        sandbox
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    /// Runs a program that must succeed, and returns its output. `source` says what is being tried.
    pub(crate) fn run(&self, source: &str, program: &str, args: &[impl AsRef<OsStr>]) -> String {
        let mut command = Command::new(program);
        command.args(args).current_dir(&self.0).stdin(Stdio::null()).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.0.path());
        command.env("INTENTGATE_STATE_DIR", self.0.path().join("state"));
        command.env("OPENAI_API_KEY", "key");
        let output = command.env("IGCTL", IGCTL).env("CRM_KEY", "key").output().unwrap();
        assert!(output.status.success(), "{source}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Has `igctl` read its arguments and do nothing: it rejects a bad one before it sees `--help`.
    pub(crate) fn parse(&self, source: &str, arguments: impl IntoIterator<Item: Into<String>>) {
        let own = arguments.into_iter().map(Into::into).take_while(|it: &String| it != "--");
        self.run(source, IGCTL, &Vec::from_iter(own.chain(["--help".into()])));
    }
}
