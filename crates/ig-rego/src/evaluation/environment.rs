//! The evaluation state that a `with` can replace.

use super::document::replaced_at;
use super::frame::Frame;
use crate::error::Failure;
use crate::plan::{Callee, Replacement, RuleId};
use crate::value::Value;

/// In each list of replacements, a later one takes precedence.
pub(super) struct Environment {
    pub(super) input: Value,
    pub(super) data: Option<Value>,
    pub(super) replaced_functions: Vec<(Callee, StandIn)>,
    replaced_rules: Vec<(RuleId, Value)>,
    /// For each rule that has been evaluated or replaced, its value if it has one.
    results: Vec<Option<Option<Value>>>,
}

/// What takes the place of a function.
#[derive(Clone)]
pub(super) enum StandIn {
    Value(Value),
    Function(Callee),
}

impl Environment {
    pub(super) fn new(input: Value, rules: usize) -> Self {
        Self {
            input,
            data: None,
            replaced_functions: Vec::new(),
            replaced_rules: Vec::new(),
            results: vec![None; rules],
        }
    }

    /// A copy with more replacements, in which every rule must be evaluated again.
    pub(super) fn with(
        &self,
        replacements: &[Replacement],
        frame: &Frame,
    ) -> Result<Self, Failure> {
        let mut new = Self::new(self.input.clone(), self.results.len());
        new.data.clone_from(&self.data);
        new.replaced_functions.clone_from(&self.replaced_functions);
        new.replaced_rules.clone_from(&self.replaced_rules);

        let value = |term| frame.value(term, &self.input);
        for replacement in replacements {
            match replacement {
                Replacement::Input(keys, term) => {
                    new.input = replaced_at(Some(&new.input), keys, value(term)?);
                }
                Replacement::Data(keys, term) => {
                    new.data = Some(replaced_at(new.data.as_ref(), keys, value(term)?));
                }
                Replacement::Rule(id, term) => new.replaced_rules.push((*id, value(term)?)),
                Replacement::Result(function, term) => {
                    new.replaced_functions.push((*function, StandIn::Value(value(term)?)));
                }
                Replacement::Function { function, stand_in } => {
                    new.replaced_functions.push((*function, StandIn::Function(*stand_in)));
                }
            }
        }
        for (id, value) in new.replaced_rules.clone() {
            new.remember(id, Some(value));
        }
        Ok(new)
    }

    pub(super) fn stand_in_for(&self, function: Callee) -> Option<StandIn> {
        let (_, stand_in) =
            self.replaced_functions.iter().rfind(|(other, _)| *other == function)?;
        Some(stand_in.clone())
    }

    /// Gives `None` if the rule has not been evaluated yet.
    pub(super) fn result_of(&self, id: RuleId) -> Option<&Option<Value>> {
        self.results.get(id)?.as_ref()
    }

    pub(super) fn remember(&mut self, id: RuleId, value: Option<Value>) {
        if let Some(result) = self.results.get_mut(id) {
            *result = Some(value);
        }
    }
}
