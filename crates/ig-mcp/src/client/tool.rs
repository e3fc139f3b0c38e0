//! The tools that a server lists.

use std::collections::HashMap;
use std::sync::Arc;

use http::{HeaderMap, HeaderName};
use ig_core::strict::Unambiguous;
use serde_json::Value;

use super::mirror::Mirrors;
use super::schema;
use crate::json::{Fields, Json, RawObject, check_unambiguous};
use crate::method::Listing;

/// A tool, as its server lists it.
#[derive(Debug)]
pub struct Tool {
    name: String,
    description: String,
    definition: RawObject<'static>,
    /// `None` if the definition is sound as it is.
    repaired: Option<RawObject<'static>>,
    pub(super) mirrors: Mirrors,
}

/// Tools with distinct names, in the order in which they were listed.
#[derive(Debug, Default)]
pub struct ToolList {
    tools: Vec<Arc<Tool>>,
    by_name: HashMap<String, usize>,
    faults: Vec<String>,
}

impl Tool {
    /// Returns the tool and the keys of its members that were repaired, or why it is left out.
    ///
    /// With `checks_headers`, the server would refuse calls that lack a mirrored header, and MCP
    /// tells clients to leave out a tool whose headers cannot be built. For any other server,
    /// invalid `x-mcp-header` marks are only removed.
    fn read(
        definition: Json<'static>,
        checks_headers: bool,
    ) -> Result<(Self, Vec<&'static str>), String> {
        check_unambiguous(definition.text(), Unambiguous::READABLE_DEPTH)
            .map_err(|_| "it repeats a key, has broken text or nests too deep")?;
        let definition = RawObject::new(definition).map_err(|error| error.to_string())?;
        let mut fields = definition.fields();
        let name = fields.get_as("name").ok_or("it has no name")?;
        let description = fields.get_as("description").unwrap_or_default();

        let mut repairs = Listing::Tools.repair(&mut fields);
        let mut input_schema = fields.get_as("inputSchema").unwrap_or(Value::Null);
        if let Some(fault) = schema::remove_invalid_headers(&mut input_schema) {
            if checks_headers {
                return Err(format!("an {} {fault}", schema::HEADER_KEY));
            }
            fields.set("inputSchema", input_schema.clone());
            repairs.push(schema::HEADER_KEY);
        }
        if fields.get_as("outputSchema").is_some_and(|it| !schema::is_usable(&it)) {
            fields.remove("outputSchema");
            repairs.push("outputSchema");
        }
        repairs.sort_unstable();
        repairs.dedup();

        let repaired = (!repairs.is_empty()).then(|| fields.to_object());
        let mirrors = Mirrors::of(&input_schema);
        Ok((Self { name, description, definition, repaired, mirrors }, repairs))
    }

    /// The name to call it by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it does, which may be empty.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// All that the server says of it, such as its `inputSchema`.
    pub fn definition(&self) -> &RawObject<'static> {
        &self.definition
    }

    /// The definition, repaired so that MCP clients accept it: without a `null` description, for
    /// example.
    pub fn repaired_definition(&self) -> &RawObject<'static> {
        self.repaired.as_ref().unwrap_or(&self.definition)
    }

    /// The first `Mcp-Param-*` header that the tool's schema requires, and that is missing from
    /// `headers` or does not match `arguments`.
    pub fn mismatched_header(
        &self,
        arguments: &RawObject<'_>,
        headers: &HeaderMap,
    ) -> Option<&HeaderName> {
        self.mirrors.mismatch(&arguments.into(), headers)
    }
}

impl ToolList {
    /// Repairs the definitions that it can, and leaves out the others.
    pub(super) fn read(definitions: Vec<Json<'static>>, checks_headers: bool) -> Self {
        let mut tools = Vec::new();
        let mut faults = Vec::new();
        for (index, definition) in definitions.into_iter().enumerate() {
            let fields = Fields::parse(definition.text()).unwrap_or_default();
            let label = match fields.get_string("name") {
                Some(name) => format!("{:?}", format!("{name:.100}")),
                None => format!("number {}", index + 1),
            };
            match Tool::read(definition, checks_headers) {
                Ok((tool, repairs)) => {
                    if !repairs.is_empty() {
                        let members = repairs.join(", ");
                        faults.push(format!(
                            "tool {label} is repaired: its {members} broke MCP's rules"
                        ));
                    }
                    tools.push(Arc::new(tool));
                }
                Err(fault) => faults.push(format!("tool {label} is left out: {fault}")),
            }
        }
        Self { faults, ..Self::new(tools) }
    }

    /// A sentence for each tool that was repaired or left out.
    pub fn faults(&self) -> &[String] {
        &self.faults
    }

    /// Of two tools with one name, the first counts.
    pub(super) fn new(tools: impl IntoIterator<Item = Arc<Tool>>) -> Self {
        let mut list = Self::default();
        for tool in tools {
            if list.get(tool.name()).is_none() {
                list.by_name.insert(tool.name.clone(), list.tools.len());
                list.tools.push(tool);
            }
        }
        list
    }

    /// Every tool.
    pub fn tools(&self) -> &[Arc<Tool>] {
        &self.tools
    }

    /// The tool with this name.
    pub fn get(&self, name: &str) -> Option<&Arc<Tool>> {
        self.tools.get(*self.by_name.get(name)?)
    }

    /// Whether both have the same definitions, in any order.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let is_in_other = |tool: &Arc<Tool>| {
            other.get(tool.name()).is_some_and(|twin| twin.definition == tool.definition)
        };
        self.tools.len() == other.tools.len() && self.tools.iter().all(is_in_other)
    }
}
