//! Keeps a value for each active person, and drops it after they have been idle.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::Instant;

use crate::lock::lock;

const IDLE_LIFE: Duration = Duration::from_mins(30);

pub(super) struct People<T>(Mutex<HashMap<String, Entry<T>>>);

struct Entry<T> {
    value: Arc<T>,
    used_at: Instant,
}

impl<T> People<T> {
    pub(super) fn new() -> Self {
        Self(Mutex::default())
    }

    /// The person's value, which `make` supplies if there is none.
    pub(super) fn get(&self, person: &str, make: impl FnOnce() -> T) -> Arc<T> {
        let used_at = Instant::now();
        let mut entries = lock(&self.0);
        let entry = entries.entry(person.into());
        let entry = entry.or_insert_with(|| Entry { value: Arc::new(make()), used_at });
        entry.used_at = used_at;
        Arc::clone(&entry.value)
    }

    /// Counts as a use of the person's value, if there is one.
    pub(super) fn keep(&self, person: &str) {
        if let Some(entry) = lock(&self.0).get_mut(person) {
            entry.used_at = Instant::now();
        }
    }

    pub(super) fn all(&self) -> Vec<Arc<T>> {
        lock(&self.0).values().map(|entry| Arc::clone(&entry.value)).collect()
    }

    /// Removes the values that nobody holds and that have not been asked for in a long time.
    pub(super) fn take_idle(&self) -> Vec<Arc<T>> {
        let is_idle = |entry: &Entry<T>| {
            entry.used_at.elapsed() > IDLE_LIFE && Arc::strong_count(&entry.value) == 1
        };
        let mut entries = lock(&self.0);
        entries.extract_if(|_, entry| is_idle(entry)).map(|(_, entry)| entry.value).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_value_stays_while_it_is_held_or_kept() {
        let people = People::new();
        let held = people.get("ada", || "Ada's");
        people.get("bo", || "Bo's");
        people.get("cy", || "Cy's");
        tokio::time::advance(IDLE_LIFE * 2).await;
        people.keep("bo");
        assert_eq!(people.take_idle(), [Arc::new("Cy's")]);
        drop(held);
        assert_eq!(people.take_idle(), [Arc::new("Ada's")]);
        assert_eq!(*people.get("bo", || "new"), "Bo's");
    }
}
