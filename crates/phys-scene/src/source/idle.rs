//! Finds the settings that can have no effect. Unnoticed, one makes a sweep run one scene many times.

use std::collections::{BTreeMap, BTreeSet};

use toml::{Table, Value};

use super::Source;
use crate::{NamedShape, Scene, error::nearest};

/// No more than this many are named.
const LISTED: usize = 32;

const DEFAULT: &str = "default";

/// The kinds of table that have a material, and those of them that take their mass from its density.
const MADE_OF_MATERIAL: &[&str] = &[
    "body",
    "lattice",
    "import",
    "emitter",
    "jelly",
    "rope",
    "cloth",
    "hair",
    "plane",
    "container",
    "mesh",
];
const WEIGHED: &[&str] = MADE_OF_MATERIAL.split_at(5).0;
const BODIES: &[&str] = MADE_OF_MATERIAL.split_at(4).0;

/// The keys that only contact reads.
const OF_CONTACT: &[&str] = &[
    "friction",
    "restitution",
    "rolling_friction",
    "layers",
    "collides_with",
    "self_collision",
    "angular_time",
];

/// What the scene holds, as far as its settings depend on that.
struct Survey<'a> {
    root: &'a Table,
    scene: &'a Scene,
    /// Each material in use, and whether its density gives anything a mass.
    materials: BTreeMap<&'a str, bool>,
    kinds: BTreeSet<&'a str>,
    is_random: bool,
    /// Whether any body is dynamic. Hair near one steps by relaxation, whatever its solver.
    has_dynamic: bool,
}

impl Source {
    /// A sentence for each setting that can have no effect, such as a material that nothing uses.
    pub(super) fn idle_settings(&self, scene: &Scene, shapes: &[NamedShape]) -> Vec<String> {
        let survey = Survey::of(self, scene, shapes);
        let mut warnings = Vec::new();
        let single = ["simulation", "contact"]
            .into_iter()
            .filter_map(|kind| Some((kind, "", self.root.get(kind)?.as_table()?)));
        for (kind, name, table) in single.chain(self.named_tables()) {
            let path = if name.is_empty() { kind.to_owned() } else { format!("{kind}.{name}") };
            if let Some(reason) = survey.why_table_is_idle(kind, name, table) {
                warnings.push(format!("[{path}] has no effect: {reason}"));
                continue;
            }
            warnings.extend(table.keys().filter_map(|key| {
                let reason = survey.why_key_is_idle(kind, name, table, key)?;
                Some(format!("{path}.{key} has no effect: {reason}"))
            }));
        }
        if warnings.len() > LISTED + 1 {
            let more = warnings.drain(LISTED..).len();
            warnings.push(format!("{more} more settings have no effect"));
        }
        warnings.iter().map(|warning| crate::printable(warning)).collect()
    }

    /// Each with its kind and its name.
    fn named_tables(&self) -> impl Iterator<Item = (&str, &str, &Table)> {
        self.order.iter().filter_map(|[kind, name]| {
            Some((kind.as_str(), name.as_str(), self.root.get(kind)?.get(name)?.as_table()?))
        })
    }
}

fn word(table: &Table, key: &str) -> String {
    table.get(key).and_then(Value::as_str).unwrap_or_default().to_ascii_lowercase()
}

fn is_immovable(table: &Table) -> bool {
    ["fixed", "kinematic"].contains(&word(table, "motion").as_str())
}

fn materials_of_parts(table: &Table) -> impl Iterator<Item = &str> + Clone {
    let parts = table.get("parts").and_then(Value::as_array).into_iter().flatten();
    parts.filter_map(|part| part.get("material")?.as_str())
}

/// Zero, false, or a list of zeros.
fn is_zero(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().all(is_zero),
        _ => value.as_float() == Some(0.0) || [0.into(), false.into()].contains(value),
    }
}

