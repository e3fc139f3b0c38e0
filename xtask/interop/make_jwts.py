"""Makes the keys and tokens that `ig-gate`'s JWT tests read, with PyJWT.

Usage: make_jwts.py > crates/ig-gate/tests/gate/pyjwt.json

The private keys are thrown away.
"""

import base64
import hmac
import json
from typing import Any

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

SECRET = "a secret for tests and nothing else"
YEAR_2100 = 4102444800
CLAIMS = {"iss": "issuer", "aud": "shop", "exp": YEAR_2100, "sub": "bot", "scp": "read write"}

PrivateKey = rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey | ed25519.Ed25519PrivateKey


def pem(key: PrivateKey) -> str:
    return key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()


def sign(key: PrivateKey | str, algorithm: str, kid: str | None, **changes: Any) -> str:
    claims = {name: value for name, value in (CLAIMS | changes).items() if value is not None}
    payload = json.dumps(claims).encode()
    return jwt.PyJWS().encode(payload, key, algorithm, headers={"kid": kid} if kid else None)


def signed_with_public_key(public_pem: str) -> str:
    """HS256 keyed with an RSA public key, which PyJWT itself refuses to make."""
    message = sign(SECRET, "HS256", "RS256").rpartition(".")[0]
    tag = hmac.digest(public_pem.encode(), message.encode(), "sha256")
    return f"{message}.{base64.urlsafe_b64encode(tag).decode().rstrip('=')}"


def main() -> None:
    keys: dict[str, PrivateKey] = {
        "RS256": rsa.generate_private_key(65537, 2048),
        "ES256": ec.generate_private_key(ec.SECP256R1()),
        "ES384": ec.generate_private_key(ec.SECP384R1()),
        "EdDSA": ed25519.Ed25519PrivateKey.generate(),
    }
    public: dict[str, Any] = {name: key.public_key() for name, key in keys.items()}
    public["HS256"] = SECRET
    es256 = keys["ES256"]
    fixture = {
        "source": f"PyJWT {jwt.__version__}",
        "secret": SECRET,
        "pem": {name: pem(key) for name, key in keys.items()},
        "unusable_pem": {
            "2048 bits": pem(rsa.generate_private_key(65537, 1024)),
            "curve": pem(ec.generate_private_key(ec.SECP521R1())),
        },
        "jwk": {
            name: jwt.get_algorithm_by_name(name).to_jwk(key, as_dict=True) | {"kid": name}
            for name, key in public.items()
        },
        "good": {name: sign(keys.get(name, SECRET), name, name) for name in public},
        "also_good": {
            "no kid": sign(es256, "ES256", None),
            "audience in a list": sign(es256, "ES256", "ES256", aud=["other", "shop"]),
            "PS256": sign(keys["RS256"], "PS256", "RS256"),
            "client_id and no aud": sign(es256, "ES256", "ES256", aud=None, client_id="shop"),
            "scope as a list": sign(es256, "ES256", "ES256", scp=None, scope=["read", "write"]),
            "roles and no scope": sign(es256, "ES256", "ES256", scp=None, roles=["write"]),
            "nbf in the past": sign(es256, "ES256", "ES256", nbf=1),
            "fractional exp": sign(es256, "ES256", "ES256", exp=YEAR_2100 + 0.5),
        },
        "bad": {
            "no iss": sign(es256, "ES256", "ES256", iss=None),
            "no aud": sign(es256, "ES256", "ES256", aud=None),
            "no exp": sign(es256, "ES256", "ES256", exp=None),
            "other iss": sign(es256, "ES256", "ES256", iss="issuer/"),
            "iss in a list": sign(es256, "ES256", "ES256", iss=["issuer"]),
            "other aud": sign(es256, "ES256", "ES256", aud="other"),
            "other client_id": sign(es256, "ES256", "ES256", aud=None, client_id="other"),
            "client_id beside an aud": sign(es256, "ES256", "ES256", aud="other", client_id="shop"),
            "empty aud": sign(es256, "ES256", "ES256", aud=[]),
            "expired": sign(es256, "ES256", "ES256", exp=1),
            "exp as text": sign(es256, "ES256", "ES256", exp=str(YEAR_2100)),
            "nbf in the future": sign(es256, "ES256", "ES256", nbf=YEAR_2100 - 1),
            "nbf as text": sign(es256, "ES256", "ES256", nbf="1"),
            "another's kid": sign(es256, "ES256", "RS256"),
            "other key": sign(ec.generate_private_key(ec.SECP256R1()), "ES256", "ES256"),
            "other algorithm of the key": sign(keys["RS256"], "RS512", "RS256"),
            "no algorithm": sign("", "none", "ES256"),
            "public key as secret": signed_with_public_key(pem(keys["RS256"])),
        },
    }
    print(json.dumps(fixture, indent=1))


if __name__ == "__main__":
    main()
