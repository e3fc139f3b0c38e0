//! Learns what a server offers, and tells the observer.
//!
//! Each entry has a list of its own, since a caller's calls may change what its session lists.

use std::mem;
use std::sync::{Arc, Mutex};

use super::assignments::Assignments;
use super::entry::Entry;
use crate::client::error::UpstreamError;
use crate::client::observer::Discovered;
use crate::client::options::Options;
use crate::client::pages::all_pages;
use crate::client::server_info::ServerInfo;
use crate::client::session::Session;
use crate::client::tool::ToolList;
use crate::lock::lock;
use crate::method::{Listing, Method};

#[derive(Default)]
pub(super) struct Discovery {
    /// `None` until the server has first answered, and the observer has accepted its tools.
    info: Mutex<Option<Arc<ServerInfo>>>,
    /// Locked while a list is reported, so that an older one cannot replace a newer one.
    reporting: tokio::sync::Mutex<()>,
}

/// A list of tools that a session has just given.
pub(super) struct FreshList {
    info: Arc<ServerInfo>,
    pub(super) tools: Arc<ToolList>,
    /// Whether it was asked for because the server said that its tools had changed.
    pub(super) was_announced: bool,
}

impl FreshList {
    pub(super) async fn fetch(session: &Session, options: &Options) -> Result<Self, UpstreamError> {
        let page = |params| session.ask(Method::ListTools, params);
        let definitions = match all_pages(Listing::Tools, options.max_reply_bytes, page).await? {
            Ok(definitions) => definitions,
            Err(_) if !session.info().has("tools") => Vec::new(),
            Err(error) => {
                let problem = format!("tools/list failed: {}", options.quote(&error));
                return Err(UpstreamError::Unavailable(problem));
            }
        };
        let tools = ToolList::read(definitions, session.mirrors_arguments());
        Ok(Self { info: Arc::clone(session.info()), tools: tools.into(), was_announced: false })
    }
}

impl Discovery {
    pub(super) fn info(&self) -> Option<Arc<ServerInfo>> {
        lock(&self.info).clone()
    }

    pub(super) fn has_answered(&self) -> bool {
        lock(&self.info).is_some()
    }

    /// Makes `list` that of `entry`, and tells the observer what all entries now have.
    pub(super) async fn report(
        &self,
        list: FreshList,
        entry: &Entry,
        assignments: &Mutex<Assignments>,
        options: &Options,
    ) -> Result<(), UpstreamError> {
        let _reporting = self.reporting.lock().await;
        let before = mem::replace(&mut *lock(&entry.tools), Arc::clone(&list.tools));
        let has_changed = list.was_announced || !before.is_like(&list.tools);

        let mut lists = vec![Arc::clone(&list.tools)];
        lists.extend(lock(assignments).all().iter().map(|entry| entry.listed_tools()));
        let all = ToolList::new(lists.iter().flat_map(|list| list.tools()).cloned());
        let discovered = Discovered {
            info: &list.info,
            tools: all.tools(),
            faults: list.tools.faults(),
            has_changed,
        };
        options.observer.discovered(discovered).await?;
        *lock(&self.info) = Some(list.info);
        Ok(())
    }
}
