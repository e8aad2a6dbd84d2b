//! A running scene. It obeys commands and gives reports, and knows nothing of windows.

mod contents;
mod gauges;
mod hand;
mod origin;
mod runner;
mod tuning;

use std::time::Instant;

use anyhow::Result;
use phys_render::Framing;
use phys_run::Profile;
use phys_scene::{Scene, View};
use phys_world::glam::{DQuat, DVec3};

pub(crate) use self::{
    contents::Contents,
    gauges::Readings,
    origin::Origin,
    runner::Runner,
    tuning::{AIR_DENSITY, Tuning},
};
use self::{gauges::Gauges, hand::Hand};
use crate::{
    handle::Handle,
    picture::{Picture, Studio},
};

#[derive(Clone, Debug)]
pub(crate) enum Command {
    Open(Origin),
    /// Back to the start, with the tuning kept.
    Reset,
    TogglePause,
    /// Pauses, and takes one step.
    Step,
    /// Simulated seconds to aim for in a real one.
    SetSpeed(f64),
    Tune(Tuning),
    /// Starts again with the contact model of this name. One model's overlaps would be an explosion
    /// in another.
    SetModel(&'static str),
    /// Stops the steps while another view is shown.
    Hide(bool),
    /// Asks for a new framing.
    Frame,
    Grab(Handle),
    MoveTo(DVec3),
    MoveBy(DVec3),
    Turn(DQuat),
    Release,
}

/// All that the window knows of the simulation.
pub(crate) struct Report {
    pub(crate) name: String,
    pub(crate) model: String,
    pub(crate) time: f64,
    pub(crate) is_paused: bool,
    /// Why a file, a setting or a step was refused.
    pub(crate) errors: Vec<String>,
    /// Counts the times that a scene has brought its own tuning.
    pub(crate) edition: u64,
    pub(crate) tuning: Tuning,
    pub(crate) contents: Contents,
    /// Counts the times that the camera should take up the framing.
    pub(crate) framings: u64,
    pub(crate) framing: Framing,
    pub(crate) view: View,
    pub(crate) up: DVec3,
    pub(crate) readings: Readings,
    pub(crate) picture: Picture,
}

pub(crate) struct Simulation {
    pub(crate) scene: Scene,
    pub(crate) is_paused: bool,
    is_hidden: bool,
    speed: f64,
    origin: Origin,
    /// The origin of `scene`. It is not `origin` while that cannot be read.
    name: String,
    /// The user's, if there has been any since the scene was opened or saved.
    tuning: Option<Tuning>,
    hand: Option<Hand>,
    gauges: Gauges,
    studio: Studio,
    edition: u64,
    framings: u64,
    framing: Framing,
    load_error: Option<String>,
    tuning_error: Option<String>,
    step_error: Option<String>,
}

impl Simulation {
    pub(crate) fn open(mut origin: Origin, profile: Profile) -> Result<Self> {
        let mut scene = origin.load()?;
        let (framing, mut gauges) = (framing_of(&scene), Gauges::new(profile));
        gauges.measure(&mut scene);
        Ok(Self {
            studio: Studio::new(&scene, &framing),
            scene,
            is_paused: false,
            is_hidden: false,
            speed: 1.0,
            name: origin.name(),
            origin,
            tuning: None,
            hand: None,
            gauges,
            edition: 0,
            framings: 0,
            framing,
            load_error: None,
            tuning_error: None,
            step_error: None,
        })
    }

    pub(crate) fn obey(&mut self, command: Command) {
        match (command, &mut self.hand) {
            (Command::Open(origin), _) => {
                self.origin = origin;
                if self.restart(None) {
                    self.framings += 1;
                }
            }
            (Command::Reset, _) => _ = self.restart(self.tuning.clone()),
            (Command::SetModel(name), _) => {
                let before = self.origin.model.replace(name);
                if !self.restart(self.tuning.clone()) {
                    self.origin.model = before;
                }
            }
            (Command::TogglePause, _) => self.is_paused = !self.is_paused,
            (Command::Step, _) => {
                self.is_paused = true;
                self.step();
            }
            (Command::SetSpeed(speed), _) => self.speed = speed,
            (Command::Tune(tuning), _) => self.tune(tuning),
            (Command::Hide(is_hidden), _) => self.is_hidden = is_hidden,
            (Command::Frame, _) => {
                (self.framing, self.framings) = (framing_of(&self.scene), self.framings + 1);
            }
            (Command::Grab(handle), Some(hand)) if hand.handle == handle => hand.is_open = false,
            (Command::Grab(handle), _) => {
                self.let_go();
                self.hand = Hand::grab(handle, &mut self.scene.world).ok();
            }
            (Command::MoveTo(goal), Some(hand)) => hand.goal = goal,
            (Command::MoveBy(shift), Some(hand)) => hand.goal += shift,
            (Command::Turn(turn), Some(hand)) => hand.attitude = (turn * hand.attitude).normalize(),
            (Command::Release, Some(hand)) => hand.is_open = true,
            (_, None) => {}
        }
        if !self.is_running() {
            self.gauges.end_lap();
        }
    }

