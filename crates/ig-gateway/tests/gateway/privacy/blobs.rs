//! A blob whose bytes are text is protected as text.

use ig_capability::Token;
use ig_core::base64url;
use serde_json::{Value, json};

use super::{INES, email_in, seen, text};
use crate::harness::{ADMIN_TOKEN, Harness, any_tool, assert_refused};
use crate::tool_server::Scripted;

/// A marker, unlike a placeholder, is the same in every scope.
const BLOCKING: &str = "privacy.policy.types.PASSWORD = 'block'\n";
const SETTINGS: &str = "DB_PASSWORD=tr0ub4dor\nCITY=Köln\n";
const PROTECTED: &str = "DB_PASSWORD=[BLOCKED_PASSWORD]\nCITY=Köln\n";
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01";

fn base64(bytes: impl AsRef<[u8]>) -> String {
    let unpadded = base64url::encode(bytes).replace('-', "+").replace('_', "/");
    format!("{unpadded:=<0$}", unpadded.len().next_multiple_of(4))
}

fn text_of(blob: &Value) -> String {
    let symbols = blob.as_str().unwrap().replace('+', "-").replace('/', "_").replace('=', "");
    String::from_utf8(base64url::decode(symbols).unwrap()).unwrap()
}

/// A result with `blob` in each place where servers put one.
fn result_with(blob: &str) -> Value {
    let blocks = json!([
        {"type": "image", "mimeType": "image/png", "data": blob},
        {"type": "resource", "resource": {"uri": "file:///a", "mimeType": "a/b", "blob": blob}},
        {"type": "text", "text": json!({"content": blob, "encoding": "base64"}).to_string()},
    ]);
    json!({"content": blocks, "structuredContent": {"content": blocks}})
}

async fn relayed(harness: &Harness, result: &Value) -> Value {
    harness.tools.then_result(result);
    seen(harness, "read", &any_tool()).await["result"].take()
}

#[tokio::test]
async fn text_is_protected_in_its_own_character_set() {
    let harness = Harness::with_settings(BLOCKING).await;
    let charsets: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.chars().map(|it| it as u8).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in charsets {
        let hidden = relayed(&harness, &result_with(&base64(encode(SETTINGS)))).await;
        assert_eq!(hidden, result_with(&base64(encode(PROTECTED))));
    }
}

#[tokio::test]
async fn any_way_of_writing_base64_is_read_and_an_unchanged_blob_keeps_its_own() {
    let harness = Harness::with_settings(BLOCKING).await;
    let wrapped = |text: &str| {
        let mut unpadded = base64url::encode(text);
        unpadded.insert_str(8, "\r\n ");
        unpadded
    };
    let hidden = relayed(&harness, &result_with(&wrapped(SETTINGS))).await;
    assert_eq!(hidden, result_with(&base64(PROTECTED)));
    for blob in [wrapped("nothing to hide"), base64(PNG), String::new()] {
        assert_eq!(relayed(&harness, &result_with(&blob)).await, result_with(&blob));
    }
    let hidden = relayed(&harness, &result_with(INES)).await;
    assert_eq!(hidden, result_with(&email_in(&hidden)));
}

#[tokio::test]
async fn a_blob_and_the_rest_of_its_reply_give_each_other_away() {
    let harness = Harness::with_settings(BLOCKING).await;
    let result = |first: &str, second: &str| {
        let blob = base64(json!({"password": first, "note": second}).to_string());
        json!({
            "content": [{"type": "resource", "resource": {"uri": "a:b", "blob": blob}}],
            "structuredContent": {"note": first, "password": second},
        })
    };
    let hidden = relayed(&harness, &result("tr0ub4dor", "c0rrect-h0rse")).await;
    assert_eq!(hidden, result("[BLOCKED_PASSWORD]", "[BLOCKED_PASSWORD]"));
}

#[tokio::test]
async fn a_setting_withholds_binary_data_and_still_protects_text() {
    let harness =
        Harness::with_settings(&format!("{BLOCKING}privacy.withhold_binary = true")).await;
    let hidden = relayed(&harness, &result_with(&base64(PNG))).await;
    assert!(!hidden.to_string().contains(&base64(PNG)), "{hidden}");
    let notice = hidden["content"][0]["text"].as_str().unwrap();
    assert!(notice.contains("privacy.withhold_binary"));
    let resource = &hidden["content"][1]["resource"];
    assert!(text_of(&resource["blob"]) == notice && resource["mimeType"] == "text/plain");
    // The tool's output schema may ask for this shape.
    assert_eq!(text_of(&hidden["structuredContent"]["content"][0]["data"]), notice);

    let hidden = relayed(&harness, &result_with(&base64(SETTINGS))).await;
    assert_eq!(hidden, result_with(&base64(PROTECTED)));
}

#[tokio::test]
async fn a_secret_in_a_blob_is_blocked_with_privacy_off() {
    let harness = Harness::with_settings("privacy.enabled = false").await;
    let hidden = relayed(&harness, &result_with(&base64(format!("{INES} {ADMIN_TOKEN}")))).await;
    assert_eq!(hidden, result_with(&base64(format!("{INES} [BLOCKED_SECRET]"))));

    let archive = base64([PNG, ADMIN_TOKEN.as_bytes()].concat());
    let hidden = relayed(&harness, &result_with(&archive)).await;
    assert!(hidden["content"][0]["text"].as_str().unwrap().contains("holds a secret"));
    assert!(!hidden.to_string().contains(&archive), "{hidden}");
}

