//! The pass for values that a keyword introduces without `:` or `=`, such as "my password is",
//! "born on" and `Bearer`.

use std::ops::Range;
use std::sync::LazyLock;

use ig_privacy_traits::{Detection, EntityType};

use super::credentials::commands::{self, PasswordOption};
use super::credentials::{pem, phrases, url};
use super::labels::quoted;
use super::lexicon::Lexicon;
use super::{date, health};
use crate::text::marks::{self, BLOCK};
use crate::text::{Text, is_letter};

/// Nothing shorter holds a keyword and a value.
const SHORTEST_TEXT: usize = 7;

enum Keyword {
    Password,
    SqlPassword,
    Curl,
    Program(PasswordOption),
    Pin,
    SecurityCode,
    ApiKey,
    Scheme,
    Armour,
    Birth,
    /// Any condition may follow, after these words.
    Health(&'static str),
    Condition,
}

const WORDS: &[(Keyword, &str)] = &[
    (
        Keyword::Password,
        "password passphrase passcode passwd passwort kennwort mot_de_passe
         contraseña wachtwoord lösenord senha storepass keypass",
    ),
    (Keyword::SqlPassword, "identified_by"),
    (Keyword::Curl, "curl"),
(Keyword::Program(PasswordOption::Joined("-p")), "mysql mysqldump mysqladmin mysqlimport mysqlcheck mariadb mariadb_dump unrar"),
(Keyword::Program(PasswordOption::Anywhere("-p")), "mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh docker_login podman_login
         registry_login az_login oc_login cf_login"),
(Keyword::Program(PasswordOption::First("-p")), "sshpass"),
(Keyword::Program(PasswordOption::Anywhere("-P")), "sqlcmd ipmitool zip unzip"),
(Keyword::Program(PasswordOption::Anywhere("-a")), "redis_cli valkey_cli"),
(Keyword::Program(PasswordOption::Anywhere("-w")), "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami"),
    (Keyword::Pin, "pin"),
    (Keyword::SecurityCode, "cvv cvc security_code"),
    (Keyword::ApiKey, "api_key access_key secret_key token secret"),
    (Keyword::Scheme, "bearer basic"),
    (Keyword::Armour, "begin"),
    (
        Keyword::Birth,
        "birth birth_date birth_day born dob geboren geburtsdatum geboortedatum naissance né_le
         née_le nacimiento nacido nacida nascita nato_il nata_il född födelsedatum nascimento",
    ),
    (Keyword::Health(" with "), "diagnosed"),
(Keyword::Health(" to "), "allergic"),
(Keyword::Condition, health::CONDITIONS),
(Keyword::Condition, health::STATES),
];

static KEYWORDS: LazyLock<Lexicon<Keyword>> = LazyLock::new(|| Lexicon::new(WORDS));

pub(super) fn scan(text: &str, stretches: &[Range<usize>], found: &mut Vec<Detection>) {
    if text.len() < SHORTEST_TEXT {
        return;
    }
    let keywords = &*KEYWORDS;
    // White space, quotes, brackets, `*` and the comma all sort before the hyphen.
    let ends_word = |next| (next < b'-') | (next == b'.') | (next == b';');
    let word_ends =
        |block| marks::mask(text, block, |last, next| is_letter(last) & ends_word(next));
    let mut read = 0;
    for stretch in stretches {
        // A keyword may end where the stretch does.
        for block in (stretch.start..=stretch.end).step_by(BLOCK) {
            for end in marks::positions(word_ends(block)).map(|offset| block + offset) {
                if let Some(keyword) = keywords.ending_at(text, end)
                    && (read..=stretch.end).contains(&end)
                    && let Some(detection) = keyword.read(text, end)
                {
                    read = detection.range.end;
                    found.push(detection);
                }
            }
        }
    }
}

impl Keyword {
    /// What the keyword that ends at `end` leads to.
    fn read(&self, text: &str, end: usize) -> Option<Detection> {
        match self {
            Self::Password => phrases::password(text, end),
            Self::SqlPassword => quoted(text, end + 1).and(phrases::password(text, end)),
            Self::Curl => url::curl_password(text, end),
            Self::Program(option) => commands::password(text, end, *option),
            Self::Pin => phrases::code(text, end, EntityType::PASSWORD),
            Self::SecurityCode => phrases::code(text, end, EntityType::CARD_SECURITY_CODE),
            Self::ApiKey => phrases::api_key(text, end),
            Self::Scheme => phrases::authorization(text, end),
            Self::Armour => pem::at(text, end.checked_sub("BEGIN".len())?),
            Self::Birth => date::of_birth(text, end),
            Self::Health(link) if text.after(end, link.len()).eq_ignore_ascii_case(link) => {
                health::condition(text, end + link.len())
            }
            Self::Health(_) => None,
            Self::Condition => health::attributed(text, KEYWORDS.start_of_last(text, end)..end),
        }
    }
}
