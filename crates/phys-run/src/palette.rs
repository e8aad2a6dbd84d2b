//! The colours of plots: Okabe and Ito's, which stay distinct to colour-blind readers. Internal: no stable API.

#![allow(missing_docs, reason = "each is named as they name it")]

use plotters::style::RGBColor;

pub const BLUE: RGBColor = RGBColor(0, 114, 178);
pub const BLUISH_GREEN: RGBColor = RGBColor(0, 158, 115);
pub const ORANGE: RGBColor = RGBColor(230, 159, 0);
pub const REDDISH_PURPLE: RGBColor = RGBColor(204, 121, 167);
pub const SKY_BLUE: RGBColor = RGBColor(86, 180, 233);
pub const VERMILION: RGBColor = RGBColor(213, 94, 0);
pub const YELLOW: RGBColor = RGBColor(240, 228, 66);
