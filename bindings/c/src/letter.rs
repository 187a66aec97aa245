//! A message with options.

use std::ffi::c_void;
use std::time::Duration;

use tickbus::Letter;

use crate::bus::{tickbus_bus, with_bus};
use crate::ids::{
    invalid, tickbus_address, tickbus_clock, tickbus_key, tickbus_listener_id, tickbus_timer_id,
};
use crate::message::{Source, tickbus_message};
use crate::pointers::{Out, borrow, sized};
use crate::sender::{Sender, dispatch, tickbus_sender};
use crate::status::{Error, Result, TICKBUS_OK, TICKBUS_UNSUPPORTED, call, ensure, tickbus_status};
use crate::types::tickbus_type;

/// It is due after the delay `when`.
pub const TICKBUS_AFTER: u32 = 1;
/// It is due when its clock reads `when`.
pub const TICKBUS_AT: u32 = 2;
/// It repeats once every `period`, without drift, or with 0 once a drain. It is first due after one
/// period, unless `TICKBUS_AFTER` or `TICKBUS_AT` says when.
pub const TICKBUS_EVERY: u32 = 4;
/// The repeat ends after `times` occurrences.
pub const TICKBUS_TIMES: u32 = 8;
/// This delayed letter is dropped if a timer with the same sender and address and an equal message is
/// due within 0.1 s of it, or at the very same unit of another clock.
pub const TICKBUS_UNIQUE: u32 = 16;
/// Like `TICKBUS_UNIQUE`, within `window`.
pub const TICKBUS_UNIQUE_WITHIN: u32 = 32;
/// It becomes a dead letter rather than be delivered more than `life` late.
pub const TICKBUS_EXPIRES_AFTER: u32 = 64;
/// It goes at the front of its round, ahead of all that a budget has held over.
pub const TICKBUS_URGENT: u32 = 128;
/// If it finds nobody, it is counted but not kept as a dead letter.
pub const TICKBUS_HARMLESS: u32 = 256;

/// What happens when two letters have one address and key. A delayed letter meets the pending timers,
/// and an immediate one meets those of its own round.
#[repr(u32)]
pub enum tickbus_keep {
    /// The letter has no key.
    TICKBUS_KEEP_ALL = 0,
    /// The later one is dropped.
    TICKBUS_KEEP_FIRST = 1,
    /// The earlier one is dropped: a debounce, or the newest position.
    TICKBUS_KEEP_LATEST = 2,
    /// A pending repeat takes this letter's message, period and count, and keeps its due time.
    TICKBUS_REFRESH = 3,
    /// A pending timer lasts longer by this letter's delay, or a repeat gains its count.
    TICKBUS_STACK = 4,
    /// This letter is sent at once, and later ones are dropped for the span `when`.
    TICKBUS_COOLDOWN = 5,
}

/// An address, and options for delivery. Only `to` is needed.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct tickbus_letter {
    /// Set by `TICKBUS_INIT`.
    pub struct_size: usize,
    /// Where it goes.
    pub to: tickbus_address,
    /// Who gets any reply. With zero, that is the listener that posts it, if one does.
    pub from: tickbus_listener_id,
    /// A listener or an inbox with which this delayed letter ends, or zero.
    pub owner: tickbus_listener_id,
    /// Any of the flags from `TICKBUS_AFTER` to `TICKBUS_HARMLESS`, joined by `|`.
    pub flags: u32,
    /// The clock of all its times.
    pub clock: tickbus_clock,
    /// For `TICKBUS_AFTER`, `TICKBUS_AT` and `TICKBUS_COOLDOWN`.
    pub when: u64,
    /// For `TICKBUS_EVERY`.
    pub period: u64,
    /// For `TICKBUS_UNIQUE_WITHIN`.
    pub window: u64,
    /// For `TICKBUS_EXPIRES_AFTER`.
    pub life: u64,
    /// For `TICKBUS_TIMES`.
    pub times: u32,
    /// A `tickbus_keep`.
    pub keep: u32,
    /// For `keep`.
    pub key: tickbus_key,
}

impl tickbus_letter {
    fn has(&self, flags: u32) -> bool {
        self.flags & flags != 0
    }

    /// A value whose flag was forgotten would be ignored in silence, so that is an error too.
    fn check(&self) -> Result<()> {
        let is_cooldown = self.keep == tickbus_keep::TICKBUS_COOLDOWN as u32;
        if self.flags >= 2 * TICKBUS_HARMLESS {
            return Err(invalid("a set of a letter's flags", self.flags.into()));
        }
        if self.keep > tickbus_keep::TICKBUS_COOLDOWN as u32 {
            return Err(invalid("a `tickbus_keep`", self.keep.into()));
        }
        for (field, value, is_used, needs) in [
            (
                "when",
                self.when,
                self.has(TICKBUS_AFTER | TICKBUS_AT) || is_cooldown,
                "TICKBUS_AFTER or TICKBUS_AT",
            ),
            ("period", self.period, self.has(TICKBUS_EVERY), "TICKBUS_EVERY"),
            ("window", self.window, self.has(TICKBUS_UNIQUE_WITHIN), "TICKBUS_UNIQUE_WITHIN"),
            ("life", self.life, self.has(TICKBUS_EXPIRES_AFTER), "TICKBUS_EXPIRES_AFTER"),
            ("times", self.times.into(), self.has(TICKBUS_TIMES), "TICKBUS_TIMES"),
            ("key", self.key.number, self.keep != 0, "a `keep`"),
        ] {
            ensure!(
                value == 0 || is_used,
                TICKBUS_INVALID,
                "the letter has a `{field}` without {needs}"
            );
        }
        ensure!(
            !(self.has(TICKBUS_AFTER) && self.has(TICKBUS_AT)
                || is_cooldown && self.has(TICKBUS_AFTER | TICKBUS_AT | TICKBUS_EVERY)),
            TICKBUS_INVALID,
            "TICKBUS_AFTER and TICKBUS_AT exclude each other, and a cooldown has no delay or period"
        );
        Ok(())
    }

