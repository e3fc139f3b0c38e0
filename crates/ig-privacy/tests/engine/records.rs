//! Records as services and exports write them. The data is model-written.
//!
//! A case marks each value that must be hidden as `«value»`. All the rest must stay.

use ig_privacy::files::Format;

use crate::files::{Trickle, transfer};
use crate::harness::{assert_json, session};

#[track_caller]
pub(crate) fn assert_marked(format: Format, cases: &[&str]) {
    let protect = |case: &str| {
        let input = case.replace(['«', '»'], "");
        let input = Trickle(input.as_bytes(), usize::MAX);
        let (output, problems) = transfer(format, input, |file| file.protect(&session()));
        assert!(problems.is_empty(), "{case}: {problems:?}");
        output
    };
    let results = cases.iter().map(|case| (case, protect(case)));
    let wrong: Vec<_> = results.filter(|(case, output)| !fits(case, output)).collect();
    assert!(wrong.is_empty(), "as (expected, found): {wrong:#?}");
}

/// Whether `output` is `case` with one marker in place of each marked value.
fn fits(case: &str, output: &str) -> bool {
    let Some((kept, rest)) = case.split_once('«') else { return case == output };
    let (_, rest) = rest.split_once('»').unwrap();
    let marker = output.strip_prefix(kept).and_then(|output| output.strip_prefix('['));
    marker.and_then(|marker| marker.split_once(']')).is_some_and(|(_, output)| fits(rest, output))
}

#[test]
fn a_repository_is_no_person() {
    assert_marked(
        Format::Json,
        &[
            r#"{"name":"mail-relay","full_name":"larch/mail-relay","url":"https://code.example/larch/mail-relay"}"#,
            r#"{"name":"Hugo-Theme","full_name":"Larchworks/Hugo-Theme","owner":{"login":"Larchworks"}}"#,
            r#"{"name":"«Qv Zxw»","full_name":"«ZXW/QV»"}"#,
            r#"{"committer":{"name":"release[bot]","date":"2031-02-03"}}"#,
        ],
    );
}

#[test]
fn what_a_record_is_about_says_whose_name_it_has() {
    assert_marked(
        Format::Json,
        &[
            r#"[{"id":"7","key":"HARLOW","name":"Harlow","projectTypeKey":"business"}]"#,
            r#"{"type":"workspace","name":"Harlow"}"#,
            r#"{"display_name":"Overnight shipping","tax_code":null}"#,
            r#"{"city":"Charlotte","country":{"name":"Jordan"},"Airport Name":"Ronald Reagan"}"#,
            r#"{"project":"Handover to «Ines Okafor»","state":"Signed by «Tomas Lindqvist»"}"#,
            r#"{"type":"workspace","name":"«Ines Okafor»"}"#,
            r#"{"name":"«Zorblat»","email":null}"#,
            r#"{"name":"«Test User»","email":null}"#,
            r#"{"name":"Larchworks Core","full_name":"Larchworks Core","full_path":"larchworks-core"}"#,
            r#"{"name":"«Hope Church»","email":null}"#,
        ],
    );
    assert_marked(
        Format::Csv,
        &[
            "id,name,email\n1,Coastal Fisheries Authority,\n2,Regional Grain Marketing Board,\n3,«Qv Zxw»,\n",
            "id,name\n1,Lisbon\n2,Madrid\n3,Argentina\n4,«Ana Madrid»\n",
            "iata,name,city\nQQA,Wilson Field,Madison\n",
        ],
    );
    assert_marked(
        Format::Text,
        &[
            "city: Charlotte\nguide: «Ines Okafor»\n",
            "sku,name,city,packer\nA1,Mary Jane,Madison,«Ines Okafor»\n\nB2,«Tomas Lindqvist»,x,y\n",
            "| name | city |\n|---|---|\n| «Ines Okafor» | Charlotte |\n",
            "«Ines Okafor»,Salt Lake City\nfrom,«Tomas Lindqvist»\n",
        ],
    );
}

