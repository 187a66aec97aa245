#![doc = include_str!("../README.md")]

mod platform;
mod wake;

pub use platform::SdlPlatform;
pub use sdl2;
