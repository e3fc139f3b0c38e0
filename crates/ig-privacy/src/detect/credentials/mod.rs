//! Detects secrets. Blocking is irreversible, so a false positive costs as much as a miss.

pub(super) mod commands;
pub(crate) mod cookies;
pub(super) mod pem;
pub(super) mod pgpass;
pub(super) mod phrases;
mod randomness;
mod stand_ins;
pub(super) mod tokens;
pub(super) mod url;

pub(crate) use randomness::looks_random;
pub(super) use stand_ins::{
    is_about_password, is_code, is_field_name, is_specimen, is_stand_in, is_type_name, is_version,
    looks_chosen,
};
