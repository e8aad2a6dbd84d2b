//! Things that are joined, directly or through others. Internal: no stable API.

/// For each member, an earlier one of its group. The least is its own, and leads the group.
#[derive(Clone, Debug)]
pub struct Groups(Vec<usize>);

impl Groups {
    /// Each of `count` members alone.
    pub fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    /// The least member of the group that `member` is in.
    pub fn leader(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    /// Makes one group of those of two members.
    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.leader(a), self.leader(b));
        self.0[a.max(b)] = a.min(b);
    }
}
