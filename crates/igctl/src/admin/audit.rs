use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::bail;
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Subcommand, ValueEnum};
use ig_client::{AuditBreak, AuditEvent, AuditQuery, Client};
use ig_core::Printable;
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use super::connection::{ConnectionFlags, explain};
use super::holder;
use crate::output;

const PAGE: usize = 1000;
const FOLLOW_INTERVAL: Duration = Duration::from_millis(250);

/// Read or verify the audit log, which records the gateway's decisions
#[derive(Args)]
#[command(after_help = "Examples:\n  igctl audit tail -n 50 --follow\n  igctl audit verify")]
pub(crate) struct Audit {
    #[command(subcommand)]
    action: AuditAction,
    #[command(flatten)]
    connection: ConnectionFlags,
}

#[derive(Subcommand)]
enum AuditAction {
    /// Print the latest records, oldest first
    #[command(after_help = "Examples:\n  igctl audit tail -n 50 --follow\n  \
                            igctl audit tail --agent bot --decision block --since 2h")]
    Tail(Tail),
    /// Check that no record was edited, removed or reordered. Exits with 1 if one was
    #[command(after_help = "Example:\n  igctl audit verify")]
    Verify,
}

#[derive(Args)]
struct Tail {
    /// The number of records to print
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
    lines: usize,
    /// Keep running, and print new records as they are written
    #[arg(short, long)]
    follow: bool,
    /// Print one JSON object per line
    #[arg(long)]
    json: bool,
    /// Show only this agent's records
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    agent: Option<String>,
    /// Show only the records of this tool, or of an admin action such as admin/revoke
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    tool: Option<String>,
    /// Show only the records with this decision
    #[arg(long, ignore_case = true)]
    decision: Option<Decision>,
    /// Show only recent records. Give a duration such as 15m or 2h, a date, or an RFC 3339 time
    #[arg(long, value_name = "WHEN", value_parser = parse_since)]
    since: Option<String>,
}

/// The audit's words. The console's are understood too.
#[derive(Clone, Copy, ValueEnum)]
enum Decision {
    #[value(alias = "allowed")]
    Allow,
    #[value(aliases = ["refused", "deny"])]
    Block,
    #[value(alias = "waiting")]
    Escalate,
}

impl Decision {
    fn name(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Block => "block",
            Self::Escalate => "escalate",
        }
    }
}

/// Returns a time in RFC 3339.
pub(super) fn parse_since(text: &str) -> Result<String, &'static str> {
    if let Ok(ago) = humantime::parse_duration(text) {
        let time = SystemTime::now().checked_sub(ago).unwrap_or(UNIX_EPOCH).max(UNIX_EPOCH);
        return Ok(humantime::format_rfc3339_millis(time).to_string());
    }
    // The audit's times are in UTC, so one that is copied from its output means the same here.
    let spellings = [text.into(), format!("{text}Z"), format!("{text}T00:00:00Z")];
    let time = spellings.into_iter().find(|it| OffsetDateTime::parse(it, &Rfc3339).is_ok());
    time.ok_or("write it as in 15m, 2h, 2027-01-02 or 2027-01-02T09:00:00Z")
}

impl Audit {
    pub(crate) async fn run(self) -> anyhow::Result<()> {
        self.connection.require_audit()?;
        let (client, _state) = self.connection.connect_to_audit().await?;
        match self.action {
            AuditAction::Tail(tail) => tail.run(&client).await,
            AuditAction::Verify => verify(client).await,
        }
    }
}

async fn verify(client: Client) -> anyhow::Result<()> {
    let report =
        client.with_timeout(Duration::from_hours(1)).verify_audit().await.map_err(explain)?;
    if !report.ok {
        let AuditBreak { id, reason, .. } = report.broken_at.unwrap_or_default();
        bail!(
            "the audit is broken at record {id}: {reason} ({} records are intact); keep a copy of \
             the state, and compare `igctl audit tail --json` with a backup",
            report.verified
        );
    }
    output::data(format_args!("ok: {} records verified", report.verified))?;
    for AuditBreak { id, ts, reason, .. } in report.gaps {
        output::data(Printable(format_args!("gap before record {id}, at {ts}: {reason}")))?;
    }
    Ok(())
}

impl Tail {
    async fn run(self, client: &Client) -> anyhow::Result<()> {
        let filter = AuditQuery {
            agent_id: self.agent,
            tool: self.tool,
            decision: self.decision.map(|decision| decision.name().into()),
            from: self.since,
            ..AuditQuery::default()
        };
        let mut events = latest(client, &filter, 0, self.lines.max(1)).await?;
        let mut last = events.first().map_or(0, |newest| newest.id);
        events.truncate(self.lines);
        loop {
            for event in events.iter().rev() {
                output::data(Printable(if self.json { event.to_json() } else { describe(event) }))?;
                last = last.max(event.id);
            }
            if !self.follow {
                return Ok(());
            }
            tokio::time::sleep(FOLLOW_INTERVAL).await;
            events = latest(client, &filter, last, usize::MAX).await?;
        }
    }
}

/// Up to `most` matching records after the one with the id `after`, newest first.
async fn latest(
    client: &Client,
    filter: &AuditQuery,
    after: i64,
    most: usize,
) -> anyhow::Result<Vec<AuditEvent>> {
    let mut events: Vec<AuditEvent> = Vec::new();
    loop {
        let query = AuditQuery {
            after_id: Some(after.cast_unsigned()),
            before_id: events.last().map(|oldest| oldest.id.cast_unsigned()),
            limit: Some(PAGE.min(most - events.len()) as i64),
            ..filter.clone()
        };
        let page = client.audit(&query).await.map_err(explain)?;
        let is_last = page.len() < PAGE;
        events.extend(page);
        if is_last || events.len() >= most {
            return Ok(events);
        }
    }
}

fn describe(event: &AuditEvent) -> String {
    let AuditEvent { ts, decision, check, tenant, agent_id, tool, reason, decided_by, .. } = event;
    let who = holder(tenant, agent_id);
    let stage = if check.is_empty() { "admin" } else { check };
    let keys = if !event.arguments.is_empty() {
        format!(" {}", event.arguments)
    } else if event.arg_keys.is_empty() {
        String::new()
    } else {
        format!("({})", event.arg_keys.join(", "))
    };
    let objections = event.observed.iter().map(|it| format!("  OBSERVED: {}", it.reason));
    let observed = String::from_iter(objections);
    let by = if decided_by.is_empty() { String::new() } else { format!("  by {decided_by}") };
    format!("{ts:.19}  {decision:<8}  {stage:<10}  {who:<12}  {tool}{keys}  {reason}{by}{observed}")
}
