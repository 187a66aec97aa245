//! A shared producer that turns away a call from one of its own callbacks.
//!
//! Many threads use it at once, so each keeps its own list of the calls that it is inside.

use std::cell::{Cell, UnsafeCell};
use std::mem::ManuallyDrop;
use std::ptr;

use tickbus::SharedProducer;

use crate::exclusive::busy;
use crate::message::tickbus_message;
use crate::status::Result;

pub(crate) struct Shared(UnsafeCell<ManuallyDrop<SharedProducer<tickbus_message>>>);

struct Call {
    on: *const Shared,
    outer: *const Call,
}

thread_local!(static INNERMOST: Cell<*const Call> = const { Cell::new(ptr::null()) });

impl Drop for Call {
    #[inline(always)]
    fn drop(&mut self) {
        INNERMOST.set(self.outer);
    }
}

impl Shared {
    pub(crate) fn new(producer: SharedProducer<tickbus_message>) -> Self {
        Self(UnsafeCell::new(ManuallyDrop::new(producer)))
    }

    #[inline(always)]
    fn enter<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<R> {
        let outer = INNERMOST.get();
        let mut next = outer;
        // SAFETY: the list holds only calls that are still on this thread's stack.
        while let Some(call) = unsafe { next.as_ref() } {
            if ptr::eq(call.on, self) {
                return Err(busy("producer"));
            }
            next = call.outer;
        }
        let call = Call { on: self, outer };
        INNERMOST.set(&raw const call);
        work()
    }

    #[inline(always)]
    pub(crate) fn with<R>(
        &self,
        work: impl FnOnce(&SharedProducer<tickbus_message>) -> Result<R>,
    ) -> Result<R> {
        // SAFETY: only `close` changes it.
        self.enter(|| work(unsafe { &*self.0.get() }))
    }

    /// No other thread may be using it, and after `Ok` it must not be used again.
    pub(crate) unsafe fn close(&self) -> Result<()> {
        self.enter(|| {
            // SAFETY: this thread has no other reference either.
            unsafe { ManuallyDrop::drop(&mut *self.0.get()) };
            Ok(())
        })
    }
}
