//! Small tools that know nothing of the bus.

mod exclusive;
mod faults;
mod forest;
mod growth;
mod hash;
mod portable;
mod prefetch;
mod ranks;
mod reserve;
mod segments;
mod text;
mod timeout;
mod try_lock;
mod usage;

pub(crate) use exclusive::Exclusive;
pub(crate) use faults::{Faults, Panic, drop_panic};
pub(crate) use forest::{Forest, Toward};
pub(crate) use growth::{cover, grow, set_at};
pub(crate) use hash::{Map, Set, hash_of, mix, reserve_warm};
pub(crate) use portable::{Digester, Portable, digest_of, digest_of_list, digest_of_set};
pub(crate) use prefetch::{prefetch, prefetch_ahead, prefetch_lines_ahead};
pub(crate) use ranks::Ranks;
pub(crate) use reserve::reserve_by_moving;
pub(crate) use segments::Segments;
pub(crate) use text::{OneLine, with_type};
pub(crate) use timeout::{HAS_CLOCK, HAS_THREADS, Timeout};
pub(crate) use try_lock::TryLock;
pub(crate) use usage::PeakUsage;

/// Implements `Clone` with a `clone_from` that goes field by field. The derived one drops the old
/// buffers, and a rollback game copies the state several times a frame.
///
/// The fields after a `;` are collections that most games leave empty, and are then skipped.
macro_rules! clone_in_place {
    ($name:ident $(<$($param:ident),+>)? { $($field:ident),* $(; $($rare:ident),+)? }) => {
        impl $(<$($param: Clone),+>)? Clone for $name $(<$($param),+>)? {
            fn clone(&self) -> Self {
                Self { $($field: Clone::clone(&self.$field),)* $($($rare: self.$rare.clone()),+)? }
            }

            fn clone_from(&mut self, source: &Self) {
                $(self.$field.clone_from(&source.$field);)*
                $($(if !(self.$rare.is_empty() && source.$rare.is_empty()) {
                    self.$rare.clone_from(&source.$rare);
                })+)?
            }
        }
    };
}
pub(crate) use clone_in_place;

/// Opens a profiler span until the end of the block, with the `tracing` feature.
macro_rules! span {
    ($($arguments:tt)+) => {
        #[cfg(feature = "tracing")]
        let _span = tracing::info_span!(target: "tickbus", $($arguments)+).entered();
    };
}
pub(crate) use span;
