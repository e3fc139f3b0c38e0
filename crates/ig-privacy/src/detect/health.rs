//! Finds medical conditions that a sentence attributes to someone, as in "was diagnosed with type 2
//! diabetes".

use std::ops::Range;

use ig_privacy_traits::{Detection, EntityType};

use super::confidence;
use crate::text::{Text, is_alphanumeric, is_digit, is_one_of};

const MOST_WORDS: usize = 6;
/// Words that start the rest of the sentence.
const ENDINGS: &str = "and or but in on at by after before since when while last this that which \
                       who for from to as is was has had two three several years";

/// Model-written: common conditions whose names mean little else.
pub(super) const CONDITIONS: &str = "diabetes asthma epilepsy cancer leukemia leukaemia lymphoma \
    melanoma tumor tumour hypertension high_blood_pressure heart_disease heart_failure \
    heart_condition kidney_disease kidney_failure liver_disease celiac_disease coeliac_disease \
    crohn parkinson alzheimer dementia multiple_sclerosis cystic_fibrosis cerebral_palsy \
    arthritis osteoporosis lupus fibromyalgia migraines hepatitis hiv tuberculosis pneumonia copd \
    anemia anaemia hemophilia haemophilia hypothyroidism endometriosis depression anxiety ptsd \
    adhd ocd autism dyslexia schizophrenia bipolar_disorder eating_disorder anorexia bulimia \
    insomnia sleep_apnea allergy allergies pacemaker miscarriage";

/// Model-written: what a person is said to be.
pub(super) const STATES: &str = "diabetic prediabetic asthmatic epileptic hypertensive anemic \
    anaemic arthritic autistic dyslexic schizophrenic anorexic bulimic pregnant paraplegic \
    quadriplegic immunocompromised coeliac celiac hiv_positive lactose_intolerant \
    gluten_intolerant terminally_ill on_dialysis on_chemotherapy on_insulin on_antidepressants";

/// Words that may stand between a verb and its condition.
const QUALIFIERS: &str = "a an not no also now still currently been and or type stage severe mild \
    chronic acute advanced terminal clinical gestational juvenile rheumatoid postpartum breast \
    lung skin prostate colon ovarian pancreatic brain nut peanut shellfish penicillin latex food \
    weeks months";

/// The condition at `name`, if the sentence says that someone has it: "Is diabetic".
pub(super) fn attributed(text: &str, name: Range<usize>) -> Option<Detection> {
    let found = |start| Detection::new(EntityType::HEALTH, start..name.end, confidence::LIKELY);
    let mut start = name.start;
    let mut word = word_before(text, start);
    for _ in 0..MOST_WORDS {
        let spelled = text.piece(word.clone());
        let earlier = word_before(text, word.start);
        if gives_condition(text.piece(earlier.clone()), spelled) {
            return Some(found(start));
        }
        let is_figure = !spelled.is_empty() && spelled.bytes().all(is_digit);
        if !is_figure && ![QUALIFIERS, CONDITIONS, STATES].iter().any(|it| is_one_of(spelled, it)) {
            break;
        }
        if !is_one_of(spelled, "a an also now still currently been") {
            start = word.start;
        }
        word = earlier;
    }
    // A note leaves out the verb: "Diabetic, needs a fridge".
    let is_remark = is_one_of(text.piece(name.clone()), STATES)
        && matches!(text.byte(name.end), 0 | b'.' | b',' | b';' | b'\n' | b'\r' | b'"')
        && word.is_empty();
    is_remark.then(|| found(start))
}

fn gives_condition(earlier: &str, word: &str) -> bool {
    match word {
        "of" => is_one_of(earlier, "history hx died"),
        "from" => is_one_of(earlier, "suffer suffers suffered suffering recovering recovered"),
        "for" => is_one_of(earlier, "treated medication positive hospitalized hospitalised"),
        "with" => is_one_of(earlier, "lives living struggles struggling patient"),
        _ => is_one_of(word, "is am are was i'm he's she's has have had developed"),
    }
}

/// Returns the word before the space that precedes `start`. It is empty if there is none.
fn word_before(text: &str, start: usize) -> Range<usize> {
    let end = text.run_start(start, 1, |byte| byte == b' ');
    text.run_start(end, 24, |byte| is_alphanumeric(byte) || byte == b'\'')..end
}

/// The condition that starts at `start`.
pub(super) fn condition(text: &str, start: usize) -> Option<Detection> {
    let is_wording = |character: char| character.is_alphanumeric() || " -'’".contains(character);
    let clause = text.after(start, 96).split(|character| !is_wording(character)).next()?;
    let words = clause.split(' ').take(MOST_WORDS);
    let condition = words.take_while(|word| !word.is_empty() && !is_one_of(word, ENDINGS));
    let length = condition.map(|word| word.len() + 1).sum::<usize>().checked_sub(1)?;
    (length >= 3)
        .then(|| Detection::new(EntityType::HEALTH, start..start + length, confidence::LIKELY))
}
