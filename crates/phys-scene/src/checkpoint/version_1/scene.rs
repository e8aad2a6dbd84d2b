//! The scene, as version 1 holds it.

use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
pub(super) struct Scene {
    pub(super) text: String,
    pub(super) notes: String,
    pub(super) timing: Timing,
    pub(super) groups: Vec<Group>,
    pub(super) softs: Vec<SoftName>,
    pub(super) emitters: Vec<String>,
    pub(super) sinks: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Timing {
    dt: f64,
    duration: f64,
    origin_step: u64,
    origin_time: f64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Group {
    name: String,
    first_id: u64,
    end_id: u64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SoftName {
    name: String,
    id: Option<u64>,
}
