//! A compiled policy. Each body is a list of small steps, in an order in which they can run.

use crate::builtins::Builtin;
use crate::value::Value;

/// A variable's place in the frame of its clause.
pub(crate) type Slot = usize;
/// A rule's place in the policy's list.
pub(crate) type RuleId = usize;

/// An expression that builds a value, or a pattern that a value is matched against. It is never
/// undefined.
#[derive(Clone)]
pub(crate) enum Term {
    Constant(Value),
    Input,
    Variable(Slot),
    /// An unbound variable in a pattern, which is bound to the value that it matches.
    Binding(Slot),
    Array(Vec<Term>),
    Set(Vec<Term>),
    Object(Vec<(Term, Term)>),
}

#[derive(Clone)]
pub(crate) struct Step {
    pub(crate) action: Action,
    pub(crate) line: usize,
    /// Neighbours with the same number come from one expression, and stay together.
    pub(crate) expression: usize,
}

/// What a step does. Each `result` is a pattern, and the step fails if that does not match.
#[derive(Clone)]
pub(crate) enum Action {
    /// Fails if the term is `false`.
    Test(Term),
    /// With `is_reversible`, which is `=`, ordering may swap the two sides.
    Match {
        value: Term,
        result: Term,
        is_reversible: bool,
    },
    /// With `may_iterate`, ordering makes it an `Iterate` if the key has no value.
    Lookup {
        collection: Term,
        key: Term,
        result: Term,
        may_iterate: bool,
    },
    /// Continues once for each member whose key also matches.
    Iterate {
        collection: Term,
        key: Term,
        result: Term,
    },
    Call {
        callee: Callee,
        arguments: Vec<Term>,
        result: Term,
    },
    Collect {
        kind: Collection,
        query: Query,
        result: Term,
    },
    Not(Vec<Step>),
    Every {
        collection: Term,
        key: Slot,
        value: Slot,
        body: Vec<Step>,
    },
    With {
        replacements: Vec<Replacement>,
        body: Vec<Step>,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Callee {
    Builtin(&'static Builtin),
    /// A function, or with no arguments any other rule.
    Rule(RuleId),
    /// The data outside the package.
    Data,
}

#[derive(Clone, Copy)]
pub(crate) enum Collection {
    Array,
    Set,
    Object,
}

/// What one `with` changes.
#[derive(Clone)]
pub(crate) enum Replacement {
    /// The part of the input at these keys.
    Input(Vec<Value>, Term),
    /// The part of the data at these keys.
    Data(Vec<Value>, Term),
    Rule(RuleId, Term),
    /// What a function gives, whatever its arguments.
    Result(Callee, Term),
    Function {
        function: Callee,
        stand_in: Callee,
    },
}

/// A list of steps, and the result of each of their solutions.
#[derive(Clone)]
pub(crate) struct Query {
    pub(crate) steps: Vec<Step>,
    /// Where the value goes, if an object is being built.
    pub(crate) keys: Vec<Term>,
    pub(crate) value: Term,
}

/// One body of a rule. A function's arguments are in the first slots of its frame.
pub(crate) struct Clause {
    pub(crate) query: Query,
    pub(crate) slots: usize,
    pub(crate) line: usize,
}

/// All that defines one name.
pub(crate) enum Rule {
    /// A function or a rule with one value. Each definition is a clause and those of its `else`s.
    Complete { definitions: Vec<Vec<Clause>>, default: Option<Clause> },
    /// A set or an object to which each clause adds.
    Partial { is_set: bool, parts: Vec<Part> },
    /// An object made of the rules that share a prefix, such as `limits.low` and `limits.high`.
    Namespace(Vec<(Value, RuleId)>),
}

pub(crate) struct Part {
    pub(crate) clause: Clause,
    /// Whether it was written with `contains`.
    pub(crate) is_member: bool,
}

impl Term {
    /// Every variable in the term, at any depth.
    pub(crate) fn slots(&self) -> Vec<Slot> {
        match self {
            Self::Constant(_) | Self::Input => Vec::new(),
            Self::Variable(slot) | Self::Binding(slot) => vec![*slot],
            Self::Array(items) | Self::Set(items) => items.iter().flat_map(Self::slots).collect(),
            Self::Object(fields) => {
                fields.iter().flat_map(|(key, value)| [key, value]).flat_map(Self::slots).collect()
            }
        }
    }
}

impl Action {
    /// The terms of the action itself, without those of its body.
    pub(crate) fn terms(&self) -> Vec<&Term> {
        match self {
            Self::Test(term)
            | Self::Collect { result: term, .. }
            | Self::Every { collection: term, .. } => vec![term],
            Self::Match { value, result, .. } => vec![value, result],
            Self::Lookup { collection, key, result, .. }
            | Self::Iterate { collection, key, result } => {
                vec![collection, key, result]
            }
            Self::Call { arguments, result, .. } => arguments.iter().chain([result]).collect(),
            Self::Not(_) => Vec::new(),
            Self::With { replacements, .. } => {
                replacements.iter().filter_map(Replacement::value).collect()
            }
        }
    }

    /// The steps inside the action.
    pub(crate) fn body(&self) -> &[Step] {
        match self {
            Self::Not(body) | Self::Every { body, .. } | Self::With { body, .. } => body,
            Self::Collect { query, .. } => &query.steps,
            _ => &[],
        }
    }
}

impl Replacement {
    /// The new value, unless a function takes the place of another.
    pub(crate) fn value(&self) -> Option<&Term> {
        match self {
            Self::Input(_, value)
            | Self::Data(_, value)
            | Self::Rule(_, value)
            | Self::Result(_, value) => Some(value),
            Self::Function { .. } => None,
        }
    }
}

impl Rule {
    pub(crate) fn clauses(&self) -> Vec<&Clause> {
        match self {
            Self::Complete { definitions, default } => {
                definitions.iter().flatten().chain(default).collect()
            }
            Self::Partial { parts, .. } => parts.iter().map(|part| &part.clause).collect(),
            Self::Namespace(_) => Vec::new(),
        }
    }
}
