//! What is learnt from records that are written out here.
#![cfg(test)]

use ig_capability::Glob;
use ig_learn::Lessons;
use serde_json::{Value, json};

/// A call of `bot`, this many seconds after noon.
fn call(second: u32, tool: &str) -> Value {
    json!({
        "ts": format!("2027-01-04T12:{:02}:{:02}.5Z", second / 60, second % 60),
        "decision": "allow", "stage": "audit", "tool": tool,
        "tenant": "default", "agent_id": "bot", "root_capability_token_id": "first",
    })
}

fn with(mut call: Value, field: &str, value: impl Into<Value>) -> Value {
    call[field] = value.into();
    call
}

fn needing(call: Value, need: Value) -> Value {
    with(call, "observed", json!([{"needs": [need]}]))
}

fn learn(records: impl IntoIterator<Item = Value>) -> String {
    let mut lessons = Lessons::default();
    for record in records {
        lessons.add(&serde_json::from_value(record).unwrap());
    }
    lessons.to_string()
}

fn mint_line(learnt: &str) -> &str {
    learnt.lines().find_map(|line| line.strip_prefix("#   igctl mint ")).unwrap()
}

#[test]
fn what_was_seen_once_is_flagged_and_a_refusal_teaches_nothing() {
    let learnt = learn([
        needing(call(0, "send"), json!({"grant": "EMAIL"})),
        needing(call(1, "send"), json!({"grant": "EMAIL"})),
        needing(call(2, "send"), json!({"grant": "PHONE"})),
        call(3, "read"),
        with(needing(call(4, "wipe"), json!({"grant": "SSN"})), "decision", "block"),
        with(call(5, "admin/mint"), "stage", ""),
    ]);
    assert!(learnt.contains("  \"EMAIL\", # seen 2 times\n  \"PHONE\", # seen only once\n"));
    assert!(learnt.contains(r#"The tool "read" was seen only once."#));
    assert!(!learnt.contains(r#"The tool "send""#) && !learnt.contains("SSN"));
    assert_eq!(mint_line(&learnt), "--subject bot --tools 'read,send' --max-calls 4 --ttl 1h");
}

#[test]
fn a_wider_destination_is_only_offered() {
    let needs = json!([{"destination_hash": "ab12"}, {"destination_pattern": "*@acme.example"}]);
    let learnt = learn([with(call(0, "send"), "observed", json!([{"needs": needs}]))]);
    assert!(learnt.contains(r#"Needed by "bot". It holds for every caller"#));
    let table = |text: &str| toml::from_str::<Value>(text).unwrap()["allow"][0].take();
    assert_eq!(table(&learnt), json!({"tool": "send", "destination_hashes": ["ab12"]}));
    let switched_on = learnt.replace("# destinations_", "destinations_").replace("#   \"", "\"");
    let switched_on = switched_on.replace("# ]", "]");
    assert_eq!(table(&switched_on)["destinations_allow"], json!(["*@acme.example"]));
}

#[test]
fn budgets_are_the_most_that_one_token_spent() {
    let priced = |second| with(call(second, "pay"), "price_cents", 30);
    let of_another_token = with(priced(1), "root_capability_token_id", "second");
    let learnt = learn([priced(200), priced(0), priced(50), priced(100), of_another_token]);
    assert_eq!(
        mint_line(&learnt),
        "--subject bot --tools pay --max-calls 4 --rate-per-min 2 --max-cents 60 --ttl 1h"
    );
}

#[test]
fn a_rate_limit_is_raised_to_the_busiest_period_of_one_caller() {
    let over = |second| needing(call(second, "read"), json!({"rate_limit": "1/min"}));
    let by_another = with(call(3, "read"), "agent_id", "other");
    let learnt = learn([call(0, "read"), over(1), over(2), by_another, call(500, "read")]);
    assert!(learnt.contains(r#"rate_limit = "3/min" # a call over 1/min was seen 2 times"#));
}

#[test]
fn hostile_names_stay_names() {
    let name = "a\"\n[[allow]]\ntool = \"b\u{7f}\u{202e}\\";
    let finding = json!([{"reason": name, "remedy": name}, {"needs": ["caller"]}]);
    let learnt = learn([with(with(call(0, name), "observed", finding), "agent_id", name)]);
    let settings: Value = toml::from_str(&learnt).unwrap();
    let callers = json!([{"tenant": "default", "agent": name}]);
    assert_eq!(settings, json!({"allow": [{"tool": name, "callers": callers}]}));

    for name in ["*", "a,*", "[a-z]?", "$(reboot)'\\*"] {
        let words = shlex::split(mint_line(&learn([call(0, name)]))).unwrap();
        let glob = Glob::new(&words[3]).unwrap();
        assert!(glob.matches(name) && !words[3].contains(','), "{name}");
        assert!(!["other", "ab", "a-*"].iter().any(|other| glob.matches(other)), "{name}");
    }
}
