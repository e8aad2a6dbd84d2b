//! The style of a `[hair.NAME]`.

use phys_core::check;
use phys_world::{Curl, HairStyle};

use crate::{error::Fault, fields::Fields, keys};

pub(super) fn read_hair(fields: &Fields) -> Result<HairStyle, Fault> {
    fields.allow(keys::HAIR)?;
    let (strands, segments) =
        (fields.require::<u32>("strands")? as usize, fields.require::<u32>("segments")? as usize);
    let mut style = HairStyle::new(
        strands,
        segments,
        fields.require("segment_length")?,
        fields.require("mass")?,
    );
    fields.read("drag", &mut style.drag)?;
    fields.read("iterations", &mut style.iterations)?;
    fields.read("bending", &mut style.bending)?;
    fields.read("thickness", &mut style.thickness)?;
    fields.read("crown", &mut style.crown)?;
    style.method = fields.choice("solver", keys::SOLVERS)?.unwrap_or_default();
    let angles =
        [("scalp_degrees", 180.0, &mut style.scalp), ("parting_degrees", 90.0, &mut style.parting)];
    for (key, most, angle) in angles {
        if let Some(degrees) = fields.get(key)? {
            *angle = check::within(key, degrees, 0.0..=most)
                .map_err(|error| fields.blame(error))?
                .to_radians();
        }
    }
    if let Some(curl) = fields.child("curl")? {
        curl.allow(keys::CURL)?;
        style.curl = Some(Curl::new(curl.require("radius")?, curl.require("pitch")?));
    }
    Ok(style)
}
