//! The detectors that are on by default.
