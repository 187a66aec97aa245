//! Holding a value that is not `Sync` inside a public type that is.

use std::sync::{Mutex, PoisonError};

/// Its lock is never taken: the value can only be moved in and out.
pub(crate) struct Exclusive<T>(Mutex<T>);

impl<T> Exclusive<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    pub(crate) fn into_inner(self) -> T {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
