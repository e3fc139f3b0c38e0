//! The check of addresses. Only a listener on loopback is ever connected to.
#![cfg(test)]

use std::net::IpAddr;

use ig_http::{AddressPolicy, AddressRefused, Bytes, HttpTransport, Transport, http::Request};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

const PUBLIC: &str = "1.1.1.1 172.32.0.1 100.128.0.1 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808";
const PRIVATE: &str = "10.0.0.1 172.31.255.255 192.168.1.1 100.64.0.1 fd12::1 ::ffff:10.0.0.1";
const LOOPBACK: &str = "127.0.0.1 127.9.9.9 ::1 ::ffff:127.0.0.1 64:ff9b::7f00:1";
const RESERVED: &str = "0.0.0.0 :: 169.254.169.254 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe \
    100.100.100.200 fd00:ec2::254 192.0.0.192 224.0.0.1 255.255.255.255 fe80::1 ff02::1 \
    2002:7f00:1:: 2001::1 ::127.0.0.1";

fn address(text: &str) -> IpAddr {
    text.parse().unwrap()
}

#[track_caller]
fn assert_allows_only(policy: &AddressPolicy, allowed: &[&str]) {
    for kind in [PUBLIC, PRIVATE, LOOPBACK, RESERVED] {
        for text in kind.split_whitespace() {
            assert_eq!(policy.check(address(text)).is_ok(), allowed.contains(&kind), "{text}");
        }
    }
}

#[test]
fn a_server_may_name_nothing_more_private_than_itself() {
    let beside = |server| AddressPolicy::default().allowing_neighbours_of(address(server));
    assert_allows_only(&AddressPolicy::default(), &[PUBLIC]);
    assert_allows_only(&beside("1.1.1.1"), &[PUBLIC]);
    assert_allows_only(&beside("169.254.0.1"), &[PUBLIC]);
    assert_allows_only(&beside("10.1.1.1"), &[PUBLIC, PRIVATE]);
    assert_allows_only(&beside("::1"), &[PUBLIC, PRIVATE, LOOPBACK]);
    assert_allows_only(&AddressPolicy::only(PRIVATE.split(' ').map(address)), &[PRIVATE]);
}

#[test]
fn networks_can_be_allowed_by_name() {
    let policy = AddressPolicy::default().allowing(["10.1.0.0/16", "::1"]).unwrap();
    assert!(policy.check(address("::ffff:10.1.2.3")).is_ok());
    assert!(policy.check(address("::1")).is_ok());
    let refusal = policy.check(address("10.2.0.1")).unwrap_err();
    assert_eq!(refusal.to_string(), "10.2.0.1 is a private address, which is not allowed here");
    assert!(AddressPolicy::default().allowing(["intranet"]).is_err());
}

#[tokio::test]
async fn the_address_is_checked_however_the_url_spells_it() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            stream.read_buf(&mut Vec::with_capacity(4096)).await.unwrap();
            stream.write_all(b"HTTP/1.1 204 -\r\nconnection: close\r\n\r\n").await.unwrap();
        }
    });
    let strict = HttpTransport::checked(AddressPolicy::default()).unwrap();
    let open = AddressPolicy::default().allowing(["127.0.0.1"]).unwrap();
    let open = HttpTransport::checked(open).unwrap();
    for host in ["127.0.0.1", "localhost", "127.1", "2130706433"] {
        let request = || Request::get(format!("http://{host}:{port}/")).body(Bytes::new()).unwrap();
        let error = strict.send(request()).await.unwrap_err();
        assert!(AddressRefused::within(&*error).is_some(), "{host}: {error:?}");
        assert_eq!(open.send(request()).await.unwrap().status(), 204, "{host}");
    }
}
