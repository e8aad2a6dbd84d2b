//! Turns a scene's tables into a world.

mod body;
mod flow;
mod hair;
mod import;
mod lattice;
mod limit;
mod link;
mod material;
mod motion;
mod obstacle;
mod rehearsal;
mod shape;
mod simulation;
mod soft;

use std::{collections::HashMap, path::Path};

use phys_comm::Communicator;
use phys_world::{
    BodyBuilder, ContactModel, Keyframes, Materials, Physics, SpawnError, StepError,
    hecs::{Entity, World},
};
use toml::Table;

pub(crate) use self::{import::ListedShapes, link::split_reference, simulation::MAX_STEPS};
use self::{limit::Demand, material::Palette, shape::SharedShapes, simulation::Simulation};
use crate::{
    FORMAT, Group, Scene, View, error::Fault, fields::Fields, file::Reader, keys, ranks,
    scene::check_name,
};

/// A world in the making.
struct Builder<'a> {
    world: World,
    physics: Physics,
    palette: Palette<'a>,
    shapes: SharedShapes,
    demand: Demand,
    seed: i64,
    folder: &'a Path,
    reader: Reader<'a>,
    comm: &'a Communicator,
    /// The entities of each body, lattice and import, for springs and rods to name.
    bodies: HashMap<&'a str, Vec<Entity>>,
    /// The entity of each mesh, for pins to follow.
    meshes: HashMap<&'a str, Entity>,
    /// As the scene's.
    overridden: HashMap<String, Vec<&'static str>>,
    remarks: Vec<String>,
}

/// A table such as `[body.ball]`.
struct Named<'a> {
    kind: &'a str,
    name: &'a str,
    fields: Fields<'a>,
}

/// The part of a scene that makes nothing.
pub(crate) struct Rules {
    pub(crate) simulation: Simulation,
    pub(crate) materials: Materials,
    pub(crate) material_names: Vec<String>,
    pub(crate) view: View,
}

pub(crate) fn rules(root: &Table, order: &[[String; 2]]) -> Result<Rules, Fault> {
    let (root, mut materials) = (Fields::root(root), Materials::default());
    let material_names =
        Palette::read(&named_tables(&root, order)?, &mut materials)?.names().to_vec();
    Ok(Rules {
        simulation: simulation::read(&root)?,
        materials,
        material_names,
        view: View::read(&root)?,
    })
}

pub(crate) fn scene(
    root: &Table,
    order: &[[String; 2]],
    folder: &Path,
    reader: Reader,
    comm: &Communicator,
) -> Result<Scene, Fault> {
    let root = Fields::root(root);
    if let Some(format) = root.get::<u32>("format")?.filter(|&format| format != FORMAT) {
        return Err(root
            .fault("format", format!("this version of phys reads format {FORMAT}, not {format}")));
    }
    root.allow(&[keys::FORMAT_KEY, keys::SINGLE_TABLES, keys::NAMED_TABLES])?;
    let tables = named_tables(&root, order)?;
    let simulation = simulation::read(&root)?;
    let view = View::read(&root)?;
    if !comm.is_alone() {
        check_shareable(&root, &tables, simulation.settings.contact)?;
    }
    let demand = Demand::of(&tables, &simulation, comm)?;

    let mut physics = Physics::new(simulation.settings);
    let palette = Palette::read(&tables, physics.materials_mut())?;
    let mut builder = Builder {
        world: World::new(),
        physics,
        palette,
        shapes: SharedShapes::new(),
        demand,
        seed: simulation.seed,
        folder,
        reader,
        comm,
        bodies: HashMap::new(),
        meshes: HashMap::new(),
        overridden: HashMap::new(),
        remarks: Vec::new(),
    };
    builder.rehearse(&tables)?;
    let mut groups = Vec::new();
    for table in &tables {
        groups.extend(builder.add_group(table)?);
    }
    let mut softs = Vec::new();
    for table in &tables {
        match table.kind {
            kind if soft::SOFT_TABLES.contains(&kind) => {
                softs.push((table.name.to_owned(), builder.add_soft(kind, &table.fields)?))
            }
            "spring" => builder.add_spring(&table.fields)?,
            "rod" => builder.add_rod(&table.fields)?,
            "emitter" => builder.add_emitter(&table.fields)?,
            "sink" => builder.add_sink(&table.fields)?,
            _ => {}
        }
    }

    let Builder { world, mut physics, overridden, remarks, palette, demand, .. } = builder;
    physics
        .substeps(&world, simulation.dt)
        .map_err(|error| blame_step(&root, &tables, &groups, &error))?;
    let names = |kind| {
        tables
            .iter()
            .filter(|table| table.kind == kind)
            .map(|table| table.name.to_owned())
            .collect()
    };
    Ok(Scene {
        emitters: names("emitter"),
        sinks: names("sink"),
        world,
        physics,
        dt: simulation.dt,
        duration: simulation.duration,
        view,
        origin: (0, 0.0),
        groups,
        softs,
        overridden,
        remarks,
        material_names: palette.names().to_vec(),
        estimated_memory: Some(demand.bytes()),
    })
}

