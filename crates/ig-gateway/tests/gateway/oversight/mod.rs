//! What an operator sees and hears of calls: the record, reveals, the webhook, observing and trials.

mod observe;
mod record;
mod reveal;
mod trials;
mod webhook;

use ig_capability::Token;
use ig_client::{AuditEvent, StageOutcome};
use serde_json::{Value, json};
pub(crate) use webhook::Receiver;

use crate::harness::{Harness, config_of};
use crate::privacy::email_in;

const INES: &str = "ines@fernmail.net";
const ESCALATE_WIPE: &str = r#"
    default decision := {"allow": true}
    decision := {"allow": false, "escalate": true, "reason": sprintf("a mail to %v", [input.args.to])} if input.tool == "wipe"
"#;

/// Has `read` return `record`, and gives what the caller sees.
async fn read(harness: &Harness, token: &Token, record: Value) -> String {
    harness.tools.then_result(&json!({"content": [{"type": "text", "text": record.to_string()}]}));
    harness.call(token, "read").await.unwrap().text()
}

async fn look_up_ines(harness: &Harness, token: &Token) -> String {
    email_in(read(harness, token, json!({"email": INES})).await)
}

async fn last_record(harness: &Harness) -> AuditEvent {
    harness.audit().await.pop().unwrap()
}

fn stages_that(outcome: StageOutcome, event: &AuditEvent) -> Vec<&'static str> {
    let results = event.stage_results().into_iter();
    results.filter(|result| result.outcome == outcome).map(|result| result.stage).collect()
}
