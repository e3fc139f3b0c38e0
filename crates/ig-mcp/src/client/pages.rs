use std::collections::HashSet;

use super::error::UpstreamError;
use crate::json::{Fields, Json};
use crate::message::{ErrorObject, Reply};
use crate::method::Listing;

/// A list that has more pages than this is taken to be endless.
const MAX_PAGES: usize = 1000;

/// Fetches every page of a list, and returns the items or the server's error. `limit` applies to
/// the total size.
///
/// MCP treats an empty cursor as a real cursor, but some servers send one on their last page. When
/// asked for that page, they fail or start over. So such a failure ends the list, as does any
/// repeated cursor, and repeated items are dropped.
pub(super) async fn all_pages<F: Future<Output = Result<Reply, UpstreamError>>>(
    listing: Listing,
    limit: usize,
    fetch: impl Fn(Fields<'static>) -> F,
) -> Result<Result<Vec<Json<'static>>, ErrorObject>, UpstreamError> {
    let key = listing.key();
    let empty = Json::string("");
    let mut items = Vec::new();
    let mut size = 0;
    let mut cursor = None;
    let mut followed = HashSet::new();
    for _ in 0..MAX_PAGES {
        let result = match fetch(Fields::new().with_some("cursor", cursor.clone())).await {
            Ok(Reply::Result(result)) => result,
            Ok(Reply::Error(_)) | Err(UpstreamError::Status { status: 400 | 422 | 500, .. })
                if cursor.as_ref() == Some(&empty) =>
            {
                return Ok(Ok(without_repeats(items)));
            }
            Ok(Reply::Error(error)) => return Ok(Err(error)),
            Err(error) => return Err(error),
        };
        size += result.text().len();
        if size > limit {
            return Err(UpstreamError::TooLong(limit));
        }
        let page = result.fields();
        match page.get(key).map(Json::items) {
            Some(Some(listed)) => items.extend(listed.into_iter().map(Json::into_owned)),
            // Go writes an empty list as `null`.
            None if page.iter().any(|(other, _)| other == key) => {}
            _ => return Err(UpstreamError::malformed(format_args!("it has no list of {key}"))),
        }
        let Some(next) = page.get("nextCursor").map(|next| next.clone().into_owned()) else {
            return Ok(Ok(without_repeats(items)));
        };
        if !followed.insert(next.clone()) {
            if !followed.contains(&empty) {
                tracing::warn!("the tool server repeats a cursor, so its list of {key} ends there");
            }
            return Ok(Ok(without_repeats(items)));
        }
        cursor = Some(next);
    }
    Err(UpstreamError::malformed(format_args!("its list of {key} never reaches a last page")))
}

fn without_repeats(items: Vec<Json<'static>>) -> Vec<Json<'static>> {
    let mut seen = HashSet::new();
    items.iter().filter(|item| seen.insert(item.text())).cloned().collect()
}
