//! Times phys beside its peers. Each run is a process of its own, and the engines take turns.

mod engine;
mod job;
mod jolt;
mod lammps;
mod plain;
mod quality;
mod rapier;
mod rapier_cloth;
mod table;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Parser;

use crate::{engine::Engine, job::Job, table::Table};

/// How a scene is compared.
#[derive(Clone, Copy, PartialEq)]
enum Variant {
    Usual,
    /// With Jolt in place of the usual peer.
    Jolt,
    /// Cloth meets itself, beside Rapier's.
    SelfContact,
}

/// The rows of the manual's table.
const MANUAL: [(&str, Variant); 15] = [
    ("pile", Variant::Usual),
    ("pile", Variant::Jolt),
    ("pile-100k", Variant::Usual),
    ("terrain", Variant::Usual),
    ("gas-100k", Variant::Jolt),
    ("boxes", Variant::Usual),
    ("boxes-random", Variant::Usual),
    ("scenes/rocks.toml", Variant::Usual),
    ("scenes/cans.toml", Variant::Usual),
    ("cloth-128", Variant::Jolt),
    ("cloth-256", Variant::Jolt),
    ("cloth-128", Variant::SelfContact),
    ("hair", Variant::Usual),
    ("springs", Variant::Usual),
    ("hertz", Variant::Usual),
];

/// Times built-in scenes in phys and in a peer: LAMMPS for `springs` and `hertz`, Jolt for cloth, plain code
/// for hair, and otherwise Rapier.
#[derive(Parser)]
struct Arguments {
    /// The built-in scenes, or the files of rigid scenes, to run [default: those of the manual's table]
    scenes: Vec<String>,
    /// Threads for each engine, or ranks for LAMMPS
    #[arg(long, default_value_t = 2)]
    threads: usize,
    /// How many turns each engine takes
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Run no peer
    #[arg(long)]
    alone: bool,
    /// Take Jolt as the peer of rigid scenes too
    #[arg(long)]
    jolt: bool,
    /// Let cloth meet itself, and take Rapier as its peer
    #[arg(long, conflicts_with = "jolt", requires = "scenes")]
    self_contact: bool,
    /// Be the plain hair's process, and write the final state into this folder
    #[arg(long, hide = true)]
    as_plain: Option<PathBuf>,
    /// The same for Rapier
    #[arg(long, hide = true)]
    as_rapier: Option<PathBuf>,
    /// Run the words as a command, and print its peak memory
    #[arg(long, hide = true)]
    as_parent: bool,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    if let Some(output) = &arguments.as_rapier {
        let Arguments { threads, self_contact, .. } = arguments;
        return rapier::run(&Job { scene: &arguments.scenes[0], threads, self_contact }, output);
    }
    if let Some(folder) = &arguments.as_plain {
        return plain::run(&arguments.scenes[0], folder);
    }
    if arguments.as_parent {
        return job::be_parent(&arguments.scenes);
    }
    let phys = Engine::build_phys()?;
    let variant = match arguments {
        Arguments { jolt: true, .. } => Variant::Jolt,
        Arguments { self_contact: true, .. } => Variant::SelfContact,
        _ => Variant::Usual,
    };
    let named: Vec<_> = arguments.scenes.iter().map(|scene| (&**scene, variant)).collect();
    let mut table = Table::default();
    for &(scene, variant) in if named.is_empty() { &MANUAL[..] } else { &named } {
        let self_contact = variant == Variant::SelfContact;
        let job = Job { scene, threads: arguments.threads, self_contact };
        ensure!(job.is_cloth() || !self_contact, "--self-contact is for cloth, not for {scene}");
        let peer = match scene {
            _ if arguments.alone => None,
            "springs" | "hertz" | "hertz-100k" => Some(Engine::Lammps),
            "hair" => Some(Engine::Plain),
            _ if self_contact => Some(Engine::Rapier),
            _ if variant == Variant::Jolt || job.is_cloth() => Some(Engine::Jolt(jolt::build()?)),
            _ => Some(Engine::Rapier),
        };
        let mut runs = [Vec::new(), Vec::new()];
        for _ in 0..arguments.rounds {
            for (engine, runs) in std::iter::once(&phys).chain(&peer).zip(&mut runs) {
                let run = engine.run(&job)?;
                println!("{scene:<12} {:<7}{run}", engine.name());
                runs.push(run);
            }
        }
        if let Some(peer) = peer {
            table.add(&job.label(), peer.name(), &runs);
        }
    }
    print!("{table}");
    Ok(())
}
