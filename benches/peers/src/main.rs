//! Times phys beside its peers. Each run is a process of its own, and the engines take turns.

mod engine;
mod job;
mod jolt;
mod lammps;
mod plain;
mod quality;
mod rapier;
mod table;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;

use crate::{engine::Engine, job::Job, table::Table};

/// The scenes of the manual's table, and whether each takes Jolt in place of its usual peer.
const MANUAL: [(&str, bool); 12] = [
    ("pile", false),
    ("pile", true),
    ("pile-100k", false),
    ("terrain", false),
    ("gas-100k", true),
    ("boxes", false),
    ("boxes-random", false),
    ("cloth-128", true),
    ("cloth-256", true),
    ("hair", false),
    ("springs", false),
    ("hertz", false),
];

/// Times built-in scenes in phys and in a peer: LAMMPS for `springs` and `hertz`, Jolt for cloth, plain code
/// for hair, and otherwise Rapier.
#[derive(Parser)]
struct Arguments {
    /// The built-in scenes to run [default: those of the manual's table]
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
        return rapier::run(&arguments.scenes[0], arguments.threads, output);
    }
    if let Some(folder) = &arguments.as_plain {
        return plain::run(&arguments.scenes[0], folder);
    }
    if arguments.as_parent {
        return job::be_parent(&arguments.scenes);
    }
    let phys = Engine::build_phys()?;
    let named: Vec<_> = arguments.scenes.iter().map(|scene| (&**scene, arguments.jolt)).collect();
    let mut table = Table::default();
    for &(scene, takes_jolt) in if named.is_empty() { &MANUAL[..] } else { &named } {
        let peer = match scene {
            _ if arguments.alone => None,
            "springs" | "hertz" | "hertz-100k" => Some(Engine::Lammps),
            "hair" => Some(Engine::Plain),
            _ if takes_jolt || scene.starts_with("cloth") => Some(Engine::Jolt(jolt::build()?)),
            _ => Some(Engine::Rapier),
        };
        let (job, mut runs) = (Job { scene, threads: arguments.threads }, [Vec::new(), Vec::new()]);
        for _ in 0..arguments.rounds {
            for (engine, runs) in std::iter::once(&phys).chain(&peer).zip(&mut runs) {
                let run = engine.run(&job)?;
                println!("{scene:<13}{:<7}{run}", engine.name());
                runs.push(run);
            }
        }
        if let Some(peer) = peer {
            table.add(scene, peer.name(), &runs);
        }
    }
    print!("{table}");
    Ok(())
}
