//! No client's file or `envFile` causes a panic, and no error about one quotes a value.
#![no_main]

use ig_gateway::fuzzing;

const SECRET: &str = "made-up-secret";

libfuzzer_sys::fuzz_target!(|text: &str| {
    fuzzing::desktop_file(text);
    if let Err(problem) = fuzzing::env_file(&format!("{text}={SECRET}")) {
        assert!(!problem.contains(SECRET));
    }
});
