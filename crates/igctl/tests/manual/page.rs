//! The manual's pages, parsed.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

#[derive(Default)]
pub(crate) struct Page {
    /// From the repository's root.
    pub(crate) path: PathBuf,
    /// Each block's language and text.
    pub(crate) blocks: Vec<(String, String)>,
    pub(crate) inline_code: Vec<String>,
    pub(crate) links: Vec<String>,
    pub(crate) anchors: Vec<String>,
}

pub(crate) fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

pub(crate) fn pages() -> Vec<Page> {
    let mut paths = markdown_files(Path::new("docs"));
    paths.push("README.md".into());
    paths.into_iter().map(Page::read).collect()
}

/// The pages in a folder and in the folders below it, from the repository's root.
fn markdown_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(root().join(folder)).unwrap() {
        let path = folder.join(entry.unwrap().file_name());
        if root().join(&path).is_dir() {
            files.extend(markdown_files(&path));
        } else if path.extension().is_some_and(|it| it == "md") {
            files.push(path);
        }
    }
    files
}

impl Page {
    pub(crate) fn read(path: PathBuf) -> Self {
        let source = fs::read_to_string(root().join(&path)).unwrap();
        let mut page = Self { path, ..Self::default() };
        let (mut language, mut text) = (String::new(), String::new());
        for event in Parser::new_ext(&source, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&text)),
                Event::Start(Tag::CodeBlock(kind)) => {
                    text.clear();
                    language = match kind {
                        CodeBlockKind::Fenced(info) => info.into_string(),
                        CodeBlockKind::Indented => String::new(),
                    };
                }
                Event::End(TagEnd::CodeBlock) => page.blocks.push((language.clone(), text.clone())),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string())
                }
                Event::Text(piece) => text.push_str(&piece),
                Event::Code(code) => {
                    text.push_str(&code);
                    page.inline_code.push(code.into_string());
                }
                _ => {}
            }
        }
        page
    }

    /// A guide needs real clients and servers, so `cargo xtask interop` runs its blocks.
    pub(crate) fn is_guide(&self) -> bool {
        self.path.starts_with("docs/guides")
    }

    pub(crate) fn blocks_in(&self, language: &str) -> impl Iterator<Item = &str> {
        self.blocks.iter().filter(move |(it, _)| it == language).map(|(_, text)| text.as_str())
    }
}

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    let is_dropped = |it: char| !it.is_alphanumeric() && !"-_ ".contains(it);
    heading.to_lowercase().replace(is_dropped, "").replace(' ', "-")
}
