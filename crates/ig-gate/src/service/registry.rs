//! The registry of mounted bindings.

use std::fmt;
use std::sync::{Arc, PoisonError, RwLock};

use foldhash::HashMap;
use ig_gate_traits::LiveBinding;

/// The host's side of the live bindings. Clones share them.
///
/// When several have one tag, calls go to the one that was mounted first.
///
/// ```
/// use ig_gate::{AgentService, BindingRegistry, LiveBinding};
///
/// # fn run(cart: impl LiveBinding + 'static) {
/// let registry = BindingRegistry::default();
/// let builder = AgentService::builder(registry.view());
/// let mounted = registry.mount(cart);
/// assert!(registry.dispose(mounted));
/// # }
/// ```
#[derive(Clone, Debug, Default)]
pub struct BindingRegistry(RegistryView);

/// A read-only view of a [`BindingRegistry`], which reflects every change to it.
#[derive(Clone, Default)]
pub struct RegistryView(Arc<RwLock<Mounted>>);

/// Names one mounted binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RootId(u64);

type Instance = (RootId, Arc<dyn LiveBinding>);

#[derive(Default)]
struct Mounted {
    by_tag: HashMap<String, Vec<Instance>>,
    last_id: u64,
}

impl BindingRegistry {
    /// Makes `binding` callable, as far as the service's metadata advertises it.
    pub fn mount(&self, binding: impl LiveBinding + 'static) -> RootId {
        let tag = binding.tag().into();
        let mut mounted = self.0.0.write().unwrap_or_else(PoisonError::into_inner);
        mounted.last_id += 1;
        let id = RootId(mounted.last_id);
        mounted.by_tag.entry(tag).or_default().push((id, Arc::new(binding)));
        id
    }

    /// Removes a binding, and says whether it was mounted. Calls under way finish.
    pub fn dispose(&self, id: RootId) -> bool {
        let mut mounted = self.0.0.write().unwrap_or_else(PoisonError::into_inner);
        let mut lists = mounted.by_tag.values_mut();
        let removed = lists.find_map(|list| list.extract_if(.., |(it, _)| *it == id).next());
        mounted.by_tag.retain(|_, list| !list.is_empty());
        // Release the lock first, because the binding's `Drop` may use the registry.
        drop(mounted);
        removed.is_some()
    }

    /// A read-only view, for [`AgentService::builder`](crate::AgentService::builder).
    pub fn view(&self) -> RegistryView {
        self.0.clone()
    }
}

impl RegistryView {
    pub(super) fn get(&self, tag: &str) -> Option<Arc<dyn LiveBinding>> {
        let mounted = self.0.read().unwrap_or_else(PoisonError::into_inner);
        mounted.by_tag.get(tag)?.first().map(|(_, binding)| Arc::clone(binding))
    }
}

impl fmt::Debug for RegistryView {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RegistryView").finish_non_exhaustive()
    }
}
