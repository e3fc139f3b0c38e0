use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::future::{FutureExt, join_all};
use ig_gate_traits::{Intent, IntentExtractor, IntentQuery, PluginError, async_trait};

use crate::harness::{ask, config};

/// Counts its questions, takes a second over each, and fails on the prompt `fail`.
#[derive(Default)]
struct Counter(AtomicUsize);

#[async_trait]
impl IntentExtractor for Counter {
    async fn extract(&self, query: IntentQuery<'_>) -> Result<Intent, PluginError> {
        self.0.fetch_add(1, Ordering::Relaxed);
        tokio::time::sleep(Duration::from_secs(1)).await;
        match query.prompt {
            "fail" => Err("down".into()),
            prompt => Ok(Intent { summary: prompt.into(), ..Intent::default() }),
        }
    }
}

/// The cache, and how many questions have passed it since the last look.
fn cache(settings: &str) -> (Arc<dyn IntentExtractor>, impl Fn() -> usize + use<>) {
    let counter = Arc::new(Counter::default());
    (config(settings).cached(counter.clone()), move || counter.0.swap(0, Ordering::Relaxed))
}

#[tokio::test(start_paused = true)]
async fn answers_are_kept_by_tenant_agent_and_prompt() {
    let (cache, asked) = cache("");
    let keys =
        [["a", "b", "c"], ["x", "b", "c"], ["a", "x", "c"], ["a", "b", "x"], ["ab", "", "c"]];
    for expected in [keys.len(), 0] {
        for [tenant, agent, prompt] in keys {
            let intent = cache.extract(IntentQuery { prompt, tenant, agent, tools: &[] }).await;
            assert_eq!(intent.unwrap().summary, prompt);
        }
        assert_eq!(asked(), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn answers_expire_however_often_they_are_used() {
    let (cache, asked) = cache("cache_ttl_ms = 10000");
    for expected in [1, 0, 1] {
        ask(&*cache, "hello").await.unwrap();
        assert_eq!(asked(), expected);
        tokio::time::advance(Duration::from_secs(6)).await;
    }
}

#[tokio::test(start_paused = true)]
async fn callers_at_one_time_share_a_request_but_a_failure_is_not_kept() {
    let (cache, asked) = cache("");
    for (prompt, expected) in [("hello", 1), ("hello", 0), ("fail", 1), ("fail", 1)] {
        let answers = join_all((0..20).map(|_| ask(&*cache, prompt))).await;
        assert!(answers.iter().all(|answer| answer.is_err() == (prompt == "fail")));
        assert_eq!(asked(), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_caller_that_gives_up_does_not_strand_the_others() {
    let (cache, _) = cache("");
    let (mut first, mut second) = (ask(&*cache, "hi").boxed(), ask(&*cache, "hi").boxed());
    assert!((&mut first).now_or_never().is_none() && (&mut second).now_or_never().is_none());
    drop(first);
    assert_eq!(second.await.unwrap().summary, "hi");
}

#[tokio::test(start_paused = true)]
async fn entries_and_bytes_are_bounded() {
    for (settings, kept) in [
        ("cache_entries = 1", 0..=1),
        ("cache_entries = 10", 0..=10),
        ("cache_bytes = 100000", 0..=10),
        ("cache_ttl_ms = 0", 0..=0),
        ("", 100..=100),
    ] {
        let (cache, asked) = cache(settings);
        let prompts: Vec<_> = (0..100).map(|n| format!("{n:10000}")).collect();
        for prompt in prompts.iter().chain(prompts.iter().rev()) {
            ask(&*cache, prompt).await.unwrap();
        }
        let hits = 200 - asked();
        assert!(kept.contains(&hits), "{settings}: {hits}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_smallest_cache_still_keeps_an_answer() {
    let (cache, asked) = cache("cache_entries = 1");
    for _ in 0..2 {
        ask(&*cache, "hello").await.unwrap();
    }
    assert_eq!(asked(), 1);
}
