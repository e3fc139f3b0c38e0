//! Turns a policy's syntax tree into a plan, or says why it cannot run.

mod clause;
mod head;
mod names;
mod order;
mod patterns;
mod recursion;
mod scope;
mod statement;
mod term;
mod with;

use std::collections::BTreeMap;

use regorus::unstable::{Module, Rule as Source};

use self::clause::ClauseBuilder;
use self::head::{Head, Shape};
use self::names::Names;
use crate::builtins::Literals;
use crate::error::RegoError;
use crate::plan::{Part, Rule, RuleId};

pub(crate) struct Compiled {
    pub(crate) rules: Vec<Rule>,
    pub(crate) names: BTreeMap<RuleId, String>,
    /// The rule that is named `decision`.
    pub(crate) decision: RuleId,
}

pub(crate) fn compile(module: &Module, literals: &mut Literals) -> Result<Compiled, RegoError> {
    let heads = module.policy.iter().map(|rule| Head::of(rule)).collect::<Result<Vec<_>, _>>()?;
    let names = Names::new(module, &heads)?;

    let mut rules = names.empty_rules();
    for (source, head) in module.policy.iter().zip(&heads) {
        let (id, depth) = names.rule_of(head);
        if let Some(rule) = rules.get_mut(id) {
            add_definition(rule, source, head, depth, &names, literals)?;
        }
    }
    recursion::check(&rules)?;
    patterns::prepare(&rules, literals)?;

    let missing = || RegoError { line: None, problem: "there is no rule named `decision`".into() };
    Ok(Compiled { rules, names: names.by_id(), decision: names.decision().ok_or_else(missing)? })
}

/// Adds `source` to `rule`, whose name is the first `depth` parts of the head's.
fn add_definition(
    rule: &mut Rule,
    source: &Source,
    head: &Head<'_>,
    depth: usize,
    names: &Names,
    literals: &mut Literals,
) -> Result<(), RegoError> {
    let mut clause = |body, value| {
        ClauseBuilder::new(names, literals, head.span).build(head, depth, body, value)
    };
    let refuse = |problem: &str| Err(RegoError::at(head.span, problem));

    let bodies = match (source, &mut *rule) {
        (Source::Spec { bodies, .. }, _) => bodies,
        (Source::Default { .. }, Rule::Complete { default: default @ None, .. }) => {
            if head.value.is_some_and(head::has_reference) {
                return refuse("a default must be a constant");
            }
            *default = Some(clause(None, head.value)?);
            return Ok(());
        }
        (_, Rule::Complete { .. }) => return refuse("this rule already has a default"),
        _ => return refuse("only a rule with one value can have a default"),
    };

    let mut definitions = Vec::new();
    if bodies.is_empty() {
        definitions.push(vec![clause(None, head.value)?]);
    }
    for body in bodies {
        match definitions.last_mut() {
            Some(definition) if body.is_else => {
                let value = body.assign.as_ref().map(|assign| &*assign.value);
                definition.push(clause(Some(&body.query), value)?);
            }
            _ => definitions.push(vec![clause(Some(&body.query), head.value)?]),
        }
    }

    match rule {
        Rule::Complete { definitions: all, .. } => all.extend(definitions),
        Rule::Partial { parts, .. } if bodies.iter().all(|body| !body.is_else) => {
            let is_member = head.shape == Shape::Member;
            parts
                .extend(definitions.into_iter().flatten().map(|clause| Part { clause, is_member }));
        }
        _ => return refuse("only a rule with one value can have an `else`"),
    }
    Ok(())
}
