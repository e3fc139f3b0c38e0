//! What every stage is given.

use std::sync::Arc;

use ig_mcp::CallKind;
use ig_mcp::client::Owner;

use crate::caller::{Caller, Evidence};
use crate::controls::{Controls, Rule};
use crate::request::ToolCall;
use crate::request_state::{Progress, RequestState};
use crate::upstream::{Tool, ToolServer};

/// A tool call, and all that is known of it before any stage has judged it.
#[derive(Clone)]
pub(crate) struct Call<'a> {
    pub(crate) controls: &'a Controls,
    pub(crate) evidence: &'a Evidence<'a>,
    pub(crate) caller: &'a Caller<'a>,
    pub(crate) request: &'a ToolCall<'a>,
    pub(crate) rule: Rule<'a>,
    /// The server that its name points to, if there is one.
    pub(crate) server: Option<&'a ToolServer>,
    /// Set if this request continues a call that has already been charged.
    pub(crate) request_state: Option<RequestState>,
}

impl Call<'_> {
    /// The progress of the call's earlier requests. It is `None` for a new call.
    pub(crate) fn progress(&self) -> Option<&Progress> {
        self.request_state.as_ref().map(|state| &state.progress)
    }

    /// The tool as its server lists it.
    pub(crate) fn tool(&self) -> Option<Arc<Tool>> {
        let server = self.server.filter(|_| self.request.kind == CallKind::Tool)?;
        let name = server.naming.inner(self.request.name)?;
        server.offer().catalog.get(name).cloned()
    }

    /// Whose session with the tool server it uses.
    pub(crate) fn user(&self) -> Option<Owner> {
        self.evidence.user(self.caller.owner())
    }
}
