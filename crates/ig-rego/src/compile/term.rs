//! Builds terms. Whatever may be undefined or have many values becomes a step before the term.

use regorus::unstable::{ArithOp, BinOp, BoolOp, Expr, Query, Ref, Span};

use super::clause::{Built, ClauseBuilder};
use super::head::{self, Key};
use super::names::Global;
use crate::builtins;
use crate::error::RegoError;
use crate::plan::{Action, Callee, Collection, Term};
use crate::value::{Object, Value};

/// A reference whose keys have been built, but not yet looked up. Any other term has no keys.
pub(super) struct Reference {
    root: Root,
    keys: Vec<Term>,
}

enum Root {
    Term(Term),
    /// A rule or the data.
    Document(Callee),
}

/// A call or an operator whose arguments have been built.
pub(super) struct Call {
    callee: Callee,
    arguments: Vec<Term>,
    /// The last argument, if there is one more than the function takes.
    pub(super) result: Option<Term>,
}

impl ClauseBuilder<'_> {
    pub(super) fn term(&mut self, term: &Expr) -> Built<Term> {
        let reference = self.reference(term)?;
        Ok(self.follow(reference))
    }

    pub(super) fn key(&mut self, key: &Key<'_>) -> Built<Term> {
        match key {
            Key::Constant(value) => Ok(self.constant(value.clone())),
            Key::Computed(term) => self.term(term),
        }
    }

    pub(super) fn reference(&mut self, term: &Expr) -> Built<Reference> {
        let (root, mut keys) = head::split_reference(term);
        let (root, constants) = match root {
            Expr::Var { span, .. } => self.name(span, head::take_constants(&mut keys))?,
            _ => (Root::Term(self.root(root)?), Vec::new()),
        };
        let keys = constants.into_iter().map(Key::Constant).chain(keys);
        Ok(Reference { root, keys: keys.map(|key| self.key(&key)).collect::<Built<_>>()? })
    }

    /// Adds the lookups of `reference`, and returns what they find.
    pub(super) fn follow(&mut self, reference: Reference) -> Term {
        let mut collection = match reference.root {
            Root::Term(term) => term,
            Root::Document(callee) => {
                self.invoke(Call { callee, arguments: Vec::new(), result: None })
            }
        };
        for key in reference.keys {
            collection = self.produce(|result| Action::Lookup {
                collection,
                key,
                result,
                may_iterate: true,
            });
        }
        collection
    }

    /// What a name with constant keys refers to, and the keys that are left to look up in that.
    fn name(&mut self, span: &Span, keys: Vec<Value>) -> Built<(Root, Vec<Value>)> {
        let name = span.text();
        if let Some(slot) = self.variables.declared(name) {
            return Ok((Root::Term(Term::Variable(slot)), keys));
        }
        let path = [&[name.into()], &keys[..]].concat();
        match self.names.resolve(&path) {
            None => Ok((Root::Term(Term::Variable(self.variables.undeclared(name))), keys)),
            Some(Global::Input(keys)) => Ok((Root::Term(Term::Input), keys)),
            Some(Global::Rule(named, keys)) if named.parameters() == 0 => {
                Ok((Root::Document(Callee::Rule(named.id)), keys))
            }
            Some(Global::Rule(..)) => {
                Err(RegoError::at(span, format!("the function `{name}` can only be called")))
            }
            Some(Global::Data(keys)) => Ok((Root::Document(Callee::Data), keys)),
            Some(Global::Absent) => Ok((Root::Term(Term::Constant(Value::Null)), path)),
            Some(Global::Package) => {
                Err(RegoError::at(span, "a rule cannot refer to the whole package that it is in"))
            }
        }
    }

    /// A term that is neither a name nor a reference.
    fn root(&mut self, term: &Expr) -> Built<Term> {
        if let Expr::Number { span, .. } = term {
            let number = self.literals.fractions.read(span.text(), &[]);
            let inexact = || RegoError::at(span, "this number cannot be held exactly");
            return number.map(Term::Constant).ok_or_else(inexact);
        }
        if let Some(value) = head::scalar(term) {
            return Ok(self.constant(value));
        }
        match term {
            Expr::Array { items, .. } => Ok(folded(Term::Array(self.terms(items)?))),
            Expr::Set { items, .. } => Ok(folded(Term::Set(self.terms(items)?))),
            Expr::Object { fields, .. } => {
                let field = |(_, key, value): &(_, Ref<Expr>, Ref<Expr>)| {
                    Ok((self.term(key)?, self.term(value)?))
                };
                Ok(folded(Term::Object(fields.iter().map(field).collect::<Built<_>>()?)))
            }
            Expr::ArrayCompr { term, query, .. } => {
                self.collect(Collection::Array, &[], term, query)
            }
            Expr::SetCompr { term, query, .. } => self.collect(Collection::Set, &[], term, query),
            Expr::ObjectCompr { key, value, query, .. } => {
                self.collect(Collection::Object, &[Key::Computed(key)], value, query)
            }
            // As in OPA, a call runs before the references beside it.
            _ => self.expression(|builder| match builder.call(term, false)? {
                Some(call) => Ok(builder.invoke(call)),
                None => Err(RegoError::at(term.span(), "this cannot stand for a value")),
            }),
        }
    }

    fn constant(&mut self, value: Value) -> Term {
        self.literals.add_text(&value);
        Term::Constant(value)
    }

    fn terms(&mut self, terms: &[Ref<Expr>]) -> Built<Vec<Term>> {
        terms.iter().map(|term| self.term(term)).collect()
    }

    fn collect(
        &mut self,
        kind: Collection,
        keys: &[Key<'_>],
        value: &Expr,
        body: &Query,
    ) -> Built<Term> {
        self.variables.open_scope();
        let query = self.query(Some(body), keys, Some(value))?;
        self.variables.close_scope();
        Ok(self.produce(|result| Action::Collect { kind, query, result }))
    }

    /// Gives `None` if `term` is neither a call nor an operator.
    pub(super) fn call(&mut self, term: &Expr, is_statement: bool) -> Built<Option<Call>> {
        let (symbol, operands) = match term {
            Expr::Call { fcn, params, .. } => {
                return self.function_call(fcn, params, is_statement).map(Some);
            }
            Expr::UnaryExpr { span, expr, .. } => return self.negative(span, expr).map(Some),
            Expr::Membership { key: Some(key), value, collection, .. } => {
                (", in", vec![key, value, collection])
            }
            Expr::Membership { value, collection, .. } => ("in", vec![value, collection]),
            Expr::ArithExpr { op, lhs, rhs, .. } => (arithmetic_symbol(op), vec![lhs, rhs]),
            Expr::BoolExpr { op, lhs, rhs, .. } => (comparison_symbol(op), vec![lhs, rhs]),
            Expr::BinExpr { op: BinOp::Union, lhs, rhs, .. } => ("|", vec![lhs, rhs]),
            Expr::BinExpr { op: BinOp::Intersection, lhs, rhs, .. } => ("&", vec![lhs, rhs]),
            _ => return Ok(None),
        };
        let callee = self.operator(symbol, term.span())?;
        let arguments = operands.into_iter().map(|term| self.term(term)).collect::<Built<_>>()?;
        Ok(Some(Call { callee, arguments, result: None }))
    }

    /// Adds the call, and returns its result.
    pub(super) fn invoke(&mut self, call: Call) -> Term {
        let Call { callee, arguments, result } = call;
        let result = result.unwrap_or_else(|| self.temporary());
        if matches!(callee, Callee::Builtin(builtin) if builtin.is_relation()) {
            let collection = self.produce(|result| Action::Call { callee, arguments, result });
            let key = self.temporary();
            self.push(Action::Iterate { collection, key, result: result.clone() });
        } else {
            self.push(Action::Call { callee, arguments, result: result.clone() });
        }
        result
    }

    fn operator(&self, symbol: &str, at: &Span) -> Built<Callee> {
        let unknown = || RegoError::at(at, format!("the operator `{symbol}` is not available"));
        let (builtin, name) = builtins::operator(symbol).ok_or_else(unknown)?;
        self.check_not_redefined(name, symbol, at)?;
        Ok(Callee::Builtin(builtin))
    }

    /// In OPA each operator is a function, and a policy function with the same name would replace
    /// it.
    pub(super) fn check_not_redefined(&self, name: &str, symbol: &str, at: &Span) -> Built<()> {
        if let Some(Global::Rule(named, _)) = self.names.resolve(&[name.into()])
            && named.parameters() > 0
        {
            let problem = format!(
                "in OPA, the function `{name}` would replace the usual `{symbol}`; rename it"
            );
            return Err(RegoError::at(at, problem));
        }
        Ok(())
    }

    fn negative(&mut self, span: &Span, operand: &Expr) -> Built<Call> {
        // The parser reads `-a + b` as `-(a + b)`, so the two must not be confused.
        let is_infix = matches!(
            operand,
            Expr::ArithExpr { .. }
                | Expr::BoolExpr { .. }
                | Expr::BinExpr { .. }
                | Expr::Membership { .. }
        );
        let between =
            span.source.contents().get(span.start as usize..operand.span().start as usize);
        if is_infix && !between.is_some_and(|text| text.trim_end().ends_with('(')) {
            return Err(RegoError::at(
                span,
                "put this `-` and what it negates in brackets: `(-a) + b`",
            ));
        }
        let arguments = vec![Term::Constant(0_i64.into()), self.term(operand)?];
        Ok(Call { callee: self.operator("-", span)?, arguments, result: None })
    }

    fn function_call(
        &mut self,
        function: &Expr,
        arguments: &[Ref<Expr>],
        is_statement: bool,
    ) -> Built<Call> {
        let path = head::constant_path(function).unwrap_or_default();
        let name = path.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(".");
        let refuse = |problem| Err(RegoError::at(function.span(), problem));
        let (callee, arity) = match (self.names.resolve(&path), builtins::function(&path)) {
            (Some(Global::Rule(named, keys)), builtin)
                if keys.is_empty() && (named.parameters() > 0 || builtin.is_none()) =>
            {
                (Callee::Rule(named.id), named.parameters())
            }
            (_, Some(builtin)) => (Callee::Builtin(builtin), builtin.arity()),
            _ => return refuse(format!("the function `{name}` is not available")),
        };

        let mut arguments = self.terms(arguments)?;
        let has_result = is_statement && (arity > 0 || matches!(callee, Callee::Builtin(_)));
        let result =
            if has_result && arguments.len() == arity + 1 { arguments.pop() } else { None };
        if arguments.len() != arity {
            return refuse(format!("`{name}` takes {arity} argument(s), not {}", arguments.len()));
        }
        Ok(Call { callee, arguments, result })
    }
}

