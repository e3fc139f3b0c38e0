//! The client of tool servers, through its public API.

#[cfg(test)]
mod allowance;
#[cfg(test)]
mod eras;
#[cfg(test)]
mod http;
#[cfg(test)]
mod lists;
#[cfg(test)]
mod reaching;
#[cfg(test)]
mod replies;
#[cfg(test)]
mod scripted;
#[cfg(test)]
#[cfg(unix)]
mod stdio;
