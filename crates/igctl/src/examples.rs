//! Tests the examples in each `--help`.

use clap::{CommandFactory, Parser};

#[test]
fn every_help_has_examples_of_its_own_command_that_parse() {
    check(&crate::Command::command(), "igctl");
}

fn check(command: &clap::Command, path: &str) {
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    assert!(help.starts_with("Example") && help.lines().count() > 1, "{path} has no example");
    for line in help.lines().skip(1) {
        let example = line.find(path).and_then(|start| line.get(start..)).expect(line);
        let words = shlex::split(example.split(['>', ')']).next().unwrap()).expect(line);
        if let Err(error) = crate::Command::try_parse_from(words) {
            panic!("{line}\n{error}");
        }
    }
    for inner in command.get_subcommands().filter(|inner| !inner.is_hide_set()) {
        check(inner, &format!("{path} {}", inner.get_name()));
    }
}
