//! The forms in which messages and requests travel between the stages.

mod blocks;
mod envelope;
mod extras;
mod letter;
mod letter_keys;
mod options;
mod outbox;
mod queue;

pub(crate) use blocks::{BLOCK, Block, Blocks};
pub(crate) use envelope::{Envelope, Header};
pub(crate) use extras::{Deadline, Detail, Extras, Firing, Marks, Tag};
pub use letter::Letter;
pub(crate) use options::{ENDLESS, Keep, Options, Start};
pub(crate) use outbox::{Item, Outbox, Post, Request};
pub(crate) use queue::{Hold, Queue, Waiting};