    fn build(&self, source: Source) -> Result<Letter<tickbus_message>> {
        self.around(|| {
            let can_compare = source.of.info.equal.is_some() || source.of.can_be_saved();
            if self.has(TICKBUS_UNIQUE | TICKBUS_UNIQUE_WITHIN) && !can_compare {
                return Err(source.of.lacks("`fields`, `equal` or `save`", "a unique letter"));
            }
            source.take()
        })
    }

    /// Gets the message last, so that an error leaves a value with the caller.
    fn around<M: Clone + PartialEq>(
        &self,
        message: impl FnOnce() -> Result<M>,
    ) -> Result<Letter<M>> {
        self.check()?;
        let (to, from, owner) =
            (self.to.get()?, self.from.unless_zero()?, self.owner.unless_zero()?);
        let (time, key) = (|amount| self.clock.time(amount), self.key.get());
        let mut letter = Letter::new(to, message()?);
        macro_rules! option {
            ($($condition:expr => $method:ident($($argument:expr),*);)+) => {$(
                if $condition {
                    letter = letter.$method($($argument),*);
                }
            )+};
        }
        option! {
            self.has(TICKBUS_AFTER) => after(time(self.when));
            self.has(TICKBUS_AT) => at(time(self.when));
            self.has(TICKBUS_EVERY) => every(time(self.period));
            self.has(TICKBUS_TIMES) => times(self.times);
            self.has(TICKBUS_UNIQUE) => unique();
            self.has(TICKBUS_UNIQUE_WITHIN) => unique_within(time(self.window));
            self.has(TICKBUS_EXPIRES_AFTER) => expires_after(time(self.life));
            self.has(TICKBUS_URGENT) => urgent();
            self.has(TICKBUS_HARMLESS) => harmless();
            self.keep == 1 => keep_first(key);
            self.keep == 2 => keep_latest(key);
            self.keep == 3 => refresh(key);
            self.keep == 4 => stack(key);
            self.keep == 5 => cooldown(key, time(self.when));
        }
        letter = from.into_iter().fold(letter, Letter::from);
        Ok(owner.into_iter().fold(letter, Letter::owned_by))
    }
}

/// Sends a letter. `timer` may be null, and is set to no timer unless the letter is delayed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_post(
    sender: *mut tickbus_sender,
    letter: *const tickbus_letter,
    r#type: tickbus_type,
    data: *const c_void,
    size: usize,
    timer: *mut tickbus_timer_id,
) -> tickbus_status {
    // SAFETY: the header's contract.
    call(|| unsafe {
        let (sender, letter) = (borrow(sender, "sender")?, *sized(letter, "letter")?);
        let source = Source::new(r#type, data, size)?;
        let id = dispatch!(
            sender,
            |bus| Ok(bus.post(letter.build(source)?)),
            |cx| Ok(cx.post(letter.build(source)?)),
            |lane| lane
                .post(letter.build(source)?)
                .map_err(|error| source.refused(error, Letter::into_message)),
        )?;
        Out::optional(timer).set(id.into());
        Ok(TICKBUS_OK)
    })
}

/// Like `tickbus_post`, but sleeps for up to `timeout` until a drain makes room. Only a producer can.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_post_timeout(
    producer: *mut tickbus_sender,
    letter: *const tickbus_letter,
    r#type: tickbus_type,
    data: *const c_void,
    size: usize,
    timeout: u64,
    timer: *mut tickbus_timer_id,
) -> tickbus_status {
    // SAFETY: the header's contract.
    call(|| unsafe {
        let (sender, letter) = (borrow(producer, "producer")?, *sized(letter, "letter")?);
        let (source, timeout) = (Source::new(r#type, data, size)?, Duration::from_nanos(timeout));
        let refused = |error| source.refused(error, Letter::into_message);
        let id = match &sender.0 {
            Sender::Producer(own) => own.with("producer", |own| {
                own.get()?.post_timeout(letter.build(source)?, timeout).map_err(refused)
            }),
            Sender::Shared(shared) => shared.with(|shared| {
                shared.post_timeout(letter.build(source)?, timeout).map_err(refused)
            }),
            _ => Err(Error::new(TICKBUS_UNSUPPORTED, "only a producer can wait for room")),
        }?;
        Out::optional(timer).set(id.into());
        Ok(TICKBUS_OK)
    })
}

/// Makes room for `count` pending timers in all, of which any may be `like` this letter, so that no
/// later frame pays for growing or indexing them. Call it once for each kind of letter that the game
/// uses, before the first snapshot, and again after loading a save. It changes no result.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_reserve_timers(
    bus: *mut tickbus_bus,
    count: usize,
    like: *const tickbus_letter,
) -> tickbus_status {
    // SAFETY: the header's contract.
    unsafe {
        with_bus(bus, |bus| {
            bus.reserve_timers(count, &sized(like, "like")?.around(|| Ok(()))?);
            Ok(TICKBUS_OK)
        })
    }
}
