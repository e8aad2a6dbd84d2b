//! The viewer and its panels, joined to a simulation that takes one step in each frame.

use std::{fs, path::PathBuf};

use egui::{Event, PointerButton, Pos2, RawInput, Rect, Shape, vec2};
use kiss3d::event::{Action, Key, Modifiers, MouseButton, WindowEvent};
use phys_run::Profile;
use phys_world::{
    Orientation, Position,
    glam::{DQuat, DVec3},
    hecs::{Component, Entity, Ref},
};
use tempfile::TempDir;

use crate::{
    panels,
    simulation::{Origin, Simulation},
    viewer::Viewer,
};

pub(super) const FRAME: f64 = 1.0 / 60.0;
pub(super) const LEFT: MouseButton = MouseButton::Button1;
pub(super) const RIGHT: MouseButton = MouseButton::Button2;

pub(super) struct Rig {
    pub(super) simulation: Simulation,
    pub(super) viewer: Viewer,
    pub(super) folder: TempDir,
    pub(super) modifiers: Modifiers,
    gui: egui::Context,
    events: Vec<Event>,
    mouse: Pos2,
    /// Each text on the screen, and where it is.
    texts: Vec<(String, Rect)>,
}

pub(super) fn open(scene: &str) -> (Simulation, TempDir) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("scene.toml");
    fs::write(&path, format!("[simulation]\nduration = 0.5\n{scene}")).unwrap();
    (Simulation::open(Origin::file(path), Profile::default()).unwrap(), folder)
}

impl Rig {
    pub(super) fn new(scene: &str) -> Self {
        let (mut simulation, folder) = open(scene);
        let (viewer, gui) = (Viewer::new(simulation.report()), egui::Context::default());
        panels::set_style(&gui);
        let (modifiers, events, texts) = (Modifiers::empty(), Vec::new(), Vec::new());
        let mouse = Pos2::ZERO;
        let mut rig = Self { simulation, viewer, folder, modifiers, gui, events, mouse, texts };
        rig.run(3);
        rig
    }

    pub(super) fn file(&self) -> PathBuf {
        self.folder.path().join("scene.toml")
    }

    pub(super) fn run(&mut self, frames: usize) {
        for _ in 0..frames {
            self.viewer.advance(FRAME);
            self.lay_out();
            self.viewer.commands.drain(..).for_each(|command| self.simulation.obey(command));
            self.simulation.follow_file();
            if self.simulation.is_running() {
                self.simulation.step();
            }
            self.viewer.receive(self.simulation.report());
        }
    }

    fn lay_out(&mut self) {
        let input = RawInput {
            screen_rect: Some(Rect::from_min_size(Pos2::ZERO, vec2(1280.0, 800.0))),
            events: std::mem::take(&mut self.events),
            ..RawInput::default()
        };
        let mut output = self.gui.run_ui(input, |ui| panels::show(ui, &mut self.viewer));
        output.textures_delta.clear();
        let texts = output.shapes.iter().filter_map(|clipped| match &clipped.shape {
            Shape::Text(text) => Some((text.galley.text().to_owned(), text.visual_bounding_rect())),
            _ => None,
        });
        self.texts = texts.collect();
    }

    pub(super) fn send(&mut self, event: WindowEvent) {
        self.viewer.handle(event, &self.gui);
    }

    pub(super) fn point_at(&mut self, pixel: Pos2) {
        self.mouse = pixel;
        self.events.push(Event::PointerMoved(pixel));
        self.send(WindowEvent::CursorPos(pixel.x.into(), pixel.y.into(), self.modifiers));
        self.run(1);
    }

    pub(super) fn button(&mut self, button: MouseButton, action: Action) {
        self.events.push(Event::PointerButton {
            pos: self.mouse,
            button: if button == LEFT { PointerButton::Primary } else { PointerButton::Secondary },
            pressed: action == Action::Press,
            modifiers: egui::Modifiers::NONE,
        });
        self.send(WindowEvent::MouseButton(button, action, self.modifiers));
        self.run(1);
    }

    /// It leaves the button down.
    pub(super) fn pull(&mut self, button: MouseButton, from: Pos2, to: Pos2) {
        self.point_at(from);
        self.button(button, Action::Press);
        (1..=10_u8).for_each(|tenth| self.point_at(from.lerp(to, f32::from(tenth) / 10.0)));
        self.run(40);
    }

    pub(super) fn drag(&mut self, button: MouseButton, from: Pos2, to: Pos2) {
        self.pull(button, from, to);
        self.button(button, Action::Release);
    }

    pub(super) fn hold_key(&mut self, key: Key, frames: usize) {
        self.send(WindowEvent::Key(key, Action::Press, self.modifiers));
        self.run(frames);
        self.send(WindowEvent::Key(key, Action::Release, self.modifiers));
    }

    pub(super) fn tap(&mut self, key: Key) {
        self.hold_key(key, 0);
        self.run(1);
    }

    pub(super) fn shows(&self, part: &str) -> bool {
        self.texts.iter().any(|text| text.0.contains(part))
    }

    /// The topmost, if there are several.
    pub(super) fn find(&self, text: &str) -> Pos2 {
        let found = self.texts.iter().rfind(|other| other.0 == text);
        found.unwrap_or_else(|| panic!("{text:?} is not on the screen")).1.center()
    }

    pub(super) fn click(&mut self, pixel: Pos2) {
        self.point_at(pixel);
        self.button(LEFT, Action::Press);
        self.button(LEFT, Action::Release);
        self.run(2);
    }

    /// Clicks a slider's rail, `share` of the way along.
    pub(super) fn slide(&mut self, label: &str, share: f32) {
        let length = self.gui.global_style().spacing.slider_width;
        self.click(Pos2::new(8.0 + share * length, self.find(label).y));
    }

    pub(super) fn choose(&mut self, list: &str, entry: &str) {
        self.click(Pos2::new(40.0, self.find(list).y));
        self.click(self.find(entry));
    }

    pub(super) fn pixel_of(&self, point: DVec3) -> Pos2 {
        let (place, stage) = (self.viewer.camera.project(point).unwrap().0, self.viewer.stage);
        stage.center() + vec2(place.x as f32, -place.y as f32) * stage.height()
    }

    /// The position and the orientation of a body.
    pub(super) fn pose(&self, name: &str) -> (DVec3, DQuat) {
        let (world, body) = (&self.simulation.scene.world, self.body(name));
        (world.get::<&Position>(body).unwrap().0, world.get::<&Orientation>(body).unwrap().0)
    }

    pub(super) fn body(&self, name: &str) -> Entity {
        self.simulation.scene.groups().iter().find(|group| group.name == name).unwrap().first
    }

    /// The scene's first hair or deformable.
    pub(super) fn soft<T: Component>(&self) -> Ref<'_, T> {
        let scene = &self.simulation.scene;
        scene.world.get::<&T>(scene.softs().next().unwrap().1).unwrap()
    }
}
