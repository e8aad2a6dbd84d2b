//! Ranks that are threads of this process, so that sharing a run can be tested without MPI.

use std::{
    sync::{
        Mutex,
        mpsc::{Receiver, Sender, channel},
    },
    time::Duration,
};

use phys_comm::{Communicator, Message, Transport};

/// A rank that waits longer has been left behind.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Debug)]
struct Channels {
    rank: usize,
    to: Vec<Sender<Vec<u8>>>,
    from: Mutex<Vec<Receiver<Vec<u8>>>>,
}

/// What `work` returns on each of `count` ranks.
pub(crate) fn on_ranks<T: Send>(count: usize, work: impl Fn(&Communicator) -> T + Sync) -> Vec<T> {
    let mut to = vec![Vec::new(); count];
    let mut inbox = || {
        let from = to.iter_mut().map(|to| {
            let (sender, receiver) = channel();
            to.push(sender);
            receiver
        });
        Mutex::new(from.collect())
    };
    let inboxes: Vec<_> = (0..count).map(|_| inbox()).collect();
    std::thread::scope(|scope| {
        let ranks = to.into_iter().zip(inboxes).enumerate().map(|(rank, (to, from))| {
            let (comm, work) = (Communicator::new(Channels { rank, to, from }), &work);
            let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
            scope.spawn(move || pool.install(|| work(&comm)))
        });
        ranks.collect::<Vec<_>>().into_iter().map(|rank| rank.join().unwrap()).collect()
    })
}

fn to_bytes(words: impl Iterator<Item = u64>) -> Vec<u8> {
    words.flat_map(u64::to_le_bytes).collect()
}

fn to_words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes)
}

impl Transport for Channels {
    fn rank(&self) -> usize {
        self.rank
    }

    fn count(&self) -> usize {
        self.to.len()
    }

    fn all_reduce_min(&self, values: &mut [f64]) {
        for theirs in self.all_gather(&to_bytes(values.iter().map(|value| value.to_bits()))) {
            assert_eq!(theirs.len(), size_of_val(values));
            values
                .iter_mut()
                .zip(to_words(&theirs))
                .for_each(|(value, other)| *value = value.min(f64::from_bits(other)));
        }
    }

    fn all_reduce_sum(&self, values: &mut [u64]) {
        let all = self.all_gather(&to_bytes(values.iter_mut().map(std::mem::take)));
        for theirs in all {
            assert_eq!(theirs.len(), size_of_val(values));
            values.iter_mut().zip(to_words(&theirs)).for_each(|(value, other)| *value += other);
        }
    }

    fn all_gather(&self, own: &[u8]) -> Vec<Vec<u8>> {
        self.all_to_all(&vec![own.to_vec(); self.count()])
    }

    fn all_to_all(&self, outgoing: &[Vec<u8>]) -> Vec<Vec<u8>> {
        outgoing.iter().enumerate().for_each(|(rank, bytes)| self.send(rank, bytes));
        (0..self.count()).map(|rank| self.receive(rank)).collect()
    }

    fn exchange(&self, messages: &mut [Message]) {
        messages.iter().for_each(|message| {
            self.send(message.rank, &to_bytes(message.outgoing.iter().copied()))
        });
        for message in messages {
            message
                .incoming
                .copy_from_slice(&to_words(&self.receive(message.rank)).collect::<Vec<_>>());
        }
    }

    fn send(&self, rank: usize, bytes: &[u8]) {
        self.to[rank].send(bytes.to_vec()).unwrap();
    }

    fn receive(&self, rank: usize) -> Vec<u8> {
        self.from.lock().unwrap()[rank].recv_timeout(PATIENCE).unwrap()
    }
}
