//! The scopes that an engine has in memory.

use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use super::{SWEEP_INTERVAL, Scope, Vault};

#[derive(Default)]
pub(crate) struct LoadedScopes(Mutex<Table>);

#[derive(Default)]
struct Table {
    by_name: HashMap<Arc<str>, Arc<Scope>>,
    next_sweep: i64,
    /// How many scopes there may be before the idle ones are counted again.
    next_trim: usize,
}

/// Scopes that were unloaded. Wiping them takes a while, so it is left until the table is unlocked.
type Unloaded = Vec<Arc<Scope>>;

impl LoadedScopes {
    /// The scope of this name. If it was not in memory, it has yet to be read from the store.
    pub(crate) fn get(&self, vault: &Arc<Vault>, name: &str) -> Arc<Scope> {
        let now = (vault.clock)();
        let mut unloaded = Unloaded::new();
        let mut table = self.table();
        if table.next_sweep <= now {
            unloaded.extend(table.sweep(now));
        }
        if let Some(scope) = table.by_name.get(name) {
            return Arc::clone(scope);
        }
        if table.by_name.len() >= table.next_trim.max(vault.max_idle_scopes) {
            unloaded.extend(table.trim(vault.max_idle_scopes));
        }
        let scope = Arc::new(Scope::new(Arc::clone(vault), name, now));
        table.by_name.insert(Arc::clone(&scope.name), Arc::clone(&scope));
        scope
    }

    /// Unloads the scopes that have been idle for too long.
    pub(crate) fn sweep(&self, now: i64) {
        let _unloaded = self.table().sweep(now);
    }

    pub(crate) fn clear(&self) {
        let _unloaded = mem::take(&mut *self.table());
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Table {
    fn sweep(&mut self, now: i64) -> Unloaded {
        self.next_sweep = now.saturating_add(SWEEP_INTERVAL);
        self.next_trim = 0;
        let idle = self.by_name.extract_if(|_, scope| {
            scope.expire();
            !has_session(scope) && scope.is_idle(now)
        });
        idle.map(|(_, scope)| scope).collect()
    }

    /// Unloads the idle scopes that are cheap to reload, except the `kept` most recently used.
    fn trim(&mut self, kept: usize) -> Unloaded {
        let idle = self.by_name.values().filter(|scope| !has_session(scope));
        let mut cheap: Vec<_> = idle
            .filter_map(|scope| Some((scope.last_use_if_cheap_to_reload()?, &scope.name)))
            .collect();
        cheap.sort_unstable_by_key(|(last_use, _)| *last_use);
        cheap.truncate(cheap.len().saturating_sub(kept));
        let names: Vec<_> = cheap.into_iter().map(|(_, name)| Arc::clone(name)).collect();
        let unloaded = names.iter().filter_map(|name| self.by_name.remove(name)).collect();
        // Wait until the table has grown by a quarter, which amortises the cost of this scan.
        self.next_trim = self.by_name.len() + self.by_name.len() / 4;
        unloaded
    }
}

fn has_session(scope: &Arc<Scope>) -> bool {
    Arc::strong_count(scope) > 1
}
