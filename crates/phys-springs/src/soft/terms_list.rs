//! The colliders that one deformable may meet. It has no entry for the others of its island.

use crate::collider::Terms;

/// A member's terms with each collider that it may meet, in the order of their numbers in the island.
#[derive(Clone, Debug, Default)]
pub(super) struct TermsList {
    numbers: Vec<u32>,
    terms: Vec<Terms>,
}

impl TermsList {
    pub(super) fn push(&mut self, collider: usize, terms: Terms) {
        self.numbers.push(collider as u32);
        self.terms.push(terms);
    }

    #[inline]
    pub(super) fn get(&self, collider: usize) -> Option<&Terms> {
        self.numbers.binary_search(&(collider as u32)).ok().map(|place| &self.terms[place])
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (usize, &Terms)> {
        self.numbers.iter().map(|&number| number as usize).zip(&self.terms)
    }

    pub(super) fn scale_ease(&mut self, factor: f64) {
        self.terms.iter_mut().for_each(|terms| terms.ease *= factor);
    }
}
