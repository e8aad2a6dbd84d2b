//! Drags and the wheel.

use kiss3d::event::{Action, Modifiers, MouseButton};
use phys_world::glam::{DQuat, DVec2};

use super::{Controls, Workbench};
use crate::simulation::Command;

/// In radians, for a drag from the bottom of the picture to its top.
const TURN_PER_HEIGHT: f64 = std::f64::consts::TAU;

/// The logarithm of the zoom for a unit of the wheel. A notch is ten units.
const ZOOM_RATE: f64 = 0.012;

/// In metres: the camera stays where `f32` can still draw.
const DISTANCES: [f64; 2] = [1e-9, 1e12];

#[derive(Clone, Copy)]
enum Drag {
    Orbit,
    Pan,
    /// A thing follows the mouse at this depth along the line of sight.
    Move {
        depth: f64,
    },
    Turn,
}

#[derive(Default)]
pub(super) struct Mouse {
    /// In the camera's picture.
    place: DVec2,
    is_on_stage: bool,
    drag: Option<(MouseButton, Drag)>,
}

impl Mouse {
    pub(super) fn holds_thing(&self) -> bool {
        matches!(self.drag, Some((_, Drag::Move { .. } | Drag::Turn)))
    }

    pub(super) fn drop_thing(&mut self) {
        if self.holds_thing() {
            self.drag = None;
        }
    }
}

impl Controls {
    /// A drag starts only on the stage, but goes on over the panels.
    pub(crate) fn point(&mut self, place: DVec2, is_on_stage: bool, bench: &mut Workbench<'_>) {
        let from = std::mem::replace(&mut self.mouse.place, place);
        self.mouse.is_on_stage = is_on_stage;
        let Some((_, drag)) = self.mouse.drag else { return };
        let (camera, shift) = (&mut *bench.camera, place - from);
        match drag {
            Drag::Orbit => camera.orbit(shift),
            Drag::Pan => camera.pan(shift),
            Drag::Move { depth } => {
                bench
                    .commands
                    .push(Command::MoveBy((camera.ray(place) - camera.ray(from)) * depth));
            }
            Drag::Turn => {
                let axis = camera.orientation * shift.perp().extend(0.0);
                bench.commands.push(Command::Turn(DQuat::from_scaled_axis(axis * TURN_PER_HEIGHT)));
            }
        }
    }

    pub(crate) fn click(
        &mut self,
        button: MouseButton,
        action: Action,
        modifiers: Modifiers,
        bench: &mut Workbench<'_>,
    ) {
        match (action, self.mouse.drag) {
            (Action::Press, None) if self.mouse.is_on_stage => {
                let drag = self.start_drag(button, modifiers.contains(Modifiers::Shift), bench);
                self.mouse.drag = Some((button, drag));
            }
            (Action::Release, Some((dragging, _))) if dragging == button => {
                bench.commands.extend(self.mouse.holds_thing().then_some(Command::Release));
                self.mouse.drag = None;
            }
            _ => {}
        }
    }

    pub(crate) fn scroll(&mut self, up: f64, bench: &mut Workbench<'_>) {
        let (camera, factor) = (&mut *bench.camera, (up * ZOOM_RATE).exp());
        match &mut self.mouse.drag {
            Some((_, Drag::Move { depth })) => {
                // A zoom's step would throw a thing far out of the scene.
                let push = *depth * (factor.powf(0.25) - 1.0);
                *depth += push;
                bench.commands.push(Command::MoveBy(camera.ray(self.mouse.place) * push));
            }
            _ if self.mouse.is_on_stage => {
                camera.zoom(factor);
                camera.distance = camera.distance.clamp(DISTANCES[0], DISTANCES[1]);
            }
            _ => {}
        }
    }

    fn start_drag(&mut self, button: MouseButton, is_camera: bool, bench: &mut Workbench) -> Drag {
        let is_left = button == MouseButton::Button1;
        let may_grab = !is_camera && (is_left || button == MouseButton::Button2);
        let pick = may_grab.then(|| bench.picture.pick(bench.camera, self.mouse.place)).flatten();
        let Some((pick, depth)) = pick else {
            return if is_left { Drag::Orbit } else { Drag::Pan };
        };
        self.chosen = Some(pick.handle);
        // The picture is a little old, and what was seen under the mouse belongs there.
        bench.commands.extend([Command::Grab(pick.handle), Command::MoveTo(pick.position)]);
        if is_left { Drag::Move { depth } } else { Drag::Turn }
    }
}
