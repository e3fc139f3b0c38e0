//! The tools that a server lists.

use std::{collections::HashMap, sync::Arc};

use ig_core::Printable;
use ig_gate::ToolSummary;
use ig_privacy::Schema;
use serde::Deserialize;
use serde_json::{Value, value::RawValue};
use unicase::UniCase;

use super::UpstreamError;

/// One `tools/list` result.
pub(crate) struct ToolPage<'a> {
    pub(crate) tools: Vec<Tool<'a>>,
    pub(super) next_cursor: Option<String>,
}

pub(crate) struct Tool<'a> {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) output_schema: Option<Value>,
    pub(crate) definition: &'a RawValue,
}

impl<'a> ToolPage<'a> {
    pub(crate) fn read(result: &'a RawValue) -> Result<Self, UpstreamError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Page<'a> {
            #[serde(borrow)]
            tools: Vec<&'a RawValue>,
            next_cursor: Option<String>,
        }

        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Named {
            name: String,
            description: Option<Value>,
            output_schema: Option<Value>,
        }

        let read = || {
            let Page { tools, next_cursor } = serde_json::from_str(result.get())?;
            let tools = tools.into_iter().map(|definition| {
                let Named { name, description, output_schema } =
                    serde_json::from_str(definition.get())?;
                let description =
                    description.as_ref().and_then(Value::as_str).unwrap_or_default().into();
                Ok(Tool { name, description, output_schema, definition })
            });
            Ok(Self { tools: tools.collect::<serde_json::Result<_>>()?, next_cursor })
        };
        read().map_err(|error: serde_json::Error| {
            UpstreamError::Malformed(format!("tools/list: {error}"))
        })
    }
}

/// Every tool that the server has listed, as it last described it.
#[derive(Clone, Default)]
pub(crate) struct Catalog {
    summaries: Vec<ToolSummary>,
    by_folded_case: HashMap<String, Vec<String>>,
    by_name: HashMap<String, Listed>,
}

#[derive(Clone)]
struct Listed {
    /// Its place among the summaries.
    index: usize,
    definition: Arc<str>,
    output_schema: Option<Schema>,
}

impl Catalog {
    pub(super) fn has(&self, tool: &Tool<'_>) -> bool {
        self.by_name.get(&tool.name).is_some_and(|it| *it.definition == *tool.definition.get())
    }

    pub(super) fn add(&mut self, tool: &Tool<'_>) {
        let name = &tool.name;
        let output_schema =
            tool.output_schema.clone().map(Schema::new).transpose().unwrap_or_else(|error| {
                tracing::warn!(
                    "{name:?}: its output schema classifies nothing: {}",
                    Printable(error)
                );
                None
            });
        let summary = ToolSummary { name: name.clone(), description: tool.description.clone() };
        let index = self.by_name.get(name).map_or(self.summaries.len(), |listed| listed.index);
        match self.summaries.get_mut(index) {
            Some(old) => *old = summary,
            None => {
                self.summaries.push(summary);
                self.by_folded_case.entry(fold_case(name)).or_default().push(name.clone());
            }
        }
        self.by_name.insert(
            name.clone(),
            Listed { index, definition: tool.definition.get().into(), output_schema },
        );
    }

    pub(crate) fn summaries(&self) -> &[ToolSummary] {
        &self.summaries
    }

    pub(crate) fn output_schema(&self, tool: &str) -> Option<&Schema> {
        self.by_name.get(tool)?.output_schema.as_ref()
    }

    /// A listed name that differs from `name` only by case, unless `name` is listed too.
    pub(crate) fn other_spelling(&self, name: &str) -> Option<&String> {
        let alike = self.by_folded_case.get(&fold_case(name))?;
        alike.first().filter(|_| alike.iter().all(|listed| listed != name))
    }
}

fn fold_case(name: &str) -> String {
    UniCase::new(name).to_folded_case()
}
