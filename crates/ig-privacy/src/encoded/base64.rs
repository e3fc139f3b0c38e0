//! Base64 decoding that is as lenient as clients are, and standard encoding.

use ig_core::base64url;

/// Splits the prefix of a `data:` URL, if there is one, from the base64.
pub fn split_data_url(blob: &str) -> (&str, &str) {
    let comma = blob.starts_with("data:").then(|| blob.find(',')).flatten();
    blob.split_at(comma.map_or(0, |comma| comma + 1))
}

/// Whether a blob or a `data:` URL has only the symbols of base64.
pub fn is_base64(blob: &str) -> bool {
    let is_symbol =
        |it: u8| it.is_ascii_alphanumeric() || it.is_ascii_whitespace() || b"+/-_=".contains(&it);
    split_data_url(blob).1.bytes().all(is_symbol)
}

/// Takes either alphabet, with or without padding and white space, as clients do.
pub fn decode_base64(text: &str) -> Option<Vec<u8>> {
    let mut symbols: Vec<_> = text
        .bytes()
        .map(|symbol| match symbol {
            b'+' => b'-',
            b'/' => b'_',
            other => other,
        })
        .collect();
    if symbols.iter().any(u8::is_ascii_whitespace) {
        symbols.retain(|symbol| !symbol.is_ascii_whitespace());
    }
    // A server that encodes a file piece by piece pads each piece.
    let mut bytes = Vec::new();
    for piece in symbols.split(|symbol| *symbol == b'=').filter(|piece| !piece.is_empty()) {
        // A single leftover symbol encodes no byte. It occurs when a blob was truncated.
        let whole = piece.get(..piece.len() - usize::from(piece.len() % 4 == 1))?;
        bytes.append(&mut base64url::decode(whole).ok()?);
    }
    Some(bytes)
}

/// In the standard alphabet, with padding.
pub fn encode_base64(bytes: &[u8]) -> String {
    let unpadded = base64url::encode(bytes).replace('-', "+").replace('_', "/");
    let padding = "=".repeat(unpadded.len().next_multiple_of(4) - unpadded.len());
    unpadded + &padding
}
