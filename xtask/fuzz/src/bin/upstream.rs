//! A server's event stream reads the same in any chunks, and its messages as another parser reads
//! them.
#![no_main]

use ig_gateway::fuzzing;
use serde_json::{Value, json};

fn check_message(json: &[u8]) {
    match (fuzzing::server_message(json), fuzz::second_opinion(json)) {
        (Ok((key, content)), Some(Ok(theirs))) => {
            let expected = Some(&theirs[key]).filter(|it| it.is_object());
            let content: Value = serde_json::from_str(&content).unwrap();
            assert_eq!(content, expected.cloned().unwrap_or(json!({})));
        }
        (Err(error), _) => assert!(!error.contains(['"', '`']), "it quotes the message: {error}"),
        _ => {}
    }
}

libfuzzer_sys::fuzz_target!(|stream: &[u8]| {
    let read = |stream: &[u8], size: usize| {
        pollster::block_on(fuzzing::events(stream.chunks(size).map(Vec::from).collect()))
    };
    let whole = read(stream, usize::MAX);
    for size in [1, 2 + stream.len() % 13] {
        assert_eq!(read(stream, size), whole);
    }
    check_message(stream);
    whole.iter().for_each(|message| check_message(message.as_bytes()));

    // Any text that is sent as one event comes out as it went in.
    if let Ok(text) = str::from_utf8(stream)
        && !text.contains('\r')
        && !text.trim().is_empty()
    {
        let event = format!("data: {}\r\n\r\n", text.replace('\n', "\r\ndata: "));
        assert_eq!(read(event.as_bytes(), 7), [text]);
    }
});
