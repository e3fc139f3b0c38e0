use clap::{Args, Subcommand};
use ig_client::{Approval, ApprovalQuery, ApprovalStatus, Client, Decision, DecisionRequest};
use ig_client::{Error, GatewayError, RevealedValue, ValueOrigin};
use ig_core::Printable;

use super::connection::{ConnectionFlags, explain};
use crate::output;

/// List, inspect, approve and reject the calls that are waiting for approval
#[derive(Args)]
#[command(after_help = "Examples:
  igctl approvals list
  igctl approvals approve 5f0c9a7e41d2b8c3a6e1f4d7b0c3a6e9 --by ines")]
pub(crate) struct Approvals {
    #[command(subcommand)]
    action: ApprovalsAction,
    #[command(flatten)]
    connection: ConnectionFlags,
}

#[derive(Subcommand)]
enum ApprovalsAction {
    /// List the calls that are waiting, newest first, up to 1000
    #[command(after_help = "Example:\n  igctl approvals list --all")]
    List {
        /// Include the requests that were decided or have expired
        #[arg(long)]
        all: bool,
        /// Print one JSON object per line
        #[arg(long)]
        json: bool,
    },
    /// Show a call's arguments with their real values, and where each value came from
    #[command(after_help = "Example:\n  igctl approvals reveal \"$ID\"")]
    Reveal {
        /// The id of the request, as `igctl approvals list` shows it
        id: String,
        /// Print the result as JSON
        #[arg(long)]
        json: bool,
    },
    /// Approve a waiting call, which can then run once
    #[command(after_help = "Example:\n  igctl approvals approve \"$ID\" --by ines")]
    Approve(DecisionFlags),
    /// Reject a waiting call
    #[command(after_help = "Example:\n  igctl approvals reject \"$ID\" --note 'too much'")]
    Reject(DecisionFlags),
}

#[derive(Args)]
struct DecisionFlags {
    /// The id of the request, as `igctl approvals list` shows it
    id: String,
    /// The reviewer's name, which is recorded with the decision
    #[arg(long, value_name = "NAME", env = "USER", default_value = "")]
    by: String,
    /// A comment, which is recorded with the decision
    #[arg(long, value_name = "TEXT", default_value = "", allow_hyphen_values = true)]
    note: String,
}

impl Approvals {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        let (client, _) = self.connection.connect().await?;
        match self.action {
            ApprovalsAction::List { all, json } => list(&client, all, json).await,
            ApprovalsAction::Reveal { id, json } => reveal(&client, id.trim(), json).await,
            ApprovalsAction::Approve(flags) => flags.send(&client, Decision::Approve).await,
            ApprovalsAction::Reject(flags) => flags.send(&client, Decision::Reject).await,
        }
    }
}

async fn list(client: &Client, all: bool, json: bool) -> anyhow::Result<()> {
    let status = (!all).then_some(ApprovalStatus::Pending);
    let query = ApprovalQuery { status, limit: Some(1000), ..ApprovalQuery::default() };
    let approvals = client.approvals(&query).await.map_err(explain)?;
    if approvals.is_empty() {
        output::note("nothing waits for approval");
    }
    for approval in &approvals {
        let line = if json { serde_json::to_string(approval)? } else { describe(approval) };
        // JSON escapes these inside strings, so any that remain are only the caller's white space.
        output::data(Printable(line.replace(['\n', '\r', '\t'], " ")))?;
    }
    Ok(())
}

async fn reveal(client: &Client, id: &str, json: bool) -> anyhow::Result<()> {
    let revealed = client.reveal_approval(id).await.map_err(explain_for_id)?;
    if json {
        return Ok(output::data(Printable(serde_json::to_string(&revealed)?))?);
    }
    output::data(Printable(revealed.args.replace(['\n', '\r', '\t'], " ")))?;
    for RevealedValue { argument, placeholder, value, origins, .. } in &revealed.values {
        let value = value.as_deref().unwrap_or("(a secret)");
        output::data(Printable(format_args!("{argument}: {placeholder} is {value}")))?;
        if origins.is_empty() {
            output::data("  from no tool's result")?;
        }
        for ValueOrigin { server, tool, field, .. } in origins {
            if server == ValueOrigin::USER {
                output::data("  typed by the user")?;
                continue;
            }
            let place = field.as_ref().map_or("free text".into(), |key| format!("field {key}"));
            output::data(Printable(format_args!("  from {tool}, {place}")))?;
        }
    }
    Ok(())
}

impl DecisionFlags {
    async fn send(self, client: &Client, decision: Decision) -> anyhow::Result<()> {
        let request = DecisionRequest { decision, decided_by: self.by, note: self.note };
        let approval = client.decide(self.id.trim(), &request).await.map_err(explain_for_id)?;
        output::note(Printable(describe(&approval)));
        Ok(())
    }
}

fn explain_for_id(error: Error) -> anyhow::Error {
    match error {
        Error::Gateway(GatewayError::Status { status: 404 | 409, message, .. })
            if !message.is_empty() =>
        {
            anyhow::anyhow!("{message}; see `igctl approvals list --all`")
        }
        error => explain(error),
    }
}

fn describe(approval: &Approval) -> String {
    let Approval { pending_id, status, tenant, agent_id, tool, args, reason, .. } = approval;
    let status = format!("{status:?}").to_lowercase();
    let args = args.as_ref().map_or("{}", |args| args.get());
    format!("{pending_id}  {status}  {tenant}/{agent_id}  {tool} {args}  ({reason})")
}
