use ig_privacy::EntityType;

use crate::assert_finds;

#[test]
fn emails_end_where_the_text_around_them_starts() {
    assert_finds(
        EntityType::EMAIL,
        &[
            "Mail «a@example.com», <«o'neil+tag@mail.example.co.uk»> or '«b@example.org»'.",
            "请发到«li.wei@example.cn»谢谢🙂«b@example.org»🙂",
            "«josé.müller@bücher.example» and «用户@例子.中国»",
            r"To:\n«nora@example.com»\t«tom@example.com»\u003c«ana@example.com»\u003e",
            "https://example.com/?to=«ana@example.com»&x=1",
            "Wait...«ana@example.com»--she knows.",
            "mail/«m.oyelaran@fernmail.net».txt «ana@example.co.uk».json «a@example.de».tar.gz",
            "logo@2x.min.js icon@2x.de.png app@latest.min.js left-pad@1.3.0.tgz «a@example.com»",
        ],
    );
}

#[test]
fn dates_are_personal_only_as_dates_of_birth() {
    assert_finds(
        EntityType::DATE_OF_BIRTH,
        &[
            "Born on «March 5th, 1980», hired on 2004-06-01.",
            "She was born in Leeds on «5 March 1980».",
            "DOB «05/03/80»",
            "Date of birth (DD.MM.YYYY): «05.03.1980»",
            "Elle est née le «5 février 1980».",
            "Geburtsdatum:\n«5. März 1980»",
            "出生日期：«1980年3月5日»",
            "A stubborn 2024-05-01 build gave birth to this. 2024-05-02 fixed it.",
        ],
    );
}

#[test]
fn street_addresses_take_in_their_flat_and_town() {
    assert_finds(
        EntityType::ADDRESS,
        &[
            "Ship to «1600 N. Maple Ave, Apt 4B, Springfield, IL 62704» today.",
            "She lives at «221B Baker Street, London NW1 6XE».",
            "Meet at «350 5th Avenue» or write to «P.O. Box 1234».",
            "«12 rue de la Paix, 75002 Paris» et «Via Roma, 15»",
            "Wir sind in der «Hauptstraße 5a, 10115 Berlin» und «Berliner Allee 12».",
            "«Calle de Alcalá 42», «Keizersgracht 123» och «Storgatan 7»",
            "Here are 3 Key Points and 2 ways forward.",
        ],
    );
}

#[test]
fn health_needs_a_label() {
    assert_finds(
        EntityType::HEALTH,
        &[
            "Diagnosis: «Type 2 diabetes». Review in May.",
            "He was diagnosed with «chronic kidney disease» in 2019.",
            "MRN «00482913», medical record number «BMC-21-8745»",
            r#"'medications': ['«metformin»', '«lisinopril 10 mg»']"#,
            "Allergies: none",
        ],
    );
}

#[test]
fn particles_belong_to_a_surname() {
    assert_finds(
        EntityType::PERSON,
        &["Geachte heer «van Haeften»,", "Ask «Pieter van der Laan»."],
    );
}

#[test]
fn derived_nouns_are_no_names() {
    assert_finds(EntityType::PERSON, &["02.04. Lastschrift Stadtwerke", "Leiter Kundenbetreuung"]);
}

#[test]
fn firms_roles_and_blanks_in_forms_are_no_names() {
    assert_finds(
        EntityType::PERSON,
        &[
            "Morgan Stanley hired «Morgan Lopez».",
            "Dear Policyholder, see «I. Gutman».",
            "Customer Name: Acme Corporation\nPatient Name: Not Provided",
            "First Name: Last Name: «Zorblat»",
        ],
    );
}

#[test]
fn an_address_is_hidden_whole_and_alone() {
    assert_finds(
        EntityType::ADDRESS,
        &[
            "Ship to «Flat 3, 12 Mill Lane, Leeds LS1 4AB, United Kingdom». Thanks",
            "«77 Sunset Terrace\nPortland, Oregon 97205\nUSA»\n\nDear Sir",
            "> «14 Rowan Court\n> Suite 20\n> Perth WA 6000»",
            "«301 12 Mill Lane» or «PSC 3294, Box 9168\nAPO AE 09012»",
            "«Karl Johans gate 5, 0154 Oslo»; «Rua Augusta, 1500, São Paulo, SP 01304-001»",
            "I live at «48 Ashgrove, Dublin» and work at «4821 Wexmoor, Austin, TX 78701».",
            "«12\u{a0}Mill\u{a0}Lane» and «Ko\u{308}nigsweg 4»",
            "my address is «12 old mill lane»",
            "{'a': '«12 Main Street»', 'b': '«Via Roma 15»'} 'address: «7 The Green»' ok",
            "«12 Mill Lane»\nOrder 10442 shipped to «9 Elm St». Then «3 Oak Road», John said.",
            "// 431 Request Header Fields Too Large",
            "Sent to 12 Users who drove 3 miles down the road.",
        ],
    );
}

