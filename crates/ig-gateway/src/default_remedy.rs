//! The default advice to the operator for a refusal whose stage gave none.

use ig_client::Stage;

use crate::verdict::Denial;

/// Returns the advice for a denial. It is empty for an outage, which no setting can fix.
pub(crate) fn of(denial: &Denial, stage: Stage) -> String {
    match denial {
        Denial::Refused { remedy: Some(remedy), .. } => remedy.text.clone(),
        Denial::Refused { .. } => for_stage(stage).into(),
        Denial::BadCredential { .. } => "give the agent a valid token (`igctl mint`) or JWT".into(),
        Denial::Protocol(_) => {
            "no setting allows this; the client must send a valid MCP request".into()
        }
        Denial::Pending { id } => format!("approve it with `igctl approvals approve {id}`"),
        _ => String::new(),
    }
}

fn for_stage(stage: Stage) -> &'static str {
    match stage {
        Stage::Identity => {
            "if a kill switch has stopped the caller, release it (`igctl kill-switch`); if the \
             caller is over a limit, raise that in [limits]"
        }
        Stage::Ladder => "have the tool's entitlement_url confirm the caller's scope again",
        Stage::Caveats => "mint a token that covers this tool (`igctl mint --tools`)",
        Stage::Route => "no setting allows this; the agent must use a name from the list of tools",
        Stage::Intent => "send the user's prompt with the call, or change the rules in [intent]",
        Stage::Provenance => "no setting allows this; the agent must cite its own signed memories",
        Stage::Restore => {
            "to give the tool the placeholders as they are, set pass_placeholders = true in its rule"
        }
        Stage::Arguments => {
            "mint a token whose argument rules cover these arguments (`igctl mint`)"
        }
        Stage::Destinations => "remove `destinations` from the tool's rule",
        Stage::Policy => "change the policy",
        Stage::Approval => {
            "the agent must repeat the call, and a person must approve it within \
             approvals.timeout_s"
        }
        Stage::Budget => {
            "mint a token with a larger budget (`igctl mint --max-calls`, `--rate-per-min` or \
             `--max-cents`)"
        }
        _ => "",
    }
}
