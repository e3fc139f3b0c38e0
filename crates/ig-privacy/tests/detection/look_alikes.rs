use crate::assert_clean;

#[test]
fn timestamps_are_not_cards_or_phones() {
    assert_clean(&[
        "Finished at 1700000000004 without errors.",
        "2024-05-01T12:30:00.123456+0200 01/05/2024 12:30 20240501123000 1714566600",
        "Thu Feb 04 21:00:57 +1130 2010",
    ]);
}

#[test]
fn the_columns_of_logs_and_listings_are_nothing() {
    assert_clean(&[
        "081109 203615 148 INFO block blk_-6952295868487656571 of size 67108864",
        "- 1117838570 2005.06.03 R02-M1-N0 2005-06-03-15.42.50.675872 parity error",
        "03-17 16:13:38.811 1702 2395 D window: 20171223-22:15:29:606|30002312|onExtend:1514038530000",
        "17/06/09 20:10:40 task_1445144423722_0020_m_000000 [ 1234.567890] 0000:00:1f.2",
        "-rw-r--r-- 1 1000 1000 4096 01-02 09:13 a.txt @@ -120,7 +120,9 @@ 0644 1000 1000",
    ]);
}

#[test]
fn paths_and_slices_in_code_are_not_ipv6() {
    assert_clean(&[
        "let b = text.parse::<u16>()?; face::add::<f32>(b); odd = row[1::2]; all = row[::]",
        "dead::beef::cafe a1::b2 3c:22:fb:0a:11:9e 12:30:45",
    ]);
}

#[test]
fn versions_are_not_ipv4() {
    assert_clean(&[
        "version 10.0.19.1, lib==1.2.3.4, Chrome/120.0.0.0, 1.3.6.1.4.1, see 4.2.2.1",
        "Edg/126.0.25.61",
    ]);
}

#[test]
fn files_packages_and_logins_are_not_emails() {
    assert_clean(&[
        "logo@2x.png left-pad@1.3.0 @types/node@20.1.0-beta.rc git@github.com:org/repo.git",
        "getty@tty1.service ssh://deploy@build.example.com w@x.dot(y)",
    ]);
}

#[test]
fn ids_hashes_and_measures_are_nothing() {
    assert_clean(&[
        "550e8400-e29b-41d4-a716-446655440000 B9F769B3-967B-4614-BE41-82012D94FEEB",
        "de89370400440532013000aa11bb22cc33dd44ee order_id=4111111111111111",
        "0.4111111111111111 -122.4194155 +37.7749295 1.234.567,89 ISBN 978-0-306-40615-7",
        "GET /items/806872766 200 512 1234",
        "6346 8483 3044 6758\n7911 2040 3318 9021",
        "2019 2020 2021 2022",
        r#"{"address": "0x7ffe1234", "email": "yes", "mobile": "true", "phone": "N/A"}"#,
    ]);
}
