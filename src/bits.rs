//! Ids as plain numbers, for code in another language.

use crate::{Clock, Inbox, ListenerId, TimerId, Topic};

impl ListenerId {
    /// The id as a number, which is never 0.
    ///
    /// ```
    /// # use tickbus::*;
    /// let orc = Bus::<()>::new().add(());
    /// assert_eq!(ListenerId::from_bits(orc.to_bits()), Some(orc));
    /// assert_eq!(ListenerId::from_bits(0), None);
    /// ```
    #[inline]
    #[must_use]
    pub const fn to_bits(self) -> u64 {
        self.bits()
    }

    /// The inverse of [`to_bits`](Self::to_bits). `None` for a number that is no id on any bus.
    #[inline]
    #[must_use]
    pub fn from_bits(bits: u64) -> Option<Self> {
        Self::from_trusted_bits(bits).filter(|_| (1 << 31..=Self::MASK).contains(&bits))
    }
}

/// The inverse of [`Inbox::id`]. If the id is not an inbox's, there is no mail to take from it.
impl From<ListenerId> for Inbox {
    #[inline]
    fn from(id: ListenerId) -> Self {
        Self(id)
    }
}

impl TimerId {
    /// The id as a number, which is never 0.
    ///
    /// ```
    /// # use {std::time::Duration, tickbus::*};
    /// let fuse = Bus::<()>::new().send_after(Duration::ZERO, Topic::new(0), ());
    /// assert_eq!(TimerId::from_bits(fuse.to_bits()), Some(fuse));
    /// assert_eq!(TimerId::from_bits(0), None);
    /// ```
    #[inline]
    #[must_use]
    pub const fn to_bits(self) -> u128 {
        (self.origin as u128 + 1) << 64 | self.count as u128
    }

    /// The inverse of [`to_bits`](Self::to_bits). `None` for a number that is no id on any bus.
    #[inline]
    #[must_use]
    pub fn from_bits(bits: u128) -> Option<Self> {
        Some(Self { origin: (bits >> 64).checked_sub(1)?.try_into().ok()?, count: bits as u64 })
    }
}

impl Clock {
    /// The clock's number. A bus counts its clocks from 1.
    ///
    /// ```
    /// # use tickbus::*;
    /// let turns = Bus::<()>::new().add_clock();
    /// assert_eq!((turns.to_bits(), Clock::from_bits(1)), (1, Some(turns)));
    /// ```
    #[inline]
    #[must_use]
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// The inverse of [`to_bits`](Self::to_bits). `None` for 0.
    #[inline]
    #[must_use]
    pub fn from_bits(bits: u32) -> Option<Self> {
        Self(bits).added()
    }
}

impl Topic {
    /// The number that [`new`](Self::new) takes.
    ///
    /// ```
    /// assert_eq!(tickbus::Topic::new(7).to_bits(), 7);
    /// ```
    #[inline]
    #[must_use]
    pub const fn to_bits(self) -> u64 {
        self.0
    }
}