    pub(crate) fn is_running(&self) -> bool {
        !self.is_paused && !self.is_hidden
    }

    /// Takes a step of the scene's own length, past its duration too. A failure pauses.
    pub(crate) fn step(&mut self) {
        let scene = &mut self.scene;
        if self.hand.as_ref().is_some_and(|hand| !hand.steer(scene).unwrap_or(false)) {
            self.let_go();
        }
        let (scene, start) = (&mut self.scene, Instant::now());
        match scene.step() {
            Ok(report) => {
                self.step_error = None;
                self.gauges.count_step(start, scene.dt, report.substeps);
                if self.is_paused || self.gauges.is_measurement_due() {
                    self.gauges.measure(scene);
                }
            }
            Err(error) => {
                self.step_error = Some(format!("The step failed: {error}"));
                self.is_paused = true;
                self.let_go();
            }
        }
    }

    /// Starts afresh if the scene's file has been saved, and says whether it had.
    pub(crate) fn follow_file(&mut self) -> bool {
        let was_saved = self.origin.was_saved();
        let is_another = self.name != self.origin.name();
        let aim = self.aim();
        if was_saved && self.restart(None) && (is_another || aim != self.aim()) {
            self.framings += 1;
        }
        was_saved
    }

    pub(crate) fn report(&mut self) -> Report {
        let (world, errors) =
            (&self.scene.world, [&self.load_error, &self.tuning_error, &self.step_error]);
        let leash =
            self.hand.as_ref().filter(|hand| !hand.is_open).and_then(|hand| hand.leash(world));
        Report {
            name: self.name.clone(),
            model: model_of(&self.scene),
            time: self.scene.physics.time(),
            is_paused: self.is_paused,
            errors: errors.into_iter().flatten().cloned().collect(),
            edition: self.edition,
            tuning: Tuning::of(&self.scene),
            contents: Contents::of(&self.scene),
            framings: self.framings,
            framing: self.framing,
            view: self.scene.view,
            up: self.studio.up,
            readings: self.gauges.readings.clone(),
            picture: self.studio.picture(&mut self.scene, leash),
        }
    }

    /// What the scene says of the camera. A save that leaves this alone leaves the camera alone.
    fn aim(&self) -> impl PartialEq + use<> {
        let View { eye, target, field_of_view, slice, .. } = self.scene.view;
        (eye, target, field_of_view, slice.map(|slice| slice.normal()), self.studio.up)
    }

    /// Loads the origin, and says whether it could. If not, the scene that was running runs on.
    fn restart(&mut self, tuning: Option<Tuning>) -> bool {
        let fresh = match Self::open(self.origin.clone(), self.gauges.profile.clone()) {
            Ok(fresh) => fresh,
            Err(error) => {
                self.origin.mark_read();
                self.load_error = Some(format!("{error:#}"));
                return false;
            }
        };
        let Self { is_paused, is_hidden, speed, edition, framings, .. } = *self;
        *self = Self { is_paused, is_hidden, speed, edition, framings, ..fresh };
        match tuning {
            Some(tuning) => self.tune(tuning),
            None => self.edition += 1,
        }
        true
    }

    fn tune(&mut self, tuning: Tuning) {
        self.tuning_error = tuning.apply(&mut self.scene).err().map(|error| error.to_string());
        self.tuning = Some(tuning);
    }

    fn let_go(&mut self) {
        // What a sink has taken needs no putting back.
        let _ = self.hand.take().map(|hand| hand.let_go(&mut self.scene.world));
    }
}

/// The name that a scene file gives its contact model.
fn model_of(scene: &Scene) -> String {
    let variant = format!("{:?}", scene.physics.settings.contact).to_lowercase();
    variant.chars().take_while(char::is_ascii_alphabetic).collect()
}

fn framing_of(scene: &Scene) -> Framing {
    let mut framing = Framing::default();
    framing.include_scene(scene);
    framing
}
