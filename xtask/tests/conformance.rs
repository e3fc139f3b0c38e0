//! The conformance run can fail.
#![cfg(test)]

use std::{fs, process::Command};

const BEARER: &str =
    r#"{"cases":[{"name":"n","input":"Bearer a","expected":{"ok":true,"token":"a"}}]}"#;

/// Runs a folder of these files, and returns the exit code and the errors.
fn run(files: &[(&str, &str)]) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("go")).unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let output = Command::new(env!("CARGO_BIN_EXE_xtask"))
        .arg("conformance")
        .arg(folder.path())
        .output()
        .unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[track_caller]
fn assert_fails(files: &[(&str, &str)], reason: &str) {
    let (code, errors) = run(files);
    assert!(code == 1 && errors.contains(reason), "{code}: {errors}");
}

#[test]
fn a_mismatch_an_unknown_suite_and_an_empty_run_fail() {
    let good = ("go/bearer_header.json", BEARER);
    assert_eq!(run(&[good]).0, 0);
    assert_fails(&[(good.0, &BEARER.replace("Bearer a", "Bearer b"))], "was recorded");
    assert_fails(&[good, ("go/other.json", BEARER)], "unknown suite");
    assert_fails(&[good, ("go/glob.json", r#"{"cases":[]}"#)], "no cases");
    assert_fails(&[], "holds no");
}

#[test]
fn a_divergence_must_state_our_result_and_must_differ() {
    let differing = BEARER.replace("Bearer a", "Bearer b");
    let stating = |token| {
        format!(
            "[[divergence]]\nsuites = ['go/bearer_header']\ncases = ['n']\nreason = 'r'\nours.token = '{token}'"
        )
    };
    let (suite, list) = ("go/bearer_header.json", "divergences.toml");
    assert_eq!(run(&[(suite, &differing), (list, &stating("b"))]).0, 0);
    assert_fails(&[(suite, &differing), (list, &stating("c"))], "the divergence states");
    assert_fails(&[(suite, BEARER), (list, &stating("a"))], "does not differ");
}

/// Each change to a real recording, which passes as it is, must fail for its own reason.
#[track_caller]
fn assert_corruptions_fail(suite: &str, corruptions: &[(&str, &str, &str)]) {
    let path = format!("{}/../fixtures/{suite}", env!("CARGO_MANIFEST_DIR"));
    let recording = fs::read_to_string(path).unwrap();
    assert_eq!(run(&[(suite, &recording)]), (0, String::new()));
    for (sound, corrupt, reason) in corruptions {
        assert_fails(&[(suite, &recording.replacen(sound, corrupt, 1))], reason);
    }
}

#[test]
fn a_corrupted_audit_record_fails() {
    let corruptions = [
        (r#""canonical_hex":"7b"#, r#""canonical_hex":"5b"#, "canonical is"),
        (r#""hash":"9e"#, r#""hash":"00"#, "hash is"),
    ];
    assert_corruptions_fail("go/audit_chain.json", &corruptions);
}

#[test]
fn a_corrupted_gateway_exchange_or_an_unknown_flag_fails() {
    let corruptions = [
        (r#""status":204"#, r#""status":202"#, "status is 204"),
        (r#""code":-32013"#, r#""code":-32012"#, "code is -32013"),
        (r#""text":"ok""#, r#""text":"no""#, "result is"),
        ("budget check failed", "other check failed", "message is"),
        ("caveat 0 (exp)", "caveat 1 (exp)", "caveat is 0"),
        ("entry 0:", "entry 1:", "entry is 0"),
        (r#""data":"destructive""#, r#""data":"{}""#, "policy_input is"),
        (r#"{\"q\":\"x\"}}}"]"#, r#"{\"q\":\"y\"}}}"]"#, "received is"),
        (
            r#"null,"tool_server_received":[]"#,
            r#"null,"tool_server_received":["{}"]"#,
            "forwarded is 0",
        ),
        (r#"["cap","pii"]"#, r#"["cap","new"]"#, "unknown config flag"),
    ];
    assert_corruptions_fail("go/mcp_http.json", &corruptions);
}
