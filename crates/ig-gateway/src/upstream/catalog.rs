//! A server's tools, with what the gateway has decided about each.

use std::{collections::HashMap, sync::Arc};

use ig_core::Printable;
use ig_mcp::client;
use ig_privacy::Schema;
use serde_json::Value;
use unicase::UniCase;

#[derive(Clone)]
pub(crate) struct Tool {
    pub(crate) listed: Arc<client::Tool>,
    pub(crate) input_schema: Option<Schema>,
    pub(crate) output_schema: Option<Schema>,
    /// Its `openWorldHint`, if it gives one.
    pub(crate) is_open_world: Option<bool>,
    /// Set if its definition is not the pinned one.
    pub(crate) withheld: Option<Withheld>,
    /// The operator has chosen not to offer it.
    pub(crate) is_left_out: bool,
}

/// Why a tool is withheld.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Withheld {
    Changed,
    New,
    /// The store has been lost, and the pins with it.
    Unchecked,
}

#[derive(Clone, Default)]
pub(crate) struct Catalog {
    tools: Vec<Arc<Tool>>,
    by_name: HashMap<String, usize>,
    by_folded_case: HashMap<String, usize>,
}

impl Tool {
    pub(super) fn new(listed: &Arc<client::Tool>) -> Self {
        let fields = listed.definition().fields();
        let input_schema = fields.get_as("inputSchema").and_then(|schema| Schema::new(schema).ok());
        let annotations = fields.get_as::<Value>("annotations");
        let is_open_world = annotations.and_then(|it| it.get("openWorldHint")?.as_bool());
        let schema = fields.get_as("outputSchema");
        let output_schema = schema.map(Schema::new).transpose().unwrap_or_else(|error| {
            let name = listed.name();
            tracing::warn!(
                "{name:?}: its output schema cannot be used to find personal data: {}",
                Printable(error)
            );
            None
        });
        Self {
            listed: Arc::clone(listed),
            input_schema,
            output_schema,
            is_open_world,
            withheld: None,
            is_left_out: false,
        }
    }

    /// As its server names it.
    pub(crate) fn name(&self) -> &str {
        self.listed.name()
    }

    pub(super) fn is_served(&self) -> bool {
        self.withheld.is_none() && !self.is_left_out
    }

    /// The text that is pinned: everything that a model may be shown, in canonical form.
    pub(super) fn pinned_text(&self) -> String {
        let mut fields = self.listed.definition().fields();
        fields.retain(|key| key != "_meta");
        let mut text = String::new();
        fields.write_sorted(&mut text);
        text
    }

    fn is_like(&self, other: &Self) -> bool {
        self.listed.definition() == other.listed.definition()
            && self.withheld == other.withheld
            && self.is_left_out == other.is_left_out
    }
}

impl Withheld {
    pub(crate) fn reason(self) -> &'static str {
        match self {
            Self::Changed => "its definition changed, so it is withheld until `igctl tools accept`",
            Self::Unchecked => "it is withheld until the gateway has checked its pin",
            Self::New => {
                "it is new on its server, so it is withheld until `igctl tools accept`, \
                 unless the server has trust_new_tools"
            }
        }
    }
}

impl Catalog {
    /// Of two tools with one name, the first counts.
    pub(super) fn new(tools: impl IntoIterator<Item = Arc<Tool>>) -> Self {
        let mut catalog = Self::default();
        for tool in tools {
            if catalog.get(tool.name()).is_none() {
                catalog.by_folded_case.entry(fold_case(tool.name())).or_insert(catalog.tools.len());
                catalog.by_name.insert(tool.name().into(), catalog.tools.len());
                catalog.tools.push(tool);
            }
        }
        catalog
    }

    /// Those that are neither withheld nor left out.
    pub(crate) fn served(&self) -> impl Iterator<Item = &Arc<Tool>> {
        self.tools.iter().filter(|tool| tool.is_served())
    }

    pub(super) fn tools(&self) -> &[Arc<Tool>] {
        &self.tools
    }

    /// `change` must leave the tool's name as it is.
    pub(super) fn update(&mut self, change: impl Fn(&mut Tool)) {
        self.tools.iter_mut().map(Arc::make_mut).for_each(change);
    }

    pub(super) fn is_like(&self, other: &Self) -> bool {
        let has_twin = |tool: &Arc<Tool>| other.get(tool.name()).is_some_and(|it| it.is_like(tool));
        self.tools.len() == other.tools.len() && self.tools.iter().all(has_twin)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Arc<Tool>> {
        self.tools.get(*self.by_name.get(name)?)
    }

    /// A listed name that differs from `name` only by case, unless `name` is listed too.
    pub(crate) fn other_spelling(&self, name: &str) -> Option<&str> {
        if self.get(name).is_some() {
            return None;
        }
        let place = self.by_folded_case.get(&fold_case(name))?;
        self.tools.get(*place).map(|tool| tool.name())
    }
}

fn fold_case(name: &str) -> String {
    UniCase::new(name).to_folded_case()
}
