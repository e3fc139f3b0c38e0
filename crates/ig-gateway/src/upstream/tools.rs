//! The tools that a server lists.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use unicase::UniCase;

use super::UpstreamError;

/// One `tools/list` result.
pub(crate) struct ToolPage<'a> {
    pub(crate) tools: Vec<Tool<'a>>,
    pub(super) next_cursor: Option<String>,
}

pub(crate) struct Tool<'a> {
    pub(crate) name: String,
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
        struct Named {
            name: String,
        }

        let read = || {
            let Page { tools, next_cursor } = serde_json::from_str(result.get())?;
            let tools = tools.into_iter().map(|definition| {
                serde_json::from_str(definition.get())
                    .map(|Named { name }| Tool { name, definition })
            });
            Ok(Self { tools: tools.collect::<serde_json::Result<_>>()?, next_cursor })
        };
        read().map_err(|error: serde_json::Error| {
            UpstreamError::Malformed(format!("tools/list: {error}"))
        })
    }
}

/// The names that the server listed at start-up.
pub(crate) struct ToolNames {
    in_order: Vec<String>,
    by_folded_case: HashMap<String, Vec<String>>,
}

impl ToolNames {
    pub(super) fn new(in_order: Vec<String>) -> Self {
        let mut by_folded_case: HashMap<_, Vec<_>> = HashMap::new();
        for name in &in_order {
            by_folded_case.entry(fold_case(name)).or_default().push(name.clone());
        }
        Self { in_order, by_folded_case }
    }

    pub(crate) fn as_slice(&self) -> &[String] {
        &self.in_order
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
