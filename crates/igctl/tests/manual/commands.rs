//! The `sh` blocks, the commands in running text, and the demo's output.

use std::thread;

use crate::page::{Page, pages};
use crate::sandbox::{IGCTL, Sandbox};

/// These build or install things.
const NOT_RUN: [&str; 6] = ["apt", "apt-get", "cargo", "git", "pip", "python"];

/// These act on something that a new state folder lacks, and must say so.
const NOTHING_TO_ACT_ON: [(&str, &str); 3] = [
    ("igctl approvals reveal", "not found"),
    ("igctl approvals approve", "not found"),
    ("igctl tools accept", "has not changed"),
];

#[test]
fn each_pages_commands_run_in_order() {
    let pages = pages();
    thread::scope(|scope| {
        for page in pages.iter().filter(|page| !page.is_guide()) {
            let steps = String::from_iter(page.blocks_in("sh").flat_map(steps));
            if !steps.is_empty() {
                let script = [include_str!("prelude.bash"), &steps].concat();
                let source = page.path.display().to_string();
                scope.spawn(move || Sandbox::new().run(&source, "bash", &["-c", &script]));
            }
        }
    });
}

/// A command must succeed, unless a comment beside or below it gives its `# error: ...`.
fn steps(block: &str) -> Vec<String> {
    let block = block.replace("\\\n", "").replace("\n# error: ", " # error: ");
    let is_run = |line: &&str| !NOT_RUN.contains(&line.split(' ').next().unwrap());
    let step = |line: &str| {
        let shown = line.split_once("# error: ").map(|(_, error)| error);
        let lacking = NOTHING_TO_ACT_ON.iter().find(|(start, _)| line.starts_with(start));
        let error = shown.or(lacking.map(|(_, error)| *error));
        let code = u8::from(error.is_some());
        format!("try {} {code} {}\n", quote(line), quote(error.unwrap_or_default()))
    };
    block.lines().filter(is_run).map(step).collect()
}

fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

#[test]
fn commands_in_running_text_have_real_flags() {
    let sandbox = Sandbox::new();
    for page in pages() {
        for arguments in page.inline_code.iter().filter_map(|code| code.strip_prefix("igctl ")) {
            sandbox.parse(&format!("{:?}: {arguments}", page.path), arguments.split(' '));
        }
    }
}

#[test]
fn the_readme_quotes_the_demo() {
    let readme = Page::read("README.md".into());
    let shown = readme.blocks_in("text").next().unwrap();
    let output = Sandbox::new().run("the demo", IGCTL, &["demo"]);
    assert!(without_ids(&output).contains(&without_ids(shown)), "{output}");
}

/// Drops the ids of placeholders, which differ from run to run.
fn without_ids(text: &str) -> String {
    let mut parts: Vec<_> = text.split(']').collect();
    for part in parts.iter_mut().rev().skip(1) {
        *part = part.trim_end_matches(|it: char| it.is_ascii_hexdigit());
    }
    parts.join("]")
}
