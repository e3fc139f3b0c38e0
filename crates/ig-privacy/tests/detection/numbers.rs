use ig_privacy::EntityType;

use crate::assert_finds;

#[test]
fn phones_of_distinctive_layouts_need_no_cue() {
    assert_finds(
        EntityType::PHONE,
        &[
            "«+44 (0)20 7946 0321», «+4930901820» and «(+34) 912 345 678»",
            "«0044 20 7946 0321» or «001-202-555-0142x204»",
            "«(202) 555-0142», «202.555.0142» and «1-800-555-0199 ext. 12»",
            "«01 84 17 61 18», «030 / 1234567», «070-123 45 67» and «07700900123»",
            "«138 0013 8000», «8 (495) 123-45-67» and «(11) 91234-5678»",
            "«202-555-0142» «202-555-0143» 20500",
            "Anytown CA 12345 «(202) 555-0142»",
            "2024-05-01 «202-555-0142» 12:30",
            "«+1 202 555 0142» 24 hours a day",
            "«+33\u{a0}1\u{a0}84\u{a0}17\u{a0}61\u{a0}18» and «202\u{2011}555\u{2011}0142»",
            r"first\n«202-555-0142»\t«202-555-0143»",
            "📞«+81 3-1234-5678»まで",
        ],
    );
}

#[test]
fn other_phones_need_a_cue() {
    assert_finds(
        EntityType::PHONE,
        &[
            "Phone: «5550142», fax «555.0143», load 555.0144",
            "Call the front desk on «9472 7916».",
            "Sie erreichen uns unter «0301234567».",
            "«655 437 108» (mobile)",
            r#"{"mobileNumber": «2025550142», "visits": 2025550143}"#,
            "T: «9472 7916» | F: «9472 7917»",
            "电话«13800138000»",
            "We sold 655 437 108 units.",
            "Ask about your order on «202-555-0142».",
            "Call about order 202-555-0142.",
        ],
    );
}

#[test]
fn cards_of_every_range_are_found() {
    assert_finds(
        EntityType::CREDIT_CARD,
        &[
            "«4111111111111111», «4222222222222» and «5555-5555-5555-4444»",
            "«2223003122003222», «3782 822463 10005» and «30569309020004»",
            "«6011111111111117», «3530111333300000» and «6205500000000000004»",
            "«4111 1111 1111 1111» 12/27 and «4111 1111 1111 1111» 737",
            "«3812-8937-0391-283» and «2221-4457-8890-1234»",
            "卡«4111111111111111»です",
        ],
    );
}

#[test]
fn a_number_introduced_as_a_card_needs_no_checksum() {
    assert_finds(
        EntityType::CREDIT_CARD,
        &["My card number is «1234567812345678».", "cc «501812345678»", "Seen 4111111111111112"],
    );
}

#[test]
fn ibans_end_before_the_next_word() {
    assert_finds(
        EntityType::IBAN,
        &[
            "Pay «DE89370400440532013000» before Friday.",
            "«BE68 5390 0754 7034» from May, «GB82 WEST 1234 5698 7654 32» BIC WESTGB22",
            "to «nl91abna0417164300» please",
            "IBAN: «DE00 1234 5678 9012 3456 78» EUR 250",
            "IBAN «XX12 3456 7890 1234 56» is closed",
        ],
    );
}

#[test]
fn social_security_numbers_need_their_layout_or_a_cue() {
    assert_finds(
        EntityType::US_SSN,
        &["«078-05-1120» and «912 70 1234»", "SSN «078051120»", "took 078051120 steps"],
    );
}

#[test]
fn ip_addresses_are_found_whole() {
    assert_finds(
        EntityType::IP_ADDRESS,
        &[
            "«203.0.113.7»:8080, «10.0.0.5»/24 and «198.51.100.1»-«198.51.100.9».",
            "Seen at «2001:db8::8a2e:370:7334» today, [«fe80::1»]:22 and «::ffff:203.0.113.7».",
            "ip:«2001:0db8:0000:0000:0000:ff00:0042:8329»",
            "2024-05-01 200 «10.2.3.4» 12.5 «172.16.0.1» 443 «198.51.100.7»",
            "nameserver «8.8.8.8»",
            "地址是«203.0.113.7»上的",
            "127.0.0.1 0.0.0.0 255.255.255.0 ::1 999.1.1.1",
        ],
    );
}

#[test]
fn national_ids_need_their_check_or_a_cue() {
    assert_finds(
        EntityType::NATIONAL_ID,
        &[
            "«12345678Z», «X1234567L», «RSSMRA85T10A562S» and «AB123456C»",
            "«529.982.247-25», «756.9217.0769.85» and «11010519491231002X»",
            "«811218-9876», «131052-308T» and «2 55 08 14 168 025 38»",
            "12345678A and 529.982.247-26",
            "Passport no. «C01X00T478», driver's licence «D123-4567-8901», tax ID «12-3456789»",
        ],
    );
}

#[test]
fn bank_accounts_need_a_cue() {
    assert_finds(
        EntityType::BANK_ACCOUNT,
        &[
            "Account number «31926819», routing number: «021000021»",
            "Sort code «60-16-13»",
            "Kontonummer «0532013000»",
            "account_id 31926819",
        ],
    );
}

#[test]
fn spaced_groups_are_a_phone_only_where_they_are_set_off() {
    assert_finds(
        EntityType::PHONE,
        &[
            "«202 555 0142»",
            "She is at «202 555 0142» today, or else «202 555 0143».",
            "Maria Lopez «202 555 0142»\nLeeds",
            "worker 896 772 4217 ok",
            "896 772 4217\n905 546 1893\n",
            "Total 896 772 4217  12.5",
        ],
    );
}

#[test]
fn one_leading_zero_marks_a_phone() {
    assert_finds(
        EntityType::PHONE,
        &["Lind («0467427995»), «01164960392»", "0000412345 0123456789, order 0467427995"],
    );
}

#[test]
fn a_number_may_be_joined_to_its_label() {
    assert_finds(
        EntityType::CREDIT_CARD,
        &[
            "card_«4111111111111111»",
            "scan_card_«4111111111111111»_front.png",
            "card«4111111111111111»",
            "job_4111111111111111 card_20240501123000 /cards/851968795301",
        ],
    );
    assert_finds(EntityType::US_SSN, &["ssn_«078-05-1120» SSN-«078051120»"]);
    assert_finds(EntityType::PHONE, &["tel_«2025550142»", "call_2025550142", "phone_1714566600"]);
}
