//! A request that the gateway accepts is the request that another parser sees.
#![no_main]

use ig_gateway::fuzzing;
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let (v1, standard) = (fuzzing::request(body, true), fuzzing::request(body, false));
    for (id, method, call) in [v1, standard].into_iter().flatten() {
        let Some(theirs) = fuzz::second_opinion(body).map(Result::unwrap) else { return };
        assert_eq!(serde_json::from_str::<Value>(&id).unwrap(), theirs["id"]);
        assert_eq!(method, theirs["method"].as_str().unwrap_or_default());
        assert_eq!(call.is_some(), method == "tools/call");
        if let Some((name, arguments)) = call {
            assert!(!name.contains(char::is_control));
            let params = &theirs["params"];
            assert_eq!(json!([name, arguments]), json!([params["name"], params["arguments"]]));
        }
    }
});
