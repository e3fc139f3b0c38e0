//! The seccomp filter. Landlock knows only some protocols, so this says which sockets can be made.

use std::collections::BTreeMap;
use std::env::consts::ARCH;

use libc::{AF_INET, AF_INET6, AF_NETLINK, AF_UNIX, NETLINK_ROUTE, SOCK_DGRAM, SOCK_RAW, c_int};
use seccompiler::SeccompCmpOp::{self, Eq, MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// The arguments of `socket` and `socketpair`.
const FAMILY: u8 = 0;
const TYPE: u8 = 1;
const PROTOCOL: u8 = 2;

/// The other bits of a socket's type are flags.
const TYPE_BITS: u64 = 0xf;

/// On x86-64, a call's number with this bit is the same call with 32-bit pointers.
const X32: i64 = 0x4000_0000;

/// The sockets that a child may make.
pub(super) struct Sockets {
    pub(super) network: bool,
    /// Whether Unix sockets are allowed. Unless Landlock limits them, they reach services such as
    /// Docker and D-Bus.
    pub(super) unix: bool,
}

impl Sockets {
    pub(super) fn filter(&self) -> Result<BpfProgram, BackendError> {
        let mut refused = BTreeMap::from([
            (libc::SYS_socket, self.refused_sockets()?),
            (libc::SYS_socketpair, self.refused_pairs()?),
            // An `io_uring` can create sockets without the system calls above.
            (libc::SYS_io_uring_setup, Vec::new()),
            // The kernel's keyrings hold the user's secrets.
            (libc::SYS_add_key, Vec::new()),
            (libc::SYS_keyctl, Vec::new()),
            (libc::SYS_request_key, Vec::new()),
        ]);
        if cfg!(target_arch = "x86_64") {
            let twins = refused.clone().into_keys().map(|call| (call | X32, Vec::new()));
            refused.extend(twins);
        }
        let refusal = SeccompAction::Errno(libc::EACCES.cast_unsigned());
        SeccompFilter::new(refused, SeccompAction::Allow, refusal, ARCH.try_into()?)?.try_into()
    }

    fn refused_sockets(&self) -> Result<Vec<SeccompRule>, BackendError> {
        // Runtimes list the machine's addresses through netlink's routing protocol.
        let mut families = vec![AF_NETLINK];
        if self.network {
            families.extend([AF_INET, AF_INET6]);
        }
        if self.unix {
            families.push(AF_UNIX);
        }
        let other_family = families.into_iter().map(|family| argument(FAMILY, Ne, family));
        let other_netlink =
            vec![argument(FAMILY, Eq, AF_NETLINK)?, argument(PROTOCOL, Ne, NETLINK_ROUTE)?];
        Ok(vec![
            SeccompRule::new(other_family.collect::<Result<_, _>>()?)?,
            SeccompRule::new(other_netlink)?,
        ])
    }

    /// Runtimes use pairs of sockets as pipes.
    fn refused_pairs(&self) -> Result<Vec<SeccompRule>, BackendError> {
        let mut refused = vec![SeccompRule::new(vec![argument(FAMILY, Ne, AF_UNIX)?])?];
        if !self.unix {
            // A datagram socket can send to any address, and a raw Unix socket is a datagram socket
            // too.
            for kind in [SOCK_DGRAM, SOCK_RAW] {
                refused.push(SeccompRule::new(vec![argument(TYPE, MaskedEq(TYPE_BITS), kind)?])?);
            }
        }
        Ok(refused)
    }
}

fn argument(
    index: u8,
    comparison: SeccompCmpOp,
    value: c_int,
) -> Result<SeccompCondition, BackendError> {
    SeccompCondition::new(index, SeccompCmpArgLen::Dword, comparison, value.cast_unsigned().into())
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::{UnixDatagram, UnixStream};

    use super::*;

    #[test]
    fn where_landlock_cannot_limit_unix_sockets_only_a_pair_of_streams_can_be_made() {
        let filter = Sockets { network: true, unix: false }.filter().unwrap();
        let confined = std::thread::spawn(move || {
            seccompiler::apply_filter(&filter).unwrap();
            assert!(UnixDatagram::unbound().is_err());
            assert!(UnixDatagram::pair().is_err());
            assert!(UnixStream::pair().is_ok());
        });
        confined.join().unwrap();
    }
}
