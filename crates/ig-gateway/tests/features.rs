//! A setting that needs a feature works with it, and stops start-up without it. CI runs these tests
//! with every feature and with none.
#![cfg(test)]

use std::process::Command;
use std::{env, fs};

use ig_gateway::{Config, Gateway, StateDir};

/// What `Gateway::check` says of these settings, which is nothing if they are good.
async fn mistake_in(settings: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("gateway.toml");
    fs::write(&path, format!("upstream.command = ['server']\n{settings}")).unwrap();
    fs::write(folder.path().join("p.rego"), "package intentgate.policy\ndecision := 1").unwrap();
    let outcome = Gateway::check(&Config::from_file(&path).unwrap()).await;
    outcome.err().map(|error| error.to_string()).unwrap_or_default()
}

fn missing(feature: &str) -> String {
    format!("built without the `{feature}` feature")
}

#[tokio::test]
async fn a_setting_is_refused_without_its_feature() {
    let has_intent = cfg!(feature = "intent-http");
    for (settings, feature, is_on) in [
        ("policy = 'p.rego'", "rego", cfg!(feature = "rego")),
        ("openid = { issuer = 'i', client_id = 'c' }", "signin", cfg!(feature = "signin")),
        ("intent.url = 'http://127.0.0.1'", "intent-http", has_intent),
        ("intent.chat = { url = 'http://127.0.0.1', model = 'm' }", "intent-http", has_intent),
    ] {
        let mistake = mistake_in(settings).await;
        if is_on {
            assert_eq!(mistake, "");
        } else {
            assert!(mistake.contains("line 2") && mistake.contains(&missing(feature)), "{mistake}");
        }
    }
}

#[tokio::test]
async fn intent_rules_need_no_feature() {
    assert_eq!(mistake_in("[[intent.rules]]\nwords = ['read']\nallow = ['read']").await, "");
}

/// The URL is malformed, so that nothing is fetched if the feature is on.
#[tokio::test]
async fn a_jwks_url_is_refused_without_its_feature() {
    let mistake = mistake_in("jwt = { issuer = 'i', audience = 'a', jwks_url = '?' }").await;
    assert!(mistake.contains("jwt.jwks_url"), "{mistake}");
    assert_eq!(mistake.contains(&missing("jwks-url")), !cfg!(feature = "jwks-url"), "{mistake}");
}

/// The stores are chosen by variables, so this test runs itself again with each one set.
#[tokio::test]
async fn a_shared_store_is_never_replaced_by_a_local_file() {
    let stores = [
        ("INTENTGATE_REDIS_URL", "redis", cfg!(feature = "redis")),
        ("INTENTGATE_POSTGRES_URL", "postgres", cfg!(feature = "postgres")),
    ];
    const MALFORMED_URL: &str = "not a URL";

    let chosen =
        stores.iter().find(|store| env::var(store.0).is_ok_and(|url| url == MALFORMED_URL));
    if let Some((variable, feature, is_on)) = chosen {
        let error = StateDir::locate().unwrap().open_stores().await.unwrap_err().to_string();
        assert!(error.starts_with(variable), "{error}");
        assert_eq!(error.contains(&missing(feature)), !is_on, "{error}");
        return;
    }
    for (variable, _, _) in stores {
        let folder = tempfile::tempdir().unwrap();
        let mut child = Command::new(env::current_exe().unwrap());
        child.arg("a_shared_store_is_never_replaced").env_clear();
        child.env("INTENTGATE_STATE_DIR", folder.path()).env(variable, MALFORMED_URL);
        let report = String::from_utf8(child.output().unwrap().stdout).unwrap();
        assert!(report.contains("ok. 1 passed"), "{report}");
        assert!(!folder.path().join("state.db").exists());
    }
}
