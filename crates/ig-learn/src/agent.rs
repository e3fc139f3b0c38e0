//! What one agent did, and the token that covers it.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use ig_capability::Header;
use ig_client::AuditEvent;

use crate::text::{comment, quoted, seen};
use crate::timeline::{Call, Timeline};

const MINUTE: Duration = Duration::from_mins(1);

/// Names a caller. The agent is empty for an anonymous one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Caller {
    pub(crate) tenant: String,
    pub(crate) agent: String,
}

impl fmt::Display for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&quoted(&self.agent))?;
        if self.tenant != Header::DEFAULT_TENANT {
            write!(f, " of tenant {}", quoted(&self.tenant))?;
        }
        Ok(())
    }
}

#[derive(Debug, Default)]
pub(crate) struct AgentUse {
    calls_by_tool: BTreeMap<String, u64>,
    /// A token shares its budgets with its children, so calls are counted by their root token.
    families: BTreeMap<String, Timeline>,
}

impl AgentUse {
    pub(crate) fn add(&mut self, event: &AuditEvent, call: Call) {
        *self.calls_by_tool.entry(event.tool.clone()).or_default() += 1;
        self.families.entry(event.root_capability_token_id.clone()).or_default().push(call);
    }

    pub(crate) fn write(&self, f: &mut fmt::Formatter<'_>, caller: &Caller) -> fmt::Result {
        comment(
            f,
            format_args!("A token for {caller}, with the most that one of its tokens spent:"),
        )?;
        let words = self.mint_command(caller);
        // Only a name with a NUL in it cannot be quoted, and no command line can hold that.
        let words = words.iter().map(|word| shlex::try_quote(word).unwrap_or("''".into()));
        comment(f, format_args!("  {}", Vec::from_iter(words).join(" ")))?;
        // The calls that were made with a JWT have no root token.
        if self.families.contains_key("") {
            comment(
                f,
                "  It used a JWT. Rules on scopes, groups and entitlements do not apply to a \
                 token.",
            )?;
        } else {
            comment(f, "  Add any rules on arguments that its token had; the audit has none.")?;
        }
        for (tool, _) in self.calls_by_tool.iter().filter(|(_, calls)| **calls == 1) {
            comment(f, format_args!("  The tool {} was {}.", quoted(tool), seen(1)))?;
        }
        Ok(())
    }

    fn mint_command(&self, caller: &Caller) -> Vec<String> {
        let mut words = vec!["igctl".to_owned(), "mint".to_owned()];
        let mut flag = |name: &str, value: String| {
            if value.starts_with('-') {
                words.push(format!("{name}={value}"));
            } else {
                words.extend([name.to_owned(), value]);
            }
        };
        flag("--subject", caller.agent.clone());
        if caller.tenant != Header::DEFAULT_TENANT {
            flag("--tenant", caller.tenant.clone());
        }
        let tools: Vec<_> = self.calls_by_tool.keys().map(|tool| pattern_for(tool)).collect();
        flag("--tools", tools.join(","));

        let calls = self.most(Timeline::calls);
        flag("--max-calls", calls.to_string());
        let rate = self.most(|family| family.peak(MINUTE, |_| 1));
        if rate < calls {
            flag("--rate-per-min", rate.to_string());
        }
        // Suggest a cost limit only if every tool has a price, since it would refuse those that
        // have none.
        if self.families.values().all(Timeline::is_all_priced) {
            let cents = self.most(|family| family.peak(MINUTE, |call| call.cents));
            flag("--max-cents", cents.to_string());
        }
        let hours = self.most(|family| family.span().as_secs()) / 3600 + 1;
        flag("--ttl", format!("{hours}h"));
        words
    }

    fn most(&self, measure: impl Fn(&Timeline) -> u64) -> u64 {
        self.families.values().map(measure).max().unwrap_or_default()
    }
}

/// Escapes a tool's name as a glob. Servers choose their tools' names, and a tool named `*` must
/// not allow all the others.
fn pattern_for(tool: &str) -> String {
    if !tool.contains(['*', '?', '[', ',']) {
        return tool.into();
    }
    let mut pattern = String::new();
    for character in tool.chars() {
        match character {
            '*' | '?' | '[' | '\\' => pattern.extend(['\\', character]),
            // A comma would split the list. This character class matches no other printable ASCII
            // character.
            ',' => pattern.push_str(r"[^ -+\--~]"),
            _ => pattern.push(character),
        }
    }
    pattern
}
