//! Every key of a scene. The reader allows these and no others, and the schema is made from them.

/// `"name": kind, "meaning";` for each key, with `required` after the name of one that is.
macro_rules! keys {
    ($($name:literal $($need:ident)?: $kind:expr, $meaning:literal;)*) => {
        &[$(Key { name: $name, kind: $kind, meaning: $meaning, is_required: keys!(@ $($need)?) }),*]
    };
    (@ required) => { true };
    (@) => { false };
}

mod flow;
mod hair;
mod rigid;
mod soft;
mod view;

use phys_world::{AngularTime, ContactModel, Integrator};

use self::Kind::*;
pub(crate) use self::{flow::*, hair::*, rigid::*, soft::*, view::*};

pub(crate) struct Key {
    pub(crate) name: &'static str,
    pub(crate) kind: Kind,
    pub(crate) is_required: bool,
    pub(crate) meaning: &'static str,
}

/// The keys of one table, as several lists.
pub(crate) type Keys = &'static [&'static [Key]];

pub(crate) enum Kind {
    Number,
    Integer,
    /// The same as its argument, or `inf`.
    OrInfinite(&'static Kind),
    /// A whole number, 0 or more.
    Count,
    Flag,
    Text,
    Seconds,
    PerAxis,
    Choice(fn() -> Vec<&'static str>),
    Tuple(usize, &'static Kind),
    List(&'static Kind),
    Table(Keys),
    Either(&'static Kind, &'static Kind),
}

const VECTOR: Kind = Tuple(3, &Number);
const UNBOUNDED: Kind = OrInfinite(&Number);

fn names<T>(options: &[(&'static str, T)]) -> Vec<&'static str> {
    options.iter().map(|option| option.0).collect()
}

pub(crate) const FORMAT_KEY: &[Key] = keys! {
    "format": Count, "The version of the scene format";
};

pub(crate) const SINGLE_TABLES: &[Key] = keys! {
    "simulation" required: Table(SIMULATION), "Time, gravity and the air";
    "contact": Table(CONTACT), "How bodies meet";
    "periodic": Table(PERIODIC), "The axes along which space repeats";
    "view": Table(VIEW), "How pictures and the viewer show the scene";
};

/// Each holds tables by name.
pub(crate) const NAMED_TABLES: &[Key] = keys! {
    "material": Table(MATERIAL), "Materials. The one called default serves whatever names none";
    "pair": Table(PAIR), "Pairs of materials that do not follow the mixing rule";
    "body": Table(BODY), "Single bodies, of any shape";
    "lattice": Table(LATTICE), "Grids of bodies";
    "import": Table(IMPORT), "Bodies from tables";
    "plane": Table(PLANE), "Endless planes";
    "container": Table(CONTAINER), "Boxes of inward planes";
    "mesh": Table(MESH), "Two-sided triangles";
    "emitter": Table(EMITTER), "Sources of bodies";
    "sink": Table(SINK), "Boxes that remove bodies";
    "spring": Table(SPRING), "Springs";
    "rod": Table(ROD), "Massless rods";
    "rope": Table(ROPE), "Ropes";
    "cloth": Table(CLOTH), "Sheets of cloth";
    "jelly": Table(JELLY), "Elastic solids: blocks, or closed meshes";
    "hair": Table(HAIR), "Heads of hair";
};

pub(crate) fn is_named(kind: &str) -> bool {
    NAMED_TABLES.iter().any(|key| key.name == kind)
}

pub(crate) const SIMULATION: Keys = &[keys! {
    "duration" required: Seconds, "The length of the run, in seconds";
    "dt": Seconds, "The step, in seconds. The default is 1/60";
    "substeps": Count, "Equal parts of a step. The default is as many as needed";
    "gravity": VECTOR, "In m/s². The default is [0, -9.81, 0]";
    "integrator": Choice(integrators), "The method for free motion. The default is verlet";
    "drag": Number, "In 1/s. Each body accelerates by -drag * (velocity - wind)";
    "wind": VECTOR, "In m/s";
    "air_density": Number, "In kg/m³. The default is 1.2 with a wind, else 0";
    "seed": Integer, "Each table draws its random numbers from this and its own name";
}];

fn integrators() -> Vec<&'static str> {
    Integrator::ALL.iter().map(|method| method.name()).chain(["heun"]).collect()
}

pub(crate) const MODELS: &[(&str, ContactModel)] = &[
    ("impulse", ContactModel::Impulse),
    ("exact", ContactModel::Exact),
    ("hertz", ContactModel::Hertz),
    ("hooke", ContactModel::Hooke),
    ("none", ContactModel::None),
];

pub(crate) fn name_of_model(model: ContactModel) -> &'static str {
    MODELS.iter().find(|known| known.1 == model).map_or("", |known| known.0)
}

pub(crate) const ANGULAR_TIMES: &[(&str, AngularTime)] = &[
    ("off", AngularTime::Off),
    ("full", AngularTime::Full),
    ("inverse-square", AngularTime::InverseSquare),
];

pub(crate) const CONTACT: Keys = &[keys! {
    "model": Choice(|| names(MODELS)), "The default is impulse";
    "angular_time": Choice(|| names(ANGULAR_TIMES)), "What scales the spin that an impact gives";
    "stiffness": Number, "In N/m, for the hooke model. The default is 1e5";
}];

const INTERVAL: Kind = Tuple(2, &Number);

pub(crate) const PERIODIC: Keys = &[keys! {
    "x": INTERVAL, "The two ends of the cell along x";
    "y": INTERVAL, "The two ends of the cell along y";
    "z": INTERVAL, "The two ends of the cell along z";
}];

const ACTIVE: &[Key] = keys! {
    "active": Tuple(2, &OrInfinite(&Seconds)), "From when until when it is there, in seconds. The end may be inf";
};

const FINISH: &[Key] = keys! {
    "friction": Number, "Coulomb's coefficient. A pair of materials takes the geometric mean";
    "restitution": Number, "From 0 to 1. A pair of materials takes the greater";
    "rolling_friction": Number, "The greatest torque against rolling, over the normal force times the reduced radius";
};

const BULK: &[Key] = keys! {
    "density": Number, "In kg/m³. The default is 1000";
    "young": UNBOUNDED, "In pascals, for the hertz model. The default is 1e7, and a rigid wall's is inf";
    "poisson": Number, "Poisson's ratio, for the hertz model. The default is 0.3";
};

pub(crate) const MATERIAL: Keys = &[BULK, FINISH];
pub(crate) const PAIR: Keys =
    &[keys! { "materials" required: Tuple(2, &Text), "The two names"; }, FINISH];

const SURFACE: &[Key] = keys! {
    "material": Text, "The name of a material";
    "layers": List(&Count), "The layers that it is in, from 0 to 31. The default is [0]";
    "collides_with": List(&Count), "The layers that it collides with. The default is all";
};
