//! Ids and addresses: small structs that are passed by value.

use std::ffi::c_char;
use std::time::Duration;

use tickbus::{Address, Clock, Key, ListenerId, Time, TimerId, Topic};

use crate::pointers::text;
use crate::status::{Error, Result, TICKBUS_INVALID};

/// Names a listener, an inbox or a receiver on one bus. Zero is nobody.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct tickbus_listener_id {
    /// The same on every machine, so it can be saved.
    pub bits: u64,
}

/// An address that any number of listeners subscribe to. Choose any number, or `tickbus_hash_name`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct tickbus_topic {
    /// Any number.
    pub number: u64,
}

/// Tells apart the letters to one address, so that one can replace or hold off another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct tickbus_key {
    /// Any number, such as one from `tickbus_hash_name`.
    pub number: u64,
}

/// Names a delayed or repeating message. It never names a later one. All zero is no timer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct tickbus_timer_id {
    /// The low half.
    pub low: u64,
    /// The high half, which is not zero for any timer.
    pub high: u64,
}

/// A clock from `tickbus_add_clock`. Zero is the bus's own time, in nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct tickbus_clock {
    /// A bus counts its clocks from 1.
    pub number: u32,
}

/// What an address holds.
#[repr(u32)]
pub enum tickbus_address_kind {
    /// The bits of a `tickbus_listener_id`.
    TICKBUS_TO_ID = 0,
    /// The number of a `tickbus_topic`.
    TICKBUS_TO_TOPIC = 1,
}

/// Where a message goes. See `tickbus_to` and `tickbus_to_topic`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct tickbus_address {
    /// The id or the topic.
    pub bits: u64,
    /// A `tickbus_address_kind`.
    pub kind: u32,
}

/// The address of a listener, an inbox or a receiver.
#[unsafe(no_mangle)]
pub extern "C" fn tickbus_to(id: tickbus_listener_id) -> tickbus_address {
    tickbus_address { bits: id.bits, kind: tickbus_address_kind::TICKBUS_TO_ID as u32 }
}

/// The address of every subscriber of a topic.
#[unsafe(no_mangle)]
pub extern "C" fn tickbus_to_topic(topic: tickbus_topic) -> tickbus_address {
    tickbus_address { bits: topic.number, kind: tickbus_address_kind::TICKBUS_TO_TOPIC as u32 }
}

/// An id of the game's choice, for a listener or an inbox. It never equals one that a bus issues,
/// and mail goes to whoever has it on delivery.
#[unsafe(no_mangle)]
pub extern "C" fn tickbus_fixed_id(number: u32) -> tickbus_listener_id {
    ListenerId::fixed(number).into()
}

/// The id for a receiver with this name. Zero if `name` is null or not UTF-8.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_local_id(name: *const c_char) -> tickbus_listener_id {
    // SAFETY: the header's contract.
    unsafe { text(name, "name") }.ok().map(ListenerId::local).into()
}

/// The number for a topic or a key with this name: its 64-bit FNV-1a hash, as in Rust. Zero if
/// `name` is null or not UTF-8.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickbus_hash_name(name: *const c_char) -> u64 {
    // SAFETY: the header's contract.
    unsafe { text(name, "name") }.map_or(0, |name| Topic::named(name).to_bits())
}

#[cold]
#[inline(never)]
pub(crate) fn invalid(what: &str, number: u128) -> Error {
    Error::new(TICKBUS_INVALID, format_args!("{number} is not {what}"))
}

/// Only a local id has no generation.
pub(crate) fn is_local(id: ListenerId) -> bool {
    id.to_bits() >> 32 == 0
}

impl tickbus_listener_id {
    #[inline(always)]
    pub(crate) fn get(self) -> Result<ListenerId> {
        ListenerId::from_bits(self.bits).ok_or_else(|| invalid("an id", self.bits.into()))
    }

    pub(crate) fn unless_zero(self) -> Result<Option<ListenerId>> {
        (self.bits != 0).then(|| self.get()).transpose()
    }
}

impl From<ListenerId> for tickbus_listener_id {
    #[inline]
    fn from(id: ListenerId) -> Self {
        Self { bits: id.to_bits() }
    }
}

impl From<Option<ListenerId>> for tickbus_listener_id {
    #[inline]
    fn from(id: Option<ListenerId>) -> Self {
        id.map(Self::from).unwrap_or_default()
    }
}

impl tickbus_topic {
    pub(crate) fn get(self) -> Topic {
        Topic::new(self.number)
    }
}

impl tickbus_key {
    pub(crate) fn get(self) -> Key {
        Key::new(self.number)
    }
}

impl tickbus_timer_id {
    /// `None` for no timer.
    #[inline]
    pub(crate) fn get(self) -> Result<Option<TimerId>> {
        let bits = u128::from(self.high) << 64 | u128::from(self.low);
        let id = || TimerId::from_bits(bits).ok_or_else(|| invalid("a timer", bits));
        (bits != 0).then(id).transpose()
    }
}

impl From<Option<TimerId>> for tickbus_timer_id {
    #[inline]
    fn from(id: Option<TimerId>) -> Self {
        let bits = id.map_or(0, TimerId::to_bits);
        Self { low: bits as u64, high: (bits >> 64) as u64 }
    }
}

impl tickbus_clock {
    /// `None` for the bus's own time.
    #[inline]
    pub(crate) fn get(self) -> Option<Clock> {
        Clock::from_bits(self.number)
    }

    #[inline]
    pub(crate) fn time(self, amount: u64) -> Time {
        self.get().map_or(Duration::from_nanos(amount).into(), |clock| clock.units(amount))
    }
}

/// The bus's time ends at the largest number of nanoseconds, so none of its times is cut.
#[inline]
pub(crate) fn nanos(time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(u64::MAX)
}

pub(crate) fn split(time: Time) -> (tickbus_clock, u64) {
    match time {
        Time::Clock(clock, units) => (tickbus_clock { number: clock.to_bits() }, units),
        _ => (tickbus_clock::default(), time.as_duration().map_or(0, nanos)),
    }
}

impl tickbus_address {
    #[inline(always)]
    pub(crate) fn find(self) -> Option<Address> {
        match self.kind {
            0 => ListenerId::from_bits(self.bits).map(Address::Listener),
            1 => Some(Topic::new(self.bits).into()),
            _ => None,
        }
    }

    #[inline(always)]
    pub(crate) fn get(self) -> Result<Address> {
        match self.kind {
            0 => tickbus_listener_id { bits: self.bits }.get().map(Address::Listener),
            1 => Ok(Topic::new(self.bits).into()),
            kind => Err(invalid("a kind of address", kind.into())),
        }
    }
}

impl From<Address> for tickbus_address {
    /// An entity, which only a file from elsewhere can hold, is nobody.
    #[inline]
    fn from(address: Address) -> Self {
        match address {
            Address::Listener(id) => tickbus_to(id.into()),
            Address::Topic(topic) => tickbus_to_topic(tickbus_topic { number: topic.to_bits() }),
            _ => Self::default(),
        }
    }
}
