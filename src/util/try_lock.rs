//! A lock that nobody can wait for.

use parking_lot::{Mutex, MutexGuard};

/// A mutex without `lock`. No thread ever parks on it, so unlocking is one atomic operation and
/// never touches parking_lot's global table.
#[derive(Default)]
pub(crate) struct TryLock<T>(Mutex<T>);

impl<T> TryLock<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    /// Returns `None` if it is locked. It does not fail spuriously.
    #[inline]
    pub(crate) fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        self.0.try_lock()
    }

    #[inline]
    pub(crate) fn get_mut(&mut self) -> &mut T {
        self.0.get_mut()
    }
}
