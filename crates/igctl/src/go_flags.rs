//! The Go tool takes `-subject` as well as `--subject`.

use std::ffi::OsString;

use clap::Command;

/// Rewrites the subcommand's own long flags, and leaves values and all after `--` alone.
pub(crate) fn double_the_dashes(
    cli: &Command,
    arguments: impl Iterator<Item = OsString>,
) -> Vec<OsString> {
    let mut arguments: Vec<_> = arguments.collect();
    let Some(command) = arguments.get(1).and_then(|name| cli.find_subcommand(name)) else {
        return arguments;
    };
    let mut rest = arguments.iter_mut().skip(2);
    while let Some(argument) = rest.next().filter(|argument| **argument != "--") {
        let Some(flag) = argument.to_str().and_then(|text| text.strip_prefix('-')) else {
            continue;
        };
        let flag = flag.strip_prefix('-').unwrap_or(flag);
        let name = flag.split('=').next();
        if let Some(known) = command.get_arguments().find(|known| known.get_long() == name) {
            if known.get_action().takes_values() && !flag.contains('=') {
                rest.next();
            }
            *argument = format!("--{flag}").into();
        }
    }
    arguments
}
