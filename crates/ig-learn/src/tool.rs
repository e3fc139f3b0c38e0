//! What one tool's calls needed, and the `[[allow]]` table that gives it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use ig_client::{AuditEvent, Finding, Need};
use ig_gate_traits::RateSpec;

use crate::agent::Caller;
use crate::text::{comment, quoted, seen};
use crate::timeline::{Call, Timeline};

/// These trust more than was seen, so they are printed as comments for the operator to switch on.
const WIDER_LISTS: [&str; 2] = ["destinations_allow", "destinations_from"];

#[derive(Debug, Default)]
pub(crate) struct ToolUse {
    /// The callers whose calls the table is for.
    needed_by: BTreeSet<Caller>,
    /// How often each item of each list was needed. The items are written as TOML.
    lists: BTreeMap<&'static str, BTreeMap<String, u64>>,
    over_rate_limit: BTreeMap<String, u64>,
    without_provenance: u64,
    /// The refusals that no setting can remove, with their counts.
    unanswered: BTreeMap<String, u64>,
    /// A rate limit counts each caller by itself.
    calls: BTreeMap<Caller, Timeline>,
}

impl ToolUse {
    pub(crate) fn add(&mut self, event: &AuditEvent, caller: &Caller, call: Call) {
        self.calls.entry(caller.clone()).or_default().push(call);
        for finding in &event.observed {
            if finding.needs.is_empty() {
                *self.unanswered.entry(describe(finding)).or_default() += 1;
            }
            for need in &finding.needs {
                *self.count_of(need, caller) += 1;
                self.needed_by.insert(caller.clone());
            }
        }
    }

    pub(crate) fn has_unanswered(&self) -> bool {
        !self.unanswered.is_empty()
    }

    pub(crate) fn write(&self, f: &mut fmt::Formatter<'_>, tool: &str) -> fmt::Result {
        if !self.needed_by.is_empty() {
            self.write_table(f, tool)?;
        }
        for (objection, count) in &self.unanswered {
            writeln!(f)?;
            let tool = quoted(tool);
            comment(f, format_args!("Not allowed by these settings: {tool}, {}.", seen(*count)))?;
            comment(f, format_args!("  {objection}"))?;
        }
        Ok(())
    }

    fn count_of(&mut self, need: &Need, caller: &Caller) -> &mut u64 {
        let (list, item) = match need {
            Need::RateLimit(spec) => return self.over_rate_limit.entry(spec.clone()).or_default(),
            Need::NoProvenance => return &mut self.without_provenance,
            Need::Caller => {
                let tenant = quoted(&caller.tenant);
                ("callers", format!("{{ tenant = {tenant}, agent = {} }}", quoted(&caller.agent)))
            }
            Need::Grant(name) => ("grant", quoted(name)),
            Need::DestinationsFrom(tool) => ("destinations_from", quoted(tool)),
            Need::DestinationPattern(pattern) => ("destinations_allow", quoted(pattern)),
            Need::DestinationHash(hash) => ("destination_hashes", quoted(hash)),
        };
        self.lists.entry(list).or_default().entry(item).or_default()
    }

    fn write_table(&self, f: &mut fmt::Formatter<'_>, tool: &str) -> fmt::Result {
        writeln!(f, "\n[[allow]]\ntool = {}", quoted(tool))?;
        let names = Vec::from_iter(self.needed_by.iter().map(Caller::to_string)).join(", ");
        comment(f, format_args!("Needed by {names}. It holds for every caller of this tool."))?;
        for (list, items) in &self.lists {
            comment(f, meaning_of(list))?;
            let lead = if WIDER_LISTS.contains(list) { "# " } else { "" };
            writeln!(f, "{lead}{list} = [")?;
            for (item, count) in items {
                writeln!(f, "{lead}  {item}, # {}", seen(*count))?;
            }
            writeln!(f, "{lead}]")?;
        }
        if self.without_provenance > 0 {
            writeln!(f, "require_provenance = false # {}", seen(self.without_provenance))?;
        }
        self.write_rate_limit(f)
    }

    /// Writes a rate limit that fits the calls. If the limit changed during the log, it uses the
    /// period of the one that was exceeded most often.
    fn write_rate_limit(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((text, count)) = self.over_rate_limit.iter().max_by_key(|(_, count)| **count)
        else {
            return Ok(());
        };
        let Ok(spec) = text.parse::<RateSpec>() else { return Ok(()) };
        let (_, unit) = text.split_once('/').unwrap_or_default();
        let peaks = self.calls.values().map(|calls| calls.peak(spec.period(), |_| 1));
        // Use at least one more than the old limit. Calls that a later stage refused counted
        // against it, but are not in this data.
        let peak = peaks.max().unwrap_or_default().max(u64::from(spec.calls().get()) + 1);
        let limit = quoted(&format!("{peak}/{unit}"));
        writeln!(f, "rate_limit = {limit} # a call over {spec} was {}", seen(*count))
    }
}

fn meaning_of(list: &str) -> &'static str {
    match list {
        "callers" => "The tool's rule refuses these callers. This admits only them, by name.",
        "grant" => "It was given values of these types.",
        "destinations_from" => {
            "To trust whatever these tools give in a typed field, uncomment this."
        }
        "destinations_allow" => "To trust every address at these domains or hosts, uncomment this.",
        _ => "It sent data to these places, which are named by keyed hashes.",
    }
}

fn describe(finding: &Finding) -> String {
    let fate = if finding.waits { "wait for a person" } else { "be refused" };
    format!("It would {fate}: {}. To allow it, {}.", finding.reason, finding.remedy)
}
