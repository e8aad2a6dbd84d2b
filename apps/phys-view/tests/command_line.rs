//! The real program, with no display.

use std::process::Command;

/// The exit status and stderr.
fn run(arguments: &[&str]) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_phys-view"));
    for name in ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"] {
        command.env_remove(name);
    }
    let output = command.args(arguments).output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_display_it_points_to_pictures() {
    let (status, message) = run(&[]);
    assert_eq!(status, Some(1));
    assert!(message.contains("no display") && message.contains("--frames png"), "{message}");
}

#[test]
fn bad_input_is_named() {
    for (arguments, cause) in [
        (&["hare"][..], "hair"),
        (&["missing.toml"], "missing.toml"),
        (&["--set", "hair.style.mass=-1"], "mass"),
        (&["--threads", "0"], "--threads"),
    ] {
        let (status, message) = run(arguments);
        assert_eq!(status, Some(2), "{message}");
        assert!(message.contains(cause), "{message}");
    }
}
