//! Why a file cannot be loaded.

use std::error::Error;
use std::fmt;

/// Why [`Components::read`](crate::Components::read) refused a file.
#[derive(Debug)]
#[non_exhaustive]
pub enum LoadError {
    /// The file has a component whose type is not registered.
    #[non_exhaustive]
    UnknownComponent {
        /// The name that it was saved under.
        name: String,
    },
    /// A component does not fit the type that now has its name.
    #[non_exhaustive]
    BadComponent {
        /// The name that it was saved under.
        name: String,
        /// What does not fit.
        cause: String,
    },
    /// No world could have given this file.
    Inconsistent(String),
    /// The bus's part of the file was refused.
    Bus(tickbus::LoadError),
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownComponent { name } => write!(
                f,
                "the file has the component {name:?}, and no type of that name is registered: \
                 register it first, or call `migrate` or `remove_unknown`"
            ),
            Self::BadComponent { name, cause } => {
                write!(f, "the saved component {name:?} does not fit its type: {cause}")
            }
            Self::Inconsistent(cause) => write!(f, "inconsistent saved world: {cause}"),
            Self::Bus(error) => error.fmt(f),
        }
    }
}

impl Error for LoadError {}
