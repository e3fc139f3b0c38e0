use ig_client::Need;

/// What would allow a call that is refused. It is for the operator, and quotes no protected value.
#[derive(Clone, Debug, Default)]
pub(crate) struct Remedy {
    /// The advice for a person.
    pub(crate) text: String,
    /// The same advice in the form that `igctl learn` reads.
    pub(crate) needs: Vec<Need>,
}

impl Remedy {
    pub(crate) fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), needs: Vec::new() }
    }

    pub(crate) fn needing(mut self, needs: impl IntoIterator<Item = Need>) -> Self {
        self.needs.extend(needs);
        self
    }
}
