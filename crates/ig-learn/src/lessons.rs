use std::collections::BTreeMap;
use std::fmt;

use ig_client::{AuditEvent, AuditQuery, Client, Error};

use crate::agent::{AgentUse, Caller};
use crate::text::comment;
use crate::timeline::Call;
use crate::tool::ToolUse;

/// The most records that the admin API gives at a time.
const PAGE: u16 = 1000;

/// The settings that the calls in an audit log needed. It displays as TOML.
///
/// Only calls that went to their tool count, so nothing is learnt from a refusal.
#[derive(Debug, Default)]
pub struct Lessons {
    calls: u64,
    tools: BTreeMap<String, ToolUse>,
    agents: BTreeMap<Caller, AgentUse>,
}

impl Lessons {
    /// Learns from every record that matches `query`. `admin` needs an admin token.
    ///
    /// # Errors
    ///
    /// Fails if the gateway refused the admin token or the query, or gave no usable answer.
    pub async fn from_audit(admin: &Client, mut query: AuditQuery) -> Result<Self, Error> {
        query.decision = Some("allow".into());
        query.limit = Some(PAGE.into());
        let mut lessons = Self::default();
        loop {
            let events = admin.audit(&query).await?;
            events.iter().for_each(|event| lessons.add(event));
            if events.len() < PAGE.into() {
                return Ok(lessons);
            }
            query.before_id = events.last().map(|oldest| oldest.id.cast_unsigned());
        }
    }

    /// Learns from one record. The order of the records does not matter.
    pub fn add(&mut self, event: &AuditEvent) {
        let time = humantime::parse_rfc3339(&event.ts).ok();
        let Some(at) = time.filter(|_| event.is_forwarded_call()) else { return };
        let call = Call { at, cents: event.price_cents.try_into().unwrap_or_default() };
        let caller = Caller { tenant: event.tenant.clone(), agent: event.agent_id.clone() };
        self.calls += 1;
        self.tools.entry(event.tool.clone()).or_default().add(event, &caller, call);
        if !caller.agent.is_empty() {
            self.agents.entry(caller).or_default().add(event, call);
        }
    }

    /// How many calls it has learnt from.
    pub fn calls(&self) -> u64 {
        self.calls
    }

    /// Whether some calls would still be refused with these settings, for example by the policy.
    pub fn has_unanswered(&self) -> bool {
        self.tools.values().any(ToolUse::has_unanswered)
    }
}

impl fmt::Display for Lessons {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The file that this is appended to may not end with a line break.
        writeln!(f)?;
        comment(f, format_args!("Learnt from the audit. Calls seen: {}.", self.calls))?;
        comment(f, "This allows all that the agents did, wanted or not, so read it first.")?;
        for (name, tool) in &self.tools {
            tool.write(f, name)?;
        }
        for (caller, agent) in &self.agents {
            writeln!(f)?;
            agent.write(f, caller)?;
        }
        Ok(())
    }
}
