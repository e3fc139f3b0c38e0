//! What a key, a column's header or a label says about its value.

mod senses;
mod topics;
mod values;
mod vocabulary;

use ig_privacy_traits::EntityType;

use super::lexicon::Gap;
use crate::text::{Text, is_alphanumeric, is_hex, is_one_of, words_of_key};

pub(crate) use senses::has_other_sense;
pub(crate) use topics::{Topic, is_property_of_thing, takes_user_name, topic};
pub(crate) use values::{could_be, is_chosen_word, is_location, is_object_id, is_path};
pub(super) use vocabulary::{Term, VOCABULARY};

/// Only the end of a key decides.
const LONGEST_KEY: usize = 64;

/// What a key says about its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KeyMeaning {
    /// The value is of this type, if it [could be](could_be).
    Holds(EntityType),
    /// A bare `name`: a person's only in context.
    Name,
    /// A role such as `customer`: its object describes a person, and its string may be a name.
    Person,
    Other,
}

/// Reads a key in any spelling. Its last words decide: `work_email`, but not `email_verified`.
pub(crate) fn meaning(key: &str) -> KeyMeaning {
    let key = key.before(key.len(), LONGEST_KEY);
    match meaning_of_last_words(key) {
        // A remark, as in `Date of birth (DD/MM/YYYY)`.
        KeyMeaning::Other if key.ends_with(')') => {
            key.rsplit_once('(').map_or(KeyMeaning::Other, |(key, _)| meaning_of_last_words(key))
        }
        meaning => meaning,
    }
}

fn meaning_of_last_words(key: &str) -> KeyMeaning {
    let mut is_last = true;
    let mut terms = VOCABULARY
        .phrases(key)
        .take_while(|phrase| std::mem::take(&mut is_last) || phrase.gap == Gap::Joint)
        .map(|phrase| phrase.value);
    let mut has_filler = false;
    let head = loop {
        match terms.next() {
            Some(Some(Term::Filler)) => has_filler = true,
            Some(Some(head)) => break head,
            _ => return KeyMeaning::Other,
        }
    };
    let mut qualifier =
        || terms.find(|term| !matches!(term, Some(Term::Filler | Term::Link | Term::Preposition)));
    match *head {
        Term::Names(entity) => KeyMeaning::Holds(entity),
        Term::NamesAlone(_) if ends_in_hex_id(key) => KeyMeaning::Other,
        Term::NamesAlone(entity) if is_password_variable(key) => KeyMeaning::Holds(entity),
        Term::NamesAlone(entity) => match qualifier() {
            None | Some(Some(Term::Person | Term::Contact)) => KeyMeaning::Holds(entity),
            _ => KeyMeaning::Other,
        },
        Term::Name => match qualifier() {
            None => KeyMeaning::Name,
            Some(Some(Term::Person | Term::Contact)) => name_of_role(key),
            _ => KeyMeaning::Other,
        },
        Term::Person | Term::Contact if !has_filler => KeyMeaning::Person,
        _ => KeyMeaning::Other,
    }
}

/// Whether the word that gives `key` its meaning has other senses too, as `pass` and `birth` have,
/// or the key may name a statistic, as `num_allergies` does.
pub(crate) fn is_ambiguous(key: &str) -> bool {
    const STATISTICS: &str = "avg count mean n num number pct percent rate share sum total";
    matches!(VOCABULARY.last(key), Some(Term::NamesAlone(_)))
        || words_of_key(key).next().is_some_and(|first| is_one_of(first, STATISTICS))
}

/// Whether a secret's key ends like an environment variable, such as `SESSION_SECRET`.
///
/// People choose such values, so a plain word counts. Keys that end in `TOKEN` are left out,
/// because lexers use names such as `END_TOKEN`.
pub(crate) fn is_secret_variable(key: &str) -> bool {
    key.ends_with("SECRET") || key.ends_with("_KEY")
}

/// Whether the key ends as an environment variable for a password does, such as `DB_PW`.
fn is_password_variable(key: &str) -> bool {
    ["_PASS", "_PW", "_PWD", "_PSK"].iter().any(|ending| key.ends_with(ending))
}

/// The key that must stand beside `first` or `last` for it to be a part of a name.
pub(crate) fn other_half_of_name(key: &str) -> Option<&'static str> {
    if key.eq_ignore_ascii_case("first") {
        Some("last")
    } else {
        key.eq_ignore_ascii_case("last").then_some("first")
    }
}

/// Whether the key ends in a hex id, so that the `CC` in `3074B797CC80` is not read as a word.
fn ends_in_hex_id(key: &str) -> bool {
    let last = key.piece(key.run_start(key.len(), LONGEST_KEY, is_alphanumeric)..key.len());
    last.len() >= 4 && last.bytes().all(is_hex)
}

/// Interprets a role's name. Programs also have clients, owners and managers, so those values must
/// look like a person's name.
fn name_of_role(key: &str) -> KeyMeaning {
    let mentions = |role: &str| {
        key.as_bytes().windows(role.len()).any(|part| part.eq_ignore_ascii_case(role.as_bytes()))
    };
    let shared_roles = ["client", "owner", "manager", "member", "tenant", "sender"];
    if shared_roles.into_iter().any(mentions) {
        KeyMeaning::Person
    } else {
        KeyMeaning::Holds(EntityType::PERSON)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_read_in_any_spelling() {
        for (entity, keys) in [
            (
                EntityType::PERSON,
                "full_name,firstName,LASTNAME,customer_name,Prénom,Patient's name",
            ),
            (EntityType::EMAIL, "E-Mail,emails,customer_email,emailAddress,user[email],mail"),
            (
                EntityType::PHONE,
                "phone_numbers,Phone (home),mobile,Telefonnummer,TÉLÉPHONE,电话号码",
            ),
            (EntityType::ADDRESS, "billingAddress1,address_line_2,Straße,dirección"),
            (EntityType::DATE_OF_BIRTH, "dateOfBirth,Date of Birth (DD/MM/YYYY),D.O.B.,birthdate"),
            (EntityType::IP_ADDRESS, "ip,clientIPAddress,IPv4,X-Forwarded-For"),
            (EntityType::US_SSN, "SSN,social_security_number"),
            (EntityType::HEALTH, "diagnosis,medications,MRN"),
            (EntityType::CARD_SECURITY_CODE, "cvv,CVV2"),
            (EntityType::PASSWORD, "password,DB_PASSWORD,pin,mot de passe"),
            (EntityType::API_KEY, "client_secret,X-Api-Key,GITHUB_TOKEN"),
        ] {
            for key in keys.split(',') {
                assert_eq!(meaning(key), KeyMeaning::Holds(entity), "{key}");
            }
        }
    }

    #[test]
    fn keys_about_other_things_mean_nothing() {
        let keys = "email_verified phone_type password_policy max_tokens nextPageToken led_pin \
                    progressToken file_name tool_name mac_address ip_version customer_id zip \
                    customer_number 12";
        for key in keys.split(' ').chain([""]) {
            assert_eq!(meaning(key), KeyMeaning::Other, "{key}");
        }
    }

    #[test]
    fn names_and_roles_need_context() {
        assert_eq!(meaning("name"), KeyMeaning::Name);
        assert_eq!(meaning("displayName"), KeyMeaning::Name);
        for key in ["customer", "employees", "cardholder", "created_by", "client_name"] {
            assert_eq!(meaning(key), KeyMeaning::Person, "{key}");
        }
    }
}
