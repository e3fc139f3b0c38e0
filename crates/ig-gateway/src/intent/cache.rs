//! Remembers an extractor's answers, since an agent sends one prompt with many calls.

use std::convert::Infallible;
use std::{error::Error, sync::Arc, time::Duration};

use ig_core::crypto::{OUTPUT_LEN, sha256};
use ig_gate_traits::{Intent, IntentExtractor, IntentQuery, PluginError, async_trait};
use quick_cache::{Weighter, sync::Cache};
use tokio::{sync::OnceCell, time::Instant};

use super::config::IntentConfig;

/// The approximate size of an entry, not counting its text.
const ENTRY_BYTES: usize = 256;

pub(super) struct CachedExtractor {
    extractor: Arc<dyn IntentExtractor>,
    entries: Cache<CacheKey, CacheEntry, ByWeight>,
    ttl: Duration,
    /// The least weight of an entry. It is chosen so that the limit on bytes also enforces the
    /// limit on the number of entries.
    min_weight: usize,
}

type CacheKey = [u8; OUTPUT_LEN];

#[derive(Clone)]
struct CacheEntry {
    /// Empty while the extractor is running. Waiting callers share its result even if it is a
    /// failure, or each would have to wait out the timeouts of those ahead of it.
    answer: Arc<OnceCell<Extraction>>,
    weight: usize,
}

struct Extraction {
    outcome: Result<Intent, Arc<dyn Error + Send + Sync>>,
    given_at: Instant,
}

impl CachedExtractor {
    pub(super) fn new(extractor: Arc<dyn IntentExtractor>, config: &IntentConfig) -> Self {
        let too_many = config.cache_entries.saturating_add(1);
        let min_weight = (config.cache_bytes / too_many + 1).max(ENTRY_BYTES);
        let most_entries = (config.cache_bytes / min_weight).max(1);
        let entries = Cache::with_weighter(most_entries, config.cache_bytes as u64, ByWeight);
        Self { extractor, entries, ttl: Duration::from_millis(config.cache_ttl_ms), min_weight }
    }

    /// The cell with a fresh answer, or with one on its way, or else a new one.
    fn cell(&self, key: &CacheKey) -> Arc<OnceCell<Extraction>> {
        let is_usable = |entry: &CacheEntry| {
            entry
                .answer
                .get()
                .is_none_or(|answer| answer.outcome.is_ok() && answer.given_at.elapsed() < self.ttl)
        };
        if let Some(entry) = self.entries.get(key).filter(is_usable) {
            return entry.answer;
        }
        self.entries.remove_if(key, |entry| !is_usable(entry));
        let empty =
            || Ok::<_, Infallible>(CacheEntry { answer: Arc::default(), weight: self.min_weight });
        let Ok(entry) = self.entries.get_or_insert_with(key, empty);
        entry.answer
    }
}

#[async_trait]
impl IntentExtractor for CachedExtractor {
    async fn extract(&self, query: IntentQuery<'_>) -> Result<Intent, PluginError> {
        let key = key(query);
        let cell = self.cell(&key);
        let ask = || async {
            let outcome = self.extractor.extract(query).await.map_err(Arc::from);
            if let Ok(intent) = &outcome {
                let weight = bytes_in(intent).max(self.min_weight);
                self.entries.insert(key, CacheEntry { answer: Arc::clone(&cell), weight });
            } else {
                self.entries.remove_if(&key, |entry| Arc::ptr_eq(&entry.answer, &cell));
            }
            Extraction { outcome, given_at: Instant::now() }
        };
        Ok(cell.get_or_init(ask).await.outcome.clone()?)
    }
}

/// Each part is hashed separately, so that the boundaries between the parts are unambiguous.
fn key(query: IntentQuery<'_>) -> CacheKey {
    let parts = [query.tenant, query.agent, query.prompt].map(|part| sha256(part.as_bytes()));
    sha256(parts.as_flattened())
}

fn bytes_in(intent: &Intent) -> usize {
    let texts = intent.allowed_tools.iter().chain(&intent.forbidden_tools).chain([&intent.summary]);
    ENTRY_BYTES + texts.map(|text| size_of::<String>() + text.capacity()).sum::<usize>()
}

#[derive(Clone)]
struct ByWeight;

impl Weighter<CacheKey, CacheEntry> for ByWeight {
    fn weight(&self, _: &CacheKey, entry: &CacheEntry) -> u64 {
        entry.weight as u64
    }
}
