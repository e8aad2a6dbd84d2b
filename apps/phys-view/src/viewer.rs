//! What the window shows, and what its input means. None of it needs a window.

use egui::{Context, Order, Pos2, Rect};
use kiss3d::event::WindowEvent;
use phys_render::Camera;
use phys_world::glam::DVec2;

use crate::{
    controls::{Controls, Shortcut, Workbench},
    simulation::{Command, Report, Tuning},
    swings::Swings,
};

/// In seconds. A longer frame counts as this long, so that a hitch flings nothing.
const LONGEST_FRAME: f64 = 0.25;

/// A scene fills this much of the picture at first, which leaves it room to move.
const FRAMED_SHARE: f64 = 0.85;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum View {
    Scene,
    Pendulum,
}

pub(crate) struct Viewer {
    pub(crate) view: View,
    pub(crate) report: Report,
    /// The sliders' own copy. A report may be older than the last move of one.
    pub(crate) tuning: Tuning,
    pub(crate) speed: f64,
    pub(crate) swings: Swings,
    pub(crate) camera: Camera,
    /// The part of the window that the panels leave to the scene, in pixels.
    pub(crate) stage: Rect,
    pub(crate) frame_rate: FrameRate,
    /// Those that the simulation has yet to be sent.
    pub(crate) commands: Vec<Command>,
    controls: Controls,
    is_framed: bool,
}

impl Viewer {
    pub(crate) fn new(report: Report) -> Self {
        Self {
            view: View::Scene,
            tuning: report.tuning.clone(),
            speed: 1.0,
            swings: Swings::new(report.is_paused),
            camera: first_camera(&report, 1.0),
            report,
            stage: Rect::NOTHING,
            frame_rate: FrameRate::default(),
            commands: Vec::new(),
            controls: Controls::default(),
            is_framed: false,
        }
    }

    pub(crate) fn receive(&mut self, report: Report) {
        if report.edition != self.report.edition {
            self.tuning = report.tuning.clone();
            self.controls.forget_things();
        }
        self.is_framed &= report.framings == self.report.framings;
        self.report = report;
    }

    pub(crate) fn show(&mut self, view: View) {
        self.view = view;
        self.controls.forget_taps();
        self.commands.push(Command::Hide(view != View::Scene));
    }

    pub(crate) fn set_stage(&mut self, stage: Rect) {
        self.stage = stage;
        if !self.is_framed && stage.is_positive() {
            self.camera = first_camera(&self.report, stage.aspect_ratio().into());
            self.is_framed = true;
        }
    }

    /// Takes the mouse and the keys, unless `gui` has a use for them.
    pub(crate) fn handle(&mut self, event: WindowEvent, gui: &Context) {
        let (controls, mut bench) = self.split();
        match event {
            WindowEvent::CursorPos(x, y, _) => self.point_at(Pos2::new(x as f32, y as f32), gui),
            WindowEvent::MouseButton(button, action, modifiers) => {
                controls.click(button, action, modifiers, &mut bench);
            }
            WindowEvent::Scroll(_, up, _) => controls.scroll(up, &mut bench),
            WindowEvent::Key(key, action, _) => {
                if let Some(shortcut) = controls.key(key, action, gui.egui_wants_keyboard_input()) {
                    self.take(shortcut);
                }
            }
            _ => {}
        }
    }

    pub(crate) fn take(&mut self, shortcut: Shortcut) {
        match (shortcut, self.view) {
            (Shortcut::Pause, View::Scene) => self.commands.push(Command::TogglePause),
            (Shortcut::Step, View::Scene) => self.commands.push(Command::Step),
            (Shortcut::Reset, View::Scene) => self.commands.push(Command::Reset),
            (Shortcut::Pause, View::Pendulum) => self.swings.is_paused = !self.swings.is_paused,
            (Shortcut::Step, View::Pendulum) => {
                self.swings.is_paused = true;
                self.swings.step();
            }
            (Shortcut::Reset, View::Pendulum) => self.swings.restart(),
            (Shortcut::Frame, _) => self.commands.push(Command::Frame),
            (Shortcut::OtherView, View::Scene) => self.show(View::Pendulum),
            (Shortcut::OtherView, View::Pendulum) => self.show(View::Scene),
        }
    }

    /// Lets the `seconds` of a frame pass.
    pub(crate) fn advance(&mut self, seconds: f64) {
        self.frame_rate.count(seconds);
        let seconds = seconds.min(LONGEST_FRAME);
        match self.view {
            View::Scene => {
                let (controls, mut bench) = self.split();
                controls.steer(seconds, &mut bench);
            }
            View::Pendulum => self.swings.advance(seconds * self.speed),
        }
    }

    fn point_at(&mut self, pixel: Pos2, gui: &Context) {
        let layer = gui.layer_id_at(pixel / gui.pixels_per_point());
        let is_covered = layer.is_some_and(|layer| layer.order != Order::Background);
        let is_on_stage = self.view == View::Scene && self.stage.contains(pixel) && !is_covered;
        let offset = (pixel - self.stage.center()) / self.stage.height();
        if offset.is_finite() {
            let (controls, mut bench) = self.split();
            controls.point(
                DVec2::new(offset.x.into(), (-offset.y).into()),
                is_on_stage,
                &mut bench,
            );
        }
    }

    fn split(&mut self) -> (&mut Controls, Workbench<'_>) {
        let Self { controls, camera, commands, report, .. } = self;
        (controls, Workbench { camera, commands, picture: &report.picture })
    }
}

/// The scene's own, for a stage that is `aspect` times as wide as high.
fn first_camera(report: &Report, aspect: f64) -> Camera {
    let mut camera = report.framing.camera_for(&report.view, report.up, aspect);
    if report.view.eye.is_none() {
        camera.zoom(FRAMED_SHARE);
    }
    camera
}

#[derive(Default)]
pub(crate) struct FrameRate {
    pub(crate) per_second: f64,
    frames: u32,
    seconds: f64,
}

impl FrameRate {
    /// It is a mean over this many seconds, which keeps it still enough to read.
    const SPAN: f64 = 0.5;

    fn count(&mut self, seconds: f64) {
        (self.frames, self.seconds) = (self.frames + 1, self.seconds + seconds);
        if self.seconds >= Self::SPAN {
            *self = Self { per_second: f64::from(self.frames) / self.seconds, ..Self::default() };
        }
    }
}
