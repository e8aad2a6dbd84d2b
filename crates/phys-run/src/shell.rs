//! Words of a command, for advice that a user can paste.

use std::ffi::OsStr;

use phys_scene::printable;

/// A word that a shell takes as it is.
pub(crate) fn for_shell(word: impl AsRef<OsStr>) -> String {
    let word = printable(&word.as_ref().to_string_lossy());
    let is_plain = |letter: char| letter.is_alphanumeric() || "-_./=,+:".contains(letter);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word;
    }
    format!("'{}'", word.replace('\'', "'\\''"))
}
