//! Links between the pages, and Rust paths in their text.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use crate::page::{Page, pages, root};

#[test]
fn relative_links_and_anchors_resolve() {
    let mut broken = Vec::new();
    for page in pages() {
        for link in page.links.iter().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.path.clone(),
                _ => page.path.parent().unwrap().join(file),
            };
            let resolves = root().join(&target).exists()
                && (anchor.is_empty() || Page::read(target).anchors.iter().any(|it| it == anchor));
            if !resolves {
                broken.push(format!("{}: {link}", page.path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn every_page_can_be_reached_from_the_readme() {
    let locate = |path: &Path| root().join(path).canonicalize().ok();
    let mut unreached: HashMap<_, _> =
        pages().into_iter().map(|page| (locate(&page.path).unwrap(), page)).collect();
    let mut to_visit = Vec::from_iter(locate(Path::new("README.md")));
    while let Some(path) = to_visit.pop() {
        let Some(page) = unreached.remove(&path) else { continue };
        for link in &page.links {
            let (file, _anchor) = link.split_once('#').unwrap_or((link, ""));
            to_visit.extend(locate(&path.with_file_name(file)));
        }
    }
    let unreached = Vec::from_iter(unreached.values().map(|page| &page.path));
    assert!(unreached.is_empty(), "no link leads to {unreached:#?}");
}

/// This catches a name that is gone from its crate, but not one that has moved within it.
#[test]
fn rust_paths_use_names_that_their_crates_have() {
    let mut crates = HashMap::new();
    for code in pages().iter().flat_map(|page| &page.inline_code) {
        let Some((name, rest)) = code.split_once("::") else { continue };
        if name.starts_with("ig_") {
            let source = root().join("crates").join(name.replace('_', "-")).join("src");
            let known = crates.entry(name.to_owned()).or_insert_with(|| words_in(&source));
            assert!(words(rest).all(|word| known.contains(word)), "{code}");
        }
    }
    assert!(!crates.is_empty());
}

fn words_in(path: &Path) -> HashSet<String> {
    if let Ok(entries) = fs::read_dir(path) {
        return entries.flat_map(|entry| words_in(&entry.unwrap().path())).collect();
    }
    let source = fs::read_to_string(path).unwrap();
    let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    code.flat_map(words).map(String::from).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}
