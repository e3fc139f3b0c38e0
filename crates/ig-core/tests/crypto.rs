//! Keys, secrets and the primitives, against the RFCs' test vectors.
#![cfg(test)]

use ig_core::crypto::{HmacKey, constant_time_eq, hkdf_sha256, hmac_sha256};
use ig_core::{KeyError, KeyRing, MasterKey, SecretString};

#[test]
fn hmac_matches_rfc_4231() {
    let expected = "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843";
    let message = b"what do ya want for nothing?";
    assert_eq!(hex::encode(hmac_sha256(b"Jefe", message).expose()), expected);

    let prepared = HmacKey::new(b"Jefe");
    prepared.sign(b"an earlier use leaves no trace");
    assert_eq!(hex::encode(prepared.sign(message).expose()), expected);
}

#[test]
fn hkdf_matches_rfc_5869() {
    let salt: Vec<u8> = (0x00..=0x0c).collect();
    let info: Vec<u8> = (0xf0..=0xf9).collect();
    assert_eq!(
        hex::encode(hkdf_sha256(&[0x0b; 22], &salt, &info).expose()),
        "3cb25f25faacd57a90434f64d0362f2a2d2d0a90cf1a5a4c5db02d56ecc4c5bf"
    );
}

#[test]
fn comparison_sees_every_byte_and_the_length() {
    for len in 0..50 {
        let bytes = vec![0; len];
        assert!(constant_time_eq(&bytes, &bytes));
        assert!(!constant_time_eq(&bytes, &vec![0; len + 1]));
        assert!(!constant_time_eq(&bytes, &vec![0; len + 16]));
        for index in 0..len {
            let mut changed = bytes.clone();
            changed[index] = 1;
            assert!(!constant_time_eq(&bytes, &changed), "byte {index} of {len}");
        }
    }
}

#[test]
fn debug_output_is_the_same_for_every_secret() {
    let show = |byte| format!("{:?}", KeyRing::new(MasterKey::from_bytes(&[byte; 32]).unwrap()));
    assert_eq!(show(1), show(2));
    assert_eq!(format!("{:?}", SecretString::from("hunter2")), "Secret(..)");
}

#[test]
fn short_master_keys_are_refused() {
    assert_eq!(MasterKey::from_bytes(&[]).unwrap_err(), KeyError::Empty);
    assert_eq!(MasterKey::from_bytes(&[1; 15]).unwrap_err(), KeyError::TooShort(15));
    assert!(MasterKey::from_bytes(&[1; 16]).is_ok());
}

#[test]
fn generated_keys_differ_and_survive_base64() {
    let key = MasterKey::generate().unwrap();
    assert_ne!(key.to_base64(), MasterKey::generate().unwrap().to_base64());
    let copy = MasterKey::from_base64(key.to_base64().expose()).unwrap();
    assert_eq!(copy.sign(b"message"), key.sign(b"message"));
}
