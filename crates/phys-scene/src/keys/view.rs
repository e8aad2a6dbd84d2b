//! The keys of `[view]`.

use super::{Key, Keys, Kind::*, VECTOR};
use crate::ColourBy;

pub(crate) const SLICE: Keys = &[keys! {
    "point": VECTOR, "A point of the plane. The default is the origin";
    "normal" required: VECTOR, "It points to the side that is hidden";
}];

pub(crate) const VIEW: Keys = &[keys! {
    "eye": VECTOR, "Where the camera is. The default is far enough off to see the moving things";
    "target": VECTOR, "The point at the middle of the picture. The default is the middle of the moving things";
    "up": VECTOR, "The default is against gravity, or [0, 1, 0] with none";
    "field_of_view_degrees": Number, "From the top of the picture to its bottom. The default is 28.6";
    "size": Tuple(2, &Count), "The width and height, in pixels. The default is [1280, 720], and [640, 360] for a gif";
    "colour_by": Choice(|| ColourBy::ALL.map(ColourBy::name).into()), "What colour shows. It adds a legend and the time";
    "slice": Table(SLICE), "A plane that cuts the scene open";
}];
