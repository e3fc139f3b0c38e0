use ig_privacy_traits::EntityType;

use crate::Action;
use crate::detect::contents::Contents;
use crate::detect::keys::Topic;

/// What is known about the value of a field.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Field {
    /// Nothing is known, so the detectors decide.
    #[default]
    Open,
    /// A rule leaves it as it is.
    Public,
    /// A rule gives it this type, and perhaps an action other than the type's.
    Declared(EntityType, Option<Action>),
    /// Its key says that it has this type, if the value is believable.
    Keyed(EntityType),
    /// Like `Keyed`, but the key has other meanings: `pass` may be a grade, and `birth` a rate.
    Ambiguous(EntityType),
    /// It is inside an object that stands for a value of this type, beside that object's own data.
    Within(EntityType),
    /// It is a variable such as `SESSION_SECRET`, which holds a key or words that a person chose.
    SecretVariable,
    /// It is the name of a mail's attachment.
    Attachment,
    /// It is the postcode of an address.
    Postcode,
    /// It is `first` beside `last`, or the reverse.
    NamePart,
    /// It is a person unless the value clearly names a thing.
    LikelyName,
    /// It is a person if the value looks like a name.
    MaybeName,
    /// It names a thing, unless the value is clearly a person's name.
    UnlikelyName,
    /// It names a thing, however much the value looks like a person's name.
    NameOfThing,
    /// Its key names no type of personal data, but says what it is about.
    About(Topic),
    /// It is a cell of a column whose other cells show what it holds.
    Column(Contents),
}
