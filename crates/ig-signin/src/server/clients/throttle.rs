//! Limits how often one address may register, so that one attacker cannot evict all other clients.

use std::net::{IpAddr, Ipv6Addr};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use quick_cache::sync::Cache;

const MAX_COUNTERS: usize = 4096;

/// An IPv6 host usually has a whole /64 to itself.
const IPV6_NETWORK: u128 = u128::MAX << 64;

/// A rate limiter that counts in memory on each replica, so that a flood costs the store nothing.
pub(in crate::server) struct Throttle {
    /// By the address and the minute.
    counters: Cache<(IpAddr, i64), Arc<AtomicU32>>,
}

impl Throttle {
    /// Counts a request at the Unix second `now`, and returns whether it is within its minute's limit.
    pub(in crate::server) fn admits(&self, address: IpAddr, now: i64, per_minute: u32) -> bool {
        let sender = match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() & IPV6_NETWORK).into(),
            address => address,
        };
        let new = || Ok::<_, ()>(Arc::default());
        let counter = self.counters.get_or_insert_with(&(sender, now / 60), new);
        counter.is_ok_and(|counter| counter.fetch_add(1, Ordering::Relaxed) < per_minute)
    }
}

impl Default for Throttle {
    fn default() -> Self {
        Self { counters: Cache::new(MAX_COUNTERS) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_network_has_its_own_count_each_minute() {
        let throttle = Throttle::default();
        let admits = |address: &str, now| throttle.admits(address.parse().unwrap(), now, 1);
        assert!(admits("2001:db8::1", 0));
        assert!(!admits("2001:db8::2", 59));
        assert!(admits("2001:db8:0:1::1", 59));
        assert!(admits("2001:db8::1", 60));
    }
}
