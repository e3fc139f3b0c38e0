//! Keeps personal data on the tool server's side of the gateway.

mod access_tokens;
mod blobs;
mod controls;
mod for_audit;
mod markers;
mod output_schema;
mod overrides;
mod pieces;
mod redactor;
mod reply;
mod secrets;
mod shape;

pub(crate) use blobs::{BlobError, BlobRestorer, with_blobs_decoded};
pub(crate) use blobs::{has_encoded_markers, has_encoded_secret_marker, has_withheld_blob};
pub(crate) use controls::PrivacyControls;
pub(crate) use for_audit::AuditProtector;
pub(crate) use output_schema::admitting_placeholders;
pub(crate) use redactor::Redactor;
pub(crate) use reply::protect;
pub(crate) use shape::Shape;
