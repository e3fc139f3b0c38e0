//! Fills the `<slots>` of a template with made-up values, the same ones on every run.

use fastrand::Rng;

use super::Found;

const GIVEN_NAMES: &str = "Maria James Aisha Robert Elena David Priya Thomas Sofia Daniel Mei \
    Carlos Hannah Omar Laura Kenji Fatima Peter Chloé Andrew Ingrid Samuel Olivia Mateo";
const SURNAMES: &str = "Garcia Johnson Okafor Müller Chen Patel Novak Williams Rossi Kim Dubois \
    Anderson Silva Nguyen O'Connor Kowalski Haddad Tanaka Martinez Larsen Thompson Petrov";
const SYLLABLES: &str = "an ber cas dor el fin gar hol iv jen kov lan mar nes or pel ras sten tor \
    ul van wick yar zel bri cho dra fle gri lin mon sha";
const NOUNS: &str = "invoice account order shipment contract report schedule budget refund \
    release warehouse policy request subscription review backlog supplier forecast payment draft";
const VERBS: &str = "approved delayed updated reviewed cancelled renewed merged rejected \
    escalated archived confirmed revised measured replaced";
const ADJECTIVES: &str = "quarterly revised pending original annual shared regional final urgent \
    internal previous duplicate";
const PLACES: &str = "Berlin Chicago Lisbon Singapore Toronto Nairobi Europe Osaka Denver Madrid";
const DAYS: &str = "Monday Tuesday Wednesday Thursday Friday";
const DOMAINS: &str = "fernmail.net northwind.io post.de mail.harbor.co.uk lumen-labs.com";

/// A text, and where the values are that both scanners must find in it.
#[derive(Default)]
pub struct Sample {
    pub text: String,
    pub planted: Found,
}

pub struct Filler(pub Rng);

impl Filler {
    pub fn new() -> Self {
        Self(Rng::with_seed(1))
    }

    pub fn fill(&mut self, template: &str) -> String {
        let mut sample = Sample::default();
        self.append(template, &mut sample);
        sample.text
    }

    /// A slot in capitals names a type, and its value counts as planted.
    pub fn append(&mut self, mut template: &str, sample: &mut Sample) {
        while let Some((before, rest)) = template.split_once('<')
            && let Some((slot, after)) = rest.split_once('>')
        {
            sample.text += before;
            let start = sample.text.len();
            sample.text += &self.value(slot);
            sample.planted.extend(slot.parse().map(|entity| (entity, start..sample.text.len())));
            template = after;
        }
        sample.text += template;
    }

    pub fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.0.usize(..choices.len())]
    }

    fn value(&mut self, slot: &str) -> String {
        let template = match slot {
            "given" => return self.word(GIVEN_NAMES),
            "surname" => return self.word(SURNAMES),
            "syllable" => return self.word(SYLLABLES),
            "noun" => return self.word(NOUNS),
            "verb" => return self.word(VERBS),
            "adjective" => return self.word(ADJECTIVES),
            "place" => return self.word(PLACES),
            "day" => return self.word(DAYS),
            "domain" => return self.word(DOMAINS),
            "initial" => return self.0.uppercase().into(),
            "n" => return self.0.u32(1..200).to_string(),
            "CREDIT_CARD" => return self.card(),
            "IBAN" => return self.iban(),
            "name" => "<given> <surname>",
            // There are millions of these, so a scope seldom sees one twice.
            "rare name" => "<given> <initial><syllable><syllable><syllable>",
            "time" => "2026-0%-1#T1#:3#:2#.###Z",
            "uuid" => "xxxxxxxx-xxxx-4xxx-axxx-xxxxxxxxxxxx",
            "hash" => "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
            "EMAIL" => self
                .pick(&["<syllable><syllable>.<syllable>##@<domain>", "<syllable>####@<domain>"]),
            "PHONE" => self.pick(&[
                "(415) 6%#-####",
                "212-7%#-####",
                "+44 20 7### ####",
                "+1 646 3%# ####",
            ]),
            "US_SSN" => "4##-%#-%###",
            "IP_ADDRESS" => {
                self.pick(&["8%.<n>.<n>.<n>", "15#.<n>.<n>.<n>", "2a02:%xxx:%xx::%xxx"])
            }
            digits => return self.random_digits(digits),
        };
        // Digits stand outside the nested slots, whose names have none of their marks.
        let template = self.random_digits(template);
        self.fill(&template)
    }

    fn word(&mut self, list: &str) -> String {
        self.pick(&list.split(' ').collect::<Vec<_>>()).into()
    }

    /// `#` is any digit, `%` one from 2 to 9, and `x` a hexadecimal one.
    fn random_digits(&mut self, shape: &str) -> String {
        let digit = |mark| match mark {
            '#' => self.0.digit(10),
            '%' => self.0.char('2'..='9'),
            'x' => self.0.digit(16),
            other => other,
        };
        shape.chars().map(digit).collect()
    }

    fn card(&mut self) -> String {
        let shape = self.pick(&["4### #### #### ###", "52#############", "4###-####-####-###"]);
        let body = self.random_digits(shape);
        let digits = body.chars().rev().filter_map(|digit| digit.to_digit(10));
        let weighted = digits.zip([2, 1].into_iter().cycle()).map(|(digit, weight)| digit * weight);
        let sum: u32 = weighted.map(|product| product / 10 + product % 10).sum();
        format!("{body}{}", (10 - sum % 10) % 10)
    }

    fn iban(&mut self) -> String {
        let shape = self.pick(&[" %### #### #### #### ##", "%#################"]);
        let account = self.random_digits(shape);
        // The checksum reads `DE00` as 131400, after the account.
        let digits = account.chars().chain("131400".chars()).filter_map(|digit| digit.to_digit(10));
        format!("DE{:02}{account}", 98 - digits.fold(0, |rest, digit| (rest * 10 + digit) % 97))
    }
}
