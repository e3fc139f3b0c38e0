//! Orders steps so that each variable gets its value before it is read, and marks where it does.

use std::collections::BTreeSet;
use std::mem;

use crate::error::RegoError;
use crate::plan::{Action, Replacement, Slot, Step, Term};

type Slots = BTreeSet<Slot>;

/// Orders a clause whose first `arguments` slots have values. `names` are those of its slots.
pub(super) fn order(
    steps: &[Step],
    arguments: usize,
    names: &[Option<String>],
) -> Result<Vec<Step>, RegoError> {
    let mut state = State { names, bound: (0..arguments).collect(), shared: Slots::new() };
    state.share(steps);
    state.order(steps).map_err(|Unbound { slot, line }| {
        let name = names.get(slot).cloned().flatten().unwrap_or("_".into());
        RegoError::on_line(line, format!("nothing gives the variable `{name}` a value here"))
    })
}

struct Unbound {
    slot: Slot,
    line: usize,
}

#[derive(Clone)]
struct State<'a> {
    names: &'a [Option<String>],
    bound: Slots,
    /// The variables of the enclosing bodies. A nested body must wait for those that it uses.
    shared: Slots,
}

impl State<'_> {
    /// Makes repeated passes over the expressions, as OPA does, and takes each one that can run.
    fn order(&mut self, steps: &[Step]) -> Result<Vec<Step>, Unbound> {
        let mut waiting: Vec<_> = steps.chunk_by(|a, b| a.expression == b.expression).collect();
        let mut ordered = Vec::new();
        loop {
            let before = waiting.len();
            let mut first_problem = None;
            waiting.retain(|expression| match self.take(expression) {
                Ok(steps) => {
                    ordered.extend(steps);
                    false
                }
                Err(problem) => {
                    first_problem.get_or_insert(problem);
                    true
                }
            });
            match first_problem {
                None => return Ok(ordered),
                Some(problem) if waiting.len() == before => return Err(problem),
                Some(_) => {}
            }
        }
    }

    /// Leaves the state as it was if the expression cannot run yet.
    fn take(&mut self, expression: &[Step]) -> Result<Vec<Step>, Unbound> {
        let bound = self.bound.clone();
        let mut steps = expression.to_vec();
        let outcome = steps.iter_mut().try_for_each(|step| self.resolve(step));
        outcome.map(|()| steps).inspect_err(|_| self.bound = bound)
    }

    fn resolve(&mut self, step: &mut Step) -> Result<(), Unbound> {
        let line = step.line;
        let unbound = |slot| Unbound { slot, line };
        match &mut step.action {
            Action::Test(term) => self.read(term).map_err(unbound),
            Action::Match { value, result, is_reversible } => {
                if *is_reversible && self.read(value).is_err() {
                    mem::swap(value, result);
                }
                self.read(value).and_then(|()| self.bind(result)).map_err(unbound)
            }
            Action::Lookup { collection, key, result, may_iterate } => {
                if *may_iterate && self.read(key).is_err() {
                    let [collection, key, result] =
                        [collection, key, result].map(|term| term.clone());
                    step.action = Action::Iterate { collection, key, result };
                    return self.resolve(step);
                }
                self.read(collection).and_then(|()| self.read(key)).map_err(unbound)?;
                self.bind(result).map_err(unbound)
            }
            Action::Iterate { collection, key, result } => {
                self.read(collection).map_err(unbound)?;
                self.bind(key).and_then(|()| self.bind(result)).map_err(unbound)
            }
            Action::Call { arguments, result, .. } => {
                arguments.iter().try_for_each(|term| self.read(term)).map_err(unbound)?;
                self.bind(result).map_err(unbound)
            }
            Action::Collect { query, result, .. } => {
                query.steps = self.nested(&query.steps, &[], line)?;
                self.bind(result).map_err(unbound)
            }
            Action::Not(body) => self.nested(body, &[], line).map(|steps| *body = steps),
            Action::Every { collection, key, value, body } => {
                self.read(collection).map_err(unbound)?;
                self.nested(body, &[*key, *value], line).map(|steps| *body = steps)
            }
            Action::With { replacements, body } => {
                let mut values = replacements.iter().filter_map(Replacement::value);
                values.try_for_each(|term| self.read(term)).map_err(unbound)?;
                self.order(body).map(|steps| *body = steps)
            }
        }
    }

    /// Orders a body whose own variables end with it. `given` have values when it starts.
    fn nested(&self, steps: &[Step], given: &[Slot], line: usize) -> Result<Vec<Step>, Unbound> {
        let is_awaited = |slot: &Slot| self.shared.contains(slot) && !self.bound.contains(slot);
        if let Some(slot) = all_slots(steps).into_iter().find(is_awaited) {
            return Err(Unbound { slot, line });
        }
        let mut inner = self.clone();
        inner.bound.extend(given);
        inner.share(steps);
        inner.order(steps)
    }

    /// Notes the variables that belong to the body that has these steps.
    fn share(&mut self, steps: &[Step]) {
        for Step { action, .. } in steps {
            self.shared.extend(action.terms().into_iter().flat_map(Term::slots));
            match action {
                Action::With { body, .. } => self.share(body),
                // A `not` binds no variables, so those that it uses must be bound outside it.
                Action::Not(body) => {
                    let slots =
                        body.iter().flat_map(|step| step.action.terms()).flat_map(Term::slots);
                    self.shared.extend(
                        slots.filter(|slot| matches!(self.names.get(*slot), Some(Some(_)))),
                    );
                }
                _ => {}
            }
        }
    }

    /// Fails with a variable of `term` that has no value.
    fn read(&self, term: &Term) -> Result<(), Slot> {
        term.slots().into_iter().find(|slot| !self.bound.contains(slot)).map_or(Ok(()), Err)
    }

    /// Marks the variables that get their values when `pattern` is matched.
    fn bind(&mut self, pattern: &mut Term) -> Result<(), Slot> {
        match pattern {
            Term::Variable(slot) => {
                if self.bound.insert(*slot) {
                    *pattern = Term::Binding(*slot);
                }
                Ok(())
            }
            Term::Array(items) => items.iter_mut().try_for_each(|item| self.bind(item)),
            Term::Object(fields) => {
                fields.iter().try_for_each(|(key, _)| self.read(key))?;
                fields.iter_mut().try_for_each(|(_, value)| self.bind(value))
            }
            _ => self.read(pattern),
        }
    }
}

fn all_slots(steps: &[Step]) -> Vec<Slot> {
    let in_step = |Step { action, .. }: &Step| {
        action
            .terms()
            .into_iter()
            .flat_map(Term::slots)
            .chain(all_slots(action.body()))
            .collect::<Vec<_>>()
    };
    steps.iter().flat_map(in_step).collect()
}
