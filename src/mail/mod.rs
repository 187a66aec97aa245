//! The forms in which messages and requests travel between the stages.

mod blocks;
mod envelope;
mod extras;
mod letter;
mod options;
mod outbox;
mod queue;

pub(crate) use blocks::{BLOCK, Block, Blocks};
pub(crate) use envelope::{Envelope, Header};
pub(crate) use extras::{Detail, Extras, Firing, Tag};
pub use letter::Letter;
pub(crate) use options::{Keep, Options, Start};
pub(crate) use outbox::{Item, Outbox, Post, Request};
pub(crate) use queue::{Queue, Waiting};
