//! Limits the addresses that an untrusted URL may reach, to prevent server-side request forgery.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::sync::Arc;

use ipnet::{IpNet, Ipv4Net, Ipv6Net};

use crate::error::InvalidInput;

/// The addresses that a [checked](crate::HttpTransport::checked) transport may connect to.
///
/// The default allows only the public Internet.
///
/// ```
/// use ig_http::AddressPolicy;
///
/// let policy = AddressPolicy::default().allowing(["10.1.0.0/16"])?;
/// assert!(policy.check([10, 1, 2, 3].into()).is_ok());
/// assert!(policy.check([10, 2, 0, 1].into()).is_err());
/// # Ok::<(), ig_http::InvalidInput>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct AddressPolicy {
    denies_public: bool,
    allows_private: bool,
    allows_loopback: bool,
    networks: Arc<[IpNet]>,
}

/// An address that an [`AddressPolicy`] does not allow.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{address} is {}, which is not allowed here", kind.description())]
pub struct AddressRefused {
    address: IpAddr,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Public,
    Private,
    Loopback,
    /// Link-local, multicast and the like. A cloud's metadata service is among them.
    Reserved,
}

const fn v4(octets: [u8; 4], prefix: u8) -> IpNet {
    let [a, b, c, d] = octets;
    IpNet::V4(Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, d), prefix))
}

const fn v6(first: u16, second: u16, prefix: u8) -> IpNet {
    IpNet::V6(Ipv6Net::new_assert(Ipv6Addr::new(first, second, 0, 0, 0, 0, 0, 0), prefix))
}

/// From IANA's registries of special addresses. The first network that holds an address counts.
const NETWORKS: &[(IpNet, Kind)] = &[
    // Alibaba, Azure, AWS and Google have metadata and host services outside the link-local block.
    (v4([100, 100, 100, 200], 32), Kind::Reserved),
    (v4([168, 63, 129, 16], 32), Kind::Reserved),
    (v6(0xfd00, 0x0ec2, 32), Kind::Reserved),
    (v6(0xfd20, 0x00ce, 32), Kind::Reserved),
    (v4([10, 0, 0, 0], 8), Kind::Private),
    (v4([100, 64, 0, 0], 10), Kind::Private),
    (v4([172, 16, 0, 0], 12), Kind::Private),
    (v4([192, 168, 0, 0], 16), Kind::Private),
    (v4([198, 18, 0, 0], 15), Kind::Private),
    (v4([0, 0, 0, 0], 8), Kind::Reserved),
    (v4([169, 254, 0, 0], 16), Kind::Reserved),
    (v4([192, 0, 0, 0], 24), Kind::Reserved),
    (v4([192, 0, 2, 0], 24), Kind::Reserved),
    (v4([192, 88, 99, 0], 24), Kind::Reserved),
    (v4([198, 51, 100, 0], 24), Kind::Reserved),
    (v4([203, 0, 113, 0], 24), Kind::Reserved),
    (v4([224, 0, 0, 0], 3), Kind::Reserved),
    (v4([0, 0, 0, 0], 0), Kind::Public),
    (v6(0xfc00, 0, 7), Kind::Private),
    (v6(0x2001, 0, 23), Kind::Reserved),
    (v6(0x2001, 0x0db8, 32), Kind::Reserved),
    (v6(0x2002, 0, 16), Kind::Reserved),
    (v6(0x3fff, 0, 20), Kind::Reserved),
    (v6(0x2000, 0, 3), Kind::Public),
];

/// A NAT64 gateway passes these on to the IPv4 address in their last four bytes.
const NAT64: IpNet = v6(0x64, 0xff9b, 96);

impl AddressPolicy {
    /// Allows these addresses and no other, not even a public one.
    pub fn only(addresses: impl IntoIterator<Item = IpAddr>) -> Self {
        let networks = addresses.into_iter().map(|it| IpNet::from(unwrapped(it))).collect();
        Self { denies_public: true, networks, ..Self::default() }
    }

    /// Also allows these addresses and networks, such as `127.0.0.1` and `10.0.0.0/8`.
    ///
    /// # Errors
    ///
    /// Fails if an item is neither an address nor a network.
    pub fn allowing(
        mut self,
        networks: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Self, InvalidInput> {
        let mut all = self.networks.to_vec();
        for text in networks {
            let text = text.as_ref().trim();
            let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
            all.push(network.map_err(|_| {
                InvalidInput(format!("{text:?} is not an address, or a network like 10.0.0.0/8"))
            })?);
        }
        self.networks = all.into();
        Ok(self)
    }

    /// Also allows what a server at `address` could reach by itself. A private address allows
    /// private networks, and a loopback address allows both those and loopback.
    #[must_use]
    pub fn allowing_neighbours_of(mut self, address: IpAddr) -> Self {
        let kind = Kind::of(unwrapped(address));
        self.allows_private |= matches!(kind, Kind::Private | Kind::Loopback);
        self.allows_loopback |= kind == Kind::Loopback;
        self
    }

    /// Checks one address. An IPv4 address in an IPv6 form counts as itself.
    ///
    /// # Errors
    ///
    /// Fails if the policy does not allow the address.
    pub fn check(&self, address: IpAddr) -> Result<(), AddressRefused> {
        let address = unwrapped(address);
        let kind = Kind::of(address);
        let is_allowed_kind = match kind {
            Kind::Public => !self.denies_public,
            Kind::Private => self.allows_private,
            Kind::Loopback => self.allows_loopback,
            Kind::Reserved => false,
        };
        if is_allowed_kind || self.networks.iter().any(|network| network.contains(&address)) {
            Ok(())
        } else {
            Err(AddressRefused { address, kind })
        }
    }
}

impl AddressRefused {
    /// Finds the refusal among the causes of `error`, if that is why a request failed.
    pub fn within<'a>(error: &'a (dyn std::error::Error + 'static)) -> Option<&'a Self> {
        std::iter::successors(Some(error), |error| error.source())
            .find_map(|error| error.downcast_ref())
    }
}

impl Kind {
    fn of(address: IpAddr) -> Self {
        if address.is_loopback() {
            return Self::Loopback;
        }
        let found = NETWORKS.iter().find(|(network, _)| network.contains(&address));
        found.map_or(Self::Reserved, |(_, kind)| *kind)
    }

    fn description(self) -> &'static str {
        match self {
            Self::Public => "a public address",
            Self::Private => "a private address",
            Self::Loopback => "a loopback address",
            Self::Reserved => "a reserved address",
        }
    }
}

fn unwrapped(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(wrapper) if NAT64.contains(&address) => {
            let [.., a, b, c, d] = wrapper.octets();
            [a, b, c, d].into()
        }
        _ => address.to_canonical(),
    }
}
