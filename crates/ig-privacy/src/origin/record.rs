//! One place where a value was seen.

use std::sync::Arc;

/// The server name for values that the user typed. No tool server can have this name.
pub(crate) const USER_SERVER: &str = "@user";

/// A tool that returned a value and the field that held it, or else [the user](Self::is_user).
///
/// A value has one for each place where it was seen. One that was protected without a
/// [`Source`](crate::Source) has none.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Origin(Arc<Parts>);

#[derive(Debug, PartialEq, Eq, Hash)]
struct Parts {
    server: Box<str>,
    tool: Box<str>,
    key: Option<Box<str>>,
}

impl Origin {
    pub(crate) fn new(server: &str, tool: &str, key: Option<&str>) -> Self {
        Self(Arc::new(Parts { server: server.into(), tool: tool.into(), key: key.map(Box::from) }))
    }

    /// Whether the user [typed](crate::Session::mark_typed) the value.
    pub fn is_user(&self) -> bool {
        self.server() == USER_SERVER
    }

    /// The server's name.
    pub fn server(&self) -> &str {
        &self.0.server
    }

    /// The tool's name.
    pub fn tool(&self) -> &str {
        &self.0.tool
    }

    /// The key of the typed field that the value filled. It is `None` for free text, which anyone
    /// may have written.
    pub fn key(&self) -> Option<&str> {
        self.0.key.as_deref()
    }
}
