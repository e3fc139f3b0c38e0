//! Keeps tool servers from reading their parent's environment and memory through `/proc`.

use std::{io, thread};

use rustix::io::Errno;
use rustix::process::{DumpableBehavior, geteuid, set_dumpable_behavior};
use rustix::thread::{
    CapabilitySet, capabilities, remove_capability_from_bounding_set, set_capabilities,
    set_no_new_privs,
};
use tokio::runtime::Handle;

/// Linux lets a process with any one of these read the environment of every other.
const PRYING: [CapabilitySet; 3] =
    [CapabilitySet::SYS_PTRACE, CapabilitySet::SYS_ADMIN, CapabilitySet::PERFMON];

/// Runs `spawn` so that the processes that it starts cannot read this one's environment or memory,
/// unless they run as root and `keep_capabilities` is set.
pub(super) fn shielded<T: Send>(
    keep_capabilities: bool,
    spawn: impl FnOnce() -> io::Result<T> + Send,
) -> io::Result<T> {
    // This denies other processes of the same user access to this one's files in `/proc`.
    set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    if keep_capabilities {
        return spawn();
    }
    // Capabilities are per thread, so dropping them in a new thread leaves the rest of this process
    // unchanged.
    let runtime = Handle::current();
    thread::scope(|scope| {
        let spawner = thread::Builder::new().spawn_scoped(scope, || {
            let _in_runtime = runtime.enter();
            give_up_prying()?;
            spawn()
        })?;
        spawner.join().map_err(|_| io::Error::other("the thread that starts it panicked"))?
    })
}

fn give_up_prying() -> io::Result<()> {
    let prying = CapabilitySet::from_iter(PRYING);
    let mut sets = capabilities(None)?;
    if (sets.permitted | sets.inheritable).intersects(prying) {
        sets.effective -= prying;
        sets.permitted -= prying;
        sets.inheritable -= prying;
        set_capabilities(None, sets)?;
    }
    if !geteuid().is_root() {
        return Ok(());
    }
    // A program that root runs gets the whole bounding set back.
    for capability in PRYING {
        match remove_capability_from_bounding_set(capability) {
            // An older kernel does not have `PERFMON`.
            Ok(()) | Err(Errno::INVAL) => {}
            // Without `SETPCAP` the set cannot be changed, but `no_new_privs` keeps a program from
            // gaining capabilities.
            Err(_) => set_no_new_privs(true)?,
        }
    }
    Ok(())
}
