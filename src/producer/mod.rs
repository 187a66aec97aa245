//! The handles that other threads send through.

mod batch;
mod shared;
mod single;
mod thread_index;
mod thread_lanes;

use std::time::Duration;

use crate::lane::Writer;
use crate::mail::{Envelope, Item, Post, Request};
use crate::retime::{Change, Select};
use crate::{Address, Key, Letter, SendError, TimerId};

pub use batch::Batch;
pub use shared::SharedProducer;
pub use single::Producer;

/// Somewhere to put messages: a lane, or a batch in front of one. The provided methods are the
/// sends that all three handles offer.
trait Sink<M> {
    /// Takes room for one message, so that `put_mail` or `put_request` cannot fail.
    fn reserve(&mut self) -> Result<(), SendError<()>>;
    fn put_mail(&mut self, envelope: Envelope<M>);
    fn put_request(&mut self, request: Request<M>);
    fn assign_id(&mut self, letter: Letter<M>) -> Post<M>;

    // Out of line, it would read the message across the stores that built it, and stall.
    #[inline(always)]
    fn try_send(&mut self, to: Address, message: M) -> Result<(), SendError<M>> {
        if let Err(error) = self.reserve() {
            return Err(error.map(|()| message));
        }
        self.put_mail(Envelope::new(to, None, message));
        Ok(())
    }

    #[inline]
    fn try_post(&mut self, letter: Letter<M>) -> Result<Option<TimerId>, SendError<Letter<M>>> {
        let room = self.reserve();
        self.post_in(room, letter)
    }

    /// Posts `letter` in the `room` that was reserved for it, or hands it back.
    #[inline]
    fn post_in(
        &mut self,
        room: Result<(), SendError<()>>,
        letter: Letter<M>,
    ) -> Result<Option<TimerId>, SendError<Letter<M>>> {
        if let Err(error) = room {
            return Err(error.map(|()| letter));
        }
        let post = self.assign_id(letter);
        let id = post.id;
        match post.into_item() {
            Item::Mail(envelope) => self.put_mail(envelope),
            Item::Request(request) => self.put_request(request),
        }
        Ok(id)
    }

    /// Posts a letter that is known to be delayed.
    #[inline]
    fn try_schedule(&mut self, letter: Letter<M>) -> Result<TimerId, SendError<M>> {
        match self.try_post(letter) {
            Ok(id) => Ok(id.expect("a delayed letter has an id")),
            Err(error) => Err(error.map(Letter::into_message)),
        }
    }

    fn try_cancel(&mut self, timer: TimerId) -> Result<(), SendError<TimerId>> {
        self.reserve().map_err(|error| error.map(|()| timer))?;
        self.put_request(Request::Cancel(timer));
        Ok(())
    }

    fn try_cancel_key(&mut self, to: Address, key: Key) -> Result<(), SendError<Key>> {
        self.reserve().map_err(|error| error.map(|()| key))?;
        self.put_request(Request::CancelKey(to, key));
        Ok(())
    }

    fn try_retime(&mut self, timers: Select, change: Change) -> Result<(), SendError<Change>> {
        self.reserve().map_err(|error| error.map(|()| change))?;
        self.put_request(Request::Retime(timers, change));
        Ok(())
    }
}

impl<M> Sink<M> for Writer<M> {
    #[inline]
    fn reserve(&mut self) -> Result<(), SendError<()>> {
        Writer::reserve(self)
    }

    #[inline]
    fn put_mail(&mut self, envelope: Envelope<M>) {
        self.send(envelope);
    }

    #[inline]
    fn put_request(&mut self, request: Request<M>) {
        self.request(request);
    }

    #[inline]
    fn assign_id(&mut self, letter: Letter<M>) -> Post<M> {
        Writer::assign_id(self, letter)
    }
}

fn post_timeout<M>(
    writer: &mut Writer<M>,
    letter: Letter<M>,
    timeout: Duration,
) -> Result<Option<TimerId>, SendError<Letter<M>>> {
    let room = writer.reserve_within(timeout);
    writer.post_in(room, letter)
}
