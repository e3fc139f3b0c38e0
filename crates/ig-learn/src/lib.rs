#![doc = include_str!("../README.md")]

mod agent;
mod lessons;
mod text;
mod timeline;
mod tool;

pub use lessons::Lessons;
