//! Times phys beside its peers. Each run is a process of its own, and the engines take turns.

mod engine;
mod jolt;
mod lammps;
mod plain;
mod quality;
mod rapier;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;

use crate::engine::{Engine, Job, Run};

/// Times built-in scenes in phys and in a peer: LAMMPS for `springs` and `hertz`, Jolt for cloth, plain code
/// for hair, and otherwise Rapier.
#[derive(Parser)]
struct Arguments {
    /// The built-in scenes to run
    #[arg(default_values = ["pile", "pile-100k", "gas-100k", "terrain"])]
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
        return engine::be_parent(&arguments.scenes);
    }
    let phys = Engine::build_phys()?;
    for scene in &arguments.scenes {
        let peer = match scene.as_str() {
            "springs" | "hertz" | "hertz-100k" => Engine::Lammps,
            "hair" => Engine::Plain,
            _ if arguments.jolt || scene.starts_with("cloth") => Engine::Jolt(jolt::build()?),
            _ => Engine::Rapier,
        };
        let engines = if arguments.alone { vec![&phys] } else { vec![&phys, &peer] };
        compare(&Job { scene, threads: arguments.threads }, &engines, arguments.rounds)?;
    }
    Ok(())
}

fn compare(job: &Job, engines: &[&Engine], rounds: u32) -> Result<()> {
    println!("{}, {} threads", job.scene, job.threads);
    let mut ratios = Vec::new();
    for _ in 0..rounds {
        let mut times = Vec::new();
        for engine in engines {
            let Run { step_ms, peak_bytes, quality } = engine.run(job)?;
            println!(
                "  {:<7}{step_ms:>9.2} ms/step{:>7.0} MB   {quality}",
                engine.name(),
                peak_bytes as f64 / 1e6
            );
            times.push(step_ms);
        }
        if let [ours, theirs] = times[..] {
            ratios.push(theirs / ours);
        }
    }
    ratios.sort_by(f64::total_cmp);
    if let (Some(least), Some(most)) = (ratios.first(), ratios.last()) {
        let median = 0.5 * (ratios[(ratios.len() - 1) / 2] + ratios[ratios.len() / 2]);
        println!(
            "  phys is {median:.2}x as fast (median of {rounds}, from {least:.2} to {most:.2})"
        );
    }
    Ok(())
}
