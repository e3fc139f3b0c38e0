//! TLS, the admin port, proxies and CORS, as `curl` meets them.

use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::harness::{Server, User};
use crate::serve::TOOL_SERVER;

const LIST: &str = r#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#;
const CALL: &str = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"none"}}"#;

/// The reply with its headers. It is empty if there was none.
fn curl(url: &str, flags: &[&str]) -> String {
    let mut curl = Command::new("curl");
    curl.args(["--silent", "--include", "--noproxy", "*", "-H", "content-type: application/json"]);
    String::from_utf8(curl.args(flags).arg(url).output().unwrap().stdout).unwrap()
}

fn write(user: &User, name: &str, text: &str) -> String {
    let path = user.home.path().join(name);
    fs::write(&path, text).unwrap();
    path.display().to_string()
}

fn serve(user: &User, settings: &str) -> Server {
    user.serve_with(&["--config", &write(user, "gateway.toml", settings)], TOOL_SERVER)
}

/// Replaces `cert.pem` and `key.pem`, and returns the path of a lasting copy of the certificate.
fn issue(user: &User, copy: &str) -> String {
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    write(user, "cert.pem", &format!("\u{feff}{}", identity.cert.pem().replace('\n', "\r\n")));
    write(user, "key.pem", &identity.signing_key.serialize_pem());
    write(user, copy, &identity.cert.pem())
}

#[test]
fn both_ports_speak_tls_and_follow_a_new_certificate() {
    let user = User::new().with("INTENTGATE_ADMIN_TOKEN", "a long admin token for tests");
    let first = issue(&user, "first.pem");
    let server = serve(
        &user,
        "tls_cert = 'cert.pem'\ntls_key = 'key.pem'\nadmin_listen = '127.0.0.1:0'\nmetrics = true",
    );
    let agents = server.url.as_str();
    let admin = server.banner.lines().find_map(|line| line.strip_prefix("Admin port: ")).unwrap();
    let status = |url: &str, path: &str, trusted: &str| {
        let reply = curl(&format!("{url}{path}"), &["--cacert", trusted]);
        reply.split(' ').nth(1).unwrap_or("none").to_owned()
    };
    for (path, for_agents, for_admin) in [
        ("/healthz", "200", "200"),
        ("/mcp", "401", "404"),
        ("/metrics", "404", "200"),
        ("/v1/admin/audit", "404", "401"),
    ] {
        assert_eq!(status(agents, path, &first), for_agents, "{path}");
        assert_eq!(status(admin, path, &first), for_admin, "{path}");
    }
    assert!(curl(&format!("{admin}/v1/mcp"), &["--cacert", &first, "-d", LIST]).contains(" 404 "));
    assert_eq!(status(&agents.replace("https", "http"), "/healthz", &first), "none");
    let challenge = curl(&format!("{agents}/mcp"), &["--cacert", &first]);
    assert!(challenge.contains(&format!("resource_metadata=\"{agents}/")), "{challenge}");

    let second = issue(&user, "second.pem");
    let started = Instant::now();
    while status(agents, "/healthz", &second) != "200" {
        assert!(started.elapsed() < Duration::from_secs(30));
        thread::sleep(Duration::from_millis(100));
    }
    assert_eq!(status(admin, "/healthz", &second), "200");
    assert_eq!(status(admin, "/healthz", &first), "none");
}

#[test]
fn a_mistake_in_the_tls_files_is_named() {
    let user = User::new();
    let other = issue(&user, "other.pem");
    let own = issue(&user, "own.pem");
    let key = user.home.path().join("key.pem").display().to_string();
    let fails = |flags: &[&str], reason| {
        user.fails(&[&["check"], flags, &["--", "server"]].concat(), 1, reason)
    };
    fails(&["--tls-cert", &own], "needs tls_key");
    fails(&["--tls-cert", &other, "--tls-key", &key], "not the key of the first certificate");
    fails(&["--tls-cert", &key, "--tls-key", &key], "holds no certificate");
    fails(&["--tls-cert", &own, "--tls-key", &own], "holds no unencrypted private key");
}

