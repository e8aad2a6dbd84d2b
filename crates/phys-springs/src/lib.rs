#![doc = include_str!("../README.md")]

mod block;
mod law;
mod link;
mod network;
mod rates;

pub use glam;
pub use law::SpringLaw;
pub use link::{Bodies, End, Link};
pub use network::{Network, NetworkError};
pub use rates::Rates;
