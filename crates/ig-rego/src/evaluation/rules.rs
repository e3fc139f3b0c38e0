//! Finds the value of a rule or of a call.

use std::collections::BTreeMap;
use std::mem;

use super::document::Document;
use super::environment::StandIn;
use super::frame::Frame;
use super::steps::Search;
use super::{Evaluated, Evaluation};
use crate::error::Failure;
use crate::plan::{Callee, Clause, Part, Rule, RuleId, Term};
use crate::value::{Object, Set, Value};

impl Evaluation<'_> {
    /// Gives `None` if the result is undefined.
    pub(super) fn call(&mut self, callee: Callee, arguments: &[Value]) -> Evaluated<Option<Value>> {
        match self.environment.stand_in_for(callee) {
            Some(StandIn::Value(value)) => return Ok(Some(value)),
            Some(StandIn::Function(stand_in)) => return self.call_stand_in(stand_in, arguments),
            None => {}
        }
        match callee {
            Callee::Builtin(builtin) => Ok(builtin.call(arguments, &mut self.context)?),
            Callee::Rule(id) if arguments.is_empty() => self.rule_once(id),
            Callee::Rule(id) => self.rule(id, arguments),
            Callee::Data => Ok(self.environment.data.clone()),
        }
    }

    /// Calls a replacement function with all function replacements suspended, so that it can call
    /// the original.
    fn call_stand_in(&mut self, stand_in: Callee, arguments: &[Value]) -> Evaluated<Option<Value>> {
        let replaced = mem::take(&mut self.environment.replaced_functions);
        let outcome = self.call(stand_in, arguments);
        self.environment.replaced_functions = replaced;
        outcome
    }

    fn rule_once(&mut self, id: RuleId) -> Evaluated<Option<Value>> {
        if let Some(known) = self.environment.result_of(id) {
            return Ok(known.clone());
        }
        let value = self.rule(id, &[])?;
        self.environment.remember(id, value.clone());
        Ok(value)
    }

    fn rule(&mut self, id: RuleId, arguments: &[Value]) -> Evaluated<Option<Value>> {
        match self.rules.get(id).ok_or(Failure::Crash)? {
            Rule::Complete { definitions, default } => {
                // Every definition is evaluated, since conflicting values are an error.
                let mut value = None;
                for definition in definitions {
                    for clause in definition {
                        if self.complete(clause, arguments, &mut value)? {
                            self.note_yield(id, clause.line, value.as_ref());
                            break;
                        }
                    }
                }
                if let (None, Some(default)) = (&value, default) {
                    self.complete(default, arguments, &mut value)?;
                    self.note_yield(id, default.line, value.as_ref());
                }
                Ok(value)
            }
            Rule::Partial { is_set, parts } => self.partial(id, *is_set, parts).map(Some),
            Rule::Namespace(fields) => {
                let mut object = Object::new();
                for (name, id) in fields {
                    if let Some(value) = self.rule_once(*id)? {
                        object.insert(name.clone(), value);
                    }
                }
                Ok(Some(object.into()))
            }
        }
    }

    /// Sets `value` to what the clause gives, and says whether it gave anything.
    fn complete(
        &mut self,
        clause: &Clause,
        arguments: &[Value],
        value: &mut Option<Value>,
    ) -> Evaluated<bool> {
        let query = &clause.query;
        let mut applies = false;
        let mut frame = Frame::new(arguments, clause.slots);
        self.search(&query.steps, &mut frame, &mut |evaluation, frame| {
            let found = frame.read(&query.value, &evaluation.environment.input)?;
            if value.as_ref().is_some_and(|earlier| *earlier != *found) {
                return Err(Failure::Conflict.into());
            }
            value.get_or_insert_with(|| found.into_owned());
            applies = true;
            // Another solution of the body could only give the same constant.
            Ok(if matches!(query.value, Term::Constant(_)) {
                Search::Stop
            } else {
                Search::Continue
            })
        })
        .map_err(|error| error.or_on(clause.line))?;
        Ok(applies)
    }

    fn partial(&mut self, id: RuleId, is_set: bool, parts: &[Part]) -> Evaluated<Value> {
        let mut document =
            if is_set { Document::Members(Set::new()) } else { Document::Fields(BTreeMap::new()) };
        for Part { clause, is_member } in parts {
            let query = &clause.query;
            let mut frame = Frame::new(&[], clause.slots);
            self.search(&query.steps, &mut frame, &mut |evaluation, frame| {
                let input = &evaluation.environment.input;
                let keys = frame.values(&query.keys, input)?;
                let value = frame.value(&query.value, input)?;
                evaluation.note_yield(id, clause.line, Some(&value));
                document.add(&keys, value, *is_member)?;
                Ok(Search::Continue)
            })
            .map_err(|error| error.or_on(clause.line))?;
        }
        Ok(document.into_value())
    }
}
