//! The Go tool takes `-subject` as well as `--subject`, and `-pretty=true` as well as `--pretty`.

use std::{ffi::OsString, iter};

use clap::Command;

/// Rewrites the subcommand's own long flags, and leaves values and all after `--` alone.
pub(crate) fn double_the_dashes(
    cli: &Command,
    mut arguments: impl Iterator<Item = OsString>,
) -> Vec<OsString> {
    let mut rewritten: Vec<_> = arguments.by_ref().take(2).collect();
    let command = rewritten.get(1).and_then(|name| cli.find_subcommand(name));
    while let Some(argument) = arguments.next() {
        let flag =
            argument.to_str().and_then(|text| text.strip_prefix("--").or(text.strip_prefix('-')));
        let flag = flag.map(|flag| {
            flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)))
        });
        let known = flag.zip(command).and_then(|((name, value), command)| {
            let known = command.get_arguments().find(|known| known.get_long() == Some(name))?;
            Some((name, value, known.get_action().takes_values()))
        });
        match known {
            Some((name, None, true)) => {
                rewritten.extend(iter::once(format!("--{name}").into()).chain(arguments.next()))
            }
            Some((name, None | Some("true"), false)) => rewritten.push(format!("--{name}").into()),
            Some((_, Some("false"), false)) => {}
            Some((name, Some(value), _)) => rewritten.push(format!("--{name}={value}").into()),
            None if argument == "--" => {
                rewritten.extend(iter::once(argument).chain(arguments.by_ref()))
            }
            None => rewritten.push(argument),
        }
    }
    rewritten
}
