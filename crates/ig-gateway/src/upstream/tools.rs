//! The tools that a server lists.

use std::collections::HashMap;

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

/// The tools that the server listed at start-up.
#[derive(Default)]
pub(crate) struct Catalog {
    summaries: Vec<ToolSummary>,
    by_folded_case: HashMap<String, Vec<String>>,
    output_schemas: HashMap<String, Schema>,
}

impl Catalog {
    pub(super) fn add(&mut self, Tool { name, description, output_schema, .. }: Tool<'_>) {
        self.by_folded_case.entry(fold_case(&name)).or_default().push(name.clone());
        match output_schema.map(Schema::new).transpose() {
            Ok(schema) => self.output_schemas.extend(schema.map(|schema| (name.clone(), schema))),
            Err(error) => tracing::warn!(
                "{name:?}: its output schema classifies nothing: {}",
                Printable(error)
            ),
        }
        self.summaries.push(ToolSummary { name, description });
    }

    pub(crate) fn summaries(&self) -> &[ToolSummary] {
        &self.summaries
    }

    pub(crate) fn output_schema(&self, tool: &str) -> Option<&Schema> {
        self.output_schemas.get(tool)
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
