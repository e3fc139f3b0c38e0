//! What `ig-models` adds to a conversation with a model, and to each chunk of its answer.

use anyhow::Result;
use ig_models::{Api, Conversation};
use ig_privacy::{PlaceholderStyle, Privacy};
use pollster::block_on;
use serde_json::{Value, json};

use crate::privacy::{corpus::PROSE, filler::Filler};
use crate::timing::median_of_each;
use crate::{report::Report, table};

const API: Api = Api::ChatCompletions;
const MESSAGES: usize = 50;
const MESSAGE_BYTES: usize = 2000;
const RUNS: usize = 41;

/// About as many characters as a model's token has.
const CHUNK_CHARS: usize = 4;

const CONVERSATION_TARGET_MS: f64 = 2.0;
const CHUNK_TARGET_MICROS: f64 = 20.0;

pub fn run(report: &mut Report) -> Result<()> {
    let mut filler = Filler::new();
    let mut message = |role: &str| json!({"role": role, "content": PROSE.sample(&mut filler, MESSAGE_BYTES).text});
    let roles = ["user", "assistant"].into_iter().cycle();
    let history: Vec<Value> = roles.take(MESSAGES - 2).map(&mut message).collect();
    let next_turn = |_| request(&[&history[..], &[message("assistant"), message("user")]].concat());
    let turns: Vec<String> = (0..RUNS).map(next_turn).collect();

    let privacy = Privacy::builder().style(PlaceholderStyle::Opaque).build()?;
    let session = privacy.session("bench");
    let protect =
        |conversation: &Conversation, body: &str| Ok(block_on(conversation.protect(API, body))?);
    let all_new = median_of_each(turns.iter().enumerate(), |(number, body)| {
        protect(&Conversation::new(privacy.session(&number.to_string())), body)
    })?;
    let conversation = Conversation::new(session.clone());
    protect(&conversation, &request(&history))?;
    let next = median_of_each(&turns, |body| protect(&conversation, body))?;
    let forgotten =
        median_of_each(&turns, |body| protect(&Conversation::new(session.clone()), body))?;

    let answer = session.protect_sync(history[1]["content"].as_str().unwrap_or_default())?;
    let chunks = chunks_of(&answer);
    let exchanges = (0..RUNS).map(|_| protect(&conversation, &request(&[])));
    let whole_stream = median_of_each(exchanges.collect::<Result<Vec<_>>>()?, |mut exchange| {
        for chunk in &chunks {
            block_on(exchange.answer.push(chunk.as_bytes(), &mut String::new()))?;
        }
        Ok(block_on(exchange.answer.finish(&mut String::new()))?)
    })?;
    let chunk = whole_stream / chunks.len() as f64;

    table::start("A conversation of 100 KB with a model, in µs", "Work | Time");
    println!("| Its next turn, with 4 KB that are new | {} |", table::grouped(next));
    println!("| All of it, after the memory of it was lost | {} |", table::grouped(forgotten));
    println!("| All of it, in a new scope | {} |", table::grouped(all_new));
    println!("| A streamed chunk | {chunk:.1} |");
    report.at_most("A turn of a 100 KB conversation", next / 1000.0, CONVERSATION_TARGET_MS, " ms");
    report.at_most("A streamed chunk of an answer", chunk, CHUNK_TARGET_MICROS, " µs");
    Ok(())
}

fn request(messages: &[Value]) -> String {
    json!({"model": "gpt-4o", "stream": true, "messages": messages}).to_string()
}

/// The events of an answer, with all that OpenAI puts in each.
fn chunks_of(answer: &str) -> Vec<String> {
    let chunk = |piece: &[char]| {
        let delta = json!({"content": String::from_iter(piece)});
        json!({
            "id": "chatcmpl-B9MBs8CjcvOU2jLn4n570S5qMJKcT",
            "object": "chat.completion.chunk",
            "created": 1_741_569_952,
            "model": "gpt-4o-2024-08-06",
            "service_tier": "default",
            "system_fingerprint": "fp_fc9f1d7035",
            "choices": [{"index": 0, "delta": delta, "logprobs": null, "finish_reason": null}],
            "usage": null,
        })
        .to_string()
    };
    let characters = Vec::from_iter(answer.chars());
    let events = characters.chunks(CHUNK_CHARS).map(chunk).chain(["[DONE]".into()]);
    events.map(|data| format!("data: {data}\n\n")).collect()
}
