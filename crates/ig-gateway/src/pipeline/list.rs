//! One page of the server's tools, without those that the caller cannot call.

use std::borrow::Cow;

use ig_core::canonical_json;

use super::rewrite::{relay, with_member};
use super::{Caller, Pipeline, capability, ladder};
use crate::UpstreamError;
use crate::controls::Controls;
use crate::privacy::admitting_placeholders;
use crate::upstream::{Tool, ToolPage};
use crate::verdict::{Answer, Verdict};

pub(super) async fn tools(
    pipeline: &Pipeline,
    controls: &Controls,
    caller: &Caller<'_>,
    cursor: Option<&str>,
) -> Verdict {
    let result = match pipeline.upstream.list_tools(cursor).await? {
        Ok(result) => result,
        Err(error) => return Ok(relay(error.get())),
    };
    let token_allows = capability::tool_filter(caller);
    let mut tools = ToolPage::read(&result)?.tools;
    pipeline.upstream.learn(&tools);
    tools.retain(|Tool { name, .. }| {
        let rule = controls.rules.of(name);
        ladder::admits(controls, &rule, caller).is_ok() && token_allows(name, &rule)
    });
    let definitions: Result<Vec<_>, _> =
        tools.iter().map(|tool| definition(controls, tool)).collect();
    let mut list = String::new();
    canonical_json::write_array(&mut list, definitions?, |out, definition| {
        out.push_str(&definition)
    });
    Ok(Answer::Result(with_member(result.get(), "tools", &list)?))
}

fn definition<'a>(controls: &Controls, tool: &Tool<'a>) -> Result<Cow<'a, str>, UpstreamError> {
    let definition = tool.definition.get();
    match controls.veil.as_ref().and(tool.output_schema.as_ref()).and_then(admitting_placeholders) {
        Some(schema) => {
            with_member(definition, "outputSchema", &schema.to_string()).map(Cow::Owned)
        }
        None => Ok(definition.into()),
    }
}
