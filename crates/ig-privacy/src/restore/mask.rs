//! Masks a value, leaving enough for its owner to recognise it.

use ig_privacy_traits::EntityType;

const HIDDEN: &str = "****";

pub(super) fn mask(entity: EntityType, value: &str) -> String {
    let hint = match entity {
        EntityType::CREDIT_CARD => last_four(value).map(|end| format!("**** **** **** {end}")),
        EntityType::US_SSN => last_four(value).map(|end| format!("***-**-{end}")),
        EntityType::PHONE | EntityType::IBAN | EntityType::BANK_ACCOUNT => {
            last_four(value).map(|end| format!("{HIDDEN}{end}"))
        }
        EntityType::EMAIL => value.rsplit_once('@').and_then(|(mailbox, domain)| {
            let is_domain = domain
                .chars()
                .all(|character| character.is_alphanumeric() || matches!(character, '.' | '-'));
            // A field may hold a list of addresses, or a remark after one.
            (is_domain && !mailbox.contains('@')).then(|| format!("{}@{domain}", initial(mailbox)))
        }),
        EntityType::PERSON => {
            Some(value.split_whitespace().map(initial).collect::<Vec<_>>().join(" "))
        }
        _ => None,
    };
    hint.unwrap_or_else(|| HIDDEN.into())
}

/// Returns the last four letters or digits, or `None` if they are more than half of the value.
fn last_four(value: &str) -> Option<String> {
    let symbols: Vec<char> = value.chars().filter(char::is_ascii_alphanumeric).collect();
    let (hidden, shown) = symbols.split_last_chunk::<4>()?;
    (hidden.len() >= 4).then(|| shown.iter().collect())
}

fn initial(word: &str) -> String {
    let shown = usize::from(word.chars().nth(1).is_some());
    word.chars().take(shown).chain("***".chars()).collect()
}
