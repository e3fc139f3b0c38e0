use serde_json::{Map, Value};

use super::Message;
use crate::{object::ObjectText, protocol};

/// Each capability that lets a server ask something, with the parts of it that MCP defines.
const KNOWN: [(&str, &[&str]); 3] =
    [("sampling", &["context", "tools"]), ("elicitation", &["form", "url"]), ("roots", &[])];

/// What a caller's client can take part in. The default is a client that takes only a reply.
#[derive(Clone, Default)]
pub(crate) struct Abilities {
    pub(crate) is_modern: bool,
    /// Whether it can be sent anything before the reply.
    pub(crate) has_stream: bool,
    /// The least grave log messages that it has asked for.
    pub(crate) log_level: Option<usize>,
    capabilities: Map<String, Value>,
}

impl Abilities {
    /// Keeps only what the gateway can guard, so no server is led to offer more.
    pub(crate) fn declare(&mut self, declared: &Value, allow_roots: bool) {
        let kept = KNOWN.iter().filter(|(name, _)| allow_roots || *name != "roots").filter_map(
            |(name, parts)| {
                let declared = declared.get(name)?.as_object()?;
                let parts = parts.iter().filter(|part| declared.contains_key(**part));
                Some((name.to_string(), parts.map(|part| (*part, Map::new())).collect()))
            },
        );
        self.capabilities = kept.collect();
    }

    pub(crate) fn can_answer(&self, question: &Message) -> bool {
        let declared =
            protocol::capability_for(&question.method).and_then(|name| self.capabilities.get(name));
        let wants_url = question.params().parse::<String>("mode").is_some_and(|mode| mode == "url");
        declared.is_some_and(|declared| !wants_url || declared.get("url").is_some())
    }

    pub(super) fn takes_questions(&self) -> bool {
        !self.capabilities.is_empty()
    }

    /// A legacy client gets every log message until it asks for fewer, and a modern one none.
    pub(super) fn least_level(&self) -> Option<usize> {
        self.log_level.or((!self.is_modern).then_some(0)).filter(|_| self.has_stream)
    }

    /// Whether it wants the log message that has these `params`.
    pub(crate) fn wants_log(&self, params: &ObjectText<'_>) -> bool {
        let level = params.parse::<String>("level").as_deref().and_then(protocol::severity);
        level.zip(self.least_level()).is_some_and(|(level, least)| level >= least)
    }

    pub(super) fn capabilities(&self) -> String {
        Value::Object(self.capabilities.clone()).to_string()
    }

    /// Whether it wants messages that only a session of its own can tell from other callers'.
    pub(super) fn is_interactive(&self) -> bool {
        self.takes_questions() || self.log_level.is_some()
    }
}
