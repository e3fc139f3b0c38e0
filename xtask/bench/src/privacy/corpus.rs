//! The kinds of text that an agent reads.

use super::filler::{Filler, Sample};

/// Lines with nothing personal in them, and lines of which one in `rarity` is drawn.
pub struct Corpus {
    pub name: &'static str,
    plain: &'static [&'static str],
    personal: &'static [&'static str],
    rarity: u32,
}

impl Corpus {
    /// Whole lines, just over `bytes` in all.
    pub fn sample(&self, filler: &mut Filler, bytes: usize) -> Sample {
        let mut sample = Sample::default();
        while sample.text.len() < bytes {
            let lines = if filler.0.u32(..self.rarity) == 0 { self.personal } else { self.plain };
            let line = filler.pick(lines);
            filler.append(line, &mut sample);
        }
        sample
    }
}

pub const PROSE: Corpus = Corpus {
    name: "Prose",
    rarity: 6,
    plain: &[
        "The <adjective> <noun> was <verb> on <day>, after a long discussion about the <noun>. ",
        "We have <verb> the <noun> and expect the <adjective> <noun> to follow within <n> days. ",
        "Nobody in the <place> office could explain why the <noun> had been <verb> twice. ",
        "If the <noun> is not <verb> by <day>, we will have to start again from the <noun>. ",
        "Sales in <place> grew by <%.#>% last year, although each <noun> took longer than planned. ",
        "Thank you for your patience while we look into this; it shouldn’t take much longer.\n\n",
        "According to Section <%.#> of the Terms of Service, a <noun> can be <verb> at any time. ",
        "In <201#> the company moved to <place>, where it still keeps its <adjective> <noun>. ",
        "“That <noun> was never meant to be <adjective>,” the minutes say, and the board agreed. ",
        "Most customers do not read the <noun>, but those who do tend to ask about the <noun>. ",
        "The total comes to $<%,###.##>, which includes tax and the <adjective> <noun>.\n",
        "However, there is little evidence that a <verb> <noun> makes any lasting difference. ",
        "Our Customer Success team meets at <%:30> on <day> to go through every open <noun>. ",
        "It rained all week, so the work on the roof was put off until the end of the month.\n\n",
    ],
    personal: &[
        "<name> has <verb> the <noun> and asked <given> to check it before <day>. ",
        "Dear Ms. <surname>,\n\nyour <noun> has been <verb>. ",
        "I spoke with <name> about the <adjective> <noun> yesterday. ",
        "Please write to <name> at <EMAIL> if anything is missing. ",
        "A copy of the <noun> went to <EMAIL>. ",
        "You can call <given> on <PHONE> during office hours. ",
        "The card <CREDIT_CARD> was charged twice for the same <noun>. ",
        "Send the refund to <IBAN> by <day>. ",
        "The form gives her social security number as <US_SSN>. ",
        "The last sign-in came from <IP_ADDRESS>, somewhere near <place>. ",
    ],
};

pub const LOGS_AND_CODE: Corpus = Corpus {
    name: "Logs and code",
    rarity: 12,
    plain: &[
        "<time> INFO  http::server request_id=<uuid> GET /v2/<noun>s/<%#####> 200 <n>ms\n",
        "<time> DEBUG pool::worker <noun> <verb> attempt=<#> bytes=<%######> trace=<xxxxxxxxxxxxxxxx>\n",
        "<time> WARN  <noun>::sync retrying in <#.###>s: deadline exceeded (offset <%########>)\n",
        "{\"ts\":<17###########>,\"level\":\"info\",\"msg\":\"<noun> <verb>\",\"id\":\"<uuid>\"}\n",
        "commit <hash>\n    Keep the <adjective> <noun> when it is <verb> (#<%###>)\n",
        "[[package]]\nname = \"<noun>-core\"\nversion = \"<#>.<n>.<#>\"\nchecksum = \"<hash>\"\n\n",
        "    at com.acme.<noun>.RequestHandler.process(RequestHandler.java:<n>)\n",
        "pub fn load_<noun>(store: &Store, id: u64) -> Result {\n    let <noun> = store.get(id)?;\n",
        "    if self.<noun>s.len() == MAX_ENTRIES { return Err(Error::Full(0x<xxxx>)); }\n}\n\n",
        "def test_<noun>_is_<verb>(client):\n    assert client.get(\"/<noun>s\").status_code == 200\n",
        "import { use<initial><syllable> } from \"@acme/<noun>\"; // icons/<noun>@2x.png\n",
        "    // The <adjective> <noun> must be <verb> before the lock is released.\n",
        "SELECT id, total FROM <noun>s WHERE created_at = '<2026-0%-1#>' LIMIT <n>;\n",
    ],
    personal: &[
        "<IP_ADDRESS> - - [<1#>/Mar/2026:<1#:3#:2#> +0000] \"GET /<noun>s HTTP/1.1\" 200 <%###>\n",
        "<time> INFO  auth::login accepted user=<EMAIL> from <IP_ADDRESS>\n",
        "Author: <name> (<EMAIL>)\n",
        "<time> INFO  sms::send queued phone=\"<PHONE>\" template=<noun>\n",
        "<time> ERROR billing::charge declined card=\"<CREDIT_CARD>\" amount=<%#.##>\n",
        "{\"event\":\"payout\",\"iban\":\"<IBAN>\",\"ssn\":\"<US_SSN>\"}\n",
    ],
};

/// A tool's result of about 1 KB, with six personal values: four in fields and two in free text.
pub const TICKET: &str = concat!(
    r#"{"id":"<uuid>","number":<%#####>,"status":"open","priority":"normal","#,
    r#""created_at":"<time>","updated_at":"<time>","subject":"The <adjective> <noun> was <verb>","#,
    r#""customer":{"id":"cus_<xxxxxxxxxxxxxx>","full_name":"<rare name>","email":"<EMAIL>","#,
    r#""phone":"<PHONE>","last_ip":"<IP_ADDRESS>","plan":"business","verified":true},"#,
    r#""items":[{"sku":"KB-<####>","name":"Wireless keyboard","quantity":<%>,"price":<%#.#%>},"#,
    r#"{"sku":"MN-<####>","name":"Monitor stand","quantity":1,"price":<%#.#%>}],"#,
    r#""description":"The card <CREDIT_CARD> was charged twice for the same <noun> on <day>. "#,
    r#"We have <verb> the <noun> and expect the refund to arrive within <n> days. "#,
    r#"Please send a copy of the <adjective> <noun> to <EMAIL> once it has been <verb>.","#,
    r#""tags":["billing","<noun>","<adjective>"],"currency":"EUR","assignee":null,"#,
    r#""url":"https://support.acme.dev/api/v2/tickets/<%#####>","etag":"<hash>"}"#,
);

pub const CSV_HEADER: &str = "id,created_at,full_name,email,phone,total,note\n";
pub const CSV_ROW: &str =
    "<uuid>,<time>,<rare name>,<EMAIL>,<PHONE>,<%#.##>,\"The <noun> was <verb>, as agreed\"\n";
