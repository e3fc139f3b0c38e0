//! The settings for restoring values in calls to the server that they came from.

use std::collections::BTreeMap;
use std::iter;

use crate::config::Config;

pub(crate) struct Returning {
    pub(crate) is_on: bool,
    /// Each server's `closed_world`, if it is set. The server of `[upstream]` has an empty name.
    closed_worlds: BTreeMap<String, bool>,
}

impl Returning {
    pub(super) fn new(config: &Config) -> Self {
        let unnamed = String::new();
        let servers = iter::once((&unnamed, &config.upstream)).chain(&config.servers);
        let closed_worlds = servers.filter_map(|(name, it)| Some((name.clone(), it.closed_world?)));
        Self { is_on: config.privacy.returning, closed_worlds: closed_worlds.collect() }
    }

    pub(crate) fn is_closed_world(&self, server: &str) -> Option<bool> {
        self.closed_worlds.get(server).copied()
    }
}
