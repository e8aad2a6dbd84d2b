//! Finds out whether a launcher such as `mpirun` has started several of this program, and joins them.

use std::env;

use phys_world::Crew;

/// Where Open MPI, MPICH and Slurm's PMIx put the rank, and the number of ranks.
const LAUNCHERS: [[&str; 2]; 3] = [
    ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"],
    ["PMI_RANK", "PMI_SIZE"],
    ["PMIX_RANK", "SLURM_STEP_NUM_TASKS"],
];

#[derive(Default)]
pub(crate) struct Ranks {
    pub(crate) crew: Crew,
    /// The threads of each, unless `--threads` says otherwise. Zero is one for each core.
    pub(crate) threads: usize,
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
        let crew = session.crew();
        if crew.count() != count {
            return Err(format!(
                "{count} ranks were started, but MPI sees {}: launch with the MPI that phys-sim was built for",
                crew.count()
            ));
        }
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            report(panic);
            phys_mpi::abort(1)
        }));
        let share = std::thread::available_parallelism().map_or(1, std::num::NonZero::get)
            / session.ranks_here();
        Ok(Self {
            crew,
            threads: number("SLURM_CPUS_PER_TASK").unwrap_or(share).max(1),
            _session: Some(session),
        })
    }
}
