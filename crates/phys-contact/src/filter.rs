//! Collision layers.

/// Which bodies meet. Two collide if each is in a layer that the other collides with.
///
/// The default is in layer 0 and collides with every layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Filter {
    layers: u32,
    collides_with: u32,
}

impl Filter {
    /// How many layers there are.
    pub const LAYERS: u32 = u32::BITS;

    /// Takes two masks, in which bit `n` stands for layer `n`.
    pub const fn new(layers: u32, collides_with: u32) -> Self {
        Self { layers, collides_with }
    }

    /// The mask of layers that the body is in.
    pub const fn layers(self) -> u32 {
        self.layers
    }

    /// The mask of layers that it collides with.
    pub const fn collides_with(self) -> u32 {
        self.collides_with
    }

    /// Whether bodies with these filters collide.
    #[inline]
    pub const fn collides(self, other: Self) -> bool {
        (self.layers & other.collides_with != 0) & (other.layers & self.collides_with != 0)
    }
}

impl Default for Filter {
    #[inline]
    fn default() -> Self {
        Self::new(1, u32::MAX)
    }
}
