//! Checks the caveats on the arguments of a tool call.

use alloc::vec::Vec;

use crate::argument::{ArgumentFault, ArgumentRule, ParsedRule, Value, Wanted};
use crate::{Caveat, CaveatKind, Reason, Refusal};

/// Checks the argument caveats that apply to `tool`, parsing `json` once for all of them.
pub(super) fn check(caveats: &[Caveat], tool: &str, json: Option<&str>) -> Result<(), Refusal> {
    check_those(|_| true, caveats, tool, json)
}

pub(super) fn check_those(
    is_wanted: fn(&ArgumentRule) -> bool,
    caveats: &[Caveat],
    tool: &str,
    json: Option<&str>,
) -> Result<(), Refusal> {
    judge_each(is_wanted, caveats, tool, json, |_, _, _| ())
}

/// Calls `passed` for each rule that is satisfied, with its caveat's position, the rule and the
/// argument.
pub(super) fn judge_each(
    is_wanted: fn(&ArgumentRule) -> bool,
    caveats: &[Caveat],
    tool: &str,
    json: Option<&str>,
    mut passed: impl FnMut(usize, &ParsedRule<'_>, &Value<'_>),
) -> Result<(), Refusal> {
    let refusal = |index, reason| Refusal::Caveat { index, kind: CaveatKind::Argument, reason };
    let mut binding = Vec::new();
    for (index, caveat) in caveats.iter().enumerate() {
        let rule = match (&caveat.argument, &caveat.kind) {
            (Some(rule), _) if !is_wanted(rule) => continue,
            (Some(rule), _) => rule.parse().map_err(Reason::InvalidRule),
            (None, CaveatKind::Argument) => Err(Reason::MissingValue("arg")),
            (None, _) => continue,
        };
        let rule = rule.map_err(|reason| refusal(index, reason))?;
        if rule.binds(tool) {
            binding.push((index, rule));
        }
    }
    if binding.is_empty() {
        return Ok(());
    }

    let wanted = Wanted::new(binding.iter().map(|(_, rule)| rule.keys.as_slice()));
    let found = match json {
        Some(json) => wanted.read(json),
        None => Err(ArgumentFault::NotGiven),
    };
    for (index, rule) in &binding {
        let refuse = |fault| refusal(*index, Reason::Argument { name: rule.name.into(), fault });
        let found = found.as_ref().map_err(|fault| refuse(*fault))?;
        let value = found.get(&rule.keys).map_err(refuse)?;
        rule.condition.judge(value).map_err(refuse)?;
        passed(*index, rule, value);
    }
    Ok(())
}
