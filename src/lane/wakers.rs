//! The owner's waker, where producers can read it without a lock.

use std::task::Waker;

use super::sync::OnceLock;

/// A list that only grows, since a producer may be calling an old waker at any time. The last
/// entry is the current waker.
pub(super) struct Wakers(OnceLock<Box<(Waker, Wakers)>>);

impl Wakers {
    pub(super) fn new() -> Self {
        Self(OnceLock::new())
    }

    pub(super) fn current(&self) -> Option<&Waker> {
        self.end().0
    }

    /// Only the owner calls this, so no other thread can extend the list meanwhile.
    pub(super) fn replace(&self, waker: Waker) {
        let (current, end) = self.end();
        if !current.is_some_and(|current| current.will_wake(&waker)) {
            let linked = end.0.set(Box::new((waker, Self::new()))).is_ok();
            debug_assert!(linked);
        }
    }

    fn end(&self) -> (Option<&Waker>, &Self) {
        let (mut current, mut list) = (None, self);
        while let Some((waker, rest)) = list.0.get().map(Box::as_ref) {
            (current, list) = (Some(waker), rest);
        }
        (current, list)
    }
}

impl Drop for Wakers {
    /// Uses a loop, so that a long list cannot overflow the stack.
    fn drop(&mut self) {
        let mut next = self.0.take();
        while let Some(mut entry) = next {
            next = entry.1.0.take();
        }
    }
}

#[cfg(all(test, not(tickbus_loom)))]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_is_dropped_without_overflowing_the_stack() {
        let mut list = Wakers::new();
        for _ in 0..1_000_000 {
            list = Wakers(OnceLock::from(Box::new((Waker::noop().clone(), list))));
        }
        assert!(list.current().is_some());
    }
}
