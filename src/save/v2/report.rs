//! The counts of a report.

use crate::Report;
use crate::save::error::{LoadError, check_counter};
use crate::save::fields::Number;

/// Declares the saved report, and what the public form of a report is made from.
macro_rules! counts {
    ($($count:ident),+ $(,)?) => {
        saved! {
            #[derive(Clone, Copy)]
            pub(crate) struct SavedReport { $($count: Number),+ }
        }

        /// The name of the public form's marker, then those of the counts.
        pub(crate) const FIELDS: &[&str] = &["report_layout", $(stringify!($count)),+];

        pub(crate) fn counts(report: Report) -> [u64; FIELDS.len() - 1] {
            [$(report.$count),+]
        }

        pub(crate) fn from_counts([$($count),+]: [u64; FIELDS.len() - 1]) -> Report {
            Report { $($count),+ }
        }

        impl SavedReport {
            pub(crate) fn of(report: Report) -> Self {
                Self { $($count: Number(report.$count)),+ }
            }

            pub(super) fn load(self) -> Report {
                Report { $($count: self.$count.0),+ }
            }
        }
    };
}

// Files hold the counts in this order, so a new one goes last.
counts! {
    delivered, unhandled, inboxed, dead, cancelled, merged, panicked, skipped, held_over, rounds,
    refused,
}

/// Checks the counts that the next drain adds to. `skipped` saturates, and `held_over` is replaced.
pub(super) fn check_next(report: Report) -> Result<(), LoadError> {
    let growing = counts(Report { skipped: 0, held_over: 0, ..report });
    FIELDS[1..].iter().zip(growing).try_for_each(|(name, count)| check_counter(name, count))
}
