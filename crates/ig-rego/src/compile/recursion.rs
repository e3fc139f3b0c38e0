//! Refuses a rule that depends on itself, as OPA does.

use std::collections::BTreeMap;

use crate::error::RegoError;
use crate::plan::{Action, Callee, Rule, RuleId, Step};

pub(super) fn check(rules: &[Rule]) -> Result<(), RegoError> {
    // Repeatedly remove rules with no remaining dependencies, until only cycles and their users
    // remain.
    let mut remaining: BTreeMap<_, _> = rules.iter().map(needs).enumerate().collect();
    loop {
        let is_free = |needed: &[RuleId]| needed.iter().all(|id| !remaining.contains_key(id));
        let free: Vec<_> =
            remaining.iter().filter(|(_, needed)| is_free(needed)).map(|(id, _)| *id).collect();
        if free.is_empty() {
            break;
        }
        for id in free {
            remaining.remove(&id);
        }
    }

    // Following dependencies for long enough enters a cycle, and then goes around it.
    let next =
        |id: &RuleId| remaining.get(id)?.iter().copied().find(|id| remaining.contains_key(id));
    let trail = std::iter::successors(remaining.keys().next().copied(), next);
    let cycle = trail.skip(remaining.len()).take(remaining.len());
    let lines = cycle.filter_map(|id| Some(rules.get(id)?.clauses().first()?.line));
    match lines.min() {
        Some(line) => Err(RegoError::on_line(line, "this rule depends on itself")),
        None => Ok(()),
    }
}

fn needs(rule: &Rule) -> Vec<RuleId> {
    if let Rule::Namespace(fields) = rule {
        return fields.iter().map(|(_, id)| *id).collect();
    }
    let mut needed = Vec::new();
    let mut pending: Vec<&Step> =
        rule.clauses().iter().flat_map(|clause| &clause.query.steps).collect();
    while let Some(step) = pending.pop() {
        if let Action::Call { callee: Callee::Rule(id), .. } = step.action {
            needed.push(id);
        }
        pending.extend(step.action.body());
    }
    needed
}
