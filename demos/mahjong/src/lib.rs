//! Mahjong on a message bus: a table and four players that share nothing but messages.
//!
//! Read [`messages`], [`table`], [`player`] and [`game`], in that order.

mod computer;
pub mod game;
pub mod messages;
pub mod player;
pub mod table;
pub mod tiles;
