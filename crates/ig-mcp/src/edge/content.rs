//! Converts content types that an early revision lacks into types that it has.

use crate::json::{Fields, Json};
use crate::revision::Revision;

/// Adapts a tool's result or a prompt to `revision`. A client rejects all of it over one unknown
/// block.
pub(super) fn fit_result(revision: Revision, result: &mut Fields<'_>) {
    if revision >= Revision::V2025_06_18 {
        return;
    }
    replace_items(result, "content", |block| fit_block(revision, block));
    replace_items(result, "messages", |message| {
        let message = Fields::parse(message.text()).ok()?;
        let block = fit_block(revision, message.get("content")?)?;
        Some(message.with("content", block).to_object().into())
    });
}

/// Replaces the items of the list under `key`, keeping those for which `replace` returns `None`.
fn replace_items(
    fields: &mut Fields<'_>,
    key: &'static str,
    replace: impl Fn(&Json<'_>) -> Option<Json<'static>>,
) {
    let Some(items) = fields.get(key).and_then(Json::items) else { return };
    let replaced = Json::array(items.into_iter().map(|item| replace(&item).unwrap_or(item)));
    fields.set(key, replaced);
}

/// The block to put in place of this one, if the revision needs another.
fn fit_block(revision: Revision, block: &Json<'_>) -> Option<Json<'static>> {
    let fields = Fields::parse(block.text()).ok()?;
    let fitted = match &*fields.get_string("type")? {
        "resource_link" => {
            Fields::new().with_string("type", "text").with_string("text", block.text())
        }
        "audio" if revision < Revision::V2025_03_26 => {
            let resource = Fields::new()
                .with_string("uri", "audio:attached")
                .with_some("mimeType", fields.get("mimeType"))
                .with_some("blob", fields.get("data"));
            Fields::new().with_string("type", "resource").with("resource", resource)
        }
        _ => return None,
    };
    Some(fitted.to_object().into())
}
