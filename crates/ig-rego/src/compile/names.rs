//! The names that every rule of a policy can use: those of its rules and its imports.

use std::collections::{BTreeMap, BTreeSet};

use regorus::unstable::Module;

use super::head::{self, Head, Shape};
use crate::error::RegoError;
use crate::plan::{Rule, RuleId};
use crate::value::Value;

const PACKAGE: [&str; 3] = ["data", "intentgate", "policy"];
const KEYWORDS: [&str; 7] = ["contains", "every", "if", "in", "not", "and", "or"];

pub(super) struct Names {
    /// Every rule and namespace, by its path in the package.
    rules: BTreeMap<Vec<Value>, Named>,
    imports: BTreeMap<Value, Vec<Value>>,
    /// Whether `future.keywords.not` is imported, which puts a call's arguments inside its `not`.
    pub(super) negates_operands: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Named {
    pub(super) id: RuleId,
    pub(super) kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Complete { parameters: usize },
    Set,
    Object,
    Namespace,
}

/// What the start of a path refers to, and the keys that are left after it.
pub(super) enum Global {
    Input(Vec<Value>),
    Rule(Named, Vec<Value>),
    /// The package as a whole, or something that holds it.
    Package,
    /// Data outside the package. None is loaded, so only a `with` can put something there.
    Data(Vec<Value>),
    /// A name that the package lacks.
    Absent,
}

impl Names {
    pub(super) fn new(module: &Module, heads: &[Head<'_>]) -> Result<Self, RegoError> {
        let package = head::constant_path(&module.package.refr).unwrap_or_default();
        if !package.iter().map(Value::as_str).eq(PACKAGE.into_iter().skip(1).map(Some)) {
            let problem = "the package must be `intentgate.policy`";
            return Err(RegoError::at(&module.package.span, problem));
        }
        let mut names =
            Self { rules: BTreeMap::new(), imports: BTreeMap::new(), negates_operands: false };
        names.add_imports(module)?;

        let objects: BTreeSet<_> =
            heads.iter().filter(|head| !head.keys.is_empty()).map(|head| &head.path[..]).collect();
        for head in heads {
            let parameters = head.parameters.len();
            // Beside `limit[tool] := 1`, the rule `limit.search := 5` adds to the same object.
            let object = ancestors(&head.path).find(|path| objects.contains(path));
            let (path, kind) = match (object, head.shape) {
                (Some(object), _) if parameters == 0 => (object, Kind::Object),
                _ if !head.keys.is_empty() => (&head.path[..], Kind::Object),
                (_, Shape::Member) => (&head.path[..], Kind::Set),
                (_, Shape::Value) => (&head.path[..], Kind::Complete { parameters }),
            };
            let has_room = ancestors(path).all(|path| names.add(path, Kind::Namespace));
            if !has_room || !names.add(path, kind) {
                let problem = "another rule defines this name, or a part of it, in a different way";
                return Err(RegoError::at(head.span, problem));
            }
        }
        Ok(names)
    }

    /// Returns false if the path is taken by another kind of rule.
    fn add(&mut self, path: &[Value], kind: Kind) -> bool {
        let id = self.rules.len();
        self.rules.entry(path.to_vec()).or_insert(Named { id, kind }).kind == kind
    }

    fn add_imports(&mut self, module: &Module) -> Result<(), RegoError> {
        for import in &module.imports {
            let path = head::constant_path(&import.refr).unwrap_or_default();
            let words: Vec<_> = path.iter().filter_map(Value::as_str).collect();
            match words[..] {
                ["future", "keywords"] | ["future", "keywords", "not"] => {
                    self.negates_operands = true
                }
                ["future", "keywords", keyword] if KEYWORDS.contains(&keyword) => {}
                ["rego", "v1"] => {}
                [root @ ("input" | "data"), ..] => {
                    let last = words.last().unwrap_or(&root);
                    let alias = import.r#as.as_ref().map_or(*last, |alias| alias.text());
                    self.imports.insert(alias.into(), path.clone());
                }
                _ => return Err(RegoError::at(&import.span, "this import is not available")),
            }
        }
        Ok(())
    }

    /// A rule with no definitions for each name, in the order of their ids.
    pub(super) fn empty_rules(&self) -> Vec<Rule> {
        let mut all: Vec<_> = self.rules.iter().collect();
        all.sort_by_key(|(_, named)| named.id);
        let empty_rule = |(path, named): (&Vec<Value>, &Named)| match named.kind {
            Kind::Complete { .. } => Rule::Complete { definitions: Vec::new(), default: None },
            Kind::Set => Rule::Partial { is_set: true, parts: Vec::new() },
            Kind::Object => Rule::Partial { is_set: false, parts: Vec::new() },
            Kind::Namespace => Rule::Namespace(self.fields_of(path)),
        };
        all.into_iter().map(empty_rule).collect()
    }

    /// The dotted name of each rule.
    pub(super) fn by_id(&self) -> BTreeMap<RuleId, String> {
        let dotted =
            |path: &[Value]| Vec::from_iter(path.iter().filter_map(Value::as_str)).join(".");
        self.rules.iter().map(|(path, named)| (named.id, dotted(path))).collect()
    }

    fn fields_of(&self, namespace: &[Value]) -> Vec<(Value, RuleId)> {
        let field = |(path, named): (&Vec<Value>, &Named)| match path.strip_prefix(namespace)? {
            [name] if named.parameters() == 0 => Some((name.clone(), named.id)),
            _ => None,
        };
        self.rules.iter().filter_map(field).collect()
    }

    /// The rule that `head` defines or adds to, and the length of that rule's path.
    pub(super) fn rule_of(&self, head: &Head<'_>) -> (RuleId, usize) {
        self.longest_match(&head.path).map(|(named, length)| (named.id, length)).unwrap_or_default()
    }

    pub(super) fn decision(&self) -> Option<RuleId> {
        let named = self.rules.get(&[Value::from("decision")][..])?;
        (named.parameters() == 0).then_some(named.id)
    }

    /// Gives `None` if the path does not start with a global name.
    pub(super) fn resolve(&self, path: &[Value]) -> Option<Global> {
        let (root, keys) = path.split_first()?;
        let path = self.imports.get(root).map_or(path.to_vec(), |full| [full, keys].concat());
        let package = PACKAGE.map(Value::from);
        let in_package = match path.first()?.as_str()? {
            "input" => return Some(Global::Input(path.get(1..)?.to_vec())),
            "data" if package.starts_with(&path) => return Some(Global::Package),
            "data" => match path.strip_prefix(&package[..]) {
                Some(in_package) => in_package,
                None => return Some(Global::Data(path.get(1..)?.to_vec())),
            },
            _ => return self.in_package(&path),
        };
        Some(self.in_package(in_package).unwrap_or(Global::Absent))
    }

    fn in_package(&self, path: &[Value]) -> Option<Global> {
        let (named, length) = self.longest_match(path)?;
        let keys = path.get(length..)?;
        // The namespace is not evaluated to find a name that it lacks.
        if named.kind == Kind::Namespace && !keys.is_empty() {
            return Some(Global::Absent);
        }
        Some(Global::Rule(named, keys.to_vec()))
    }

    fn longest_match(&self, path: &[Value]) -> Option<(Named, usize)> {
        (1..=path.len())
            .rev()
            .find_map(|length| Some((*self.rules.get(path.get(..length)?)?, length)))
    }
}

/// The paths that lead to `path`, shortest first.
fn ancestors(path: &[Value]) -> impl Iterator<Item = &[Value]> {
    (1..path.len()).filter_map(|length| path.get(..length))
}

impl Named {
    pub(super) fn parameters(self) -> usize {
        if let Kind::Complete { parameters } = self.kind { parameters } else { 0 }
    }
}