#[test]
fn a_post_needs_less_to_name_a_person() {
    assert_finds(
        EntityType::PERSON,
        &[
            "omg «Kimmel» is so funny",
            "i think «kendrick» won that one",
            "My Quilvo broke! Does Okta support it?",
            "Kimmel 2 was released.",
        ],
    );
}

#[test]
fn addresses_in_other_scripts_are_hidden_whole() {
    assert_finds(
        EntityType::ADDRESS,
        &[
            "送り先は«〒150-0002 東京都渋谷区渋谷2-21-1 渋谷ヒカリエ 11F»です。",
            "«大阪府大阪市北区梅田３丁目１−１»まで",
            "«埼玉県さいたま市浦和区高砂3-15-1»、«千代田区丸の内一丁目9番1号»",
            "«北海道札幌市中央区北1条西2丁目» «神奈川県横浜市西区南幸1-5-1 メゾン桜101号室»",
            "«長野県北佐久郡軽井沢町軽井沢1323»",
            "«190000, Санкт-Петербург, наб. реки Мойки, д. 12»",
            "我住在«北京市朝阳区建国路88号院3号楼501室»。",
            "«서울특별시 강남구 테헤란로 152, 12층»",
            "横浜市の人口は377万人、中国市场增长10-20%、渋谷区2024-01-02",
            "Пишите: «125009, г. Москва, ул. Тверская, д. 7, корп. 2, кв. 15». Спасибо",
            "Иван Петров, «ул. Ленина, д. 12, кв. 5, Тверь, 170100»",
            "на «Невский проспект, 28, Санкт-Петербург» и «пр-т Мира 101к2»",
            "В Москве 12 улиц, проспект закрыт на 3 дня",
        ],
    );
}

#[test]
fn addresses_of_many_parts_are_hidden_whole() {
    assert_finds(
        EntityType::ADDRESS,
        &[
            "Priya Sharma, «Flat 302, Sai Residency, 12th Main Road, Indiranagar, Bengaluru, Karnataka 560038»",
            "Send it to «H.No. 12-3-456, Sector 15, Near City Mall, Gurgaon, Haryana - 122001, India».",
            "at «221, MG Road, Pune 411 001» or «B-14, Green Park Colony, New Delhi-110016»",
            "«Rua Augusta, 1500, apto 42 - Consolação, São Paulo - SP, 01304-001»",
            "Fica na «Av. Paulista, nº 1578 - Bela Vista, São Paulo - SP, CEP 01310-200».",
            "«Rua das Flores, 12 - Centro, Curitiba/PR» e «Rua 25 de Março, 100, Centro, 01021-000 São Paulo»",
            "«12 bis rue de la Paix, 75002 Paris» ou «4 ter, avenue Foch» ou «7bis rue Lepic»",
            "«Rua das Laranjeiras 45, casa 2, bairro Centro, Recife, PE, CEP: 50010-000»",
            "«A-1203, Lodha Park, Worli, Mumbai 400018»",
            "«2-21-1 Shibuya, Shibuya-ku, Tokyo 150-0002»",
            "«12 Mill Lane» - Thanks, and Main Street Cafe, Table 4, Order 104423",
        ],
    );
}

#[test]
fn a_document_may_be_named_after_a_person() {
    assert_finds(
        EntityType::PERSON,
        &[
            "«ines_okafor»_passport.pdf",
            "scans/CV-«InesOkafor»-2024.docx",
            "«mark.brown».png",
            "payslip_«Kowalski»_03.PDF",
            "quarterly_report_final.pdf",
            "white_paper.pdf",
            "mark_brown.py",
        ],
    );
}

#[test]
fn the_small_talk_of_a_post_names_nobody() {
    assert_finds(
        EntityType::PERSON,
        &[
            "@dana Good luck! Hope you win. Hahaha, Congrats!",
            "Wow, the Floridians and the Millennials love my Lexus",
            "Is «DJ Khaled» in it? I saw «kendrick» and «Lil Wayne» at the BBQ.",
        ],
    );
}
