//! What a service advertises.

use std::collections::BTreeMap;

use ig_core::strict::Members;
use serde::{Deserialize, Deserializer, Serialize, de::IgnoredAny};
use serde_json::{Map, Value};

use crate::{CallPolicy, policy::call_policy_in};

/// One tag, its members and its policy. Nothing that is not listed here can be called.
///
/// In JSON it is `{"tag", "actions", "inputs", "state", "extract": {"call"}}`, where each map goes
/// from a member's name to its schema. Other keys are passed over.
#[derive(Clone, Debug, Deserialize)]
#[must_use]
pub struct AgentMetadata {
    pub(super) tag: String,
    #[serde(default)]
    actions: BTreeMap<String, Value>,
    #[serde(default)]
    inputs: BTreeMap<String, Value>,
    #[serde(default)]
    state: BTreeMap<String, Value>,
    #[serde(rename = "extract", default = "open", deserialize_with = "read_policy")]
    pub(super) policy: CallPolicy,
}

/// The tools that a service offers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AgentManifest {
    /// One entry for each surface that is not closed.
    pub tools: Vec<AgentToolEntry>,
}

/// One tag in an [`AgentManifest`], with the schemas of its members.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AgentToolEntry {
    /// The same as `tag`.
    pub name: String,
    /// The part of a tool's name before the `/`.
    pub tag: String,
    /// Signals that can be read and written.
    pub inputs: BTreeMap<String, Value>,
    /// Actions.
    pub actions: BTreeMap<String, Value>,
    /// Signals that can only be read.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub state: BTreeMap<String, Value>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MemberKind {
    Action,
    Input,
    State,
}

impl AgentMetadata {
    /// A surface with no members, which anyone may call unless its binding says otherwise.
    pub fn new(tag: impl Into<String>) -> Self {
        let none = BTreeMap::new;
        Self { tag: tag.into(), actions: none(), inputs: none(), state: none(), policy: open() }
    }

    /// Sets who may call it.
    pub fn call_policy(self, policy: CallPolicy) -> Self {
        Self { policy, ..self }
    }

    /// Advertises an action. Schemas inform the agent; the binding must check what it gets.
    pub fn action(mut self, name: impl Into<String>, schema: Value) -> Self {
        self.actions.insert(name.into(), schema);
        self
    }

    /// Advertises a signal that can be read and written.
    pub fn input(mut self, name: impl Into<String>, schema: Value) -> Self {
        self.inputs.insert(name.into(), schema);
        self
    }

    /// Advertises a signal that can only be read.
    pub fn state(mut self, name: impl Into<String>, schema: Value) -> Self {
        self.state.insert(name.into(), schema);
        self
    }

    pub(super) fn members(&self) -> impl Iterator<Item = (&String, MemberKind)> {
        let kinds = [
            (&self.actions, MemberKind::Action),
            (&self.inputs, MemberKind::Input),
            (&self.state, MemberKind::State),
        ];
        kinds.into_iter().flat_map(|(members, kind)| members.keys().map(move |name| (name, kind)))
    }

    pub(super) fn into_entry(self) -> AgentToolEntry {
        let Self { tag, actions, inputs, state, .. } = self;
        AgentToolEntry { name: tag.clone(), tag, inputs, actions, state }
    }
}

fn open() -> CallPolicy {
    CallPolicy::Anonymous
}

fn read_policy<'de, D: Deserializer<'de>>(deserializer: D) -> Result<CallPolicy, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Extract<'a> {
        #[serde(borrow)]
        Axes(Members<'a, Value>),
        Other(IgnoredAny),
    }

    let Extract::Axes(Members(axes)) = Extract::deserialize(deserializer)? else {
        return Ok(CallPolicy::None);
    };
    // Detect duplicate keys here, because a `Value` would silently keep the last one.
    let count = axes.len();
    let axes: Map<_, _> = axes.into_iter().map(|(axis, value)| (axis.into(), value)).collect();
    Ok(if axes.len() == count { call_policy_in(&axes.into()) } else { CallPolicy::None })
}
