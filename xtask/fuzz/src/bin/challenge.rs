//! Any `WWW-Authenticate` can be read, and a quoted value never becomes a parameter of its own.
#![no_main]

use ig_oauth::Challenge;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for scope in Challenge::parse(text).scopes {
        assert!(!scope.is_empty() && !scope.contains(char::is_whitespace));
    }
    let quoted = text.replace('\\', r"\\").replace('"', "\\\"");
    let challenge = Challenge::parse(&format!("Bearer resource_metadata=\"{quoted}\""));
    assert_eq!(challenge.resource_metadata.as_deref(), Some(text));
    assert!(challenge.scopes.is_empty() && !challenge.lacks_scope);
});
