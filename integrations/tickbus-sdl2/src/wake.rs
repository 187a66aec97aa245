//! Ends SDL's wait from another thread.

use std::ptr;
use std::sync::{Arc, PoisonError, RwLock};
use std::task::Wake;

use sdl2::EventSubsystem;
use sdl2::event::{Event, EventSender};

/// Pushes an event with no payload, so there is nothing to free, however often it is seen.
pub(crate) struct WakeEvent {
    kind: u32,
    /// `None` once closed. A producer can outlive SDL, whose queue must not be touched then.
    sender: RwLock<Option<EventSender>>,
}

impl WakeEvent {
    pub(crate) fn register(events: &EventSubsystem) -> Result<WakeEvent, String> {
        // SAFETY: this only reserves a number. The danger is in events that carry pointers.
        let kind = unsafe { events.register_event() }?;
        Ok(WakeEvent { kind, sender: RwLock::new(Some(events.event_sender())) })
    }

    pub(crate) fn matches(&self, event: &Event) -> bool {
        matches!(event, Event::User { type_, .. } if *type_ == self.kind)
    }

    /// Waits for any push under way, and makes later ones do nothing.
    pub(crate) fn close(&self) {
        *self.sender.write().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

impl Wake for WakeEvent {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        // The only writer is `close`, after which there is nobody to wake.
        if let Ok(open) = self.sender.try_read()
            && let Some(sender) = &*open
        {
            // A full queue refuses the event, but then the loop is not asleep.
            let _ = sender.push_event(Event::User {
                timestamp: 0,
                window_id: 0,
                type_: self.kind,
                code: 0,
                data1: ptr::null_mut(),
                data2: ptr::null_mut(),
            });
        }
    }
}
