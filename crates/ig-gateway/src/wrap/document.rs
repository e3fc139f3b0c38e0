//! Edits a client's JSON, and keeps its comments and layout.

use std::path::Path;

use ig_core::SecretString;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{
    CstArray, CstComment, CstInputValue, CstNewlineKind, CstNode, CstObject, CstObjectProp,
    CstRootNode,
};

use super::error::WrapError;
use crate::config::desktop::{DesktopFile, keys};

const BYTE_ORDER_MARK: &str = "\u{feff}";
const SERVER_LISTS: [&str; 3] = ["mcpServers", "servers", "context_servers"];

pub(super) struct Document {
    root: CstRootNode,
    has_byte_order_mark: bool,
    pub(super) top: CstObject,
    pub(super) servers: CstObject,
}

impl Document {
    pub(super) fn parse(path: &Path, text: &str) -> Result<Self, WrapError> {
        DesktopFile::parse(text).map_err(|problem| WrapError::file(path, problem))?;
        let json = text.trim_start_matches(BYTE_ORDER_MARK);
        let parts = || {
            let root = CstRootNode::parse(json, &ParseOptions::default()).ok()?;
            let top = root.object_value()?;
            let servers = SERVER_LISTS.iter().find_map(|key| top.object_value(key))?;
            Some(Self { root, has_byte_order_mark: json.len() < text.len(), top, servers })
        };
        parts().ok_or_else(|| WrapError::file(path, "it has no list of servers"))
    }

    pub(super) fn text(&self) -> SecretString {
        let mark = if self.has_byte_order_mark { BYTE_ORDER_MARK } else { "" };
        format!("{mark}{}", self.root).into()
    }

    /// Adds a server of another document. Returns false if a different one has its name here.
    pub(super) fn adopt(&self, server: &CstObjectProp) -> bool {
        let name = name_of(server);
        let Some(text) = text_with_comments(server) else { return false };
        if let Some(present) = self.servers.get(&name) {
            return text_with_comments(&present) == Some(text);
        }
        set_text(&self.servers, &name, text.expose());
        true
    }

    /// Writes a server back below the comment that stood above it in `original`, if that is still
    /// here. Only this document's text shows the server, so parse that again afterwards.
    pub(super) fn put_below_its_comment(
        &self,
        server: &CstObjectProp,
        original: &Self,
    ) -> Option<()> {
        let name = name_of(server);
        if self.servers.get(&name).is_some() {
            return None;
        }
        let heading = comment_above(&original.servers.get(&name)?)?.raw_value();
        let mut comments = self.servers.children().into_iter().filter_map(|it| it.as_comment());
        let comment = comments.find(|comment| comment.raw_value() == heading)?;
        // The comma that is written below needs a member after it.
        comment.next_siblings().find(|node| node.as_object_prop().is_some())?;
        let line_break =
            if self.root.newline_kind() == CstNewlineKind::LineFeed { "\n" } else { "\r\n" };
        let indent = comment.indent_text().unwrap_or_default();
        let key = serde_json::Value::from(name);
        let text = text_with_comments(server)?;
        comment.set_raw_value(format!("{heading}{line_break}{indent}{key}: {},", text.expose()));
        Some(())
    }

    /// Adds `name` to each of the client's allow lists of servers.
    pub(super) fn allow_server(&self, name: &str) {
        for list in self.allow_lists() {
            let is_of_objects = list.elements().iter().any(|item| item.as_object().is_some());
            list.append(if is_of_objects {
                CstInputValue::Object(vec![("serverName".into(), name.into())])
            } else {
                name.into()
            });
        }
    }

    /// Undoes [`allow_server`](Self::allow_server).
    pub(super) fn forget_server(&self, name: &str) {
        for item in self.allow_lists().flat_map(|list| list.elements()) {
            let inner = item.as_object().and_then(|it| it.get("serverName")?.value());
            if string_in(inner.as_ref().unwrap_or(&item)).is_some_and(|listed| listed == name) {
                item.remove();
            }
        }
    }

    fn allow_lists(&self) -> impl Iterator<Item = CstArray> {
        keys::ONLY_SERVERS.iter().filter_map(|key| match key.split_once('.') {
            Some((section, key)) => self.top.object_value(section)?.array_value(key),
            None => self.top.array_value(key),
        })
    }

    /// Adds those of `names` that the list under `key` lacks.
    pub(super) fn extend_list(&self, key: &str, names: &[String]) {
        for name in names {
            let list = self.top.array_value_or_set(key);
            if !strings_in(&list).contains(name) {
                list.append(name.as_str().into());
            }
        }
    }
}

/// The comment that has the line above `member` to itself.
fn comment_above(member: &CstObjectProp) -> Option<CstComment> {
    let mut before = member.previous_siblings().filter(|node| !node.is_whitespace());
    before.next().filter(CstNode::is_newline)?;
    let comment = before.next()?.as_comment()?;
    before.next().filter(CstNode::is_newline).map(|_| comment)
}

pub(super) fn name_of(member: &CstObjectProp) -> String {
    member.decoded_name().unwrap_or_default()
}

pub(super) fn string_in(node: &CstNode) -> Option<String> {
    node.as_string_lit()?.decoded_value().ok()
}

pub(super) fn strings_in(list: &CstArray) -> Vec<String> {
    list.elements().iter().filter_map(string_in).collect()
}

/// Sets `key` to a piece of JSON, exactly as that is written.
pub(super) fn set_text(object: &CstObject, key: &str, json: &str) {
    let member = object.get(key).unwrap_or_else(|| object.append(key, CstInputValue::Null));
    // The library cannot insert raw JSON, but it prints a string literal's source unchanged.
    member.set_value("".into());
    if let Some(stand_in) = member.value().and_then(|value| value.as_string_lit()) {
        stand_in.set_raw_value(json.into());
    }
}

/// A server's object. The comments on its own lines would go when it is removed, so they are moved
/// inside it.
fn text_with_comments(server: &CstObjectProp) -> Option<SecretString> {
    let node = CstNode::from(server.clone());
    let last = server.trailing_comma().map_or_else(|| node.clone(), CstNode::from);
    let comments = node
        .leading_comments_same_line()
        .chain(server.children().iter().filter_map(CstNode::as_comment).collect::<Vec<_>>())
        .chain(last.trailing_comments_same_line());
    let comments = String::from_iter(comments.map(|comment| format!(" {}\n", comment.raw_value())));
    let object = SecretString::from(server.object_value()?.to_string());
    let members = object.expose().strip_prefix('{')?;
    let members = if comments.is_empty() { members } else { members.trim_start_matches('\n') };
    Some(format!("{{{comments}{members}").into())
}
