use serde_json::value::RawValue;

use super::{Reply, UpstreamError};
use crate::object::ObjectText;

/// A list that has more pages than this is taken to be looping.
const MAX_PAGES: usize = 1000;

/// The items under `key` on every page of a list, or the server's error. `limit` is for all together.
pub(crate) async fn all_pages<F: Future<Output = Result<Reply, UpstreamError>>>(
    key: &str,
    limit: usize,
    fetch: impl Fn(ObjectText<'static>) -> F,
) -> Result<Result<Vec<String>, Box<RawValue>>, UpstreamError> {
    let (mut items, mut cursor, mut size) = (Vec::new(), None, 0);
    for _ in 0..MAX_PAGES {
        let result = match fetch(ObjectText::default().with_some("cursor", cursor)).await? {
            Ok(result) => result,
            Err(error) => return Ok(Err(error)),
        };
        size += result.get().len();
        let page = ObjectText::read(result.get());
        let listed = page
            .parse::<Vec<&RawValue>>(key)
            .ok_or(UpstreamError::malformed(format_args!("it has no list of {key}")))?;
        items.extend(listed.iter().map(|item| item.get().to_owned()));
        cursor = page.get("nextCursor").filter(|cursor| *cursor != r#""""#).map(String::from);
        if size > limit {
            return Err(UpstreamError::TooLong(limit));
        } else if cursor.is_none() {
            return Ok(Ok(items));
        }
    }
    Err(UpstreamError::malformed(format_args!("its list of {key} never reaches a last page")))
}
