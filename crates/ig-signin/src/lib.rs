#![doc = include_str!("../README.md")]
#![expect(unexpected_cfgs, reason = "`xtask/fuzz` sets `fuzzing`")]

mod cookies;
mod error;
mod openid;
mod page;
mod person;
mod public_url;
mod secrets;
mod server;
mod time;

pub use cookies::AttemptCookie;
pub use error::InvalidSetting;
pub use openid::{Login, LoginError, OpenId, OpenIdConfig};
pub use page::{Page, redirect};
pub use person::{Person, person_id};
pub use public_url::PublicUrl;
#[cfg(fuzzing)]
pub use server::fuzzing;
pub use server::{AuthorizationServer, Host, JwtHolder, JwtRefusal, NewSignIn, Parts};
pub use server::{Profile, Settings, SignInConfig};
