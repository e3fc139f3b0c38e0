//! `cargo xtask check`: the part of CI that is worth running before each commit.

use std::collections::BTreeSet;
use std::process::Command;

use anyhow::Result;

use crate::{cargo, output, root};

pub(crate) fn run(since: &str) -> Result<()> {
    let git = |arguments: &[&str]| output(Command::new("git").args(arguments).current_dir(root()));
    let edited = git(&["diff", "--name-only", "--no-renames", since, "--"])?;
    let added = git(&["ls-files", "--others", "--exclude-standard"])?;
    for command in commands_for(edited.lines().chain(added.lines())) {
        eprintln!("== cargo {command}");
        crate::run(cargo().args(command.split(' ')))?;
    }
    Ok(())
}

/// The arguments of each `cargo` command that checks these files, the quickest first.
fn commands_for<'a>(changed_files: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut packages = BTreeSet::new();
    let mut affects_all = false;
    let mut affects_manual = false;
    let mut affects_fixtures = false;
    for file in changed_files {
        match Vec::from_iter(file.split('/')).as_slice() {
            ["Cargo.toml" | "Cargo.lock" | ".clippy.toml"] => affects_all = true,
            ["README.md"] | ["docs", ..] => affects_manual = true,
            ["fixtures", ..] => affects_fixtures = true,
            ["crates", name, _, ..] => {
                packages.insert(format!("--package={name}"));
            }
            ["xtask", "src" | "Cargo.toml", ..] | ["examples", "extension", ..] => {
                packages.insert("--package=xtask".into());
            }
            _ => {}
        }
    }

    let mut commands = vec!["fmt --all --check".to_owned()];
    let selection =
        if affects_all { "--workspace".into() } else { Vec::from_iter(packages).join(" ") };
    if !selection.is_empty() {
        commands.push(format!("clippy {selection} --all-targets -- -D warnings"));
        commands.push(format!("test {selection}"));
    }
    if affects_manual && !affects_all {
        commands.push("test --package=igctl --test=manual".into());
        commands.push("test --package=xtask --doc".into());
    }
    if affects_fixtures {
        commands.push("xtask conformance".into());
    }
    commands
}

#[cfg(test)]
mod tests {
    use super::commands_for;

    #[test]
    fn each_changed_crate_is_checked_once() {
        let files = ["crates/ig-mcp/src/a.rs", "crates/ig-core/README.md", "crates/ig-mcp/b.rs"];
        assert_eq!(
            commands_for(files),
            [
                "fmt --all --check",
                "clippy --package=ig-core --package=ig-mcp --all-targets -- -D warnings",
                "test --package=ig-core --package=ig-mcp",
            ]
        );
    }

    #[test]
    fn a_page_needs_only_the_tests_of_the_manual() {
        assert_eq!(
            commands_for(["docs/reference/tokens.md", "CHANGELOG.md"]),
            [
                "fmt --all --check",
                "test --package=igctl --test=manual",
                "test --package=xtask --doc"
            ]
        );
    }

    #[test]
    fn a_new_dependency_can_affect_every_crate() {
        let commands = commands_for(["Cargo.lock", "crates/ig-core/Cargo.toml", "README.md"]);
        assert_eq!(commands.last().unwrap(), "test --workspace");
    }
}
