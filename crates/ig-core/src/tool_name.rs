//! Portable tool names: names that match `^[a-zA-Z0-9_-]{1,64}$`, as model APIs require.
//!
//! Tokens, policies and the audit know a tool by its dotted name, such as `crm.lookup`. A model
//! gets its portable name. In each function, `server` is `None` for a tool with no server's prefix.
//!
//! ```
//! use ig_core::tool_name::portable;
//!
//! assert_eq!(portable(Some("crm"), "lookup"), "crm__lookup");
//! assert_eq!(portable(None, "lookup"), "lookup");
//! assert_eq!(portable(None, "x.y"), "x_y--b24ca9b75eb7b757");
//! ```

use alloc::{format, string::String};

use crate::crypto::sha256;

/// The separator between the server's name and the tool's.
pub const SEPARATOR: &str = "__";

const MAX_LEN: usize = 64;

/// A name that had to be changed ends with this mark and a hash of the dotted name.
const HASH_MARK: &str = "--";
const HASH_DIGITS: usize = 16;

/// The length that a hashed name leaves for the server and the tool.
const STEM_LEN: usize = MAX_LEN - HASH_MARK.len() - HASH_DIGITS;

/// A long server name is cut to make room for the tool's, but never below this.
const MIN_SERVER_LEN: usize = 16;

/// Returns the tool's name for model APIs.
///
/// The name does not depend on which other tools exist, so it always refers to the same tool.
pub fn portable(server: Option<&str>, tool: &str) -> String {
    let joined = prefix(server) + tool;
    if tool_in(server, &joined) == Some(tool) { joined } else { hashed(server, tool) }
}

/// A portable name that ends with a hash of the dotted name, which [`portable`] falls back on.
pub fn hashed(server: Option<&str>, tool: &str) -> String {
    let mut stem = String::new();
    let mut dotted = String::new();
    if let Some(server) = server {
        let room = STEM_LEN.saturating_sub(SEPARATOR.len() + tool.chars().count());
        stem.extend(server.chars().take(room.max(MIN_SERVER_LEN)).map(made_portable));
        stem.push_str(SEPARATOR);
        dotted.extend([server, "."]);
    }
    stem.extend(tool.chars().map(made_portable));
    dotted.push_str(tool);

    let [a, b, c, d, e, f, g, h, ..] = sha256(dotted.as_bytes());
    let hash = u64::from_be_bytes([a, b, c, d, e, f, g, h]);
    format!("{stem:.STEM_LEN$}{HASH_MARK}{hash:0HASH_DIGITS$x}")
}

/// What the portable names of a server's tools start with, unless they are hashed.
pub fn prefix(server: Option<&str>) -> String {
    server.map(|server| [server, SEPARATOR].concat()).unwrap_or_default()
}

/// The tool of `server` whose portable name is `name`, if that name has no hash.
pub fn tool_in<'a>(server: Option<&str>, name: &'a str) -> Option<&'a str> {
    let tool = match server {
        // Only the first separator counts, so `a__b__c` cannot also belong to a server `a__b`.
        Some(server) => name.split_once(SEPARATOR).filter(|(first, _)| *first == server)?.1,
        None => name,
    };
    (fits(name) && !tool.is_empty() && !is_hashed(name)).then_some(tool)
}

/// Whether `name` is a hashed portable name. Mapping one back to its tool needs the tool list.
pub fn is_hashed(name: &str) -> bool {
    let ends_with_hash = name.rsplit_once(HASH_MARK).is_some_and(|(_, hash)| {
        hash.len() == HASH_DIGITS && hash.bytes().all(|digit| digit.is_ascii_hexdigit())
    });
    ends_with_hash && fits(name)
}

/// Whether `hashed_name` could belong to `server`, judging by its prefix.
pub fn may_own(server: Option<&str>, hashed_name: &str) -> bool {
    let start: String = prefix(server).chars().take(MIN_SERVER_LEN).map(made_portable).collect();
    hashed_name.starts_with(&start)
}

fn fits(name: &str) -> bool {
    name.len() <= MAX_LEN && name.chars().all(is_portable)
}

fn is_portable(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

fn made_portable(character: char) -> char {
    if is_portable(character) { character } else { '_' }
}
