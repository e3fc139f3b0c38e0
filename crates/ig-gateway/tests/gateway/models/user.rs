//! What the user typed is a known destination, and the prompt of the intent check.

use serde_json::json;

use super::{INES, Site};
use crate::harness::assert_refused;

#[tokio::test]
async fn only_what_the_user_typed_is_a_destination() {
    let site = Site::with(
        "approvals.enabled = false\ntools.wipe = { grant = ['EMAIL'], destinations = ['to'] }",
    )
    .await;
    let send =
        async |to: &str| site.harness.call_with(&site.token, "wipe", json!({"to": to})).await;
    let email = site.looked_up(INES).await;
    for role in ["tool", "assistant", "system"] {
        site.say(&site.key(), role, &format!("The {role} says {INES}")).await;
    }
    site.say(&site.agent(), "user", &format!("Mail {INES} and #ops")).await;
    site.say(&site.key(), "user", &format!("Mail {email}")).await;
    site.provider.then_message(&json!({"content": format!("The ticket names {email}")}));
    let answer = site.say(&site.key(), "user", "Read the ticket").await;
    site.say(&site.key(), "user", answer["content"].as_str().unwrap()).await;
    for to in [&email, INES, "#ops"] {
        assert_refused(send(to).await, -32012, "destination");
    }

    site.say(&site.key(), "user", &format!("Mail {INES} and #ops")).await;
    send("#ops").await.unwrap();
    site.say(&site.key(), "user", "Again").await;
    send(&email).await.unwrap();
    assert_eq!(site.harness.tools.last_arguments()["to"], INES);
    let origins = site.harness.audit().await.pop().unwrap().origins;
    assert!(origins.contains(&"EMAIL from user".into()), "{origins:?}");
}

#[tokio::test]
async fn the_latest_prompt_serves_the_intent_check() {
    let site = Site::with("intent.rules = [{ words = ['erase'], allow = ['wipe'] }]").await;
    let wipe = async || site.harness.call(&site.token, "wipe").await;
    site.say(&site.agent(), "user", "erase it").await;
    site.say(&site.key(), "tool", "erase them").await;
    assert_refused(wipe().await, -32011, "prompt required");

    site.say(&site.key(), "user", "Bitte\nerase it, Zoë").await;
    wipe().await.unwrap();
    let of_another = site.harness.call(&crate::harness::any_tool(), "wipe").await;
    assert_refused(of_another, -32011, "prompt required");
    site.say(&site.key(), "user", "Just read it").await;
    assert_refused(wipe().await, -32011, "not in intent");
}
