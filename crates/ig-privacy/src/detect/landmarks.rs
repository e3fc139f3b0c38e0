//! The pass for what starts at a word and not at a sign: one search for all those words at once.

use std::sync::LazyLock;

use ig_privacy_traits::{Detection, EntityType};
use regex_automata::{MatchKind, Span, util::prefilter::Prefilter};

use super::{
    credentials::{pem, phrases},
    date, health,
    labels::tables,
    text::{Text, is_letter},
};

/// Nothing shorter holds a landmark and a value.
const SHORTEST_TEXT: usize = 7;

#[derive(Clone, Copy)]
enum Landmark {
    Password,
    Pin,
    SecurityCode,
    ApiKey,
    Scheme,
    Armour,
    Birth,
    Diagnosis,
    MarkdownRule,
    HtmlHeader,
    SqlValues,
}

/// A first letter is left off where it may be in either case. The search is fast up to 64 literals.
const LANDMARKS: &[(Landmark, &[&str])] = &[
    (
        Landmark::Password,
        &[
            "ssword",
            "SSWORD",
            "ssphrase",
            "sscode",
            "sswort",
            "ennwort",
            "mot de passe",
            "ntraseña",
            "chtwoord",
            "ösenord",
            "IDENTIFIED BY",
        ],
    ),
    (Landmark::Pin, &["PIN", "y pin "]),
    (Landmark::SecurityCode, &["CVV", "CVC", "cvv", "cvc", "urity code"]),
    (Landmark::ApiKey, &["PI key", "PI Key", "pi key", "oken ", "ecret "]),
    (Landmark::Scheme, &["earer ", "Basic "]),
    (Landmark::Armour, &["BEGIN "]),
    (
        Landmark::Birth,
        &[
            "birth",
            "Birth",
            "BIRTH",
            "born",
            "Born",
            "DOB",
            "dob ",
            "D.O.B",
            "eboren",
            "eburts",
            "eboorte",
            "aissance",
            " né le ",
            " née le ",
            "acimiento",
            "acido el",
            "acida el",
            "nascita",
            "nato il",
            "nata il",
            "född",
        ],
    ),
    (Landmark::Diagnosis, &["gnosed with ", "gnosis of ", "uffers from "]),
    (Landmark::MarkdownRule, &["|--", "| --", "|:-", "| :-"]),
    (Landmark::HtmlHeader, &["</th>"]),
    (Landmark::SqlValues, &["VALUES", ") values"]),
];

static SEARCHER: LazyLock<Option<Prefilter>> = LazyLock::new(|| {
    let literals: Vec<_> = LANDMARKS.iter().flat_map(|(_, literals)| *literals).collect();
    Prefilter::new(MatchKind::LeftmostFirst, &literals)
});

pub(super) fn scan(text: &str, found: &mut Vec<Detection>) {
    let Some(searcher) = SEARCHER.as_ref().filter(|_| text.len() >= SHORTEST_TEXT) else { return };
    let mut at = 0;
    while let Some(span) = searcher.find(text.as_bytes(), Span::from(at..text.len())) {
        let literal = text.piece(span.range());
        let landmark = LANDMARKS.iter().find(|(_, literals)| literals.contains(&literal));
        let read_up_to = landmark.and_then(|(landmark, _)| landmark.read(text, span, found));
        at = read_up_to.unwrap_or(0).clamp(span.end, text.len());
    }
}

impl Landmark {
    /// Adds what the landmark at `span` leads to, and returns where that ends.
    fn read(self, text: &str, span: Span, found: &mut Vec<Detection>) -> Option<usize> {
        let word_end = span.end - usize::from(text.behind(span.end, 1) == b' ');
        let is_word = !text.follows_identifier(span.start);
        let detection = match self {
            Self::MarkdownRule => return tables::markdown(text, span.start, found),
            Self::HtmlHeader => return tables::html(text, span.start, found),
            Self::SqlValues => return tables::sql(text, span.end, found),
            Self::Password => phrases::password(text, word_end),
            Self::Pin if !is_word && text.byte(span.start) == b'P' => None,
            Self::Pin => phrases::code(text, word_end, EntityType::PASSWORD),
            Self::SecurityCode => phrases::code(text, word_end, EntityType::CARD_SECURITY_CODE),
            Self::ApiKey => phrases::api_key(text, word_end),
            Self::Scheme => phrases::authorization(text, word_end),
            Self::Armour => pem::at(text, span.start),
            // As in "stubborn".
            Self::Birth if !is_word && text.after(span.start, 4) == "born" => None,
            Self::Birth => date::of_birth(text, text.run_end(word_end, 8, is_letter)),
            Self::Diagnosis => health::condition(text, span.end),
        }?;
        let end = detection.range.end;
        found.push(detection);
        Some(end)
    }
}
