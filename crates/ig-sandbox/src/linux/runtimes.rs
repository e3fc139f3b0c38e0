//! What a program, and the Node or Python beneath it, must be able to read.
//!
//! A sandboxed program may have planted links near it, so only the system's and the user's own
//! links are followed.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::command::{user_path, variable, working_folder};

/// The system paths that every child may read. The rest of `/etc` holds secrets, and the rest of
/// `/proc` shows other programs' arguments.
#[rustfmt::skip]
const SYSTEM: &[&str] = &[
    // Programs and libraries.
    "/bin", "/gnu/store", "/lib", "/lib32", "/lib64", "/nix/store", "/sbin", "/snap", "/usr",
    "/home/linuxbrew/.linuxbrew/Cellar", "/home/linuxbrew/.linuxbrew/lib",
    "/etc/alternatives", "/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d",
    // Users, names, time and formats.
    "/etc/fonts", "/etc/gai.conf", "/etc/gitconfig", "/etc/group", "/etc/host.conf", "/etc/hosts",
    "/etc/locale.alias", "/etc/localtime", "/etc/mime.types", "/etc/nsswitch.conf",
    "/etc/os-release", "/etc/passwd", "/etc/protocols", "/etc/resolv.conf", "/etc/services",
    "/etc/timezone",
    // The certificates to trust, and how.
    "/etc/ca-certificates", "/etc/crypto-policies", "/etc/pki/ca-trust", "/etc/pki/tls/certs",
    "/etc/pki/tls/openssl.cnf", "/etc/ssl/cert.pem", "/etc/ssl/certs", "/etc/ssl/openssl.cnf",
    // Information about the CPUs and memory.
    "/proc/cpuinfo", "/proc/loadavg", "/proc/meminfo", "/proc/stat", "/proc/sys/vm",
    "/proc/uptime", "/proc/version", "/sys/devices/system/cpu", "/sys/fs/cgroup",
    "/sys/kernel/mm/transparent_hugepage",
    "/dev/random", "/dev/urandom",
];

/// Where version managers keep runtimes: a variable, and the default in the home folder.
const MANAGERS: &[(&[&str], &str)] = &[
    (&["ASDF_DATA_DIR"], ".asdf"),
    (&["NVM_DIR"], ".nvm"),
    (&["PYENV_ROOT"], ".pyenv"),
    (&["UV_PYTHON_INSTALL_DIR"], ".local/share/uv/python"),
    (&["UV_TOOL_DIR"], ".local/share/uv/tools"),
    (&["VOLTA_HOME"], ".volta"),
    (&[], ".local/share/mise"),
];

/// The variables that name more certificates to trust.
const CERTIFICATES: [&str; 7] = [
    "CURL_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "NPM_CONFIG_CAFILE",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
];

/// What belongs to a program in a `bin` folder. `share` is left out, as `~/.local/share` is data.
const INSTALLATION: [&str; 5] = ["bin", "lib", "lib64", "libexec", "pyvenv.cfg"];

/// What runtimes look for in a folder and in those above it.
const PROJECT: [&str; 5] =
    [".nvmrc", ".python-version", ".tool-versions", "node_modules", "package.json"];

const SCRIPT_EXTENSIONS: [&str; 5] = ["cjs", "js", "mjs", "py", "ts"];

/// Limits how many links and interpreters are followed, since they may form a loop.
const MAX_STEPS: usize = 16;
const MAX_FIRST_LINE: u64 = 256;

/// The devices that any program may write to.
pub(super) fn devices() -> [PathBuf; 3] {
    ["/dev/full", "/dev/null", "/dev/zero"].map(PathBuf::from)
}

/// The paths that `command` must be able to read. Some of them may not exist.
pub(super) fn needed_by(command: &Command) -> Vec<PathBuf> {
    let mut trusted: Vec<PathBuf> = SYSTEM.iter().map(PathBuf::from).collect();
    trusted.extend(debian_python_settings());
    trusted.extend(MANAGERS.iter().filter_map(|(names, folder)| user_path(command, names, folder)));
    trusted.extend(CERTIFICATES.iter().filter_map(|name| Some(variable(command, name)?.into())));
    let mut needed: Vec<_> = trusted.iter().filter_map(|path| path.canonicalize().ok()).collect();

    let folder = working_folder(command);
    needed.extend(project_files(&folder));
    for program in [command.get_program(), "node".as_ref(), "python3".as_ref()] {
        let steps = std::iter::successors(find(command, program), |step| next_step(command, step));
        needed.extend(steps.take(MAX_STEPS).flat_map(|step| installation(&step)));
    }
    if let Some(script) = script(command, &folder) {
        needed.extend(project_files(&script));
        needed.push(script);
    }
    needed
}

/// Debian's Python loads `sitecustomize.py` from a folder such as `/etc/python3.13`.
fn debian_python_settings() -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir("/etc").into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"python3"))
        .map(|entry| entry.path())
}

fn find(command: &Command, program: &OsStr) -> Option<PathBuf> {
    let found = which::which_in(program, variable(command, "PATH"), working_folder(command));
    in_real_folder(&found.ok()?)
}

/// What running `program` really runs: the target of a link, or the interpreter of a script.
fn next_step(command: &Command, program: &Path) -> Option<PathBuf> {
    if let Ok(target) = program.read_link() {
        return in_real_folder(&program.parent()?.join(target));
    }
    let mut line = String::new();
    BufReader::new(File::open(program).ok()?.take(MAX_FIRST_LINE)).read_line(&mut line).ok()?;
    let mut words = line.strip_prefix("#!")?.split_whitespace();
    let interpreter = words.find(|word| !word.ends_with("/env") && !word.starts_with('-'))?;
    find(command, interpreter.as_ref())
}

fn in_real_folder(file: &Path) -> Option<PathBuf> {
    Some(file.parent()?.canonicalize().ok()?.join(file.file_name()?))
}

/// A program, and what was installed with it.
fn installation(program: &Path) -> Vec<PathBuf> {
    let mut parts = project_files(program);
    parts.push(program.into());
    if let Some(bin) = program.parent().filter(|folder| folder.ends_with("bin")) {
        parts.extend(INSTALLATION.map(|part| bin.with_file_name(part)));
    }
    parts
}

/// The script that an interpreter is given, which is its first argument that is not an option.
fn script(command: &Command, folder: &Path) -> Option<PathBuf> {
    let argument = command.get_args().find(|it| !it.as_encoded_bytes().starts_with(b"-"))?;
    let file = folder.join(argument).canonicalize().ok().filter(|file| file.is_file())?;
    let extension = file.extension()?.to_str()?;
    SCRIPT_EXTENSIONS.contains(&extension).then_some(file)
}

fn project_files(start: &Path) -> Vec<PathBuf> {
    start.ancestors().flat_map(|folder| PROJECT.map(|name| folder.join(name))).collect()
}
