//! The state folder.

use std::{fs, thread};

use ig_gateway::StateDir;

use crate::harness::{key, previous_key};

#[test]
fn processes_that_start_together_agree_on_one_private_key() {
    let folder = tempfile::tempdir().unwrap();
    let state = StateDir::at(folder.path().join("new/state"));
    assert!(state.keys().unwrap_err().to_string().contains("no master key"));

    let generate = || state.keys_or_generate().unwrap().current().to_base64();
    let keys =
        thread::scope(|scope| [(); 8].map(|()| scope.spawn(generate)).map(|it| it.join().unwrap()));
    assert!(keys.iter().all(|key| *key == keys[0]));

    #[cfg(unix)]
    for (name, mode) in [(".", 0o700), ("master.key", 0o600)] {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(
            fs::metadata(state.path().join(name)).unwrap().permissions().mode() & 0o777,
            mode
        );
    }
}

#[test]
fn an_edited_key_file_holds_a_ring_and_a_damaged_one_is_never_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let (state, path) = (StateDir::at(folder.path()), folder.path().join("master.key"));
    let ring = [key(), previous_key()].map(|key| key.to_base64());
    let [current, previous] = [ring[0].expose(), ring[1].expose()];

    fs::write(&path, format!("\u{feff}intentgate-master-keys 1\r\n{current} \r\n\r\n{previous}"))
        .unwrap();
    assert!(state.keys().unwrap().iter().map(|key| key.to_base64()).eq(ring.clone()));

    for (text, reason) in [
        (String::new(), "first line"),
        (format!("intentgate-master-keys 2\n{current}"), "newer release"),
        ("intentgate-master-keys 1\n".into(), "no key"),
        (format!("intentgate-master-keys 1\n{current}!"), "line 2"),
    ] {
        fs::write(&path, &text).unwrap();
        let error = state.keys_or_generate().unwrap_err().to_string();
        assert!(error.contains(reason) && !error.contains(current), "{error}");
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
}

#[test]
fn a_served_folder_that_holds_the_state_is_noticed() {
    let folder = tempfile::tempdir().unwrap();
    let [state, files] = ["state", "files"].map(|name| folder.path().join(name));
    [&state, &files].into_iter().for_each(|path| fs::create_dir(path).unwrap());
    let check = |argument: String| {
        let mut server = ig_gateway::UpstreamConfig::default();
        server.set_command(["server".into(), argument]);
        server.cwd = Some(files.clone());
        StateDir::at(&state).check_hidden_from(&server)
    };

    assert!(check(files.display().to_string()).is_ok());
    assert!(check("..".into()).is_err());
    assert!(check(format!("{}/..", files.display())).is_err());
    assert!(check(format!("--root={}", state.display())).is_err());
}
