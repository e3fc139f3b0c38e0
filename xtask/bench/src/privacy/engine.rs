//! `protect` and `restore` with the default policy and the in-memory vault.

use anyhow::{Result, ensure};
use ig_privacy::{Content, JsonText, Privacy, RestoreOptions, Session};
use serde_json::{Value, json};

use super::corpus::{LOGS_AND_CODE, PROSE, TICKET};
use super::{MB, filler::Filler};
use crate::report::Report;
use crate::table::{self, grouped};
use crate::timing::{median_of_each, side_by_side};

/// The most that the time per byte may grow and count as linear. Caches explain this much; work
/// that is quadratic would grow it tenfold or more.
const LINEAR_TARGET: f64 = 2.0;

pub fn run(report: &mut Report) -> Result<()> {
    let filler = &mut Filler::new();
    table::start(
        "Protect and restore",
        "Input | Protect new values | Known values | Restore | Stream, 16 bytes at a time",
    );
    small_results(filler)?;
    large_results(filler)?;
    report.at_most(
        "Protecting with 100,000 known values / 1,000",
        known_values(filler)?,
        LINEAR_TARGET,
        "x",
    );
    hostile_texts(filler)
}

fn new_session() -> Result<Session> {
    Ok(Privacy::new()?.session("bench"))
}

fn small_results(filler: &mut Filler) -> Result<()> {
    let tickets: Vec<_> = (0..2000).map(|_| filler.fill(TICKET)).collect();
    let texts: Vec<_> = tickets.iter().map(|ticket| JsonText(ticket)).collect();
    let values = tickets.iter().map(|it| it.parse()).collect::<Result<Vec<Value>, _>>()?;

    let session = new_session()?;
    let safe = texts.iter().map(|it| session.protect_sync(it)).collect::<Result<Vec<_>, _>>()?;
    let trusted = RestoreOptions::trusted();
    for (safe, ticket) in safe.iter().zip(&tickets) {
        ensure!(safe.matches("\"[").chain(safe.matches(" [")).count() == 6, "not six in {safe}");
        ensure!(session.restore(&JsonText(safe), &trusted)? == *ticket, "{safe} came back changed");
    }
    let safe_values = safe.iter().map(|it| it.parse()).collect::<Result<Vec<Value>, _>>()?;

    let [new, known] = new_then_known(&texts)?;
    let restore = median_of_each(&safe, |it| Ok(session.restore(&JsonText(it), &trusted)?))?;
    println!("| 1 KB of `JsonText` | {new:.1} µs | {known:.1} µs | {restore:.1} µs | |");
    let [new, known] = new_then_known(&values)?;
    let restore = median_of_each(&safe_values, |it| Ok(session.restore(it, &trusted)?))?;
    println!("| The same as a `Value` | {new:.1} µs | {known:.1} µs | {restore:.1} µs | |");
    Ok(())
}

/// Protects each result in one scope, and then each again.
fn new_then_known(results: &[impl Content]) -> Result<[f64; 2]> {
    let session = new_session()?;
    let pass = || median_of_each(results, |result| Ok(session.protect_sync(result)?));
    Ok([pass()?, pass()?])
}

fn large_results(filler: &mut Filler) -> Result<()> {
    for corpus in [PROSE, LOGS_AND_CODE] {
        let text = corpus.sample(filler, 10 * MB).text;
        large_result(corpus.name, &text, |session| Ok(session.protect_sync(&text)?))?;
    }
    let tickets: Vec<_> = (0..10_000).map(|_| filler.fill(TICKET)).collect();
    let json = format!("[{}]", tickets.join(","));
    large_result("JSON", &json, |session| Ok(session.protect_sync(&JsonText(&json))?))
}

fn large_result(
    name: &str,
    text: &str,
    protect: impl Fn(&Session) -> Result<String>,
) -> Result<()> {
    let sessions = [new_session()?, new_session()?, new_session()?];
    let [new, known] = [median_of_each(&sessions, &protect)?, median_of_each(&sessions, &protect)?];

    let (session, trusted) = (&sessions[0], RestoreOptions::trusted());
    let safe = protect(session)?;
    let is_original = |restored: String| {
        ensure!(restored == text, "{name} came back changed");
        Ok(())
    };
    let restore = median_of_each(0..3, |_| is_original(session.restore(&safe, &trusted)?))?;
    let stream = median_of_each(0..3, |_| is_original(streamed(session, &safe)))?;
    let speeds = [new, known, restore, stream].map(|it| grouped(text.len() as f64 / it) + " MB/s");
    println!("| {name}, 10 MB | {} |", speeds.join(" | "));
    Ok(())
}

fn streamed(session: &Session, mut text: &str) -> String {
    let mut restorer = session.stream_restorer(RestoreOptions::trusted());
    let mut restored = String::new();
    while !text.is_empty() {
        let (piece, rest) = text.split_at(text.floor_char_boundary(16));
        restored += &restorer.push(piece);
        text = rest;
    }
    restored + &restorer.flush()
}

/// The same prose in two scopes. It mentions people whom only the scope's memory can recognise.
fn known_values(filler: &mut Filler) -> Result<f64> {
    let mut person = |index| format!("{}{index}", filler.fill("<syllable><syllable>"));
    let people: Vec<_> = (0..100_000).map(&mut person).collect();
    let mention = |person| format!("{}Ask {person}. ", PROSE.sample(filler, 1000).text);
    let text: String = people[..100].iter().map(mention).collect();

    let scope_of = |count: usize| {
        let session = new_session()?;
        let records = people[..count].iter().map(|person| json!({"full_name": person}));
        session.protect_sync(&records.collect::<Value>())?;
        let caught = session.protect_sync(&text)?.matches("Ask [PERSON_").count();
        ensure!(caught == 100, "only {caught} of 100 known values were caught");
        Ok(session)
    };
    let (few, many) = (scope_of(1000)?, scope_of(people.len())?);
    let [few, many] =
        side_by_side([&|| few.protect_sync(&text).is_ok(), &|| many.protect_sync(&text).is_ok()])
            .map(|micros| micros * 1e3 / text.len() as f64);
    table::start(
        "Protecting prose, in ns per byte",
        "With 1,000 known values | With 100,000 | Growth",
    );
    println!("| {few:.1} | {many:.1} | {:.2}x |", many / few);
    Ok(many / few)
}

/// Texts that would make a careless search take quadratic time.
fn hostile_texts(filler: &mut Filler) -> Result<()> {
    table::start("Hostile text", "Text | ns per byte at 1 MB | At 10 MB | Growth");
    for (name, template) in [
        ("Digits", "<################>"),
        ("Spaced digits", "<####> "),
        ("`a@a@`", "a@"),
        ("Invented capitalised words", "<initial><syllable><syllable> "),
        ("Names", "<name> "),
        ("Brackets", "["),
        ("Open placeholders", "[EMAIL_<n>"),
    ] {
        let mut text = String::new();
        let mut nanos_per_byte = |bytes| {
            while text.len() < bytes {
                text += &filler.fill(template);
            }
            let sessions = [new_session()?, new_session()?, new_session()?];
            let micros = median_of_each(&sessions, |session| Ok(session.protect_sync(&text)?))?;
            anyhow::Ok(micros * 1e3 / text.len() as f64)
        };
        let (small, large) = (nanos_per_byte(MB)?, nanos_per_byte(10 * MB)?);
        println!("| {name} | {small:.1} | {large:.1} | {:.2}x |", large / small);
    }
    Ok(())
}
