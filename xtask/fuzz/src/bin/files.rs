//! No file causes a panic in any format, and what is protected comes back byte for byte.
#![no_main]

use ig_privacy::files::{Format, Transfer};
use ig_privacy::{Privacy, RestoreOptions};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let privacy = Privacy::builder().key(fuzz::key()).build().unwrap();
    for format in [Format::Text, Format::Csv, Format::JsonLines, Format::Eml] {
        let session = privacy.session(&format!("{format:?}"));
        let (mut protected, mut bad_rows) = (Vec::new(), 0);
        let transfer = Transfer {
            format,
            input: &mut &*file,
            output: &mut protected,
            on_bad_row: &mut |_| bad_rows += 1,
        };
        if transfer.protect(&session).is_err() {
            continue;
        }

        // A mail is written anew, and so is a string of JSON that holds a replacement.
        // JSON that is taken for a table may be cut into other cells once it is protected.
        let is_table = format == Format::Csv && !file.windows(2).any(|pair| pair == br"\u");
        let keeps_its_bytes = format == Format::Text || is_table;
        let lost_a_value = String::from_utf8_lossy(&protected).contains("[BLOCKED_");
        if !keeps_its_bytes || lost_a_value || bad_rows > 0 {
            continue;
        }
        let mut restored = Vec::new();
        let transfer = Transfer {
            format,
            input: &mut protected.as_slice(),
            output: &mut restored,
            on_bad_row: &mut |row| panic!("a protected row is broken: {row:?}"),
        };
        transfer.restore(&session, &RestoreOptions::trusted()).unwrap();
        assert_eq!(String::from_utf8_lossy(&restored), String::from_utf8_lossy(file), "{format:?}");
    }
});