#[test]
fn only_a_trusted_proxy_can_name_the_client() {
    for (proxies, expected) in
        [("['127.0.0.1', '10.0.0.0/8']", r#""192.0.2.7""#), ("['10.0.0.0/8']", r#""127.0.0.1:"#)]
    {
        let user = User::new();
        let server = serve(&user, &format!("trusted_proxies = {proxies}"));
        let token = user.ok(&["mint", "--subject", "bot", "--tools", "other"]);
        let authorization = format!("authorization: Bearer {token}");
        let forwarded = "x-forwarded-for: 203.0.113.1, 192.0.2.7, 10.1.2.3:4000";
        curl(
            &format!("{}/v1/mcp", server.url),
            &["-H", &authorization, "-H", forwarded, "-d", CALL],
        );
        let audit = user.ok(&["audit", "tail", "--json"]);
        assert!(audit.contains(&format!(r#""remote_ip":{expected}"#)), "{audit}");
    }
}

#[test]
fn a_page_of_an_allowed_origin_can_call_and_read_and_no_other_can() {
    let user = User::new();
    let server = serve(&user, "allowed_origins = ['https://app.example/']");
    let url = format!("{}/mcp", server.url);
    let preflight = |origin| {
        let method = "access-control-request-method: POST";
        let headers = "access-control-request-headers: authorization,mcp-param-region";
        curl(&url, &["-X", "OPTIONS", "-H", origin, "-H", method, "-H", headers])
    };
    let allowed = "access-control-allow-origin: https://app.example\r";
    let answer = preflight("origin: https://app.example");
    assert!(answer.contains(" 200 ") && answer.contains(allowed), "{answer}");
    assert!(answer.contains("allow-headers: authorization,mcp-param-region"), "{answer}");
    assert!(!answer.contains("credentials"), "{answer}");

    let reply = curl(&url, &["-H", "origin: https://app.example", "-d", LIST]);
    assert!(reply.contains(allowed) && reply.contains("expose-headers: mcp-session-id"), "{reply}");
    let refusal = preflight("origin: https://app.example.evil.example");
    assert!(refusal.contains(" 403 ") && !refusal.contains("access-control"), "{refusal}");
}

#[test]
fn the_image_and_the_unit_start_a_gateway() {
    let line =
        |file: &'static str, start| file.lines().find_map(|it| it.strip_prefix(start)).unwrap();
    let image = line(include_str!("../../../../Dockerfile"), "CMD ");
    let image: Vec<&str> = serde_json::from_str(image).unwrap();
    let unit = line(include_str!("../../../../examples/systemd/igctl.service"), "ExecStart=");
    let unit: Vec<&str> = unit.split(' ').skip(1).collect();
    for command in [image, unit] {
        let user = User::new();
        let settings = write(&user, "gateway.toml", "listen = '127.0.0.1:0'");
        let on_this_machine = |word| match word {
            "/etc/igctl/gateway.toml" => settings.as_str(),
            "0.0.0.0:8080" => "127.0.0.1:0",
            word => word,
        };
        let command = Vec::from_iter(command.into_iter().map(on_this_machine));
        let server = user.start(&[&command[..], &["--"], TOOL_SERVER].concat());
        assert!(curl(&format!("{}/readyz", server.url), &[]).contains(" 200 "));
    }
}

/// A self-signed certificate that is marked as an authority, as `openssl req -x509` makes it.
fn issue_as_authority(user: &User, name: &str, last_year: i32) -> String {
    let key = rcgen::KeyPair::generate().unwrap();
    let mut params = rcgen::CertificateParams::new([name.to_owned()]).unwrap();
    params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    params.not_after = rcgen::date_time_ymd(last_year, 1, 1);
    write(user, "key.pem", &key.serialize_pem());
    write(user, "cert.pem", &params.self_signed(&key).unwrap().pem())
}

#[test]
fn a_self_signed_certificate_is_trusted_if_it_is_named_and_fits() {
    for (name, last_year, is_named, refusal) in [
        ("127.0.0.1", 4000, true, None),
        ("127.0.0.1", 4000, false, Some("in SSL_CERT_FILE")),
        ("127.0.0.1", 2000, true, Some("expired")),
        ("other.test", 4000, true, Some("not valid for name")),
    ] {
        let user = User::new().with("INTENTGATE_ADMIN_TOKEN", "a long admin token for tests");
        let another = issue(&user, "another.pem");
        let own = issue_as_authority(&user, name, last_year);
        let server = serve(&user, "tls_cert = 'cert.pem'\ntls_key = 'key.pem'");
        let user = user.with("SSL_CERT_FILE", if is_named { &own } else { &another });
        let command = ["approvals", "list", "--gateway", &server.url];
        match refusal {
            Some(reason) => user.fails(&command, 1, reason),
            None => drop(user.ok(&command)),
        }
    }
}
