//! SDL's event queue as a `Platform`.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::task::Waker;
use std::time::{Duration, Instant};
use std::{fmt, iter, thread};

use sdl2::EventPump;
use sdl2::event::Event;
use sdl2::sys::{self, SDL_WindowFlags};
use sdl2::video::Window;
use tickbus::frame::Platform;

use crate::wake::WakeEvent;

/// Gives [`tickbus::frame::run`] SDL's events. The [crate's page](crate) has an example.
///
/// A send that wakes the loop pushes a user event, so SDL runs the game's event watches and its event
/// filter on the producer's thread. They must return at once on [`Event::User`].
pub struct SdlPlatform {
    pump: Rc<RefCell<EventPump>>,
    wake: Arc<WakeEvent>,
    /// Held so that it closes after `drop` has run.
    first: Window,
    /// Ids, so that the game can close the others.
    windows: Vec<u32>,
    /// The event that ended the last wait.
    held: Option<Event>,
}

impl SdlPlatform {
    /// Takes SDL's event pump. The game renders while `window` is neither minimised nor hidden.
    /// That window stays open at least as long as the platform.
    ///
    /// # Errors
    ///
    /// If another [`EventPump`] exists: SDL allows one at a time.
    pub fn new(window: &Window) -> Result<SdlPlatform, String> {
        let sdl = window.subsystem().sdl();
        Ok(SdlPlatform {
            pump: Rc::new(RefCell::new(sdl.event_pump()?)),
            wake: Arc::new(WakeEvent::register(&sdl.event()?)?),
            first: window.clone(),
            windows: vec![window.id()],
            held: None,
        })
    }

    /// Adds a window. The game renders while any of its windows can be seen.
    pub fn add_window(&mut self, window: &Window) {
        self.windows.push(window.id());
    }

    /// Shares the event pump, so that the game can read the state of the keyboard and the mouse.
    /// Borrow it only within one call from the loop.
    ///
    /// ```no_run
    /// # fn example(platform: tickbus_sdl2::SdlPlatform) {
    /// use sdl2::keyboard::Scancode;
    ///
    /// let pump = platform.event_pump();
    /// // In `update`:
    /// let walking = pump.borrow().keyboard_state().is_scancode_pressed(Scancode::W);
    /// # }
    /// ```
    pub fn event_pump(&self) -> Rc<RefCell<EventPump>> {
        Rc::clone(&self.pump)
    }
}

impl Platform for SdlPlatform {
    type Event = Event;

    fn poll(&mut self) -> Option<Event> {
        let mut pump = self.pump.borrow_mut();
        let queued = iter::from_fn(|| pump.poll_event());
        self.held.take().into_iter().chain(queued).find(|event| !self.wake.matches(event))
    }

    fn wait(&mut self, deadline: Option<Instant>) {
        if self.held.is_some() {
            return;
        }
        let mut pump = self.pump.borrow_mut();
        let Some(deadline) = deadline else {
            self.held = Some(pump.wait_event());
            return;
        };
        let left = deadline - Instant::now();
        self.held = pump.wait_event_timeout(whole_millis(left));
        // SDL cannot wait for less than a millisecond. Rounding up would make frames late by up to
        // that much, and returning at once would spin.
        if self.held.is_none() && left < Duration::from_millis(1) {
            thread::sleep(deadline - Instant::now());
        }
    }

    fn waker(&self) -> Waker {
        Arc::clone(&self.wake).into()
    }

    fn is_visible(&self) -> bool {
        const UNSEEN: u32 = SDL_WindowFlags::SDL_WINDOW_HIDDEN as u32
            | SDL_WindowFlags::SDL_WINDOW_MINIMIZED as u32;
        self.windows.iter().any(|&id| {
            // SAFETY: `self` is not `Send`, so this is SDL's thread, and no window can close
            // between the two calls. The first returns null for one that has, or if video has quit.
            unsafe {
                let window = sys::SDL_GetWindowFromID(id);
                !window.is_null() && sys::SDL_GetWindowFlags(window) & UNSEEN == 0
            }
        })
    }
}

impl Drop for SdlPlatform {
    fn drop(&mut self) {
        self.wake.close();
        // On X11, SDL ends a wait with a message to the window over a second connection, and awaits
        // no reply. If the server closes the window first, Xlib ends the process. SDL has no way to
        // ask whether the message has arrived, so give it time.
        if self.first.subsystem().current_video_driver() == "x11" {
            thread::sleep(Duration::from_millis(20));
        }
    }
}

impl fmt::Debug for SdlPlatform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SdlPlatform").field("windows", &self.windows).finish_non_exhaustive()
    }
}

/// SDL reads a timeout as a signed int, and a negative one as "for ever".
fn whole_millis(timeout: Duration) -> u32 {
    timeout.as_millis().min(i32::MAX as u128) as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timeout_of_a_month_stays_positive() {
        assert_eq!(whole_millis(Duration::from_secs(30 * 86_400)) as i32, i32::MAX);
        assert_eq!(whole_millis(Duration::MAX) as i32, i32::MAX);
    }
}
