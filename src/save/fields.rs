//! What a saved type uses in place of `Vec`, `Option` and the integers. Each hashes like the type
//! that it stands for, and has the same bytes in postcard and bincode.

use std::hash::{Hash, Hasher};

/// An integer that survives a tool which holds numbers as doubles: a readable format gets a large
/// one as a string.
#[derive(Clone, Copy, Default, PartialEq, Hash)]
pub(crate) struct Number<T = u64>(pub(crate) T);

saved! {
    /// Serde reads a missing `Option` field as `None`. A missing `Maybe` is an error.
    #[derive(Clone, Copy, Default, PartialEq, Hash)]
    pub(crate) enum Maybe<T> {
        #[default]
        None,
        Some(T),
    }
}

impl<T> Maybe<T> {
    pub(crate) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Maybe<U> {
        self.get().map(convert).into()
    }

    pub(crate) fn get(self) -> Option<T> {
        match self {
            Self::None => None,
            Self::Some(value) => Some(value),
        }
    }
}

impl<T> Maybe<Number<T>> {
    pub(crate) fn of_number(number: Option<T>) -> Self {
        number.map(Number).into()
    }

    pub(crate) fn number(self) -> Option<T> {
        self.get().map(|number| number.0)
    }
}

impl<T> From<Option<T>> for Maybe<T> {
    fn from(option: Option<T>) -> Self {
        option.map_or(Self::None, Self::Some)
    }
}

/// A `Vec` that is hashed item by item, because a slice of integers hashes in the machine's byte
/// order. It also reserves no memory for items that it has not read yet.
pub(crate) struct List<T>(pub(crate) Vec<T>);

impl<T> List<T> {
    pub(crate) fn map<U>(self, convert: impl FnMut(T) -> U) -> List<U> {
        self.0.into_iter().map(convert).collect()
    }

    /// Leaves out the items that `convert` gives `None` for, and stops at its first error.
    pub(crate) fn try_filter_map<U, E>(
        self,
        convert: impl FnMut(T) -> Result<Option<U>, E>,
    ) -> Result<List<U>, E> {
        self.0.into_iter().map(convert).filter_map(Result::transpose).collect()
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Hash> Hash for List<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_usize(self.0.len());
        self.0.iter().for_each(|item| item.hash(hasher));
    }
}

impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(Vec::from_iter(items))
    }
}

/// A field of the state that version 1 lacked. At its default it is left out of the hash, so a
/// program that does not use it keeps its checksums. Give each such field its own `TAG`.
#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub(crate) struct Added<const TAG: u8, T>(pub(crate) T);

/// The type of an [`Added`] field.
pub(crate) trait Optional {
    /// False for the default.
    fn is_used(&self) -> bool;
}

impl Optional for bool {
    fn is_used(&self) -> bool {
        *self
    }
}

impl Optional for Number {
    fn is_used(&self) -> bool {
        self.0 != 0
    }
}

impl<T> Optional for Maybe<T> {
    fn is_used(&self) -> bool {
        matches!(self, Self::Some(_))
    }
}

impl<T> Optional for List<T> {
    fn is_used(&self) -> bool {
        !self.0.is_empty()
    }
}

impl<const TAG: u8, T: Optional + Hash> Hash for Added<TAG, T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        if self.0.is_used() {
            // Far from the lengths and variant numbers that could come next instead.
            hasher.write_u64(0xadde_d000_0000_0000 | u64::from(TAG));
            self.0.hash(hasher);
        }
    }
}