#[tokio::test]
async fn a_blob_inside_a_withheld_image_does_not_shift_the_changes() {
    let harness =
        Harness::with_settings(&format!("{BLOCKING}privacy.withhold_binary = true")).await;
    let file = json!({"type": "resource", "resource": {"uri": "a:b", "blob": base64(SETTINGS)}});
    // The order of the members matters, and `json!` may sort them.
    let image = format!(r#"{{"type":"image","data":"{}","_meta":{{"data":"x"}}}}"#, base64(PNG));
    let result = format!(r#"{{"content":[{image},{file}]}}"#);
    harness
        .tools
        .then(Scripted::Json(format!(r#"{{"jsonrpc":"2.0","id":$ID,"result":{result}}}"#)));
    let hidden = seen(&harness, "read", &any_tool()).await["result"].take();
    assert_eq!(hidden["content"][0]["type"], "text");
    assert_eq!(text_of(&hidden["content"][1]["resource"]["blob"]), PROTECTED);
}

const CLOSED: &str = "tools.wipe.closed_world = true\n";
const NOTE: &str = "???>>>???>>> Mail ines@fernmail.net in Köln\nDB_PASSWORD=tr0ub4dor\n";

fn file_with(written: &str) -> String {
    format!("{{\n  \"caf\\u00e9\": [ 1.0 ],\n  \"data\" : \"{written}\"\n}}\n")
}

async fn read(harness: &Harness, token: &Token, file: &str) -> String {
    harness.tools.then_result(&text(file));
    harness.call(token, "read").await.unwrap().text()
}

#[tokio::test]
async fn a_file_with_a_blob_comes_back_byte_for_byte() {
    let harness = Harness::with_settings(CLOSED).await;
    let standard = base64(NOTE);
    let (first_line, second_line) = standard.split_at(60);
    let latin1: Vec<_> = NOTE.chars().map(|it| it as u8).collect();
    let utf16: Vec<_> = NOTE.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let spellings = [
        standard.clone(),
        base64url::encode(NOTE),
        format!(r"{first_line}\r\n{second_line}\r\n"),
        standard.replace('/', r"\/").replace('+', r"\u002B").replace('=', r"\u003d"),
        format!(r"data:text\/plain;base64,{standard}"),
        base64(latin1),
        base64(utf16),
    ];
    let mut files = spellings.map(|written| file_with(&written)).to_vec();
    files.push(json!([file_with(&standard)]).to_string());
    // A partial read and a diff are no whole JSON.
    files.push(format!("{{\n  \"data\": \"{standard}\",\n"));
    files.push(format!("@@ -2 +2 @@\n-  \"content\": \"{standard}\",\n+  \"content\": \"\",\n"));
    for file in files {
        let token = any_tool();
        let shown = read(&harness, &token, &file).await;
        assert_ne!(shown, file);
        harness.call_with(&token, "wipe", json!({"content": shown})).await.unwrap();
        assert_eq!(harness.tools.last_arguments(), json!({"content": file}));
        let elsewhere = harness.call_with(&token, "read", json!({"content": shown})).await;
        assert_refused(elsewhere, -32015, "may not be given");
    }
}

#[tokio::test]
async fn a_blob_is_uploaded_whole_with_a_grant_and_refused_without() {
    let harness = Harness::with_settings(&format!("{CLOSED}tools.read.grant = ['EMAIL']")).await;
    let token = any_tool();
    let original = base64url::encode(format!("???>>> Mail {INES}"));
    harness.tools.then_result(&result_with(&original));
    let shown = seen(&harness, "read", &token).await["result"]["content"][0]["data"].take();
    assert!(!text_of(&shown).contains(INES));

    harness.call_with(&token, "read", json!({"data": shown})).await.unwrap();
    assert_eq!(harness.tools.last_arguments(), json!({"data": original}));
    let ungranted = json!({"content": shown, "encoding": "base64"});
    assert_refused(harness.call_with(&token, "wipe", ungranted).await, -32015, "granted its type");
}

#[tokio::test]
async fn a_blob_that_cannot_be_put_back_is_refused() {
    let harness = Harness::with_settings(&format!("{CLOSED}privacy.withhold_binary = true")).await;
    let token = any_tool();
    let write =
        async |file: &str| harness.call_with(&token, "wipe", json!({"content": file})).await;
    let email = email_in(read(&harness, &token, INES).await);
    let pieces = read(&harness, &token, &file_with(&(base64("a") + &base64(NOTE)))).await;
    let moved = read(&harness, &token, &file_with(&base64(NOTE))).await.replace("data", "other");
    for file in [pieces, moved, file_with(&base64(&email)), base64(&email)] {
        assert_refused(write(&file).await, -32015, "cannot be put back exactly");
    }
    let blocked = read(&harness, &token, &file_with(&base64(ADMIN_TOKEN))).await;
    assert_refused(write(&blocked).await, -32015, "BLOCKED");
    let withheld = read(&harness, &token, &json!({"blob": base64(PNG)}).to_string()).await;
    assert_refused(write(&withheld).await, -32015, "binary data");
    write(&file_with(&base64("a [LIST_ITEM] of nothing"))).await.unwrap();
}

#[tokio::test]
async fn a_blocked_secret_in_a_blob_is_not_written_back_with_privacy_off() {
    let harness = Harness::with_settings("privacy.enabled = false").await;
    let shown = read(&harness, &any_tool(), &file_with(&base64(ADMIN_TOKEN))).await;
    let written = harness.call_with(&any_tool(), "wipe", json!({"content": shown})).await;
    assert_refused(written, -32015, "BLOCKED");
}
