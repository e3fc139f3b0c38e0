//! Which of this process's variables a child inherits.

use std::ffi::OsStr;
use std::fmt;
use std::sync::Arc;

/// What programs need in order to run. Names are compared without case.
#[rustfmt::skip]
const EVERYDAY: &[&str] = &[
    // What the official SDKs pass on, on Unix and on Windows.
    "HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER",
    "APPDATA", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROCESSOR_ARCHITECTURE",
    "PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "USERNAME", "USERPROFILE",
    // What `.cmd` launchers need on Windows.
    "COMSPEC", "WINDIR",
    // The locale, and the user's folders.
    "LANG", "LANGUAGE", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_MONETARY",
    "LC_NUMERIC", "LC_TIME", "TZ", "TEMP", "TMP", "TMPDIR",
    "XDG_CACHE_HOME", "XDG_CONFIG_DIRS", "XDG_CONFIG_HOME", "XDG_DATA_DIRS", "XDG_DATA_HOME",
    "XDG_RUNTIME_DIR", "XDG_STATE_HOME",
    // Proxies.
    "ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "NODE_USE_ENV_PROXY",
    "NPM_CONFIG_HTTPS_PROXY", "NPM_CONFIG_NOPROXY", "NPM_CONFIG_PROXY",
    // The certificates to trust.
    "AWS_CA_BUNDLE", "CURL_CA_BUNDLE", "DENO_CERT", "GIT_SSL_CAINFO",
    "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", "NIX_SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS",
    "NODE_USE_SYSTEM_CA", "NPM_CONFIG_CAFILE", "PIP_CERT", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR",
    "SSL_CERT_FILE", "UV_NATIVE_TLS",
    // Where launchers find their runtimes and caches.
    "ASDF_DATA_DIR", "DOTNET_ROOT", "JAVA_HOME", "NPM_CONFIG_CACHE", "NPM_CONFIG_PREFIX", "NVM_DIR",
    "PYENV_ROOT", "UV_CACHE_DIR", "UV_PYTHON_INSTALL_DIR", "UV_TOOL_DIR", "VOLTA_HOME",
];

/// Without these, `npx` and `uvx` would take a package from the public registry and not the user's.
const REGISTRIES: &[&str] =
    &["NPM_CONFIG_REGISTRY", "PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL"];

/// Which of this process's environment variables a tool server gets.
#[derive(Clone, Default)]
#[non_exhaustive]
pub enum Inherit {
    /// Those that programs need in order to run: the path, the locale, proxies, certificates, the
    /// folders of launchers, and a package registry whose URL has no login.
    #[default]
    Everyday,
    /// Those whose names pass this test.
    Matching(Arc<dyn Fn(&OsStr) -> bool + Send + Sync>),
}

impl Inherit {
    /// Whether [`Everyday`](Self::Everyday) passes this variable on, whatever its value.
    pub fn is_everyday(name: &OsStr) -> bool {
        is_among(EVERYDAY, name)
    }

    pub(super) fn includes(&self, name: &OsStr, value: &OsStr) -> bool {
        match self {
            Self::Everyday => {
                let has_login = value.as_encoded_bytes().contains(&b'@');
                Self::is_everyday(name) || (is_among(REGISTRIES, name) && !has_login)
            }
            Self::Matching(test) => test(name),
        }
    }
}

impl fmt::Debug for Inherit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Everyday => "Everyday",
            Self::Matching(_) => "Matching(..)",
        })
    }
}

fn is_among(names: &[&str], name: &OsStr) -> bool {
    names.iter().any(|listed| name.eq_ignore_ascii_case(listed))
}
