//! Maps the tool names that a client shows to a model back to the gateway's names.

use std::collections::HashMap;
use std::sync::{PoisonError, RwLock};

use ig_core::tool_name;

/// Maps each name that was given out to the gateway's name. A name never changes its meaning.
#[derive(Default)]
pub(crate) struct ModelNames(RwLock<HashMap<String, String>>);

impl ModelNames {
    /// Returns a name for model APIs that means `gateway_name` and no other tool.
    pub(crate) fn assign(&self, gateway_name: &str) -> String {
        let mut names = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let mut name = portable(gateway_name);
        // A server may list both `a.b` and `a__b`.
        if names.get(&name).is_some_and(|owner| owner != gateway_name) {
            name = tool_name::hashed(None, gateway_name);
        }
        names.insert(name.clone(), gateway_name.into());
        name
    }

    /// Returns the gateway's name for the tool that was given `name`, if the two differ.
    pub(crate) fn gateway_name(&self, name: &str) -> Option<String> {
        let names = self.0.read().unwrap_or_else(PoisonError::into_inner);
        names.get(name).filter(|gateway_name| *gateway_name != name).cloned()
    }
}

/// The name that `igctl` shows an MCP client for `server.tool`.
pub(crate) fn portable(gateway_name: &str) -> String {
    match gateway_name.split_once('.') {
        Some((server, tool)) => tool_name::portable(Some(server), tool),
        None => tool_name::portable(None, gateway_name),
    }
}
