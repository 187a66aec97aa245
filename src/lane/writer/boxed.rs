//! A writer on the heap, which keeps a producer small.

use std::mem;
use std::ops::{Deref, DerefMut};

use super::Writer;

/// Like `Box<Writer>`, but its allocation is freed with the lane, as both are the opener's memory.
/// It is a `Vec` of one, which unlike a box can be emptied and passed on.
pub(crate) struct BoxedWriter<M>(Vec<Writer<M>>);

impl<M> BoxedWriter<M> {
    pub(crate) fn new(writer: Writer<M>) -> Self {
        Self(vec![writer])
    }
}

impl<M> Deref for BoxedWriter<M> {
    type Target = Writer<M>;

    #[inline]
    fn deref(&self) -> &Writer<M> {
        &self.0[0]
    }
}

impl<M> DerefMut for BoxedWriter<M> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Writer<M> {
        &mut self.0[0]
    }
}

impl<M> Drop for BoxedWriter<M> {
    fn drop(&mut self) {
        if let Some(writer) = self.0.pop()
            && let Some(mut writer_box) = writer.lane.writer_box.try_lock()
        {
            *writer_box = mem::take(&mut self.0);
        }
    }
}
