//! Shortcuts, and the keys that move and turn a thing while they are down.

use kiss3d::event::{Action, Key};
use phys_world::glam::{DQuat, DVec2, DVec3};

use super::{Controls, Workbench};
use crate::simulation::Command;

/// In heights of the picture for each second.
const SPEED: f64 = 0.5;

/// In radians for each second.
const SPIN: f64 = 2.5;

/// Directions and axes as the camera sees them: x to the right, y up and z towards the eye.
const MOVES: [(Key, DVec3); 6] = [
    (Key::D, DVec3::X),
    (Key::A, DVec3::NEG_X),
    (Key::W, DVec3::Y),
    (Key::S, DVec3::NEG_Y),
    (Key::E, DVec3::Z),
    (Key::Q, DVec3::NEG_Z),
];
const TURNS: [(Key, DVec3); 6] = [
    (Key::Down, DVec3::X),
    (Key::Up, DVec3::NEG_X),
    (Key::Right, DVec3::Y),
    (Key::Left, DVec3::NEG_Y),
    (Key::Z, DVec3::Z),
    (Key::X, DVec3::NEG_Z),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shortcut {
    Pause,
    Step,
    Reset,
    Frame,
    OtherView,
}

impl Shortcut {
    fn of(key: Key) -> Option<Self> {
        Some(match key {
            Key::Space => Self::Pause,
            Key::N => Self::Step,
            Key::R => Self::Reset,
            Key::F => Self::Frame,
            Key::P => Self::OtherView,
            _ => return None,
        })
    }
}

#[derive(Default)]
pub(super) struct Keys {
    down: Vec<Key>,
    /// Pressed during this frame. They count even if they are up again by its end.
    tapped: Vec<Key>,
    holds_thing: bool,
}

impl Keys {
    fn sum(&self, table: &[(Key, DVec3)]) -> DVec3 {
        let is_active = |key| self.down.contains(key) || self.tapped.contains(key);
        table.iter().filter(|entry| is_active(&entry.0)).map(|entry| entry.1).sum()
    }
}

impl Controls {
    /// Of the shortcuts, only the step repeats while its key is down.
    pub(crate) fn key(&mut self, key: Key, action: Action, is_typing: bool) -> Option<Shortcut> {
        let is_repeat = self.keys.down.contains(&key);
        self.keys.down.retain(|&other| other != key);
        if action == Action::Release || is_typing {
            return None;
        }
        self.keys.down.push(key);
        self.keys.tapped.push(key);
        Shortcut::of(key).filter(|&shortcut| !is_repeat || shortcut == Shortcut::Step)
    }

    pub(crate) fn forget_taps(&mut self) {
        self.keys.tapped.clear();
    }

    /// Does what the keys ask for over a frame of `seconds`.
    pub(crate) fn steer(&mut self, seconds: f64, bench: &mut Workbench<'_>) {
        let (way, axis) = (self.keys.sum(&MOVES), self.keys.sum(&TURNS));
        self.forget_taps();
        let thing = self.chosen.or(bench.picture.heads.first().map(|head| head.handle));
        let thing = thing.filter(|_| way != DVec3::ZERO || axis != DVec3::ZERO);
        let held_thing = std::mem::replace(&mut self.keys.holds_thing, thing.is_some());
        if let Some(thing) = thing {
            let camera = &*bench.camera;
            let height = camera.ray(DVec2::Y).distance(camera.ray(DVec2::ZERO)) * camera.distance;
            bench.commands.extend([
                Command::Grab(thing),
                Command::MoveBy(camera.orientation * way * (SPEED * height * seconds)),
                Command::Turn(DQuat::from_scaled_axis(camera.orientation * axis * SPIN * seconds)),
            ]);
        } else if held_thing && !self.mouse.holds_thing() {
            bench.commands.push(Command::Release);
        }
    }
}
