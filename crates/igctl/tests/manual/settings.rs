//! The blocks that are files for `igctl` to read.

use serde_json::Value;

use crate::page::{pages, root};
use crate::sandbox::{IGCTL, Sandbox};

#[test]
fn every_block_is_accepted_by_its_reader() {
    let doctests = std::fs::read_to_string(root().join("xtask/src/manual.rs")).unwrap();
    let sandbox = Sandbox::new();
    for page in pages().iter().filter(|page| !page.is_guide()) {
        let path = page.path.display().to_string();
        for (language, text) in &page.blocks {
            let source = format!("{path}:\n{text}");
            let command = match language.as_str() {
                "toml" if text.contains("[servers.") => "check --config block",
                "toml" => "check --config block -- server",
                "toml privacy" => "detect --policy block reply.txt",
                "rego" => "check --policy block -- server",
                "json" => {
                    if let Some(arguments) = igctl_arguments(text) {
                        sandbox.parse(&source, arguments);
                    }
                    "check --servers block"
                }
                "rust" | "rust,no_run" => {
                    assert!(doctests.contains(&path), "add {path} to xtask/src/manual.rs");
                    continue;
                }
                "sh" | "text" | "mermaid" => continue,
                other => panic!("nothing checks a block of {other:?} in {source}"),
            };
            let would_fetch = text.contains("[jwt]") && !text.contains("\njwks_file");
            assert!(!would_fetch, "`check` would fetch the keys in {source}");
            sandbox.write("block", text);
            sandbox.run(&source, IGCTL, &Vec::from_iter(command.split(' ')));
        }
    }
}

/// What a desktop client with these `mcpServers` would pass to `igctl`.
fn igctl_arguments(text: &str) -> Option<Vec<String>> {
    let file: Value = serde_json::from_str(text).unwrap();
    let server = file["mcpServers"].as_object()?.values().find(|it| it["command"] == "igctl")?;
    Some(serde_json::from_value(server["args"].clone()).unwrap())
}
