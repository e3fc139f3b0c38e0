//! What an unpacked package must hold, and all that it may.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, de::IgnoredAny};
use walkdir::WalkDir;

use super::Crate;
use crate::root;

const METADATA: [&str; 6] =
    ["categories", "description", "keywords", "license", "readme", "rust-version"];
const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];
const FROM_CARGO: [&str; 4] =
    [".cargo_vcs_info.json", "Cargo.lock", "Cargo.toml", "Cargo.toml.orig"];

#[derive(Deserialize)]
struct Manifest {
    package: BTreeMap<String, IgnoredAny>,
}

pub(super) fn check(Crate { name, .. }: &Crate, folder: &Path) -> Result<()> {
    let read = |file| {
        fs::read_to_string(folder.join(file)).with_context(|| format!("{name} lacks {file}"))
    };
    let Manifest { package } = toml::from_str(&read("Cargo.toml")?)?;
    for key in METADATA {
        ensure!(package.contains_key(key), "{name} has no `{key}`");
    }
    // A checkout without symbolic links has only the link's target as the text.
    for licence in LICENCES {
        let text = fs::read_to_string(root().join(licence))?;
        ensure!(read(licence)? == text, "{name}'s {licence} is not the project's");
    }
    ensure!(read("README.md")?.contains("```"), "{name}'s README has no example");
    if folder.join("data").exists() {
        read("data/NOTICE.md")?;
    }
    for entry in WalkDir::new(folder) {
        let entry = entry?;
        let file = entry.path().strip_prefix(folder)?.to_string_lossy().replace('\\', "/");
        ensure!(entry.file_type().is_dir() || belongs(&file), "{name} must not ship {file}");
    }
    Ok(())
}

fn belongs(file: &str) -> bool {
    match (file.split_once('/'), file.rsplit('.').next()) {
        (None, _) => {
            [&FROM_CARGO[..], &LICENCES, &["README.md", "build.rs"]].concat().contains(&file)
        }
        (Some(("src", _)), Some("rs" | "sql" | "rego" | "toml")) => true,
        // Web pages are compiled into the crates that serve them.
        (Some(("src", _)), Some("css" | "html" | "js" | "svg" | "ts")) => true,
        (Some(("examples", _)), Some("rs")) => true,
        (Some(("data", _)), Some("txt" | "md")) => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn test_data_does_not_belong() {
        for file in ["tests/a.rs", "src/vectors.json", "data/labels.jsonl", "state.db"] {
            assert!(!super::belongs(file), "{file}");
        }
    }
}
