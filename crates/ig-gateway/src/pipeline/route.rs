//! Which server a request is for, and whether its tool is offered.

use ig_core::ErrorCode::{Forbidden, InvalidParams};
use ig_mcp::{CallKind, Fields, ProtocolError};

use super::call::Call;
use crate::request::ToolCall;
use crate::upstream::{Naming, ToolServer, Upstreams, is_reserved};
use crate::verdict::{Denial, Remedy};

const LEFT_OUT: &str = "the tool is left out by its server's include_tools or exclude_tools; \
                        choose another from tools/list";
const UNLISTED: &str = "the server lists no such tool; use a name from tools/list. Unlisted names \
                        are forwarded only to a server that has trust_new_tools and does not list \
                        its tools";

/// Proof that the server is known, and will resolve the name to the tool that was checked.
pub(crate) struct Routed<'a> {
    server: &'a ToolServer,
    /// As the server names it. `None` for a resource or a prompt.
    tool: Option<&'a str>,
}

impl<'a> Routed<'a> {
    pub(crate) fn server(&self) -> &'a ToolServer {
        self.server
    }

    pub(crate) fn tool(&self) -> Option<&'a str> {
        self.tool
    }

    /// Refuses a tool that is left out, withheld or not listed.
    pub(crate) async fn check_pin(&self) -> Result<(), Denial> {
        let Some(name) = self.tool else { return Ok(()) };
        let mut offer = self.server.offer();
        if offer.catalog.get(name).is_some_and(|tool| tool.withheld.is_some()) {
            // Another process may have accepted it.
            Box::pin(self.server.check_pins_again()).await?;
            offer = self.server.offer();
        }
        match offer.catalog.get(name) {
            Some(tool) if tool.is_left_out => {
                let remedy = Remedy::new("change the server's include_tools or exclude_tools");
                Err(Denial::refused(Forbidden, LEFT_OUT).with_remedy(remedy))
            }
            Some(tool) => match tool.withheld {
                Some(why) => {
                    let remedy = Remedy::new(
                        "review it with `igctl tools diff`, then run `igctl tools accept`",
                    );
                    Err(Denial::refused(Forbidden, why.reason()).with_remedy(remedy))
                }
                None => Ok(()),
            },
            None if offer.allows_unlisted => Ok(()),
            None => Err(Denial::refused(InvalidParams, UNLISTED)),
        }
    }
}

pub(super) async fn check<'a>(call: &Call<'a>, allow_roots: bool) -> Result<Routed<'a>, Denial> {
    let server = call.server.ok_or_else(no_server)?;
    let request = call.request;
    if !allow_roots && gives_roots(request) {
        let reason = "the gateway does not pass a client's roots (its folders) to servers; the \
                      operator can set allow_roots";
        return Err(
            Denial::refused(Forbidden, reason).with_remedy(Remedy::new("set allow_roots = true"))
        );
    }
    let tool = server.naming.inner(request.name).filter(|_| request.kind == CallKind::Tool);
    let routed = Routed { server, tool };
    let Some(tool) = tool else { return Ok(routed) };
    if is_reserved(tool) || tool.is_empty() || tool.trim() != tool {
        let reason = format_args!("{:?} is not a tool", request.name);
        return Err(Denial::refused(InvalidParams, reason));
    }
    let mut offer = server.offer();
    if offer.catalog.get(tool).is_none() && !offer.allows_unlisted {
        // The server may still be starting, or may have added the tool without a notification.
        Box::pin(server.refresh_before_call(call.user())).await?;
        offer = server.offer();
    }
    // A server that ignores case would run a tool whose real name was never checked.
    if let Some(listed) = offer.catalog.other_spelling(tool) {
        let reason = format_args!("the tool server spells {tool:?} as {listed:?}");
        return Err(Denial::refused(InvalidParams, reason));
    }
    routed.check_pin().await?;
    if let Some(headers) = call.evidence.mirrors
        && let Some(tool) = offer.catalog.get(tool)
        && let Some(header) = tool.listed.mismatched_header(&request.arguments.as_object(), headers)
    {
        return Err(ProtocolError::HeaderMismatch(header.to_string()).into());
    }
    Ok(routed)
}

fn gives_roots(request: &ToolCall<'_>) -> bool {
    let Some(answers) = request.input_responses else { return false };
    let has_roots = |answer: Fields<'_>| answer.get("roots").is_some();
    answers.fields().iter().any(|(_, answer)| Fields::parse(answer.text()).is_ok_and(has_roots))
}

pub(crate) fn server_of_tool<'a>(upstreams: &'a Upstreams, name: &str) -> Option<&'a ToolServer> {
    upstreams.servers().iter().find(|server| server.naming.inner(name).is_some())
}

pub(crate) fn server_of_target<'a>(
    upstreams: &'a Upstreams,
    kind: CallKind,
    target: &str,
) -> Result<&'a ToolServer, Denial> {
    let mut servers = upstreams.servers().iter();
    servers
        .find(|server| inner_target(&server.naming, kind, target).is_some())
        .ok_or_else(no_server)
}

/// A resource's URI or a prompt's name, as its server knows it.
pub(crate) fn inner_target<'a>(
    naming: &Naming,
    kind: CallKind,
    target: &'a str,
) -> Option<&'a str> {
    if kind.is_of_resource() { naming.inner_uri(target) } else { naming.inner(target) }
}

fn no_server() -> Denial {
    Denial::refused(
        InvalidParams,
        "the name does not start with a server's name; use it exactly as the gateway lists it",
    )
}