/// Makes a collection of constants a constant, so that it is built only once.
fn folded(term: Term) -> Term {
    let constant = |term: &Term| match term {
        Term::Constant(value) => Some(value.clone()),
        _ => None,
    };
    let constants = |terms: &[Term]| terms.iter().map(constant).collect::<Option<Vec<_>>>();
    let value = match &term {
        Term::Array(items) => constants(items).map(Value::array),
        Term::Set(items) => constants(items).map(Value::set),
        Term::Object(fields) => {
            let fields = fields.iter().map(|(key, value)| constant(key).zip(constant(value)));
            fields.collect::<Option<Object>>().map(Value::from)
        }
        _ => None,
    };
    value.map_or(term, Term::Constant)
}

fn arithmetic_symbol(operator: &ArithOp) -> &'static str {
    match operator {
        ArithOp::Add => "+",
        ArithOp::Sub => "-",
        ArithOp::Mul => "*",
        ArithOp::Div => "/",
        ArithOp::Mod => "%",
    }
}

fn comparison_symbol(operator: &BoolOp) -> &'static str {
    match operator {
        BoolOp::Lt => "<",
        BoolOp::Le => "<=",
        BoolOp::Eq => "==",
        BoolOp::Ge => ">=",
        BoolOp::Gt => ">",
        BoolOp::Ne => "!=",
    }
}
