//! Builds the steps of a body's statements.

use std::collections::BTreeMap;

use regorus::unstable::{AssignOp, BoolOp, Expr, Literal, LiteralStmt, Query, Span};

use super::clause::{Built, ClauseBuilder};
use super::term::{Call, Reference};
use crate::builtins;
use crate::error::RegoError;
use crate::plan::{Action, Callee, Slot, Term};
use crate::value::Value;

/// An expression whose operands have been built.
///
/// Without `future.keywords.not`, OPA evaluates the operands outside the negation, so
/// `not startswith(input.path, "/etc")` fails when there is no path.
enum Condition {
    Defined(Reference),
    /// Written with `==`.
    Equal(Reference, Reference),
    /// Written with `=`.
    Unified(Reference, Reference),
    Call(Call),
    Always,
}

impl ClauseBuilder<'_> {
    pub(super) fn body(&mut self, body: &Query) -> Built<()> {
        for statement in &body.stmts {
            self.line = statement.span.line as usize;
            self.expression(|builder| builder.statement(statement))?;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &LiteralStmt) -> Built<()> {
        if statement.with_mods.is_empty() {
            return self.literal(&statement.literal);
        }
        let replacements = statement.with_mods.iter().map(|with| self.replacement(with));
        let replacements = replacements.collect::<Built<_>>()?;
        let body = self.nested(|builder| builder.literal(&statement.literal))?;
        self.push(Action::With { replacements, body });
        Ok(())
    }

    fn literal(&mut self, literal: &Literal) -> Built<()> {
        match literal {
            Literal::SomeVars { vars, .. } => {
                vars.iter().try_for_each(|name| self.variables.declare(name).map(drop))
            }
            Literal::SomeIn { key, value, collection, .. } => {
                let collection = self.term(collection)?;
                let mut declared = Vec::new();
                let key = match key {
                    Some(key) => self.declaration(key, &mut declared)?,
                    None => self.temporary(),
                };
                let result = self.declaration(value, &mut declared)?;
                self.push(Action::Iterate { collection, key, result });
                Ok(())
            }
            Literal::Every { key, value, domain, query, .. } => {
                self.every(key.as_ref(), value, domain, query)
            }
            Literal::NotExpr { expr, .. } => self.negation(expr),
            Literal::Expr { expr, .. } => match &**expr {
                Expr::AssignExpr { op: AssignOp::ColEq, lhs, rhs, .. } => self.assignment(lhs, rhs),
                expression => {
                    let condition = self.condition(expression)?;
                    self.require(condition);
                    Ok(())
                }
            },
        }
    }

    fn every(
        &mut self,
        key: Option<&Span>,
        value: &Span,
        domain: &Expr,
        body: &Query,
    ) -> Built<()> {
        let collection = self.term(domain)?;
        self.variables.open_scope();
        let key = match key {
            Some(key) => self.variables.declare(key)?,
            None => self.variables.temporary(),
        };
        let value = self.variables.declare(value)?;
        self.variables.open_scope();
        let body = self.nested(|builder| builder.body(body))?;
        self.variables.close_scope();
        self.variables.close_scope();
        self.push(Action::Every { collection, key, value, body });
        Ok(())
    }

    fn negation(&mut self, negated: &Expr) -> Built<()> {
        let body = if self.names.negates_operands {
            // The parser takes the braces of a body for those of a set.
            if let Expr::Set { span, .. } | Expr::SetCompr { span, .. } = negated {
                let problem = "`not { .. }` is not available; negate a rule that has this body";
                return Err(RegoError::at(span, problem));
            }
            self.nested(|builder| {
                let condition = builder.condition(negated)?;
                builder.require(condition);
                Ok(())
            })?
        } else {
            let condition = self.condition(negated)?;
            // A negated expression binds no variables, even in operands evaluated outside the
            // `not`.
            self.forbid_iteration();
            self.nested(|builder| {
                builder.require(condition);
                Ok(())
            })?
        };
        self.push(Action::Not(body));
        Ok(())
    }

    fn assignment(&mut self, target: &Expr, value: &Expr) -> Built<()> {
        if !matches!(target, Expr::Var { .. } | Expr::Array { .. } | Expr::Object { .. }) {
            return Err(RegoError::at(target.span(), "`:=` cannot assign to this"));
        }
        let value = self.term(value)?;
        let result = self.declaration(target, &mut Vec::new())?;
        self.push(Action::Match { value, result, is_reversible: false });
        Ok(())
    }

    /// A pattern whose variables are new. A name may be repeated among those in `declared`.
    pub(super) fn declaration(
        &mut self,
        pattern: &Expr,
        declared: &mut Vec<(String, Slot)>,
    ) -> Built<Term> {
        match pattern {
            Expr::Var { span, .. } => {
                let name = span.text();
                let earlier = declared.iter().find(|(earlier, _)| earlier == name && name != "_");
                let slot = match earlier {
                    Some((_, slot)) => *slot,
                    None => self.variables.declare(span)?,
                };
                declared.push((name.into(), slot));
                Ok(Term::Variable(slot))
            }
            Expr::Array { items, .. } => {
                let items = items.iter().map(|item| self.declaration(item, declared));
                items.collect::<Built<_>>().map(Term::Array)
            }
            Expr::Object { fields, .. } => {
                let mut terms = Vec::new();
                for (_, key, value) in fields {
                    terms.push((self.term(key)?, self.declaration(value, declared)?));
                }
                Ok(Term::Object(terms))
            }
            _ => match self.term(pattern)? {
                constant @ Term::Constant(_) => Ok(constant),
                _ => Err(RegoError::at(pattern.span(), "a pattern holds only names and constants")),
            },
        }
    }

    fn condition(&mut self, expression: &Expr) -> Built<Condition> {
        match expression {
            Expr::AssignExpr { op: AssignOp::ColEq, span, .. } => {
                Err(RegoError::at(span, "`:=` cannot be negated"))
            }
            Expr::AssignExpr { lhs, rhs, span, .. } => {
                self.check_not_redefined("eq", "=", span)?;
                Ok(Condition::Unified(self.reference(lhs)?, self.reference(rhs)?))
            }
            Expr::BoolExpr { op: BoolOp::Eq, lhs, rhs, span, .. } => {
                self.check_not_redefined("equal", "==", span)?;
                Ok(Condition::Equal(self.reference(lhs)?, self.reference(rhs)?))
            }
            Expr::Call { fcn, span, .. } if fcn.span().text() == builtins::PRINT => {
                self.check_not_redefined(builtins::PRINT, builtins::PRINT, span)?;
                Ok(Condition::Always)
            }
            _ => match self.call(expression, true)? {
                Some(call) => Ok(Condition::Call(call)),
                None => Ok(Condition::Defined(self.reference(expression)?)),
            },
        }
    }

    fn require(&mut self, condition: Condition) {
        match condition {
            Condition::Always => {}
            Condition::Defined(reference) => {
                let value = self.follow(reference);
                self.push(Action::Test(value));
            }
            Condition::Equal(left, right) => {
                let arguments = vec![self.follow(left), self.follow(right)];
                let callee = Callee::Builtin(&builtins::EQUAL);
                self.push(Action::Call { callee, arguments, result: Term::Constant(true.into()) });
            }
            Condition::Unified(left, right) => {
                let left = self.follow(left);
                let right = self.follow(right);
                self.unify(left, right);
            }
            Condition::Call(call) => {
                let has_pattern = call.result.is_some();
                let result = self.invoke(call);
                if !has_pattern {
                    self.push(Action::Test(result));
                }
            }
        }
    }

    /// Two arrays or objects are unified item by item, so that each may give values to the other.
    fn unify(&mut self, left: Term, right: Term) {
        let Some(pairs) = pair_up(&left, &right) else {
            self.push(Action::Match { value: right, result: left, is_reversible: true });
            return;
        };
        for (left, right) in pairs {
            self.end_expression();
            self.unify(left, right);
        }
    }
}

/// The matching parts of two arrays of one length, or of two objects with the same constant keys.
fn pair_up(left: &Term, right: &Term) -> Option<Vec<(Term, Term)>> {
    match (left, right) {
        (Term::Array(left), Term::Array(right)) if left.len() == right.len() => {
            Some(left.iter().cloned().zip(right.iter().cloned()).collect())
        }
        (Term::Object(left), Term::Object(right)) => {
            let left = by_constant_key(left)?;
            let right = by_constant_key(right)?;
            let has_same_keys = left.keys().eq(right.keys());
            has_same_keys.then(|| left.into_values().zip(right.into_values()).collect())
        }
        _ => None,
    }
}

/// Gives `None` if a key is computed or repeated.
fn by_constant_key(fields: &[(Term, Term)]) -> Option<BTreeMap<&Value, Term>> {
    let mut by_key = BTreeMap::new();
    for (key, value) in fields {
        let Term::Constant(key) = key else { return None };
        if by_key.insert(key, value.clone()).is_some() {
            return None;
        }
    }
    Some(by_key)
}
