use ig_gateway::IntentConfig;

use crate::harness::{config, extract};

const RULES: &str = r#"
    [[rules]]
    summary = "orders"
    words = ["order", "where is", "c++"]
    allow = ["get_*", "unlisted"]

    [[rules]]
    summary = "mail"
    regex = '(?i)\be?mail\b'
    allow = ["send_mail", "admin/*"]

    [[rules]]
    words = ["read only"]
    forbid = ["send_*", "*keys"]
"#;

#[tokio::test]
async fn every_rule_that_matches_adds_its_tools() {
    let orders = ["get_customer", "get_order", "unlisted"].as_slice();
    for (prompt, allowed, forbidden) in [
        ("My ORDER, please", orders, [].as_slice()),
        ("where\n is it", orders, &[]),
        ("the C++ book", orders, &[]),
        ("a disorderly border", &[], &[]),
        ("Email them", &["admin/get_keys", "send_mail"], &[]),
        ("mail the order, read only", orders, &["admin/get_keys", "send_mail"]),
    ] {
        let intent = extract(&config(RULES), prompt).await.unwrap();
        assert_eq!(intent.allowed_tools, allowed, "{prompt}");
        assert_eq!(intent.forbidden_tools, forbidden, "{prompt}");
    }
    assert_eq!(extract(&config(RULES), "mail my order").await.unwrap().summary, "orders; mail");
}

#[test]
fn a_mistake_carries_its_line() {
    for (toml, line, problem) in [
        ("\nurl = 'ftp://x'", 2, "http://"),
        ("[chat]\nmodel = 'm'\nurl = 'http://me:pw@x'", 3, "password"),
        ("[chat]\nurl = 'http://x'", 1, "model"),
        ("\napi_key = 'k'", 2, "unknown field"),
        ("[[rules]]\nallow = ['a']\nregex = '('", 3, "invalid regex: unclosed group"),
        ("[[rules]]\nwords = ['a']\nallow = ['[']", 3, "glob"),
        ("[[rules]]\nallow = ['a']\nwords = [' ']", 3, "blank"),
        ("\n[[rules]]\nallow = ['a']", 2, "either `words` or `regex`"),
        ("[[rules]]\nwords = ['a']\nallow = ['a']\n[[rules]]\nwords = ['a']", 4, "`forbid`"),
    ] {
        let error = toml::from_str::<IntentConfig>(toml).unwrap_err();
        assert!(error.message().contains(problem), "{toml}: {error}");
        let before = toml.get(..error.span().unwrap().start).unwrap();
        assert_eq!(before.split('\n').count(), line, "{toml}");
    }
}

#[test]
fn at_most_one_usable_extractor_is_set() {
    assert!(IntentConfig::default().extractor().unwrap().is_none());
    for (toml, setting) in [
        (&*format!("url = 'http://x'\n{RULES}"), "intent: "),
        ("url = 'http://x'\ntimeout_ms = 0", "intent.timeout_ms: "),
        ("chat = { url = 'http://x', model = '' }", "intent.chat.model: "),
    ] {
        let error = config(toml).extractor().err().unwrap().to_string();
        assert!(error.starts_with(setting), "{error}");
    }
}

#[test]
fn debug_shows_no_url_or_key() {
    let mut config = config("url = 'http://hush'\nchat = { url = 'http://hush', model = 'm' }");
    config.api_key = Some("hush".into());
    assert!(!format!("{config:?}").contains("hush"));
}
