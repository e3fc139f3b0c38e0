use ig_core::ErrorCode;
use ig_mcp::{ClientMessage, ClientRequest, Dialect, Envelope, InvalidMessage, MessageReader};

use super::meta;
use crate::config::Limits;

/// Reads a message within the operator's limits, and refuses all that is not fully understood.
pub(crate) fn read<'a>(body: &'a [u8], limits: &Limits, dialect: Dialect) -> Envelope<'a> {
    let mut reader = MessageReader::default();
    reader.dialect = dialect;
    reader.max_depth = limits.json_depth;
    reader.max_name_bytes = limits.tool_name_bytes;
    let mut envelope = reader.read(body);
    if let Ok(ClientMessage::Request(ClientRequest::Call(call))) = &mut envelope.message {
        call.meta.retain(|key| !meta::is_own(key));
    }
    if let Some(ClientRequest::List { cursor: Some(_), .. }) = envelope.request() {
        let reason = "the gateway did not issue this cursor; its lists have only one page, so \
                      send no cursor";
        envelope.message = Err(InvalidMessage::new(ErrorCode::InvalidParams, reason));
    }
    envelope
}
