//! Scopes, policies, rate specs and crawlers. The recorded truth tables are in the conformance run.

use ig_gate::*;

#[test]
fn scp_may_be_one_string() {
    let claims =
        serde_json::from_value(json!({"sub": "a", "scp": "read  write", "scopes": ["other"]}));
    let Some(Principal::ScopedAgent(agent)) =
        Principal::from_claims(VerifiedClaims::new(claims.unwrap()))
    else {
        panic!("no scoped agent")
    };
    assert!(agent.scopes().eq(["read", "write"]));
}

#[test]
fn a_malformed_policy_closes_the_surface() {
    for extract in [
        json!("anonymous"),
        json!([]),
        json!(true),
        json!({"Call": "none"}),
        json!({"call": {"scope": []}}),
    ] {
        assert_eq!(
            surface_call_policy(Some(&json!({"extract": extract}))),
            CallPolicy::None,
            "{extract}"
        );
    }
    assert_eq!(CallPolicy::scope(""), CallPolicy::None);
    for read in [json!("Human"), json!({"scope": ""}), json!(null)] {
        assert!(serde_json::from_value::<ReadPolicy>(read).is_err());
    }
}

#[test]
fn a_rate_spec_is_parsed_or_named_in_the_error() {
    for (text, calls, seconds) in
        [("100/min", 100, 60), (" 5 / sec", 5, 1), ("1/hour", 1, 3600), ("7/day", 7, 86_400)]
    {
        let spec: RateSpec = text.parse().unwrap();
        assert_eq!((spec.calls().get(), spec.period().as_secs()), (calls, seconds));
    }
    for text in
        ["", "100", "/min", "0/min", "-1/min", "1.5/min", "100/month", "1/min/x", "99999999999/min"]
    {
        assert!(text.parse::<RateSpec>().unwrap_err().to_string().contains(text), "{text}");
    }
}

#[test]
fn crawlers_are_told_apart_by_their_most_specific_name() {
    use CrawlerTier::*;
    for (name, tier) in [
        ("Googlebot/2.1; +http://www.google.com/bot.html", Some(Searcher)),
        ("OAI-SearchBot/1.0; +https://openai.com/searchbot", Some(Searcher)),
        ("Claude-SearchBot/1.0", Some(Searcher)),
        ("Applebot/0.1; +http://www.apple.com/go/applebot", Some(Searcher)),
        ("ChatGPT-User/1.0; +https://openai.com/bot", Some(UserFetcher)),
        ("Claude-User/1.0", Some(UserFetcher)),
        ("Perplexity-User/1.0; +https://perplexity.ai/perplexity-user", Some(UserFetcher)),
        ("Applebot-Extended/0.1; +http://www.apple.com/go/applebot", Some(TrainingCrawler)),
        ("GPTBot/1.2; +https://openai.com/gptbot", Some(TrainingCrawler)),
        ("ClaudeBot/1.0; +claudebot@anthropic.com", Some(TrainingCrawler)),
        ("meta-externalagent/1.1", Some(TrainingCrawler)),
        ("Chrome/131.0.0.0 Safari/537.36", None),
    ] {
        let user_agent =
            format!("Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; {name})");
        assert_eq!(classify_user_agent(&user_agent), tier, "{name}");
    }
}
