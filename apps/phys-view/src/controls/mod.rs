//! Turns the mouse and the keys into moves of the camera, and commands for the simulation.

mod keys;
mod mouse;

use phys_render::Camera;

pub(crate) use self::keys::Shortcut;
use self::{keys::Keys, mouse::Mouse};
use crate::{handle::Handle, picture::Picture, simulation::Command};

/// The list on the screen.
pub(crate) const HELP: [(&str, &str); 8] = [
    ("Left drag", "move a thing, or orbit"),
    ("Right drag", "turn a thing, or pan"),
    ("Shift + drag", "orbit or pan over things"),
    ("Wheel", "zoom, or push what is held"),
    ("W A S D, Q E", "move the head or last thing"),
    ("Arrows, Z X", "turn it"),
    ("Space, N, R", "pause, step, reset"),
    ("F, P", "frame the scene, pendulum"),
];

/// What the controls see and act on.
pub(crate) struct Workbench<'a> {
    pub(crate) camera: &'a mut Camera,
    pub(crate) picture: &'a Picture,
    pub(crate) commands: &'a mut Vec<Command>,
}

#[derive(Default)]
pub(crate) struct Controls {
    mouse: Mouse,
    keys: Keys,
    /// What was last dragged. The keys move this, or else the first head.
    chosen: Option<Handle>,
}

impl Controls {
    /// Another scene has come, where the old handles would mean other things.
    pub(crate) fn forget_things(&mut self) {
        self.chosen = None;
        self.mouse.drop_thing();
    }
}