/// Refuses what ties bodies together, before any is made.
fn check_shareable(root: &Fields, tables: &[Named], model: ContactModel) -> Result<(), Fault> {
    if ![ContactModel::Hertz, ContactModel::Hooke].contains(&model) {
        let name = keys::name_of_model(model);
        let message =
            ranks::refusal(&format!("the {name} contact model, but only hertz and hooke"));
        return Err(root
            .child("contact")?
            .map_or(root.fault_here(&message), |contact| contact.fault("model", &message)));
    }
    for Named { kind, fields, .. } in tables {
        if ["spring", "rod"].contains(kind) || soft::SOFT_TABLES.contains(kind) {
            return Err(fields.fault_here(ranks::refusal(&format!("a {kind}"))));
        }
        if fields.has("springs") {
            return Err(fields.fault("springs", ranks::refusal("springs")));
        }
    }
    Ok(())
}

/// Puts what the first step would fail on at the key that chose it.
fn blame_step(root: &Fields, tables: &[Named], groups: &[Group], error: &StepError) -> Fault {
    let mut softs = tables.iter().filter(|table| soft::SOFT_TABLES.contains(&table.kind));
    if let StepError::Soft { id, reason, .. } = error
        && let Some(table) = softs.nth(id.get() as usize)
    {
        return table.fields.fault_here(reason);
    }
    let group =
        error.body().and_then(|id| groups.iter().find(|group| group.ids.contains(&id.get())));
    let message = group.map_or(error.to_string(), |group| format!("in {:?}: {error}", group.name));
    match (error, root.child("contact")) {
        (StepError::Unsupported { .. }, Ok(Some(contact))) => contact.fault("model", message),
        (StepError::ShortPeriod { .. } | StepError::NotPeriodic(_), _) => {
            root.fault("periodic", message)
        }
        (StepError::Invalid(invalid), _) if invalid.name() == "young" => {
            root.fault("material", message)
        }
        _ => root.fault("simulation", message),
    }
}

fn named_tables<'a>(root: &Fields<'a>, order: &'a [[String; 2]]) -> Result<Vec<Named<'a>>, Fault> {
    for kind in keys::NAMED_TABLES.iter().map(|key| key.name) {
        root.child(kind).map_err(|_| {
            root.fault(kind, format!("each {kind} is a table with a name: write [{kind}.NAME]"))
        })?;
    }
    let (mut tables, mut kinds) = (Vec::new(), HashMap::new());
    for [kind, name] in order.iter().filter(|[kind, _]| keys::is_named(kind)) {
        let Some(parent) = root.child(kind)? else { continue };
        let unnamed = |_| {
            parent.fault_in_key(
                name,
                format!("each {kind} is a table with a name: put this under [{kind}.NAME]"),
            )
        };
        let Some(fields) = parent.child(name).map_err(unnamed)? else { continue };
        check_name(name).map_err(|reason| parent.fault_in_key(name, reason))?;
        // Materials and pairs are only ever named where nothing else could be meant.
        let space = if ["material", "pair"].contains(&kind.as_str()) { kind } else { "" };
        if let Some(other) = kinds.insert((space, name), kind) {
            return Err(parent.fault_in_key(
                name,
                format!("the name {name} is taken by [{other}.{name}]: choose another"),
            ));
        }
        tables.push(Named { kind, name, fields });
    }
    Ok(tables)
}

impl<'a> Builder<'a> {
    fn add_group(
        &mut self,
        &Named { kind, name, ref fields }: &Named<'a>,
    ) -> Result<Option<Group>, Fault> {
        let id = self.physics.next_id();
        let entities = match kind {
            "body" => vec![self.add_body(fields)?],
            "lattice" => self.add_lattice(fields)?,
            "import" => self.add_import(fields)?,
            "plane" => vec![self.add_plane(fields)?],
            "container" => vec![self.add_container(fields)?],
            "mesh" => vec![self.add_mesh(fields)?],
            _ => Vec::new(),
        };
        let group = entities.first().map(|&first| Group {
            name: name.to_owned(),
            ids: id..self.physics.next_id(),
            first,
        });
        if kind == "mesh" {
            self.meshes.extend(entities.first().map(|&entity| (name, entity)));
        }
        if ["body", "lattice", "import"].contains(&kind) && self.comm.is_alone() {
            self.bodies.insert(name, entities);
        }
        Ok(group)
    }

    fn spawn(
        &mut self,
        fields: &Fields,
        mut body: BodyBuilder,
        keyframes: Option<Keyframes>,
    ) -> Result<Entity, Fault> {
        if let Some((position, orientation)) =
            keyframes.as_ref().map(|keyframes| keyframes.pose(0.0))
        {
            body = body.position(position).orientation(orientation);
        }
        let entity = self.spawn_own(body).map_err(|error| match error {
            SpawnError::Invalid(invalid) => fields.blame(invalid),
            error => fields.fault_here(error),
        })?;
        if let Some(keyframes) = keyframes {
            self.world.insert_one(entity, keyframes).map_err(|error| fields.fault_here(error))?;
        }
        Ok(entity)
    }

    /// Springs and rods may name any body of a group. Ranks have neither, so only the first is kept.
    fn list(&self, entities: &mut Vec<Entity>, entity: Entity) {
        if self.comm.is_alone() || entities.is_empty() {
            entities.push(entity);
        }
    }

    /// A body that another rank makes has no entity here.
    fn spawn_own(&mut self, body: BodyBuilder) -> Result<Entity, SpawnError> {
        if body.is_dynamic() && !ranks::is_dealt(self.comm, self.physics.next_id()) {
            return self.physics.skip_id().map(|()| Entity::DANGLING);
        }
        self.physics.spawn(&mut self.world, body)
    }
}
