//! Certificates made by `openssl`, with the commands that Postgres's manual gives.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use ig_store::PostgresStore;
use tempfile::TempDir;

use super::{PASSWORD, Postgres};
use crate::interop::no_faults;

/// Each `NAME.chain` is what a server presents, with `NAME.key`.
const SCRIPT: &str = r#"set -e
printf '[v3_ca]\nbasicConstraints=critical,CA:true\n[client]\nextendedKeyUsage=clientAuth
[fenced]\nbasicConstraints=CA:true\nnameConstraints=permitted;DNS:example.org\n' >extensions
request() { openssl req -new -nodes -text -out $1.csr -keyout $1.key -subj "/CN=$2"; }
root() { openssl x509 -req -in $1.csr -text -days 3650 -extfile extensions -extensions $2 \
  -signkey $1.key -out $1.crt; }
sign() { name=$1 issuer=$2; shift 2
  openssl x509 -req -in $name.csr -text -days 365 -CA $issuer.crt -CAkey $issuer.key \
    -CAcreateserial -out $name.crt "$@"
  cat $name.crt $issuer.crt >$name.chain; }
leaf() { cp server.csr $1.csr; cp server.key $1.key; sign "$@"; }

openssl req -new -x509 -days 365 -nodes -text -out alone.crt -keyout alone.key -subj /CN=localhost
cp alone.crt alone.chain
request root root.example; root root v3_ca
request twin root.example; root twin v3_ca
request fenced fenced.example; root fenced fenced
request middle middle.example; sign middle root -extfile extensions -extensions v3_ca
request server localhost; sign server root; cp server.crt server.chain
request user certified; sign user root
leaf below middle
leaf forged user
leaf outside fenced
leaf expired root -days 0
leaf misused root -extfile extensions -extensions client
"#;

/// The server's certificate, the `sslrootcert`, and the reason if it must be refused.
const CASES: [(&str, &str, Option<&str>); 9] = [
    ("alone", "alone", None),
    ("server", "root", None),
    ("below", "root", None),
    ("alone", "root", Some("invalid peer certificate")),
    ("server", "twin", Some("UnknownIssuer")),
    ("forged", "root", Some("UnknownIssuer")),
    ("outside", "fenced", Some("invalid peer certificate")),
    ("expired", "root", Some("Expired")),
    ("misused", "root", Some("InvalidPurpose")),
];

pub(super) async fn certificates() -> Result<()> {
    let files = tempfile::tempdir()?;
    let made = Command::new("sh").args(["-c", SCRIPT]).current_dir(&files).output()?;
    ensure!(made.status.success(), "openssl: {}", String::from_utf8_lossy(&made.stderr));
    let file = |name: &str| files.path().join(name).display().to_string();

    let mut server = Postgres::start()?;
    server.sql(&server.url(), &format!("CREATE USER certified SUPERUSER PASSWORD '{PASSWORD}'"))?;
    let by_address = format!("{}?gssencmode=disable", server.url());
    let by_name = format!("{}&hostaddr=127.0.0.1", by_address.replace("127.0.0.1", "localhost"));
    let identity =
        format!("user=certified&sslcert={}&sslkey={}", file("user.crt"), file("user.key"));

    let mut faults = Vec::new();
    for (turn, (name, root, refusal)) in CASES.into_iter().enumerate() {
        let version = if turn % 2 == 0 { "TLSv1.3" } else { "TLSv1.2" };
        present(&mut server, &files, name, version)?;
        let root = format!("sslrootcert={}", file(&format!("{root}.crt")));
        let mut attempts = vec![
            (format!("{by_name}&sslmode=prefer&{identity}"), None),
            (format!("{by_name}&sslmode=verify-full&{root}"), refusal),
        ];
        if refusal.is_none() {
            attempts.push((format!("{by_address}&sslmode=verify-ca&{root}"), None));
            attempts.push((format!("{by_address}&{root}"), Some("not valid for name")));
        }
        for (url, refusal) in attempts {
            match (PostgresStore::connect(&url).await, refusal) {
                (Ok(_), None) => {}
                (Err(error), Some(reason)) if error.to_string().contains(reason) => {}
                (outcome, _) => faults.push(format!("{name}: {url}: {outcome:?}")),
            }
        }
    }
    no_faults(&faults)
}

fn present(server: &mut Postgres, files: &TempDir, name: &str, version: &str) -> Result<()> {
    let read = |name: &str| fs::read(files.path().join(name));
    server.write("data/server.crt", read(&format!("{name}.chain"))?)?;
    server.write("data/server.key", read(&format!("{name}.key"))?)?;
    server.write("data/root.crt", read("root.crt")?)?;
    server.write("data/postgresql.conf", format!("ssl_max_protocol_version = '{version}'"))?;
    server.restart()
}
