//! A walk over a policy's syntax tree, for which regorus has no visitor.

use regorus::unstable::{Expr, Literal, Module, Query, Ref, Rule, RuleHead, Span};

/// Every expression in a module's rules, at any depth.
pub(super) fn expressions(module: &Module) -> Vec<&Expr> {
    Found::in_module(module).expressions
}

/// Every `not` statement: its place, and what it negates.
pub(super) fn negations(module: &Module) -> Vec<(&Span, &Expr)> {
    Found::in_module(module).negations
}

/// The expressions directly inside `expression`.
pub(super) fn parts(expression: &Expr) -> Vec<&Expr> {
    let mut found = Found::default();
    found.in_expression(expression);
    found.expressions
}

/// The name of the function that `rule` defines, if it defines one.
pub(super) fn function_name(rule: &Rule) -> Option<&Expr> {
    match rule {
        Rule::Spec { head: RuleHead::Func { refr, .. }, .. } => Some(refr),
        Rule::Default { refr, args, .. } if !args.is_empty() => Some(refr),
        _ => None,
    }
}

#[derive(Default)]
struct Found<'a> {
    expressions: Vec<&'a Expr>,
    negations: Vec<(&'a Span, &'a Expr)>,
}

impl<'a> Found<'a> {
    fn in_module(module: &'a Module) -> Self {
        let mut found = Self::default();
        module.policy.iter().for_each(|rule| found.in_rule(rule));
        let mut next = 0;
        while let Some(expression) = found.expressions.get(next) {
            found.in_expression(expression);
            next += 1;
        }
        found
    }

    fn add(&mut self, expressions: impl IntoIterator<Item = &'a Ref<Expr>>) {
        self.expressions.extend(expressions.into_iter().map(AsRef::as_ref));
    }

    fn in_rule(&mut self, rule: &'a Rule) {
        let (head, bodies) = match rule {
            Rule::Default { refr, value, .. } => return self.add([refr, value]),
            Rule::Spec { head, bodies, .. } => (head, bodies),
        };
        match head {
            RuleHead::Compr { refr, assign, .. } => {
                self.add(assign.iter().map(|assign| &assign.value).chain([refr]));
            }
            RuleHead::Set { refr, key, .. } => self.add(key.iter().chain([refr])),
            RuleHead::Func { args, assign, .. } => {
                self.add(assign.iter().map(|assign| &assign.value).chain(args));
            }
        }
        for body in bodies {
            self.add(body.assign.iter().map(|assign| &assign.value));
            self.in_query(&body.query);
        }
    }

    fn in_query(&mut self, query: &'a Query) {
        for statement in &query.stmts {
            self.add(statement.with_mods.iter().flat_map(|with| [&with.refr, &with.r#as]));
            match &statement.literal {
                Literal::SomeVars { .. } => {}
                Literal::SomeIn { key, value, collection, .. } => {
                    self.add(key.iter().chain([value, collection]));
                }
                Literal::Expr { expr, .. } => self.add([expr]),
                Literal::NotExpr { span, expr } => {
                    self.add([expr]);
                    self.negations.push((span, expr));
                }
                Literal::Every { domain, query, .. } => {
                    self.add([domain]);
                    self.in_query(query);
                }
            }
        }
    }

    fn in_expression(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Array { items, .. } | Expr::Set { items, .. } => self.add(items),
            Expr::Object { fields, .. } => {
                self.add(fields.iter().flat_map(|(_, key, value)| [key, value]));
            }
            Expr::ArrayCompr { term, query, .. } | Expr::SetCompr { term, query, .. } => {
                self.add([term]);
                self.in_query(query);
            }
            Expr::ObjectCompr { key, value, query, .. } => {
                self.add([key, value]);
                self.in_query(query);
            }
            Expr::Call { params, .. } => self.add(params),
            Expr::UnaryExpr { expr, .. } | Expr::RefDot { refr: expr, .. } => self.add([expr]),
            Expr::RefBrack { refr, index, .. } => self.add([refr, index]),
            Expr::BinExpr { lhs, rhs, .. }
            | Expr::BoolExpr { lhs, rhs, .. }
            | Expr::ArithExpr { lhs, rhs, .. }
            | Expr::AssignExpr { lhs, rhs, .. } => self.add([lhs, rhs]),
            Expr::Membership { key, value, collection, .. } => {
                self.add(key.iter().chain([value, collection]));
            }
            _ => {}
        }
    }
}
