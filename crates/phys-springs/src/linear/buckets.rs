//! A counting sort.

/// Values sorted by a small key. Those of one key keep their order.
#[derive(Debug, Default)]
pub(crate) struct Buckets<T> {
    starts: Vec<usize>,
    values: Vec<T>,
}

impl<T: Copy + Default> Buckets<T> {
    /// It goes through `pairs` twice. Their keys are below `keys`.
    pub(crate) fn sort<I: Iterator<Item = (usize, T)>>(keys: usize, pairs: impl Fn() -> I) -> Self {
        let mut starts = vec![0; keys + 2];
        pairs().for_each(|(key, _)| starts[key + 2] += 1);
        (2..starts.len()).for_each(|key| starts[key] += starts[key - 1]);
        let mut values = vec![T::default(); starts[keys + 1]];
        pairs().for_each(|(key, value)| {
            values[starts[key + 1]] = value;
            starts[key + 1] += 1;
        });
        Self { starts, values }
    }

    #[inline(always)]
    pub(crate) fn get(&self, key: usize) -> &[T] {
        &self.values[self.starts[key]..self.starts[key + 1]]
    }
}
