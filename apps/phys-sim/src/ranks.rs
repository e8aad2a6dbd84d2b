//! Finds out whether a launcher such as `mpirun` has started several of this program, and joins them.

use std::{env, num::NonZero, thread};

use phys_comm::Communicator;

/// Where Open MPI, MPICH, PMIx and a plain `srun` put the rank, and the number of ranks.
const LAUNCHERS: [[&str; 2]; 4] = [
    ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"],
    ["PMI_RANK", "PMI_SIZE"],
    ["PMIX_RANK", "SLURM_STEP_NUM_TASKS"],
    ["SLURM_PROCID", "SLURM_STEP_NUM_TASKS"],
];

#[derive(Default)]
pub(crate) struct Ranks {
    pub(crate) comm: Communicator,
    /// How many ranks may use this one's cores, itself included. Zero if it runs alone.
    sharers: usize,
    #[cfg(feature = "mpi")]
    _session: Option<phys_mpi::Session>,
}

/// Why the ranks cannot work together.
pub(crate) struct Apart {
    pub(crate) is_leader: bool,
    pub(crate) reason: String,
}

fn number(name: &str) -> Option<usize> {
    env::var(name).ok()?.parse().ok()
}

impl Ranks {
    pub(crate) fn find() -> Result<Self, Apart> {
        let launch = LAUNCHERS.iter().find_map(|[rank, count]| number(rank).zip(number(count)));
        match launch.filter(|&(_, count)| {
            count > 1 && env::var_os("PHYS_MPI").is_none_or(|choice| choice != "off")
        }) {
            Some((rank, count)) => {
                Self::join(count).map_err(|reason| Apart { is_leader: rank == 0, reason })
            }
            None => Ok(Self::default()),
        }
    }

    /// How many this one takes, unless `--threads` says otherwise. Zero is one for each core.
    pub(crate) fn threads(&self, warnings: &mut Vec<String>) -> usize {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let Some(share) = cores.checked_div(self.sharers) else { return 0 };
        match number("SLURM_CPUS_PER_TASK") {
            Some(asked) if asked > cores => {
                warnings.push(format!(
                    "the job asked for {asked} cores for each rank, but this one is bound to {cores}: give srun --cpus-per-task={asked}, or mpirun --map-by slot:PE={asked}"
                ));
                cores
            }
            asked => asked.unwrap_or(share).max(1),
        }
    }

    #[cfg(not(feature = "mpi"))]
    fn join(count: usize) -> Result<Self, String> {
        Err(format!(
            "{count} ranks were started, but this phys-sim was built without MPI: build it with --features mpi, or set PHYS_MPI=off if they are separate runs"
        ))
    }

    #[cfg(feature = "mpi")]
    fn join(count: usize) -> Result<Self, String> {
        let session = phys_mpi::Session::start()
            .ok_or("the MPI library does not take calls from other threads")?;
        let comm = session.comm();
        if comm.count() != count {
            return Err(format!(
                "{count} ranks were started, but MPI sees {}: launch with the MPI that phys-sim was built for, as in srun --mpi=pmix, or set PHYS_MPI=off if they are separate runs",
                comm.count()
            ));
        }
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            report(panic);
            phys_mpi::abort(1)
        }));
        Ok(Self { comm, sharers: session.ranks_on_own_cores(), _session: Some(session) })
    }
}
