//! The flags that restrict a tool's arguments, each written `NAME[@TOOLS]=CONDITION`.

use anyhow::{Context, Result, ensure};
use clap::Args;
use ig_capability::{ArgumentRule, Literal};
use ig_core::strict::Object;
use serde_json::Value;

#[derive(Args)]
#[command(
    next_help_heading = "Argument restrictions (repeatable; NAME@TOOL,GLOB=... applies to those tools only)"
)]
pub(super) struct ArgumentRules {
    /// The argument must equal this value. 5 is an integer, true is a boolean, and "5" and bob are
    /// strings
    #[arg(long, value_name = "NAME=VALUE", value_parser = equals)]
    arg_equals: Vec<ArgumentRule>,
    /// The argument must be one of these values, given with commas between them or as a JSON array
    #[arg(long, value_name = "NAME=LIST", value_parser = one_of)]
    arg_one_of: Vec<ArgumentRule>,
    /// The argument must be an integer in this range, including both ends. You can leave out either
    /// end
    #[arg(long, value_name = "NAME=MIN..MAX", value_parser = range)]
    arg_range: Vec<ArgumentRule>,
    /// The argument must be this absolute path, or one below it
    #[arg(long, value_name = "NAME=PATH", value_parser = under)]
    arg_under: Vec<ArgumentRule>,
    /// Any of these restrictions as JSON, such as {"name":"/a/b","tools":["refund"],"max":9}
    #[arg(long, value_name = "JSON", value_parser = from_json)]
    arg_rule: Vec<ArgumentRule>,
}

impl ArgumentRules {
    pub(super) fn all(&self) -> Vec<ArgumentRule> {
        let flags =
            [&self.arg_equals, &self.arg_one_of, &self.arg_range, &self.arg_under, &self.arg_rule];
        flags.into_iter().flatten().cloned().collect()
    }
}

fn equals(flag: &str) -> Result<ArgumentRule> {
    rule(flag, |name, value| Ok(ArgumentRule::equals(name, literal(value)?)))
}

fn one_of(flag: &str) -> Result<ArgumentRule> {
    rule(flag, |name, list| {
        let values: Vec<Literal> = if list.starts_with('[') {
            serde_json::from_str(list)?
        } else {
            list.split(',').map(|value| literal(value.trim())).collect::<Result<_>>()?
        };
        Ok(ArgumentRule::one_of(name, values))
    })
}

fn range(flag: &str) -> Result<ArgumentRule> {
    let bound = |text: &str| {
        let bound = (!text.is_empty()).then(|| text.parse()).transpose();
        bound.with_context(|| format!("{text:?} is not a 64-bit integer"))
    };
    rule(flag, |name, range| {
        let (min, max) = range.split_once("..").context("expected MIN..MAX, MIN.. or ..MAX")?;
        Ok(ArgumentRule::range(name, bound(min)?, bound(max)?))
    })
}

fn under(flag: &str) -> Result<ArgumentRule> {
    rule(flag, |name, folder| Ok(ArgumentRule::under(name, folder)))
}

fn from_json(flag: &str) -> Result<ArgumentRule> {
    Ok(serde_json::from_str(flag).map(|Object(rule)| rule)?)
}

fn rule(flag: &str, build: impl Fn(&str, &str) -> Result<ArgumentRule>) -> Result<ArgumentRule> {
    let (target, condition) = flag.split_once('=').context("expected NAME=... or NAME@TOOL=...")?;
    match target.split_once('@') {
        Some((name, tools)) => {
            Ok(build(name, condition)?.for_tools(tools.split(',').map(str::trim)))
        }
        None => build(target, condition),
    }
}

/// Reads JSON as JSON, and other text as a string.
fn literal(text: &str) -> Result<Literal> {
    // An unset shell variable should not become a rule.
    ensure!(!text.is_empty(), r#"a value is empty; write "" for the empty string"#);
    let is_json = text.starts_with('"') || serde_json::from_str::<Value>(text).is_ok();
    if !is_json {
        return Ok(text.into());
    }
    serde_json::from_str(text).with_context(|| {
        format!("{text} is not a 64-bit integer, true, false or a string in double quotes")
    })
}
