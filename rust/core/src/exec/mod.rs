//! Sharing work among threads. No other module starts one, or waits for one.

mod crew;
mod engine;
mod thread;
mod workers;

pub(crate) use crew::Crew;
pub use engine::Engine;
pub(crate) use engine::TILE;
