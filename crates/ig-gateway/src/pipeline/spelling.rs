//! Turns a tool's portable name back into its dotted one, before any stage sees the call.

use futures_util::stream::{FuturesUnordered, StreamExt};
use ig_core::ErrorCode;
use ig_mcp::{CallKind, ClientMessage};

use super::capability;
use crate::caller::{Caller, Evidence};
use crate::trace::{Stage, Trace};
use crate::upstream::{ToolServer, Upstreams, is_hashed};
use crate::verdict::Denial;

/// What is known of the tool's name in a request.
pub(crate) enum Spelling<'a> {
    /// The request names no tool, or has its dotted name.
    AsSent,
    /// It has a portable name. This is the dotted one.
    Portable(String),
    /// It has this hashed name, which no server has listed yet.
    Unknown(&'a str),
}

impl<'a> Spelling<'a> {
    /// Resolves the name without contacting a server, and puts the dotted name in the audit record.
    pub(crate) fn of(
        upstreams: &Upstreams,
        message: &'a ClientMessage<'_>,
        evidence: &Evidence<'_>,
        trace: &mut Trace<'_>,
    ) -> Self {
        let Some(call) = message.call().filter(|call| call.kind == CallKind::Tool) else {
            return Self::AsSent;
        };
        let name = call.target.as_str();
        let mut servers = upstreams.servers().iter();
        let only = upstreams.only();
        if is_hashed(name) {
            // `/v1/mcp` lists a lone server's names as they are, even those that look hashed.
            let has_it = |server: &ToolServer| server.offer().catalog.get(name).is_some();
            if evidence.client.is_none() && only.is_some_and(has_it) {
                return Self::AsSent;
            }
            return match servers.find_map(|server| unhashed(server, name)) {
                Some(dotted) => Self::Portable(recorded(dotted, trace)),
                None => Self::Unknown(name),
            };
        }
        if only.is_some() {
            return Self::AsSent;
        }
        let dotted_in = |it: &ToolServer| Some(it.naming.outer(it.naming.tool_in(name)?));
        match servers.find_map(dotted_in) {
            Some(dotted) => Self::Portable(recorded(dotted, trace)),
            None => Self::AsSent,
        }
    }

    /// Returns the dotted name, unless the call was sent with that.
    pub(crate) async fn respelled(
        self,
        upstreams: &Upstreams,
        caller: &Caller<'_>,
        evidence: &Evidence<'_>,
        trace: &mut Trace<'_>,
    ) -> Result<Option<String>, Denial> {
        match self {
            Self::AsSent => Ok(None),
            Self::Portable(dotted) => Ok(Some(dotted)),
            Self::Unknown(name) => {
                Box::pin(look_up(upstreams, name, caller, evidence, trace)).await.map(Some)
            }
        }
    }
}

/// Has the servers list their tools, to find the one with this hashed name. The caller may have got
/// the name before a restart, or from another replica.
async fn look_up(
    upstreams: &Upstreams,
    name: &str,
    caller: &Caller<'_>,
    evidence: &Evidence<'_>,
    trace: &mut Trace<'_>,
) -> Result<String, Denial> {
    capability::check_without_tool(caller)?;
    // A person's own servers could not be consulted before the caller was known.
    if let Some(dotted) = upstreams.servers().iter().find_map(|server| unhashed(server, name)) {
        return Ok(recorded(dotted, trace));
    }
    let user = evidence.user(caller.owner());
    let servers = upstreams.servers().iter();
    let mut lists: FuturesUnordered<_> = servers
        .filter(|server| server.naming.may_own(name))
        .map(|server| async move { server.refresh_before_call(user).await.map(|()| server) })
        .collect();

    trace.enter(Stage::Route);
    let mut denial = Denial::refused(
        ErrorCode::InvalidParams,
        "no tool has this name; use a name from tools/list",
    );
    while let Some(listed) = lists.next().await {
        match listed.map(|server| unhashed(server, name)) {
            Ok(Some(dotted)) => return Ok(recorded(dotted, trace)),
            Ok(None) => {}
            Err(error) => denial = Denial::Upstream(error),
        }
    }
    Err(denial)
}

fn unhashed(server: &ToolServer, name: &str) -> Option<String> {
    server.offer().hashed_names.get(name).cloned()
}

fn recorded(dotted: String, trace: &mut Trace<'_>) -> String {
    trace.event.tool.clone_from(&dotted);
    dotted
}
