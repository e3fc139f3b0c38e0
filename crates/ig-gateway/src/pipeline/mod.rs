//! The one way from a request to a verdict.
//!
//! Each stage takes the proof that the stage before it returned, and only its own file can build
//! its proof. The tool server's `call_tool` takes the last of them, so a call that skips a stage
//! does not compile. A new stage is a new file and a new link in [`Pipeline::call_tool`].

mod budget;
mod capability;
mod forward;
mod identity;
mod local;
mod provenance;

use std::time::Instant;

use ig_core::KeyRing;

use crate::request::{Method, ToolCall};
use crate::upstream::Upstream;
use crate::verdict::{Answer, Verdict};
use crate::{Limits, Stores};
pub(crate) use budget::Charged;
use identity::Caller;

pub(crate) struct Pipeline {
    pub(crate) keys: KeyRing,
    pub(crate) stores: Stores,
    pub(crate) limits: Limits,
    pub(crate) upstream: Upstream,
}

/// What the caller presents beside the request, as the transport found it.
pub(crate) struct Evidence<'a> {
    pub(crate) authorization: Option<&'a [u8]>,
    pub(crate) provenance: Option<&'a [u8]>,
    pub(crate) citation_mark: Option<&'a [u8]>,
}

impl Pipeline {
    pub(crate) async fn handle(&self, method: Method<'_>, evidence: &Evidence<'_>) -> Verdict {
        let started = Instant::now();
        let caller = identity::establish(self, evidence).await?;
        let without_tool = || capability::check_without_tool(&caller);
        match method {
            Method::CallTool(call) => self.call_tool(&caller, call, evidence, started).await,
            Method::ListTools { cursor } => {
                without_tool()?;
                forward::list_tools(self, &caller, cursor.as_deref()).await
            }
            Method::Initialize { protocol_version } => {
                without_tool().map(|()| local::initialize(protocol_version.as_deref()))
            }
            Method::Ping => without_tool().map(|()| Answer::Result("{}".into())),
            Method::Notification => without_tool().map(|()| Answer::Accepted),
        }
    }

    async fn call_tool(
        &self,
        caller: &Caller<'_>,
        call: ToolCall<'_>,
        evidence: &Evidence<'_>,
        started: Instant,
    ) -> Verdict {
        let permitted = capability::check(self, caller, call)?;
        let sourced = provenance::check(self, permitted, evidence)?;
        let charged = budget::charge(self, sourced).await?;
        forward::call_tool(self, charged, started).await
    }
}
