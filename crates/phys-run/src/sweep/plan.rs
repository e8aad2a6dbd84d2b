//! `sweep.json`: which run of a sweep has which folder. It lets a later call go on, or add values.

use std::{
    collections::{BTreeMap, HashMap},
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use phys_disk::Care;
use serde::{Deserialize, Serialize};

use super::results::RESULTS;
use crate::{
    condition::Condition,
    error::RunError,
    options::{Options, Wanted},
    output::folder,
};

const PLAN: &str = "sweep.json";
pub(super) const CHECKPOINT: &str = "run.checkpoint";

/// The value of each path that varies.
pub(super) type Choice = BTreeMap<String, String>;

/// Users' folders hold it by these names.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Plan {
    /// What all the runs have in common: the scene, and the options that shape their files.
    scene: String,
    options: Shaping,
    /// By the numbers of their folders.
    runs: Vec<Choice>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Shaping {
    wanted: Wanted,
    steps: Option<u64>,
    until: Vec<String>,
}

pub(super) fn folder_of(number: usize) -> String {
    format!("run_{number:04}")
}

/// Gives each of the `choices` the number of its folder in `out`, which it keeps from an earlier call.
pub(super) fn number(
    out: &Path,
    (scene, options): (String, &Options),
    choices: &[Choice],
    overwrite: bool,
) -> Result<Vec<usize>, RunError> {
    let until = options.until.iter().map(Condition::to_string).collect();
    let options = Shaping { wanted: options.wanted.clone(), steps: options.steps, until };
    let cannot = |error| RunError::BadInput(format!("cannot use the folder {out:?}: {error}"));
    let earlier = match fs::read(out.join(PLAN)).map(|bytes| serde_json::from_slice::<Plan>(&bytes))
    {
        Ok(Err(error)) if !overwrite => {
            return Err(RunError::BadInput(format!(
                "{:?} is not the plan of a sweep: {error}. Add --overwrite to start afresh, or choose another folder",
                out.join(PLAN)
            )));
        }
        read => read.ok().and_then(Result::ok),
    };
    let mut plan = match earlier {
        Some(plan) if overwrite => {
            clear(out, plan.runs.len()).map_err(cannot)?;
            Plan { scene, options, runs: Vec::new() }
        }
        Some(plan) if plan.scene == scene && plan.options == options => plan,
        Some(plan) => {
            return Err(RunError::BadInput(format!(
                "{out:?} holds a sweep with {}: add --overwrite to replace it, or choose another folder",
                if plan.scene == scene {
                    "other options"
                } else {
                    "another scene or other --set values"
                }
            )));
        }
        None => Plan { scene, options, runs: Vec::new() },
    };

    let known = plan.runs.len();
    let numbers: HashMap<_, _> = plan.runs.iter().cloned().zip(0..).collect();
    let mut number = |choice: &Choice| {
        numbers.get(choice).copied().unwrap_or_else(|| {
            plan.runs.push(choice.clone());
            plan.runs.len() - 1
        })
    };
    let numbers = choices.iter().map(&mut number).collect();

    // Whatever lies in a place that no plan has given out is someone else's.
    let new = (known..plan.runs.len()).flat_map(|number| files_of(out, number));
    let own = [PLAN, RESULTS]
        .map(|name| out.join(name))
        .into_iter()
        .filter(|path| known == 0 && path.exists());
    for file in own.chain(new) {
        if !overwrite {
            return Err(RunError::in_the_way(&file));
        }
        fs::remove_file(file).map_err(cannot)?;
    }
    let write = |file: &mut phys_disk::Output| writeln!(file, "{}", serde_json::json!(plan));
    phys_disk::replace(&out.join(PLAN), Care::Durable, write).map_err(cannot)?;
    Ok(numbers)
}

/// Those that the run of this `number` has written.
fn files_of(out: &Path, number: usize) -> Vec<PathBuf> {
    let own = out.join(folder_of(number));
    let checkpoint = Some(own.join(CHECKPOINT)).filter(|file| file.exists());
    [folder::earlier_run(&own, &[]), Vec::from_iter(checkpoint)].concat()
}

fn clear(out: &Path, runs: usize) -> io::Result<()> {
    (0..runs).flat_map(|number| files_of(out, number)).try_for_each(fs::remove_file)
}
