//! The scenes that come with the crate.

use crate::{SceneError, Source, error::unknown};

/// A scene that needs no file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BuiltIn {
    name: &'static str,
    text: &'static str,
}

macro_rules! scenes {
    ($($name:literal),*) => {
        &[$(BuiltIn { name: $name, text: include_str!(concat!("../scenes/", $name, ".toml")) }),*]
    };
}

impl BuiltIn {
    /// Every built-in scene.
    pub const ALL: &[Self] = scenes!(
        "pile",
        "pile-100k",
        "pile-1m",
        "gas",
        "gas-100k",
        "terrain",
        "cradle",
        "funnel",
        "springs",
        "spring-cube",
        "hung-cradle",
        "off-centre",
        "spinning-pair",
        "boxes",
        "boxes-random",
        "pyramid",
        "dominoes",
        "tumbling",
        "drum",
        "rockfall",
        "chain",
        "pi",
        "hair",
        "curls",
        "flag",
        "drape",
        "laundry",
        "towel",
        "cloth-128",
        "cloth-256",
        "trampoline",
        "jelly",
        "beam",
        "hopper",
        "rotating-drum",
        "chute",
        "heap",
        "hertz",
        "hertz-100k"
    );

    /// The scene of this name.
    pub fn find(name: &str) -> Result<Self, SceneError> {
        let found = Self::ALL.iter().find(|scene| scene.name == name).copied();
        found.ok_or_else(|| {
            SceneError::new(unknown(
                "built-in scene",
                name,
                Self::ALL.iter().map(|scene| scene.name),
            ))
        })
    }

    /// Its name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it shows, in a line.
    pub fn summary(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches("# ")
    }

    /// Its TOML.
    pub fn text(&self) -> &'static str {
        self.text
    }

    /// The scene, ready for overrides.
    pub fn source(&self) -> Result<Source, SceneError> {
        Source::parse(self.name, self.text)
    }
}
