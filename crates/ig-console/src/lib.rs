#![doc = include_str!("../README.md")]

mod api;
mod assets;
mod console;
mod cookie;
mod failure;
mod guard;
mod operator;
mod routes;
mod sessions;
mod team;

pub use console::{AdminApi, Console, PAGE_PATH};
pub use ig_store_traits::async_trait;
pub use operator::{Operator, Role};
pub use team::{ConsoleConfig, Team, TeamError};
