//! Scopes that are large, busy or many.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{join, join_all};
use ig_privacy::{JsonText, RestoreOptions, Source};
use ig_store::SqliteStore;
use pollster::block_on;

use crate::harness::{Site, protect, restore};

fn addresses(numbers: impl Iterator<Item = usize>) -> String {
    numbers.map(|number| format!("u{number}@fernmail.net\n")).collect()
}

/// Its store reads a page at a time.
fn on_sqlite() -> (tempfile::TempDir, Site) {
    let folder = tempfile::tempdir().unwrap();
    let site = Site::with(Arc::new(SqliteStore::open(folder.path().join("vault.db")).unwrap()));
    (folder, site)
}

#[test]
fn a_large_input_is_stored_in_few_blocks_and_comes_back_after_a_restart() {
    let (_folder, site) = on_sqlite();
    let start = || site.default_builder().build().unwrap();
    let text = addresses((0..9000).chain(0..10));
    let safe = protect(&start().session("test"), &text);
    let placeholders: Vec<_> = safe.lines().collect();
    assert_eq!(placeholders[..10], placeholders[9000..]);
    // Only the first thousand have the short kind of id.
    assert_eq!([placeholders[999].len(), placeholders[1000].len()], [18, 24]);
    assert!(site.records("test").len() < 100);
    assert_eq!(restore(&block_on(start().open("test")).unwrap(), &safe), text);
}

#[test]
fn callers_that_load_a_scope_of_many_pages_together_each_see_all_of_it() {
    let (_folder, site) = on_sqlite();
    let text = addresses(1..=1200);
    protect(&site.open("test"), &text);

    let session = site.process().session("test");
    let trusted = RestoreOptions::trusted();
    let last = session.restore_latest("[EMAIL_1200]", &trusted);
    let (last, new) = block_on(join(last, session.protect("u1199@fernmail.net a@fernmail.net")));
    assert_eq!(last.unwrap(), "u1200@fernmail.net");
    assert_eq!(new.unwrap(), "[EMAIL_1199] [EMAIL_1201]");
    assert_eq!(session.summary().values.into_values().sum::<u64>(), 1201);
}

#[test]
fn no_number_is_given_again_after_a_scope_is_destroyed() {
    let site = Site::new();
    let passed_over: String = (2..40).map(|number| format!("[EMAIL_{number}] ")).collect();
    let text = format!("{passed_over}a@fernmail.net b@fernmail.net +44 20 7946 0321");
    assert!(protect(&site.open("test"), &text).ends_with("[EMAIL_1] [EMAIL_40] [PHONE_1]"));
    block_on(site.process().destroy("test")).unwrap();
    assert_eq!(protect(&site.open("test"), "c@fernmail.net"), "[EMAIL_41]");
}

#[test]
fn requests_that_share_a_write_keep_their_own_values_and_origins() {
    let site = Site::new();
    let start = || site.default_builder().build().unwrap();
    let session = start().session("test");
    let record = |number| format!(r#"{{"a":"all@fernmail.net","b":"u{number}@fernmail.net"}}"#);
    let results = block_on(join_all((0..20).map(|number| {
        let session = session.with_source(Source::new("shop", &format!("tool{number}")));
        async move { session.protect(&JsonText(&record(number))).await.unwrap() }
    })));
    assert_eq!(site.records("test").len(), 1);

    let session = block_on(start().open("test")).unwrap();
    for (number, safe) in results.iter().enumerate() {
        assert_eq!(restore(&session, safe), record(number));
        let [shared, own] = session.occurrences(&JsonText(safe)).unwrap().try_into().unwrap();
        assert_eq!(shared.origins().len(), 20);
        let tools: Vec<_> = own.origins().iter().map(|origin| origin.tool()).collect();
        assert_eq!(tools, [format!("tool{number}")]);
    }
}

#[test]
fn a_writer_that_leaves_strands_nobody() {
    let session = Site::new().open("test");
    let mut first = Box::pin(session.protect("a@fernmail.net"));
    let mut second = Box::pin(session.protect("b@fernmail.net"));
    assert!(first.as_mut().now_or_never().is_none());
    assert!(second.as_mut().now_or_never().is_none());
    drop(first);
    assert_eq!(block_on(second).unwrap(), "[EMAIL_1]");
}

#[test]
fn a_crowd_of_scopes_unloads_only_those_that_the_store_can_give_back() {
    let site = Site::new();
    let privacy = site.builder().max_idle_scopes(4).build().unwrap();
    let held = privacy.session("held");
    protect(&held, "a@fernmail.net");
    protect(&privacy.session("plain"), "a@fernmail.net");
    protect(&privacy.session("large"), &addresses(0..1001));
    protect(&privacy.session("blocked"), "a@fernmail.net password=tr0ub4dor");
    let with_secret = privacy.session("secret").with_source(Source::new("files", "read"));
    protect(&with_secret, "a@fernmail.net password=tr0ub4dor");
    drop(with_secret);
    for number in 0..50 {
        site.wait(1);
        protect(&privacy.session(&number.to_string()), "a@fernmail.net");
    }

    let is_loaded = |name| privacy.session(name).has_tokens("[EMAIL_1]");
    assert_eq!(["held", "large", "blocked", "secret", "49"].map(is_loaded), [true; 5]);
    assert!(!is_loaded("plain"));
    let again = protect(&privacy.session("plain"), "b@fernmail.net a@fernmail.net");
    assert_eq!(again, "[EMAIL_2] [EMAIL_1]");
}
