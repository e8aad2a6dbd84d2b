//! Pictures of a scene, as its `[view]` asks.

use glam::DVec3;
use phys_scene::{Scene, View};
use phys_world::{InvalidValue, StepError};
use serde::{Deserialize, Serialize};

use crate::{
    Camera, Colouring, Extremes, Framing, Image, Legend, caption,
    colouring::to_leader,
    stage::{Body, Models, Stage},
};

/// What the pictures of one run have shown so far. The frame and the legend's scale only grow,
/// which keeps a film calm. Keep it with a checkpoint, and a resumed run draws the same pictures.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Series {
    /// The corners of the box that is framed.
    framing: Option<(DVec3, DVec3)>,
    extremes: Extremes,
}

impl Series {
    /// Takes the scene as it is now. It changes no later step.
    ///
    /// If ranks share the scene, all must call it. The leader gets all of the scene, and the others `None`.
    pub fn shoot(&mut self, scene: &mut Scene) -> Result<Option<Shot>, StepError> {
        let (view, up) = (scene.view, scene.up());
        let colouring = Colouring::of(scene, up, &mut self.extremes)?;
        let comm = scene.physics.comm();
        // Only spheres are dealt out to ranks, so the leader has every model.
        let mut models = Models::default();
        let mut bodies = Body::all(&scene.world, &mut models);
        bodies.retain(|body| body.is_dynamic || comm.is_leader());
        let bodies = to_leader(comm, bodies);
        if !comm.is_leader() {
            return Ok(None);
        }
        let mut stage = Stage::with_bodies(&scene.world, bodies, models, colouring.as_ref())
            .with_emitters(scene);
        let mut framing = self.framing.map(Framing::around).unwrap_or_default();
        framing.include_stage(&stage, up);
        self.framing = framing.held();
        let mut is_all_hidden = false;
        if let Some(slice) = view.slice {
            let mut moving = stage.bodies.iter().filter(|body| body.is_dynamic).peekable();
            is_all_hidden = moving.peek().is_some()
                && moving.all(|body| slice.proximity(body.centre).distance > 0.0);
            stage.cut(slice);
        }
        let legend = colouring.map(|colouring| colouring.legend().clone());
        Ok(Some(Shot { stage, framing, view, up, legend, time: scene.time(), is_all_hidden }))
    }
}

/// One moment of a scene, ready to be drawn at any size.
pub struct Shot {
    stage: Stage,
    framing: Framing,
    view: View,
    up: DVec3,
    legend: Option<Legend>,
    time: f64,
    is_all_hidden: bool,
}

impl Shot {
    /// The width and height that the view asks for, or else 1280 by 720.
    pub fn size(&self) -> [u32; 2] {
        self.view.size.unwrap_or([1280, 720])
    }

    /// The camera of a picture of this width and height.
    pub fn camera(&self, size: [u32; 2]) -> Camera {
        let [width, height] = size.map(f64::from);
        // The target stays in the middle, so the room for a legend is left on both sides.
        let reserved = if self.legend.is_some() { 2.0 * caption::width(size) as f64 } else { 0.0 };
        self.framing.camera_for(&self.view, self.up, (width - reserved).max(0.6 * width) / height)
    }

    /// Whether the slice hides the centre of every dynamic body.
    pub fn is_all_hidden(&self) -> bool {
        self.is_all_hidden
    }

    /// What its colours mean, if the view has `colour_by`.
    pub fn legend(&self) -> Option<&Legend> {
        self.legend.as_ref()
    }

    /// Draws it, in the caller's rayon pool. Each side is from 1 to 4096 pixels.
    pub fn draw(&self, size: [u32; 2]) -> Result<Image, InvalidValue> {
        let mut image = Image::of(&self.stage, &self.camera(size), size, self.legend.is_some())?;
        if let Some(legend) = &self.legend {
            caption::draw(&mut image, legend, self.time);
        }
        Ok(image)
    }
}

impl std::fmt::Debug for Shot {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Shot").field("time", &self.time).finish_non_exhaustive()
    }
}
