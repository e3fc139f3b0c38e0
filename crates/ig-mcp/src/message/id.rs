use crate::json::Json;

/// The id of a peer's request, exactly as the peer wrote it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RequestId<'a>(Json<'a>);

impl<'a> RequestId<'a> {
    /// The id of a reply to a request whose own id could not be read.
    pub const NULL: Self = Self(Json::NULL);

    pub(crate) fn new(id: impl Into<Json<'a>>) -> Self {
        Self(id.into())
    }

    /// The id as JSON.
    pub fn as_json(&self) -> &Json<'a> {
        &self.0
    }

    /// The id as a number, if it is one that this crate could have sent.
    pub fn as_number(&self) -> Option<u64> {
        self.0.text().parse().ok()
    }

    /// The same id, owning its text.
    pub fn into_owned(self) -> RequestId<'static> {
        RequestId(self.0.into_owned())
    }
}

impl From<u64> for RequestId<'_> {
    fn from(id: u64) -> Self {
        Self::new(id)
    }
}
