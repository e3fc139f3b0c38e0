//! A tool can name, in its `_meta`, the resource that holds its user interface.

use ig_mcp::{Fields, Json};

/// The earlier key of MCP Apps, and that of OpenAI's Apps SDK.
const FLAT_KEYS: [&str; 2] = ["ui/resourceUri", "openai/outputTemplate"];

/// Prefixes that resource's URI in a tool's definition or result, to match the URI that callers
/// use.
pub(super) fn rename_resource(object: &mut Fields<'_>, uri_prefix: &str) {
    if uri_prefix.is_empty() {
        return;
    }
    let Some(mut meta) = object.get_fields("_meta") else { return };
    for key in FLAT_KEYS {
        add_prefix(&mut meta, key, uri_prefix);
    }
    if let Some(mut ui) = meta.get_fields("ui") {
        add_prefix(&mut ui, "resourceUri", uri_prefix);
        let ui = ui.to_object();
        meta.set("ui", ui);
    }
    let meta = meta.to_object();
    object.set("_meta", meta);
}

fn add_prefix(fields: &mut Fields<'_>, key: &'static str, prefix: &str) {
    if let Some(uri) = fields.get_string(key) {
        let renamed = Json::string(&[prefix, &uri].concat());
        fields.set(key, renamed);
    }
}
