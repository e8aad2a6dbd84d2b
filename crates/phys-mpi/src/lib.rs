//! Carries the messages of a run between MPI ranks, for `phys-sim`. Internal: it has no stable API.

#![cfg(feature = "mpi")]

use mpi::{
    Count, Threading,
    collective::SystemOperation,
    datatype::PartitionMut,
    environment::Universe,
    request::{LocalScope, WaitGuard, scope},
    topology::SimpleCommunicator,
    traits::{Communicator as _, *},
};
use phys_comm::{Communicator, Message, Transport};

/// MPI counts in 32 bits, so longer bytes go in several messages.
const LONGEST_MESSAGE: usize = 1 << 30;

/// This process's use of MPI, which ends when it is dropped.
pub struct Session(Universe);

impl Session {
    /// `None` if MPI has been started before, or lets only its first thread call it.
    pub fn start() -> Option<Self> {
        // One of rayon's workers makes the calls, and never two at once.
        let (universe, threading) = mpi::initialize_with_threading(Threading::Serialized)?;
        (threading >= Threading::Serialized).then_some(Self(universe))
    }

    /// All the ranks. It is collective.
    pub fn comm(&self) -> Communicator {
        Communicator::new(World {
            rank: self.0.world().rank() as usize,
            count: self.0.world().size() as usize,
            count_here: self.ranks_here(),
        })
    }

    /// How many of them run on this machine. It is collective.
    fn ranks_here(&self) -> usize {
        self.0.world().split_shared(0).size() as usize
    }

    /// How many of those may run on any core that this one may, itself included. It is collective.
    pub fn ranks_on_own_cores(&self) -> usize {
        let (here, own) = (self.0.world().split_shared(0), affinity());
        let mut all = vec![0; own.len() * here.size() as usize];
        here.all_gather_into(&own[..], &mut all[..]);
        let shares = |other: &&[u8]| own.iter().zip(*other).any(|(own, other)| own & other != 0);
        all.chunks(own.len()).filter(shares).count()
    }
}

/// For each core, 1 if this process may run there. Where that is unknown, it may run on all.
fn affinity() -> Vec<u8> {
    cfg_select! {
        target_os = "linux" => {
            use nix::{sched, unistd::Pid};
            let set = sched::sched_getaffinity(Pid::this());
            let may_use = |core| set.and_then(|set| set.is_set(core)).unwrap_or(true);
            (0..sched::CpuSet::count()).map(|core| may_use(core).into()).collect()
        }
        _ => vec![1],
    }
}

/// Ends every rank at once, for a fault that the others cannot be told of.
pub fn abort(status: i32) -> ! {
    SimpleCommunicator::world().abort(status)
}

#[derive(Debug)]
struct World {
    rank: usize,
    count: usize,
    count_here: usize,
}

impl Transport for World {
    fn rank(&self) -> usize {
        self.rank
    }

    fn count(&self) -> usize {
        self.count
    }

    fn count_here(&self) -> usize {
        self.count_here
    }

    fn all_reduce_min(&self, values: &mut [f64]) {
        SimpleCommunicator::world().all_reduce_into(
            &values.to_vec(),
            values,
            SystemOperation::min(),
        );
    }

    fn all_reduce_sum(&self, values: &mut [u64]) {
        SimpleCommunicator::world().all_reduce_into(
            &values.to_vec(),
            values,
            SystemOperation::sum(),
        );
    }

    fn all_gather(&self, own: &[u8]) -> Vec<Vec<u8>> {
        let (world, mut lengths) = (SimpleCommunicator::world(), vec![0; self.count]);
        world.all_gather_into(&(own.len() as u64), &mut lengths[..]);
        let Ok(total) = Count::try_from(lengths.iter().sum::<u64>()) else {
            return self.all_to_all(&vec![own.to_vec(); self.count]);
        };
        let counts: Vec<_> = lengths.iter().map(|&length| length as Count).collect();
        let starts: Vec<_> = counts
            .iter()
            .scan(0, |end, count| Some(std::mem::replace(end, *end + count)))
            .collect();
        // Some libraries take the address of an empty vector for a flag.
        let (own, mut all) = ([own, &[0]].concat(), vec![0_u8; total as usize + 1]);
        world.all_gather_varcount_into(
            &own[..own.len() - 1],
            &mut PartitionMut::new(&mut all[..], &counts[..], &starts[..]),
        );
        starts
            .iter()
            .zip(counts)
            .map(|(&start, count)| all[start as usize..][..count as usize].to_vec())
            .collect()
    }

    fn all_to_all(&self, outgoing: &[Vec<u8>]) -> Vec<Vec<u8>> {
        let (sent, mut lengths): (Vec<_>, _) =
            (outgoing.iter().map(|bytes| bytes.len() as u64).collect(), vec![0_u64; self.count]);
        SimpleCommunicator::world().all_to_all_into(&sent[..], &mut lengths[..]);
        let mut incoming: Vec<_> =
            lengths.into_iter().map(|length| vec![0; length as usize]).collect();
        let pairs = outgoing.iter().zip(&mut incoming).enumerate();
        scope(|scope| {
            swap_all(
                scope,
                pairs.map(|(rank, (outgoing, incoming))| (rank, &outgoing[..], &mut incoming[..])),
            )
        });
        incoming
    }

    fn exchange(&self, messages: &mut [Message]) {
        let pairs = messages
            .iter_mut()
            .map(|Message { rank, outgoing, incoming }| (*rank, &outgoing[..], &mut incoming[..]));
        scope(|scope| swap_all(scope, pairs));
    }

    fn send(&self, rank: usize, bytes: &[u8]) {
        SimpleCommunicator::world().process_at_rank(rank as i32).synchronous_send(bytes);
    }

    fn receive(&self, rank: usize) -> Vec<u8> {
        SimpleCommunicator::world().process_at_rank(rank as i32).receive_vec().0
    }
}

/// Starts every message before it waits for any, so that no order of the ranks can lock.
fn swap_all<'a, T: Equivalence + 'a>(
    scope: &LocalScope<'a>,
    pairs: impl Iterator<Item = (usize, &'a [T], &'a mut [T])>,
) {
    let (world, mut waits) = (SimpleCommunicator::world(), Vec::new());
    for (rank, outgoing, incoming) in pairs {
        let other = world.process_at_rank(rank as i32);
        let receipts = incoming
            .chunks_mut(LONGEST_MESSAGE)
            .map(|part| other.immediate_receive_into(scope, part));
        let sends = outgoing.chunks(LONGEST_MESSAGE).map(|part| other.immediate_send(scope, part));
        waits.extend(receipts.chain(sends).map(WaitGuard::from));
    }
}
