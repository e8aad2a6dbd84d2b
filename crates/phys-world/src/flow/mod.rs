//! Bodies that come and go: emitters and sinks. Both act at the end of a step.

mod emitter;
mod feed;
mod path;
mod room;
mod sink;
mod sizes;

use glam::DVec3;
use phys_core::{InvalidValue, check};

pub use self::{
    emitter::{Emission, Emitter, EmitterId},
    sink::{Removal, Sink},
    sizes::Sizes,
};
pub(crate) use self::{feed::Feed, path::Path, room::Room, sink::Drain};

#[derive(Clone, Debug, Default)]
pub(crate) struct Flow {
    pub(crate) feeds: Vec<Feed>,
    pub(crate) drains: Vec<Drain>,
}

/// Accepts the corners of a box, which may be flat.
pub(crate) fn check_corners(min: DVec3, max: DVec3) -> Result<(), InvalidValue> {
    if check::bounded("min", min)?.cmple(check::bounded("max", max)?).all() {
        return Ok(());
    }
    Err(InvalidValue::new("max", "no lower than min on any axis", max.to_array()))
}
