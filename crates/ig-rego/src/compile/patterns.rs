//! Compiles the regexes and globs that are written in the policy, so that a bad one stops it from
//! loading. A pattern is followed through variables, constant rules and lists.

use std::collections::BTreeMap;

use crate::builtins::Literals;
use crate::error::RegoError;
use crate::plan::{Action, Callee, Rule, Slot, Step, Term};
use crate::value::Value;

/// The constants that each variable is sure to take in turn.
type Known = BTreeMap<Slot, Vec<Value>>;

pub(super) fn prepare(rules: &[Rule], literals: &mut Literals) -> Result<(), RegoError> {
    let mut clauses = rules.iter().flat_map(Rule::clauses);
    clauses.try_for_each(|clause| prepare_body(&clause.query.steps, Known::new(), rules, literals))
}

fn prepare_body(
    steps: &[Step],
    mut known: Known,
    rules: &[Rule],
    literals: &mut Literals,
) -> Result<(), RegoError> {
    for Step { action, line, .. } in steps {
        if let Action::Call { callee: Callee::Builtin(builtin), arguments, .. } = action {
            let arguments: Vec<_> = arguments.iter().map(|term| constants(term, &known)).collect();
            let prepared = literals.prepare_patterns(builtin.name, &arguments);
            prepared.map_err(|problem| RegoError::on_line(*line, problem))?;
        }
        if !action.body().is_empty() {
            let mut inner = known.clone();
            if let Action::Every { collection, value, .. } = action {
                inner.insert(*value, members(&constants(collection, &known)));
            }
            prepare_body(action.body(), inner, rules, literals)?;
        }
        match produced(action, &known, rules) {
            Some((slot, values)) => drop(known.insert(slot, values)),
            // The step may filter a list, so later calls may not receive all of its members.
            None => known.retain(|_, values| values.len() == 1),
        }
    }
    Ok(())
}

/// The variable that `action` sets, and its constants, unless the action may be a filter.
fn produced(action: &Action, known: &Known, rules: &[Rule]) -> Option<(Slot, Vec<Value>)> {
    let (values, result) = match action {
        Action::Match { value, result, .. } => (constants(value, known), result),
        Action::Lookup { collection, key: Term::Constant(key), result, .. } => {
            let collections = constants(collection, known);
            (
                collections.iter().filter_map(|collection| collection.get(key)).cloned().collect(),
                result,
            )
        }
        Action::Iterate { collection, key: Term::Binding(_), result } => {
            (members(&constants(collection, known)), result)
        }
        Action::Call { callee: Callee::Rule(id), arguments, result } if arguments.is_empty() => {
            let value_of = |value| constants(value, &Known::new());
            match rules.get(*id)? {
                rule @ Rule::Complete { .. } => match rule.clauses()[..] {
                    [only] => (value_of(&only.query.value), result),
                    _ => (Vec::new(), result),
                },
                _ => (Vec::new(), result),
            }
        }
        Action::Call { callee: Callee::Builtin(_), result, .. } => (Vec::new(), result),
        _ => return None,
    };
    if let Term::Binding(slot) = result { Some((*slot, values)) } else { None }
}

fn constants(term: &Term, known: &Known) -> Vec<Value> {
    match term {
        Term::Constant(value) => vec![value.clone()],
        Term::Variable(slot) => known.get(slot).cloned().unwrap_or_default(),
        _ => Vec::new(),
    }
}

fn members(collections: &[Value]) -> Vec<Value> {
    collections.iter().flat_map(Value::values).cloned().collect()
}
