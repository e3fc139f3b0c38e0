//! Gives `not` the meaning that it has in OPA.
//!
//! OPA evaluates a call's arguments outside the negation, so `not startswith(input.path, "/etc")`
//! fails when there is no path. In regorus it succeeds, which would allow calls that the same policy
//! used to deny. regorus takes a policy only as text, so the text is rewritten.

use regorus::unstable::{BoolOp, Expr, Module, Span};

use super::syntax;

/// `source`, in which each `not` is undefined if one of its operands is.
pub(super) fn rewrite(source: &str, module: &Module) -> Option<String> {
    let mut insertions = Vec::new();
    for (span, negated) in syntax::negations(module) {
        let operands = operands_of(negated);
        if !operands.is_empty() {
            // One expression, since a body without braces has room for no more. An array with an
            // undefined member is undefined.
            let operands = operands.into_iter().map(Span::text).collect::<Vec<_>>().join(", ");
            insertions.push((span.start as usize, "true == [[true | ".to_owned()));
            // A span that ends with a string leaves out its closing quote.
            let end = span.end as usize;
            let end = end + usize::from(source.get(end..)?.starts_with(['"', '`']));
            insertions.push((end, format!("], {operands}][0][0]")));
        }
    }
    insertions.sort_by_key(|(offset, _)| *offset);

    let (mut rewritten, mut copied) = (String::new(), 0);
    for (offset, text) in insertions {
        rewritten.extend([source.get(copied..offset)?, &text]);
        copied = offset;
    }
    Some(rewritten + source.get(copied..)?)
}

/// The parts of a negated expression that OPA evaluates first, and that may be undefined.
fn operands_of(negated: &Expr) -> Vec<&Span> {
    let mut pending = match negated {
        // Only here may a reference be undefined: `not input.a == 1` holds when there is no `a`.
        Expr::BoolExpr { op: BoolOp::Eq, lhs, rhs, .. } | Expr::AssignExpr { lhs, rhs, .. } => {
            [lhs, rhs].into_iter().flat_map(|side| inside_reference(side)).collect()
        }
        Expr::Call { .. } => syntax::parts(negated),
        _ => inside_reference(negated),
    };
    let mut operands = Vec::new();
    while let Some(operand) = pending.pop() {
        match operand {
            Expr::Var { span, .. } if span.text() == "_" => {}
            Expr::Var { .. } | Expr::RefDot { .. } | Expr::RefBrack { .. } | Expr::Call { .. } => {
                operands.push(operand.span());
            }
            Expr::ArrayCompr { .. } | Expr::SetCompr { .. } | Expr::ObjectCompr { .. } => {}
            _ => pending.extend(syntax::parts(operand)),
        }
    }
    operands
}

/// A reference's indexes, and its root unless that is a name. Any other term stands for itself.
fn inside_reference(mut term: &Expr) -> Vec<&Expr> {
    let mut inside = Vec::new();
    loop {
        term = match term {
            Expr::Var { .. } => return inside,
            Expr::RefDot { refr, .. } => refr,
            Expr::RefBrack { refr, index, .. } => {
                inside.push(index);
                refr
            }
            root => {
                inside.push(root);
                return inside;
            }
        };
    }
}
