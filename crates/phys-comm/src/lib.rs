//! The processes that share one run. Internal: no stable API.
//!
//! Nearly every method is *collective*: each rank must call it, in the same order. So a rank that
//! fails may not return before the others know, which is what [`Communicator::agree`] is for.

use std::{fmt, iter::Fuse, sync::Arc};

use serde::{Serialize, de::DeserializeOwned};

/// Words for one neighbour, and room for its answer.
#[derive(Clone, Debug, Default)]
pub struct Message {
    /// The neighbour.
    pub rank: usize,
    /// It is not sent if it is empty.
    pub outgoing: Vec<u64>,
    /// As long as what the neighbour sends.
    pub incoming: Vec<u64>,
}

/// What carries bytes between the ranks.
pub trait Transport: Send + Sync + fmt::Debug {
    /// This process, from 0.
    fn rank(&self) -> usize;

    /// How many there are.
    fn count(&self) -> usize;

    /// How many of them run on this machine.
    fn count_here(&self) -> usize {
        self.count()
    }

    /// Replaces each value by the least on any rank.
    fn all_reduce_min(&self, values: &mut [f64]);

    /// Replaces each value by its sum over the ranks.
    fn all_reduce_sum(&self, values: &mut [u64]);

    /// The bytes of each rank.
    fn all_gather(&self, own: &[u8]) -> Vec<Vec<u8>>;

    /// Takes bytes for each rank, and returns those from each.
    fn all_to_all(&self, outgoing: &[Vec<u8>]) -> Vec<Vec<u8>>;

    /// Swaps messages with their ranks alone.
    fn exchange(&self, messages: &mut [Message]);

    /// Waits until `rank` can [receive](Self::receive).
    fn send(&self, rank: usize, bytes: &[u8]);

    /// The next bytes that `rank` sends.
    fn receive(&self, rank: usize) -> Vec<u8>;
}

/// The default is one process alone, for which every method is trivial.
#[derive(Clone, Debug, Default)]
pub struct Communicator(Option<Arc<dyn Transport>>);

impl Communicator {
    /// The ranks that `transport` joins.
    pub fn new(transport: impl Transport + 'static) -> Self {
        Self((transport.count() > 1).then(|| Arc::new(transport) as _))
    }

    /// This process, from 0.
    pub fn rank(&self) -> usize {
        self.0.as_ref().map_or(0, |transport| transport.rank())
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.0.as_ref().map_or(1, |transport| transport.count())
    }

    /// How many of them run on this machine.
    pub fn count_here(&self) -> usize {
        self.0.as_ref().map_or(1, |transport| transport.count_here())
    }

    /// Whether there are no others.
    #[inline]
    pub fn is_alone(&self) -> bool {
        self.0.is_none()
    }

    /// Whether this is the rank that speaks and writes for all.
    pub fn is_leader(&self) -> bool {
        self.rank() == 0
    }

    /// As [`Transport::all_reduce_min`].
    pub fn all_reduce_min(&self, values: &mut [f64]) {
        self.0.iter().for_each(|transport| transport.all_reduce_min(values));
    }

    /// As [`Transport::all_reduce_sum`].
    pub fn all_reduce_sum(&self, values: &mut [u64]) {
        self.0.iter().for_each(|transport| transport.all_reduce_sum(values));
    }

    /// The sum of one count from each rank.
    pub fn total(&self, count: u64) -> u64 {
        let mut counts = [count];
        self.all_reduce_sum(&mut counts);
        counts[0]
    }

    /// Whether `flag` is set on any rank.
    #[inline]
    pub fn any(&self, flag: bool) -> bool {
        if self.is_alone() { flag } else { self.total(flag.into()) > 0 }
    }

    /// The value of each rank.
    pub fn all_gather<T: Serialize + DeserializeOwned + Default>(&self, own: T) -> Vec<T> {
        match &self.0 {
            Some(transport) => {
                transport.all_gather(&encode(&own)).iter().map(|bytes| decode(bytes)).collect()
            }
            None => vec![own],
        }
    }

    /// Takes a value for each rank, and returns the one from each.
    pub fn all_to_all<T: Serialize + DeserializeOwned + Default>(
        &self,
        outgoing: Vec<T>,
    ) -> Vec<T> {
        let Some(transport) = &self.0 else { return outgoing };
        let bytes: Vec<_> = outgoing.into_iter().map(|value| encode(&value)).collect();
        transport.all_to_all(&bytes).into_iter().map(|bytes| decode(&bytes)).collect()
    }

    /// As [`Transport::exchange`].
    pub fn exchange(&self, messages: &mut [Message]) {
        self.0.iter().for_each(|transport| transport.exchange(messages));
    }

    /// Fails on every rank if it has on any. The lowest rank with something to say keeps its error,
    /// and the others get what `echo` makes of its text.
    pub fn agree<T, E: fmt::Display>(
        &self,
        result: Result<T, E>,
        echo: impl FnOnce(String) -> E,
    ) -> Result<T, E> {
        if self.is_alone() || !self.any(result.is_err()) {
            return result;
        }
        let mut texts = self.all_gather(
            result.as_ref().err().map(|error| format!("{error:#}")).unwrap_or_default(),
        );
        match texts.iter().position(|text| !text.is_empty()) {
            Some(first) if first != self.rank() => Err(echo(texts.swap_remove(first))),
            _ => result.and_then(|_| Err(echo(String::new()))),
        }
    }

    /// Runs `work` on the leader, and fails everywhere if that does. The others only drop it.
    pub fn lead(&self, work: impl FnOnce() -> std::io::Result<()>) -> std::io::Result<()> {
        let work = Some(work).filter(|_| self.is_leader());
        self.agree(work.map_or(Ok(()), |work| work()), std::io::Error::other)
    }

    /// Passes each rank's `pages`, none of them empty, to the leader, one at a time. Only it gets any.
    pub fn relay<'a>(
        &'a self,
        mut pages: impl Iterator<Item = Vec<u8>> + 'a,
    ) -> impl Iterator<Item = Vec<u8>> + 'a {
        let mut sender = 1;
        Finishing::new(std::iter::from_fn(move || {
            let Some(transport) = &self.0 else { return pages.next() };
            if !self.is_leader() {
                pages.by_ref().chain([Vec::new()]).for_each(|page| transport.send(0, &page));
                return None;
            }
            pages.next().or_else(|| {
                while sender < transport.count() {
                    match transport.receive(sender) {
                        page if page.is_empty() => sender += 1,
                        page => return Some(page),
                    }
                }
                None
            })
        }))
    }
}

/// An iterator with collective steps. Dropped early, it takes the rest, so that no rank is left waiting.
#[derive(Debug)]
pub struct Finishing<I: Iterator>(Fuse<I>);

impl<I: Iterator> Finishing<I> {
    /// No step follows the one that ends `steps`.
    pub fn new(steps: I) -> Self {
        Self(steps.fuse())
    }
}

impl<I: Iterator> Iterator for Finishing<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.0.next()
    }
}

impl<I: Iterator> Drop for Finishing<I> {
    fn drop(&mut self) {
        self.0.by_ref().for_each(drop);
    }
}

// All ranks run one program, and send only plain records. So neither of these can fail.
fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).unwrap_or_default()
}

fn decode<T: DeserializeOwned + Default>(bytes: &[u8]) -> T {
    postcard::from_bytes(bytes).unwrap_or_default()
}
