//! Numbers an island's bodies so that its matrix is narrow: the reverse Cuthill-McKee order.

/// Keeps its memory.
#[derive(Debug, Default)]
pub(super) struct Ordering {
    /// Each edge both ways, sorted.
    edges: Vec<[u32; 2]>,
    queue: Vec<u32>,
    is_seen: Vec<bool>,
    /// The new number of each node.
    pub(super) ranks: Vec<u32>,
    /// By new number: the lowest of its own and its neighbours'.
    pub(super) firsts: Vec<u32>,
}

impl Ordering {
    pub(super) fn find(&mut self, count: usize, edges: impl Iterator<Item = [u32; 2]>) {
        self.edges.clear();
        self.edges.extend(edges.flat_map(|[a, b]| [[a, b], [b, a]]));
        self.edges.sort_unstable();
        self.queue.clear();
        self.is_seen.clear();
        self.is_seen.resize(count, false);
        for node in 0..count {
            if !self.is_seen[node] {
                // One search ends far from its start, and so finds an end to start the next from.
                let known = self.queue.len();
                let end = self.search(node as u32);
                self.queue.drain(known..).for_each(|node| self.is_seen[node as usize] = false);
                self.search(end);
            }
        }
        self.ranks.resize(count, 0);
        (0..)
            .zip(self.queue.iter().rev())
            .for_each(|(rank, &node)| self.ranks[node as usize] = rank);
        self.firsts.clear();
        self.firsts.extend(0..count as u32);
        for edge in &self.edges {
            let [a, b] = edge.map(|node| self.ranks[node as usize]);
            self.firsts[a as usize] = self.firsts[a as usize].min(b);
        }
    }

    /// Queues all that `start` reaches, breadth first. Returns the last.
    fn search(&mut self, start: u32) -> u32 {
        let mut next = self.queue.len();
        self.queue.push(start);
        self.is_seen[start as usize] = true;
        while let Some(&node) = self.queue.get(next) {
            let own = &self.edges[self.edges.partition_point(|edge| edge[0] < node)..];
            for &[_, other] in own.iter().take_while(|edge| edge[0] == node) {
                if !std::mem::replace(&mut self.is_seen[other as usize], true) {
                    self.queue.push(other);
                }
            }
            next += 1;
        }
        self.queue[next - 1]
    }

    /// About how many products of two bodies' blocks a factorisation takes, unless that is above `most`.
    pub(super) fn work(&self, most: usize) -> Option<usize> {
        let width = |rank: usize| rank - self.firsts[rank] as usize;
        let of_row = |rank: usize| {
            let first = self.firsts[rank] as usize;
            (first..=rank).map(|column| 1 + width(column).min(column - first)).sum::<usize>()
        };
        (0..self.firsts.len())
            .try_fold(0, |sum, rank| Some(sum + of_row(rank)).filter(|&sum| sum <= most))
    }
}