impl<'a> Survey<'a> {
    fn of(source: &'a Source, scene: &'a Scene, shapes: &[NamedShape]) -> Self {
        let mut survey = Self {
            root: &source.root,
            scene,
            materials: BTreeMap::new(),
            kinds: BTreeSet::new(),
            is_random: false,
            has_dynamic: false,
        };
        for (kind, name, table) in source.named_tables() {
            survey.kinds.insert(kind);
            let is_set = |key| table.get(key).is_some_and(|value| !is_zero(value));
            survey.is_random |= kind == "emitter"
                || ["jitter", "random_velocity", "random_rotation"].into_iter().any(is_set);
            survey.has_dynamic |= BODIES.contains(&kind) && !is_immovable(table);
            if MADE_OF_MATERIAL.contains(&kind) {
                let material = table.get("material").and_then(Value::as_str).unwrap_or(DEFAULT);
                let has_mass = table.contains_key("mass") || survey.has_column(kind, name, "mass");
                let is_movable = WEIGHED.contains(&kind) && !is_immovable(table);
                // The densities of parts share out even a mass that is given.
                let of_parts = materials_of_parts(table);
                let is_weighed = is_movable && (!has_mass || of_parts.clone().next().is_some());
                for material in of_parts.chain([material]) {
                    *survey.materials.entry(material).or_default() |= is_weighed;
                }
            }
        }
        // Imported parts bring their own densities.
        let parts = shapes.iter().filter_map(NamedShape::compound).flat_map(|own| own.parts());
        for name in parts.filter_map(|part| scene.material_names.get(usize::from(part.material?))) {
            survey.materials.entry(name).or_default();
        }
        survey
    }

    /// Whether this is an import, each of whose rows overrides `key`.
    fn has_column(&self, kind: &str, name: &str, key: &str) -> bool {
        kind == "import" && self.scene.overridden.get(name).is_some_and(|keys| keys.contains(&key))
    }

    fn why_table_is_idle(&self, kind: &str, name: &str, table: &Table) -> Option<String> {
        let is_unused = |material: &&str| !self.materials.contains_key(material);
        match kind {
            "material" if name != DEFAULT && is_unused(&name) => {
                let meant = nearest(name, [DEFAULT]);
                let hint = meant.map(|meant| format!(". Did you mean [material.{meant}]?"));
                Some(format!("nothing has material = \"{name}\"{}", hint.unwrap_or_default()))
            }
            "pair" => {
                let mut materials =
                    table.get("materials")?.as_array()?.iter().filter_map(Value::as_str);
                Some(format!("nothing is made of the material {}", materials.find(is_unused)?))
            }
            _ => None,
        }
    }

    fn why_key_is_idle(&self, kind: &str, name: &str, table: &Table, key: &str) -> Option<&str> {
        let model = self.scene.model();
        let feels_air = self.kinds.contains("cloth") || self.kinds.contains("hair");
        let is_zero = |key| table.get(key).map(is_zero);
        Some(match (kind, key) {
            _ if model == "none" && OF_CONTACT.contains(&key) => {
                "nothing collides with contact.model = \"none\""
            }
            ("material", "young" | "poisson") if model != "hertz" => {
                "only contact.model = \"hertz\" reads it"
            }
            ("material", _) if self.takers(name, key).next().is_none() => {
                "nothing in the scene takes it from this material"
            }
            ("material", "density") if !self.takers(name, key).any(|is_weighed| is_weighed) => {
                "whatever takes it is fixed or kinematic, or is given its mass"
            }
            ("contact", "stiffness") if model != "hooke" => {
                "only contact.model = \"hooke\" reads it"
            }
            ("contact", "angular_time") if ["hertz", "hooke"].contains(&model) => {
                "hertz and hooke grains have no impacts"
            }
            ("simulation", "seed") if !self.is_random => "nothing in the scene is random",
            ("simulation", "air_density") if !feels_air => "air presses only on cloth and hair",
            ("simulation", "wind")
                if is_zero("drag") != Some(false)
                    && (!feels_air || is_zero("air_density") == Some(true)) =>
            {
                "it acts through simulation.drag, or through the air on cloth and hair"
            }
            (_, "tolerance" | "preconditioner") if word(table, "solver") != "implicit" => {
                "only solver = \"implicit\" reads it"
            }
            ("hair", "iterations") if word(table, "solver") == "implicit" && !self.has_dynamic => {
                "only solver = \"relaxation\" reads it"
            }
            (_, "mass" | "inertia" | "centre_of_mass") if is_immovable(table) => {
                "forces do not move a fixed or kinematic body"
            }
            _ if self.has_column(kind, name, key) => "every row of its table gives its own",
            _ => return None,
        })
    }

    /// For each material in use that takes `key` from the table `name`, whether it gives a mass.
    fn takers(&self, name: &str, key: &str) -> impl Iterator<Item = bool> {
        let has_own = move |material: &str| {
            self.root.get("material").and_then(|all| all.get(material)?.get(key)).is_some()
        };
        let takers = self.materials.iter().filter(move |&(&material, _)| {
            material == name || name == DEFAULT && !has_own(material)
        });
        takers.map(|(_, &is_weighed)| is_weighed)
    }
}
