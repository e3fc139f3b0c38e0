use std::str::FromStr;
use std::sync::Arc;

use ig_privacy_traits::{Class, EntityType, InvalidEntityType};
use serde::Deserialize;

use super::links::LinkGuard;
use super::recipient::Recipient;
use crate::placeholder::{Placeholder, placeholders};

/// Permission to see the values of a type, or of a whole class.
///
/// In text it is `PII`, `SENSITIVE` or the name of a type, in any case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Grant {
    /// One type.
    Type(EntityType),
    /// Every type of a class.
    Class(Class),
}

/// What becomes of a placeholder that is not granted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Withheld {
    /// The placeholder is left unchanged.
    #[default]
    Keep,
    /// It becomes a hint of its value, such as `**** **** **** 1111`.
    Mask,
    /// It becomes `[REDACTED_<TYPE>]`.
    Redact,
    /// The restore fails. It also fails on a blocked marker, and on an unknown placeholder of a
    /// known type, so that neither can overwrite real data when the text is written somewhere.
    Refuse,
}

/// Who may see what. The default restores nothing.
///
/// ```
/// # use ig_privacy::*;
/// # let session = Privacy::new()?.session("chat");
/// let safe = session.protect_sync("ines@fernmail.net, SSN 536-90-4399")?;
/// let support = RestoreOptions::allow([Class::Pii]).withheld(Withheld::Mask);
/// assert_eq!(session.restore(&safe, &support)?, "ines@fernmail.net, SSN ***-**-4399");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct RestoreOptions {
    grants: Vec<Grant>,
    is_trusted: bool,
    pub(super) is_outside_links: bool,
    pub(super) keeps_strings: bool,
    /// Whether a plain text is known to be the inside of JSON strings.
    pub(super) escapes_values: bool,
    pub(super) singles: Vec<Placeholder>,
    pub(super) principal: Option<Arc<str>>,
    pub(super) withheld: Withheld,
    pub(super) recipient: Option<Recipient>,
}

impl RestoreOptions {
    /// Restores every value.
    pub fn trusted() -> Self {
        Self { is_trusted: true, ..Self::default() }
    }

    /// Restores these types or classes.
    pub fn allow(grants: impl IntoIterator<Item = impl Into<Grant>>) -> Self {
        Self { grants: grants.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Also restores the placeholders that stand in `text`, whatever their types.
    pub fn also(mut self, text: &str) -> Self {
        self.singles.extend(placeholders(text).map(|(_, placeholder)| placeholder));
        self
    }

    /// Says which tool the text is for, so that values can return to where they came from.
    pub fn recipient(mut self, recipient: Recipient) -> Self {
        self.recipient = Some(recipient);
        self
    }

    /// Sets the name that the audit records as the reader.
    pub fn principal(mut self, principal: &str) -> Self {
        self.principal = Some(principal.into());
        self
    }

    /// Sets what happens to placeholders that are not granted.
    pub fn withheld(mut self, withheld: Withheld) -> Self {
        self.withheld = withheld;
        self
    }

    /// Leaves each placeholder in the address of a link or an image as it is, whatever is granted.
    ///
    /// Use it for model output that will be rendered, where a browser would send such a value to
    /// the URL's host. It handles Markdown, HTML, CSS and bare URLs, and keeps the placeholder
    /// wherever renderers differ. Give it a whole message, or use a
    /// [stream](crate::StreamRestorer).
    pub fn outside_links(mut self) -> Self {
        self.is_outside_links = true;
        self
    }

    /// Keeps a JSON string as a string, even if it is the placeholder of a number. Use it for model
    /// output that must still match the schema that the model was given.
    pub fn keeping_strings(mut self) -> Self {
        self.keeps_strings = true;
        self
    }

    pub(super) fn link_guard(&self) -> Option<LinkGuard> {
        self.is_outside_links.then(LinkGuard::default)
    }

    pub(super) fn grants(&self, entity: EntityType, class: Class) -> bool {
        self.is_trusted
            || self.grants.iter().any(|grant| *grant == entity.into() || *grant == class.into())
    }
}

impl From<EntityType> for Grant {
    fn from(entity: EntityType) -> Self {
        Self::Type(entity)
    }
}

impl From<Class> for Grant {
    fn from(class: Class) -> Self {
        Self::Class(class)
    }
}

impl FromStr for Grant {
    type Err = InvalidEntityType;

    fn from_str(text: &str) -> Result<Self, InvalidEntityType> {
        match text.trim().to_ascii_uppercase().as_str() {
            "PII" => Ok(Class::Pii.into()),
            "SENSITIVE" => Ok(Class::Sensitive.into()),
            name => name.parse().map(Self::Type),
        }
    }
}
