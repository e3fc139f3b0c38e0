//! The tools that a gateway offers.

use std::collections::HashSet;

use http::HeaderMap;
use ig_core::strict::{Object, null_as_default};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{Client, Error, GatewayError, model_names};

/// The most pages to fetch before a list is treated as endless. The Go gateway forwards a tool
/// server's pagination.
const MAX_PAGES: usize = 1000;

/// A tool, ready to offer to a model. It serializes as an MCP tool under its [`name`](Self::name).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tool {
    /// A name that model APIs accept, such as `crm__lookup`. It matches `^[a-zA-Z0-9_-]{1,64}$`,
    /// and the client that listed it accepts it in a [`ToolCall`](crate::ToolCall).
    pub name: String,
    /// The name that tokens, policies and the audit use, such as `crm.lookup`.
    #[serde(skip)]
    pub gateway_name: String,
    /// What it does. It may be empty.
    #[serde(default, deserialize_with = "null_as_default")]
    pub description: String,
    /// The JSON Schema of its arguments, which always describes an object.
    #[serde(rename = "inputSchema", default)]
    pub input_schema: Value,
    /// Every other field, such as `annotations` and `outputSchema`.
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

#[derive(Deserialize)]
struct Page {
    #[serde(deserialize_with = "null_as_default")]
    tools: Vec<Object<Tool>>,
    #[serde(rename = "nextCursor", default, deserialize_with = "null_as_default")]
    next_cursor: String,
}

impl Client {
    /// Lists the tools. `igctl` lists those that the token allows, and the Go gateway all.
    ///
    /// ```
    /// # use ig_client::{Client, ToolCall};
    /// # async fn run(client: Client) -> Result<(), ig_client::Error> {
    /// for tool in client.list_tools().await? {
    ///     println!("{}: {}", tool.name, tool.description);
    /// }
    /// // The name that the model picks goes straight into a call.
    /// client.tool_call(ToolCall::new("crm__lookup")).await?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// The gateway refused the credential, or gave no usable answer.
    pub async fn list_tools(&self) -> Result<Vec<Tool>, Error> {
        let mut tools = self.all_pages().await?;
        // A model API refuses a list that has one name twice.
        let mut seen = HashSet::new();
        tools.retain(|tool| seen.insert(tool.name.clone()));

        // Assign already portable names first, so that those tools keep their own names.
        for tool in tools.iter().filter(|tool| model_names::portable(&tool.name) == tool.name) {
            self.model_names.assign(&tool.name);
        }
        for tool in &mut tools {
            let name = self.model_names.assign(&tool.name);
            tool.gateway_name = std::mem::replace(&mut tool.name, name);
            tool.input_schema = schema_of_object(tool.input_schema.take());
        }
        Ok(tools)
    }

    async fn all_pages(&self) -> Result<Vec<Tool>, Error> {
        let mut tools = Vec::new();
        let mut params = json!({});
        for _ in 0..MAX_PAGES {
            let id = self.next_id();
            let body =
                json!({"jsonrpc": "2.0", "id": id, "method": "tools/list", "params": params});
            let page: Page = self.rpc(HeaderMap::new(), body.to_string()).await?;
            tools.extend(page.tools.into_iter().map(|Object(tool)| tool));
            if page.next_cursor.is_empty() {
                return Ok(tools);
            }
            params = json!({"cursor": page.next_cursor});
        }
        Err(GatewayError::Malformed(format!("the list has more than {MAX_PAGES} pages")).into())
    }
}

/// Forces the schema's type to `object`. Model APIs reject a whole request if any schema has
/// another type.
fn schema_of_object(schema: Value) -> Value {
    let mut members = match schema {
        Value::Object(members) => members,
        _ => Map::new(),
    };
    members.insert("type".into(), "object".into());
    members.into()
}
