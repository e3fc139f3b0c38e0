//! Builtins that search with a pattern.

use regex_automata::util::captures::Captures;

use super::context::{Context, Refusal};
use super::glob;
use super::re2::{self, Flaw};
use crate::value::Value;

type Outcome = Result<Value, Refusal>;

/// What a piece of the result takes besides its text.
const PIECE: usize = 64;

pub(super) fn is_match(arguments: &[Value], context: &mut Context<'_>) -> Outcome {
    let [Value::String(pattern), Value::String(text)] = arguments else {
        return Err(Refusal::Argument);
    };
    Ok(context.regex(pattern, text)?.is_match(&**text).into())
}

pub(super) fn glob_match(arguments: &[Value], context: &mut Context<'_>) -> Outcome {
    let [Value::String(glob), delimiters, Value::String(text)] = arguments else {
        return Err(Refusal::Argument);
    };
    let pattern = glob::to_regex(glob, delimiters).ok_or(Refusal::Argument)?;
    Ok(context.regex(&pattern, text)?.is_match(&**text).into())
}

pub(super) fn is_valid(arguments: &[Value], context: &mut Context<'_>) -> Outcome {
    let [Value::String(pattern)] = arguments else { return Ok(false.into()) };
    match re2::translate(pattern) {
        Err(Flaw::Invalid(_)) => Ok(false.into()),
        _ => context.regex(pattern, "").map(|_| true.into()),
    }
}

pub(super) fn find(arguments: &[Value], context: &mut Context<'_>) -> Outcome {
    let [Value::String(pattern), Value::String(text), most] = arguments else {
        return Err(Refusal::Argument);
    };
    let regex = context.regex(pattern, text)?;
    let matches = regex.find_iter(&**text).take(limit(most)?);
    Ok(Value::array(matches.filter_map(|found| text.get(found.range()))))
}

pub(super) fn find_groups(arguments: &[Value], context: &mut Context<'_>) -> Outcome {
    let [Value::String(pattern), Value::String(text), most] = arguments else {
        return Err(Refusal::Argument);
    };
    let regex = context.regex(pattern, text)?;
    let mut matches = Vec::new();
    for captures in regex.captures_iter(&**text).take(limit(most)?) {
        let groups = || (0..captures.group_len()).map(|index| group(&captures, index, text));
        context.pay(groups().map(|group| (PIECE + group.len()) as u64).sum())?;
        matches.push(Value::array(groups()));
    }
    Ok(Value::array(matches))
}

/// Reads a limit on the number of matches. A negative number means no limit.
fn limit(most: &Value) -> Result<usize, Refusal> {
    Ok(usize::try_from(most.as_i64().ok_or(Refusal::Argument)?).unwrap_or(usize::MAX))
}

/// A group that took no part in the match is empty.
fn group<'t>(captures: &Captures, index: usize, text: &'t str) -> &'t str {
    captures.get_group(index).and_then(|span| text.get(span.range())).unwrap_or_default()
}

/// An empty match at either end of the text gives no empty piece.
pub(super) fn split(arguments: &[Value], context: &mut Context<'_>) -> Outcome {
    let [Value::String(pattern), Value::String(text)] = arguments else {
        return Err(Refusal::Argument);
    };
    let regex = context.regex(pattern, text)?;
    if text.is_empty() {
        return Ok(Value::array((!pattern.is_empty()).then_some("")));
    }
    let mut pieces = Vec::new();
    let mut last = 0..0;
    for found in regex.find_iter(&**text) {
        if found.end() > 0 {
            pieces.extend(text.get(last.end..found.start()));
        }
        last = found.range();
    }
    if last.start < text.len() {
        pieces.extend(text.get(last.end..));
    }
    Ok(Value::array(pieces))
}

pub(super) fn replace(arguments: &[Value], context: &mut Context<'_>) -> Outcome {
    let [Value::String(text), Value::String(pattern), Value::String(template)] = arguments else {
        return Err(Refusal::Argument);
    };
    let regex = context.regex(pattern, text)?;
    let mut replaced = String::new();
    let mut copied = 0;
    for captures in regex.captures_iter(&**text) {
        let found = captures.get_match().ok_or(Refusal::Argument)?;
        replaced.extend(text.get(copied..found.start()));
        expand(template, &captures, text, &mut replaced).ok_or(Refusal::Argument)?;
        copied = found.end();
    }
    replaced.extend(text.get(copied..));
    Ok(replaced.into())
}

/// Writes `template` with each `$name` or `${name}` filled in. A malformed one stays as it is.
fn expand(template: &str, captures: &Captures, text: &str, output: &mut String) -> Option<()> {
    let mut rest = template;
    while let Some((before, reference)) = rest.split_once('$') {
        *output += before;
        let inner = reference.strip_prefix('{');
        let start = inner.unwrap_or(reference);
        let after = start
            .trim_start_matches(|symbol: char| symbol.is_ascii_alphanumeric() || symbol == '_');
        // Go would take some of these as part of the name.
        if after.starts_with(char::is_alphanumeric) {
            return None;
        }
        let name = start.strip_suffix(after)?;
        let after = if inner.is_some() { after.strip_prefix('}') } else { Some(after) };
        match after.filter(|_| !name.is_empty()) {
            Some(after) => {
                let number = name.parse().ok().filter(|_| name == "0" || !name.starts_with('0'));
                let index =
                    number.or_else(|| captures.group_info().to_index(captures.pattern()?, name));
                output.extend(index.map(|index| group(captures, index, text)));
                rest = after;
            }
            None => {
                output.push('$');
                rest = reference.strip_prefix('$').unwrap_or(reference);
            }
        }
    }
    *output += rest;
    Some(())
}
