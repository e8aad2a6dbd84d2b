//! Reads version 1, and turns it into the sections of version 2.
//!
//! Each record is a length, as a little-endian `u64`, and then postcard's encoding. The first holds
//! the scene, the world and the solvers' past. Pages of grains follow, and an empty record ends them.
//!
//! The structs here are frozen, and use no type from outside. Those that derive `Serialize` are,
//! field for field, the record of the section that they become.

mod past;
mod rigid_cache;
mod scene;
mod softs;
mod world;

use std::io::{self, Read};

use phys_comm::Communicator;
use phys_world::stored::{SectionError, Sections, Tag};
use serde::{Deserialize, de::DeserializeOwned};

use self::{
    past::{GrainContacts, Past},
    scene::Scene,
    world::{Grain, World},
};
use super::container::{Contents, Records, counted, word};

/// The only layout of the solvers' past that a release has written in this version.
const PAST_LAYOUT: u32 = 1;

const GRAIN_CONTACTS: Tag = Tag::cache("grain_contacts", 1);

#[derive(Deserialize)]
struct Head {
    scene: Scene,
    world: World,
    past_layout: u32,
    past: Past,
}

#[derive(Deserialize)]
struct Page {
    grains: Vec<Grain>,
    contacts: GrainContacts,
}

/// The first record, and this rank's turns of the pages.
pub(super) fn read(input: &mut impl Read, comm: &Communicator) -> io::Result<Records<Vec<u8>>> {
    let mut records = Records { head: Vec::new(), pages: Vec::new() };
    for number in 0.. {
        let length = u64::from_le_bytes(word(input)?);
        if length == 0 {
            break;
        }
        let record = counted(input, length)?;
        if number == 0 {
            records.head = record;
        } else if number % comm.count() == comm.rank() {
            records.pages.push(record);
        }
    }
    Ok(records)
}

pub(super) fn migrate(records: Records<Vec<u8>>) -> Result<Contents, SectionError> {
    let Head { scene, world, past_layout, past } = decode("world", records.head)?;
    if past_layout != PAST_LAYOUT {
        return Err(SectionError::Undecodable("world"));
    }
    let mut head = Sections::default();
    migrate_scene(scene, &mut head)?;
    migrate_world(world, &mut head)?;
    migrate_past(past, &mut head)?;
    let pages = records.pages.into_iter().map(migrate_page).collect::<Result<_, _>>()?;
    Ok(Contents { head, pages })
}

fn decode<T: DeserializeOwned>(name: &'static str, record: Vec<u8>) -> Result<T, SectionError> {
    postcard::from_bytes(&record).map_err(|_| SectionError::Undecodable(name))
}

fn migrate_scene(scene: Scene, sections: &mut Sections) -> Result<(), SectionError> {
    sections.put(Tag::state("source"), &scene.text)?;
    sections.put(Tag::state("notes"), &scene.notes)?;
    sections.put(Tag::state("timing"), &scene.timing)?;
    sections.put_list(Tag::state("groups"), scene.groups)?;
    sections.put_list(Tag::state("soft_names"), scene.softs)?;
    sections.put_list(Tag::state("emitter_names"), scene.emitters)?;
    sections.put_list(Tag::state("sink_names"), scene.sinks)
}

fn migrate_world(world: World, sections: &mut Sections) -> Result<(), SectionError> {
    sections.put(Tag::state("settings"), &world.settings)?;
    sections.put(Tag::state("materials"), &world.materials)?;
    sections.put(Tag::state("clock"), &world.clock)?;
    sections.put(Tag::state("next_ids"), &world.next_ids)?;
    sections.put_list(Tag::state("meshes"), world.bodies.meshes)?;
    sections.put_list(Tag::state("bodies"), world.bodies.bodies)?;
    sections.put_list(Tag::state("routes"), world.routes)?;
    sections.put_list(Tag::state("keyframes"), world.followers)?;
    sections.put_list(Tag::state("wrenches"), world.wrenches)?;
    sections.put_list(Tag::state("springs"), world.springs)?;
    sections.put_list(Tag::state("rods"), world.rods)?;
    sections.put_list(Tag::state("softs"), world.softs)?;
    sections.put_list(Tag::state("intervals"), world.intervals)?;
    sections.put_list(Tag::state("origins"), world.origins)?;
    sections.put_list(Tag::state("emitters"), world.emitters)?;
    sections.put_list(Tag::state("sinks"), world.sinks)
}

fn migrate_past(past: Past, sections: &mut Sections) -> Result<(), SectionError> {
    let rigid = rigid_cache::convert(past.rigid).ok_or(SectionError::Undecodable("world"))?;
    sections.put(Tag::cache("rigid_contacts", 2), &rigid)?;
    sections.put(GRAIN_CONTACTS, &past.grains)?;
    if let Some(frequency) = past.rod_frequency {
        sections.put(Tag::cache("rod_frequency", 1), &frequency)?;
    }
    sections.put_list(Tag::cache("contact_forces", 1), past.forces)
}

fn migrate_page(record: Vec<u8>) -> Result<Sections, SectionError> {
    let Page { grains, contacts } = decode("page", record)?;
    let mut sections = Sections::default();
    sections.put_list(Tag::state("grains"), grains)?;
    sections.put(GRAIN_CONTACTS, &contacts)?;
    Ok(sections)
}
