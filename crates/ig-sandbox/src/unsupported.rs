//! The implementation for systems other than Linux, which refuses every sandbox.

use std::path::Path;
use std::process::Command;

use crate::error::Error;
use crate::rules::Sandbox;

#[derive(Debug)]
pub(crate) enum Confinement {}

impl Confinement {
    pub(crate) fn temporary_folder(&self) -> &Path {
        match *self {}
    }

    pub(crate) fn enter(&self) -> Result<(), Error> {
        match *self {}
    }
}

pub(crate) fn check(_: &Sandbox) -> Result<(), Error> {
    Err(refusal())
}

pub(crate) fn prepare(_: &Sandbox, _: &mut Command) -> Result<Confinement, Error> {
    Err(refusal())
}

fn refusal() -> Error {
    Error::unsupported(format_args!("this is {}", std::env::consts::OS))
}
