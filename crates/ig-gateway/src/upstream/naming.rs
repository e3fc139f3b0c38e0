/// How one server's names look to callers. With one server they stay as they are; with several, a
/// tool or prompt is `crm.lookup`, and a resource `crm+file:///a`.
#[derive(Clone)]
pub(crate) struct Naming {
    server: String,
    prefix: String,
    uri_prefix: String,
}

impl Naming {
    pub(super) fn new(server: &str, is_alone: bool) -> Self {
        // A URI's scheme has no underscores, and clients may put it in lower case.
        let scheme = server.to_ascii_lowercase().replace('_', "-");
        let lead =
            if scheme.starts_with(|first: char| first.is_ascii_alphabetic()) { "" } else { "s-" };
        let (prefix, uri_prefix) = match is_alone {
            true => Default::default(),
            false => (format!("{server}."), format!("{lead}{scheme}+")),
        };
        Self { server: server.into(), prefix, uri_prefix }
    }

    /// Empty for the server of `[upstream]`.
    pub(crate) fn server(&self) -> &str {
        &self.server
    }

    pub(crate) fn uri_prefix(&self) -> &str {
        &self.uri_prefix
    }

    pub(crate) fn outer(&self, name: &str) -> String {
        [&self.prefix, name].concat()
    }

    pub(crate) fn inner<'a>(&self, name: &'a str) -> Option<&'a str> {
        name.strip_prefix(&self.prefix)
    }

    pub(crate) fn inner_uri<'a>(&self, uri: &'a str) -> Option<&'a str> {
        uri.strip_prefix(&self.uri_prefix)
    }
}
