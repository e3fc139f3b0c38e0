//! The consent page, which says which client is asking and what it will be able to do.

use axum::http::StatusCode;
use ig_capability::ArgumentRule;
use serde_json::json;

use crate::page::Page;
use crate::server::clients::Documents;
use crate::server::{config::SignInConfig, profile::Profile, shared::PendingConsent};

pub(super) fn question(consent: &PendingConsent, profile: &Profile, config: &SignInConfig) -> Page {
    let PendingConsent { request, person } = consent;
    let client = &request.client;
    let publisher = Documents::publisher(&client.id);
    let destination = request.redirect_uri.destination();
    let lifetime = duration(config.lifetime_s);
    let facts = [
        ("Signed in as", person.name.as_str()),
        ("Publisher", publisher.as_deref().unwrap_or("Not verified")),
        ("Access goes to", &destination),
        ("Profile", &profile.name),
        ("Lasts", &lifetime),
    ];
    Page::new(StatusCode::OK, &format!("Allow “{}” to use tools as you?", client.name))
        .facts(&facts)
        .list("It will be able to", &abilities(profile))
        .list("Its limits", &limits(profile))
        .notice(
            "The application chose its own name. Allow it only if you have just asked it to \
             connect, and you know where the access goes.",
        )
}

fn abilities(profile: &Profile) -> Vec<String> {
    let mut abilities = Vec::new();
    if profile.tools.iter().any(|pattern| pattern == "*") {
        abilities.push("Call any tool".into());
    } else {
        abilities.extend(profile.tools.iter().map(|pattern| format!("Call {}", tools(pattern))));
    }
    abilities.push("Use the accounts that you connect for those tools, if any".into());
    if profile.with_reveal_key {
        abilities.push("See the personal data that is hidden from its model".into());
    }
    if profile.with_memory_signing_key {
        abilities.push("Sign the memories that its calls cite".into());
    }
    abilities
}

fn limits(profile: &Profile) -> Vec<String> {
    let mut limits = Vec::new();
    if let Some(servers) = &profile.servers {
        limits.push(format!("Only on these servers: {}", servers.join(", ")));
    }
    limits.extend(profile.forbidden.iter().map(|pattern| format!("Never {}", tools(pattern))));
    limits.extend(profile.arguments.iter().map(argument_limit));
    let budgets = [
        (profile.max_calls, "call", "in all"),
        (profile.rate_per_min, "call", "a minute"),
        (profile.max_cents, "cent", "a minute"),
    ];
    for (amount, unit, period) in budgets {
        limits.extend(amount.map(|amount| format!("At most {} {period}", counted(amount, unit))));
    }
    if limits.is_empty() {
        limits.push("None besides the gateway's own rules".into());
    }
    limits
}

fn tools(pattern: &str) -> String {
    let is_glob = |text: &str| text.contains(['*', '?', '[']);
    match pattern.strip_suffix('*') {
        Some(start) if !is_glob(start) => format!("tools whose names start with “{start}”"),
        _ if is_glob(pattern) => format!("tools whose names match “{pattern}”"),
        _ => format!("the tool “{pattern}”"),
    }
}

fn argument_limit(rule: &ArgumentRule) -> String {
    let mut conditions = Vec::new();
    conditions.extend(rule.equals.as_ref().map(|value| json!(value).to_string()));
    if let Some(values) = &rule.one_of {
        let values: Vec<_> = values.iter().map(|value| json!(value).to_string()).collect();
        conditions.push(format!("one of {}", values.join(", ")));
    }
    conditions.extend(rule.min.map(|min| format!("at least {min}")));
    conditions.extend(rule.max.map(|max| format!("at most {max}")));
    conditions.extend(rule.under.as_ref().map(|folder| format!("under {folder}")));
    let scope = if rule.tools.is_empty() { "every call".into() } else { rule.tools.join(", ") };
    format!("In {scope}, “{}” must be {}", rule.name, conditions.join(" and "))
}

/// Formats a duration in the largest unit that divides it evenly.
fn duration(seconds: u32) -> String {
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let fitting = units.into_iter().find(|(length, _)| seconds.is_multiple_of(*length));
    let (length, unit) = fitting.unwrap_or((1, "second"));
    counted((seconds / length).into(), unit)
}

fn counted(amount: u64, unit: &str) -> String {
    let plural = if amount == 1 { "" } else { "s" };
    format!("{amount} {unit}{plural}")
}
