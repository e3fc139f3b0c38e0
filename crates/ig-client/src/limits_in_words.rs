//! Says in plain words what a token allows.

use ig_capability::{ArgumentRule, Caveat, CaveatKind, Token};

/// Returns a phrase for each of a token's limits, except its expiry and agent. All of them apply.
///
/// The phrases quote the token, so treat them as untrusted text from its holder.
///
/// ```
/// use ig_capability::{MasterKey, Mint, Restrictions};
///
/// let token = Mint::new("bot").restrict(Restrictions::new().max_calls(4));
/// let token = token.issue(&MasterKey::generate()?)?;
/// assert_eq!(ig_client::describe_limits(&token), ["every tool", "4 calls"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn describe_limits(token: &Token) -> Vec<String> {
    let caveats = token.caveats();
    let chooses_tools =
        caveats.iter().any(|it| matches!(it.kind, CaveatKind::ToolAllow | CaveatKind::McpAllow));
    let every_tool = (!chooses_tools).then(|| "every tool".into());
    every_tool.into_iter().chain(caveats.iter().filter_map(describe_caveat)).collect()
}

fn describe_caveat(caveat: &Caveat) -> Option<String> {
    Some(match &caveat.kind {
        CaveatKind::Expiry | CaveatKind::AgentLock => return None,
        CaveatKind::ToolAllow => format!("tools {}", list(&caveat.tools)),
        CaveatKind::ToolDeny => format!("but not {}", list(&caveat.tools)),
        CaveatKind::McpAllow => format!("tools of the servers {}", list(&caveat.servers)),
        CaveatKind::MaxCalls => count(caveat.max_calls, "call"),
        CaveatKind::RateLimit => count(caveat.rate_per_min, "call") + " a minute",
        CaveatKind::MaxCost => count(caveat.max_cents, "cent") + " a minute",
        CaveatKind::RiskMax => format!("a risk score up to {}", caveat.risk_max),
        CaveatKind::StepUp => "a claim of a fresh sign-in".into(),
        CaveatKind::CalleeAllow => format!(
            "calls to the agents {} and the zones {}",
            list(&caveat.callees),
            list(&caveat.callee_zones)
        ),
        CaveatKind::Argument => {
            caveat.argument.as_deref().map_or("an empty argument rule".into(), describe_rule)
        }
        unknown => format!("an unknown limit {unknown}, which refuses every call"),
    })
}

fn describe_rule(rule: &ArgumentRule) -> String {
    let condition = if let Some(value) = &rule.equals {
        format!("equal to {}", serde_json::json!(value))
    } else if let Some(values) = &rule.one_of {
        format!("among {}", serde_json::json!(values))
    } else if let Some(folder) = &rule.under {
        format!("under {folder}")
    } else {
        match (rule.min, rule.max) {
            (Some(min), Some(max)) => format!("from {min} to {max}"),
            (Some(min), None) => format!("at least {min}"),
            (None, Some(max)) => format!("at most {max}"),
            (None, None) => "with no condition, which refuses every call".into(),
        }
    };
    let tools =
        if rule.tools.is_empty() { String::new() } else { format!(" in {}", list(&rule.tools)) };
    format!("{} {condition}{tools}", rule.name)
}

fn list(names: &[String]) -> String {
    if names.is_empty() { "(none)".into() } else { names.join(", ") }
}

fn count(number: i64, noun: &str) -> String {
    if number == 1 { format!("1 {noun}") } else { format!("{number} {noun}s") }
}
