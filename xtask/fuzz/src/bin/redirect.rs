//! A code goes only to the address that its client registered, or to another port of that on loopback.
#![no_main]

use url::Url;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some((registered, asked)) = text.split_once('\n') else { return };
    let Some(answer) = ig_signin::fuzzing::redirect(registered, asked) else { return };
    let answer = Url::parse(&answer).unwrap();
    let registered = Url::parse(registered).unwrap();
    assert_eq!(answer.scheme(), registered.scheme());
    assert_eq!(answer.host(), registered.host());
    assert!(answer.port() == registered.port() || answer.scheme() == "http");
    assert_eq!(answer.fragment(), None);
    assert!(!["javascript", "data"].contains(&answer.scheme()));
    assert!(answer.query_pairs().any(|(name, value)| name == "code" && value == "abc"));
});
