//! A protected request is still JSON, and no answer's stream depends on where its bytes are cut.
#![no_main]

use ig_models::{Api, Conversation};
use ig_privacy::{Privacy, RestoreOptions};
use pollster::block_on;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let session = Privacy::builder().key(fuzz::key()).build().unwrap().session("chat");
    session.protect_sync("ines@fernmail.net").unwrap();
    let conversation = Conversation::new(session).for_tools(|_| Some(RestoreOptions::trusted()));
    let is_json = |text: &str| matches!(fuzz::second_opinion(text.as_bytes()), Some(Ok(_)));

    for api in [Api::ChatCompletions, Api::Responses, Api::Messages] {
        if let Ok(mut exchange) = block_on(conversation.protect(api, text)) {
            assert!(!is_json(text) || is_json(&exchange.request), "{}", exchange.request);
            if let Ok(answer) = block_on(exchange.answer.restore(text)) {
                assert!(!is_json(text) || is_json(&answer), "{answer}");
            }
        }
        let streamed = |piece_len| {
            let mut answer = block_on(conversation.protect(api, "{}")).unwrap().answer;
            let mut out = String::new();
            let mut pieces = text.as_bytes().chunks(piece_len);
            let _ = pieces.try_for_each(|piece| block_on(answer.push(piece, &mut out)));
            out
        };
        // The first reading may teach the scope the values in an error.
        streamed(usize::MAX);
        assert_eq!(streamed(1 + text.len() % 11), streamed(usize::MAX));
    }
});