#[test]
fn a_keys_meaning_does_not_pass_to_its_objects_ids_dates_and_constants() {
    assert_marked(
        Format::Json,
        &[
            r#"{"pay_token":{"issued":1822400519,"wallet":"apple_pay"},"due":1822400519,"apple_pay":{}}"#,
            r#"{"AccessKey":{"CreateDate":"2031-03-09T18:39:23Z","Body":"«k8Xq2Lm9Zr4Tn7Wv»"}}"#,
            r#"{"secret":{"value":"«open_sesame_now»","secret_id":"«k8Xq2Lm9Zr4Tn7Wv»"}}"#,
            r#"{"bank_account":{"id":"ba_3Kd8Wq51Zn07Lx2M","holder_ref":"cus_9Tz41Lq7Xw25","last4":"«6021»"}}"#,
            r#"{"item":"Floor lamp","tax_code":"txcd_30011000"}"#,
            r#"{"admin_pass":{"description":"Chosen at first login."}}"#,
            r#"{"tax_code":"«RSSMRA85T10A562S»","dob":{"date":"«1984-02-17T00:00:00Z»"}}"#,
        ],
    );
}

#[test]
fn a_key_with_several_senses_needs_a_fitting_value() {
    assert_marked(
        Format::Csv,
        &[
            "age,residence\n52,Urban\n29,Rural\n61,«Flat 2 Zorblat House»\n",
            "shelf,choice\n1,skw\n2,pw\n3,cosw\n",
            "birth,disease,pass\n36.4,359,fail\n«3.2.1984»,«gout»,«hunter2»\n",
            "bay,ref\nA1,5B1E07A2-41C9-4D07-9A3E-81F2D640CC12\nA2,9E52C7B1-6034-4871-B295-407316A8E953\n",
        ],
    );
    assert_marked(Format::Json, &[r#"{"PWD":"/srv/app","pin":"«4821»"}"#]);
}

#[test]
fn a_postcode_goes_with_its_address() {
    assert_marked(
        Format::Json,
        &[
            r#"{"address":{"line1":"«88 Cedar Street»","postal_code":"«97205»","country":"US"}}"#,
            r#"{"street":"«Lindenweg 4»","zip":"«8004»"}"#,
            r#"{"zip":"97205","population":7122}"#,
        ],
    );
}

#[test]
fn first_and_last_together_are_a_name() {
    let table = "first,last,address\n«Vera»,«Marsh»,«3 Quay Road»\n";
    assert_marked(Format::Csv, &[table, "first,last\n10,20\nab12,cd34\n"]);
    assert_marked(Format::Text, &[table]);
}

#[test]
fn japanese_names_are_found_under_a_name_column() {
    assert_marked(
        Format::Csv,
        &[
            "id,name\n1,«山口 花子»\n2,«長谷川翔太»\n3,«森　さくら»\n4,«石井健»\n5,品川駅\n6,緑茶\n7,山田商店\n",
            "姓,名,商品名\n«御手洗»,«潔»,緑茶\n",
            "顧客名,数量\n«御手洗潔»,2\n",
        ],
    );
}

#[test]
fn a_reference_is_no_card_and_a_messages_id_no_address() {
    assert_marked(
        Format::Json,
        &[
            r#"{"parcel":{"tracking_id":["570000000010"]},"note":"«570000000028»"}"#,
            r#"{"reference":"«4111111111111111»"}"#,
            r#"{"iCalUID":"7kq2m9x41b8d3f6h@calendar.example","uid":"«ines@fernmail.net»"}"#,
        ],
    );
    assert_marked(
        Format::Text,
        &[
            "Message-ID: <20310204171209.7B3E9A@mx.fernmail.net>\r\nFrom: <«20310204@fernmail.net»>\r\n",
            "Made bucket weekly-score-cards-20310204171209331-p7q today",
            "listening on ports: 4000 5433 6380 9091",
        ],
    );
}

#[test]
fn a_cue_does_not_reach_into_the_next_record_of_a_log() {
    assert_marked(
        Format::Text,
        &[
            "11-20 17:03:44.201  2207  2207 I PhoneState: idle now\n11-20 17:03:44.310  1530 18822 D Input: tap\n",
            "- 1822400519 rack2 kernel: using source routing\n- 1822400520 rack2 kernel: eth0 up\n",
            "[0207/171209:WARNING:audio.cc(41)] no device",
            "Phone:\n«9472 7916»\n",
            "Please pay it into my bank account\n«40117722» by Friday",
        ],
    );
}

#[test]
fn a_number_is_hidden_whole_and_inside_a_host_name() {
    assert_marked(
        Format::Text,
        &[
            "Desk - «+91.22.6120 4471»",
            "login from «203.0.113.48» (dsl«203.0.113.48».net.example)",
            "peer c-«203-0-113-49».pool.example left",
        ],
    );
}

#[test]
fn programs_and_resource_names_hold_no_secrets_or_people() {
    assert_marked(
        Format::Text,
        &[
            "W Windows: bad token: android.os.BinderProxy@7c2f1e4",
            "arn:aws:secretsmanager:eu-west-1:210987654321:secret:billing-x7Kq2Z",
            "Account: arn:aws:iam::210987654321:root",
            "GET /../../etc/passwd HTTP/1.1",
            "let pool = Executor::Tokio;\nPWD='/srv'\nfullname=\"docs.table.writer\"\n",
        ],
    );
}

#[test]
fn a_password_in_a_command_is_hidden() {
    assert_marked(
        Format::Text,
        &[
            "mysql -u shop -p«Heron4Maple» stock\nsshpass -p '«Wren 2 Slate»' ssh -p 2222 build3",
            "/usr/bin/mysqldump -h db \\\n  -p«swordfish» stock | gzip",
            "redis-cli -h cache -a «Heron4Maple» ping; docker login -u ci -p «Wren2Slate» hub.example",
            "mysql -u shop -p stock; docker run --name mysql -p3306:3306 db; mkdir -p out",
            "find /var/lib/mysql -print; sshpass -e ssh -p 2222 build3; mysql -p$DB_PASSWORD",
        ],
    );
}

#[test]
fn a_session_cookie_is_hidden() {
    assert_marked(
        Format::Text,
        &[
            "Cookie: theme=dark; session=«4hT7pW2xK9mQ5zR8vB3n»; lang=en-GB",
            "curl -H 'Cookie: sid=«abc12345»' shop.example",
            "set-cookie: __Host-a=«4hT7pW2xK9mQ5zR8vB3n»; Path=/; HttpOnly",
        ],
    );
    assert_marked(
        Format::Json,
        &[
            r#"{"headers":{"Set-Cookie":["sid=«abc12345»; Path=/"]}}"#,
            r#"{"cookies":[{"name":"a","value":"«4hT7pW2xK9mQ5zR8vB3n»","domain":".shop.example"}]}"#,
            r#"[{"name":"Cookie","value":"auth=«abc12345»"}]"#,
        ],
    );
}

#[test]
fn a_condition_that_someone_has_is_hidden() {
    assert_marked(
        Format::Json,
        &[
            r#"{"diagnosis":"«Anaemia»","visit_reason":"«Iron level check»"}"#,
            r#"{"notes":"Is «diabetic»"}"#,
            r#"{"notes":"«Epileptic». Has «type 2 diabetes and asthma», and is allergic to «latex»."}"#,
            r#"{"title":"Diabetic socks","about":"A charity for cancer research"}"#,
        ],
    );
}

#[test]
fn a_secret_in_an_environment_file_runs_to_the_end_of_its_line() {
    assert_marked(
        Format::Text,
        &[
            "DB_PASSWORD=«Tr(9x)k2Lm»\nA_PASSWORD=«k9;Xv2mQ7pLw4»\r\nB_PASSWORD=«<9xKq2Lm»",
            "DB_PASSWORD=«my.pass.word» # for staging\nexport A_PASSWORD=«ab9Xk2&z=1»\n",
            "DB_PW=«Xk29zz81Lq»\nRABBITMQ_DEFAULT_PASS=«bunnyhop»\nWIFI_PSK=«blueTiger8842»\n",
            "    - GPG_PASSPHRASE=«correct horse battery staple»\n.env:3:A_PW=«IKKBN(zYFZC5)Z1d»",
            "SECRET_KEY=«django-insecure-(k2;x#9v!m<q7&zt»\n",
            "db.internal:5432:shop:app:«bunny-hop»\n",
            "PGPASSWORD=«hunter2» psql -h db\nPWD=«Xk29zz81Lq»;UID=app",
            "DB_PASSWORD=\nPORT=3000\nA_PASSWORD=${A}\nB_PASSWORD=os.getenv('B')\nMUST_PASS=true\n",
        ],
    );
}

#[test]
fn a_variable_for_a_secret_may_hold_plain_words() {
    assert_marked(
        Format::Text,
        &[
            "SESSION_SECRET=«purplemonkey»\nexport JWT_SECRET=«staplebatteryhorse»\nAPI_KEY=«letmein»\n",
            "COOKIE_SECRET=\"«purple monkey»\"\nenv:\n  SECRET_KEY: «dishwasher»\n",
            "JWT_SECRET=\nAPI_KEY=your-key-here\nAPP_SECRET=$OTHER\nSORT_KEY=created\n",
            "SECRET_KEY = settings.secret\nCLIENT_SECRET = \"client_secret\"\n",
        ],
    );
    assert_marked(
        Format::Json,
        &[
            r#"{"SESSION_SECRET":"«monkeys»","env":[{"name":"JWT_SECRET","value":"«purple monkey»"}]}"#,
        ],
    );
}

#[test]
fn a_hint_of_a_thing_does_not_show_a_persons_name() {
    let staff = "Name,Extension\n«Maria Gonzalez»,204\n";
    assert_marked(Format::Csv, &[staff, "Name,Size,Gender,Age\n«Maria Gonzalez»,M,F,31\n"]);
    assert_marked(Format::Text, &[staff]);
    assert_marked(
        Format::Json,
        &[
            r#"{"name":"«Maria Gonzalez»","customer_id":7,"quantity":2}"#,
            r#"{"Resources":[{"displayName":"«Qv Zxw»","emails":["«qz@fernmail.net»"]}]}"#,
            r#"{"Table":[{"Name":"«Qv Zxw»","SSN":"«219-09-9999»"}]}"#,
            r#"{"documents":[{"name":"«Maria Gonzalez»"},{"name":"Annual report"}]}"#,
        ],
    );
}

#[test]
fn a_secret_is_hidden_with_its_padding_and_under_an_inner_key() {
    assert_marked(
        Format::Json,
        &[
            r#"{"cookies":[{"name":"sessionid","value":"«q8Zr3KpL0vXw7TnB2mYc5Hd9Aa==»"}]}"#,
            r#"{"api_key":{"key":"«my_super_secret_key»"},"secret":{"key":"«correct_horse_battery»"}}"#,
        ],
    );
}

#[test]
fn every_part_of_a_date_of_birth_is_hidden() {
    let hidden = |json: &str| {
        json.replace("17", "\"[DATE_OF_BIRTH_1]\"")
            .replace("March", "[DATE_OF_BIRTH_2]")
            .replace("1985", "\"[DATE_OF_BIRTH_3]\"")
    };
    for json in [
        r#"{"dob":{"day":17,"month":"March","year":1985,"age":30}}"#,
        r#"{"dateOfBirth":[17,"March",1985]}"#,
        r#"{"birth_day":17,"birth_month":"March","birth_year":1985}"#,
    ] {
        assert_json(&session(), json, &hidden(json));
    }
}

#[test]
fn statistics_and_the_names_of_groups_products_and_stored_secrets_stay() {
    for json in [
        r#"{"name":"Buick Riviera","path":"buick-riviera","namespace":"Gitlab Org"}"#,
        r#"{"object":"product","name":"T-shirt","tax_code":null}"#,
        r#"{"NumMedicare":29533,"PctMedicare":8.3,"area":"Calabria","county":"Bibb, GA        "}"#,
        r#"{"name":"StoreCloud","owner_email":null}"#,
        r#"{"secret":{"secretName":"default-token-9ph8s","items":[{"key":"tls.crt"}]}}"#,
    ] {
        assert_json(&session(), json, json);
    }
}
