//! A server's event stream reads the same in any chunks, and its messages as another parser reads
//! them.
#![no_main]

use std::convert::Infallible;

use ig_mcp::client::EventReader;
use ig_mcp::{Fields, Listing, MalformedMessage, RawObject, Reply, ServerMessage};
use serde_json::{Value, json};

/// The key and the content of a server's message, unless its method is unknown.
fn content(json: &[u8]) -> Result<Option<(&'static str, RawObject<'static>)>, MalformedMessage> {
    Ok(match ServerMessage::read(json)? {
        ServerMessage::Request { request, .. } => Some(("params", request.params)),
        ServerMessage::Notification(notification) => Some(("params", notification.params)),
        ServerMessage::UnknownRequest(_) | ServerMessage::UnknownNotification => None,
        ServerMessage::Response { reply, .. } => Some(match reply? {
            Reply::Result(result) => ("result", result),
            Reply::Error(error) => ("error", error.as_object().clone()),
        }),
    })
}

/// The messages of a stream that arrives in chunks of this size, up to its end or first error.
fn read(stream: &[u8], size: usize) -> Vec<String> {
    let chunks = stream.chunks(size).map(|chunk| Ok::<_, Infallible>(chunk.to_vec().into()));
    let mut events = EventReader::new(futures_util::stream::iter(Vec::from_iter(chunks)), 64 << 20);
    std::iter::from_fn(|| pollster::block_on(events.next()).ok()).collect()
}

fn check_message(json: &[u8]) {
    match (content(json), fuzz::second_opinion(json)) {
        (Ok(Some((key, content))), Some(Ok(theirs))) => {
            let expected = Some(&theirs[key]).filter(|it| it.is_object());
            let content: Value = serde_json::from_str(content.fields().to_object().text()).unwrap();
            assert_eq!(content, expected.cloned().unwrap_or(json!({})));
        }
        (Err(error), _) => {
            assert!(!error.to_string().contains(['"', '`']), "it quotes the message: {error}")
        }
        _ => {}
    }
}

/// A repaired definition is valid JSON, and needs no second repair.
fn check_repair(json: &[u8]) {
    let Ok(text) = str::from_utf8(json) else { return };
    if ig_mcp::check_unambiguous(text, 64).is_err() {
        return;
    }
    for listing in [Listing::Tools, Listing::Prompts, Listing::Resources] {
        let Ok(mut item) = Fields::parse(text) else { return };
        listing.repair(&mut item);
        let repaired = item.to_object();
        assert_eq!(listing.repair(&mut Fields::parse(repaired.text()).unwrap()), [""; 0]);
    }
}

libfuzzer_sys::fuzz_target!(|stream: &[u8]| {
    let whole = read(stream, usize::MAX);
    for size in [1, 2 + stream.len() % 13] {
        assert_eq!(read(stream, size), whole);
    }
    check_message(stream);
    check_repair(stream);
    // Even a batch or a broken message gives something to act on.
    assert!(ServerMessage::read_all(stream).count() > 0);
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
