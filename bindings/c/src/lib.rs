//! tickbus as a C library. `include/tickbus.h` is written from these sources, and its first comment
//! is the safety contract of every function here.
//!
//! The bus is a `tickbus::Bus` of `tickbus_message`s, whose listeners are function pointers. All
//! handles are borrowed shared, because a callback can pass one back in at any time. `Exclusive` then
//! turns such a call away.

#![allow(non_camel_case_types, reason = "the names are those of the header")]
#![allow(clippy::missing_safety_doc, reason = "the header states one contract for all")]

#[cfg(not(panic = "unwind"))]
compile_error!("a handler's failure unwinds to the drain, so build with `panic = \"unwind\"`");

// In the order of the header.
pub mod status;

pub mod ids;

pub mod types;

pub mod config;

pub mod bus;

pub mod listener;

pub mod context;

pub mod sender;

pub mod letter;

pub mod retime;

pub mod producer;

pub mod topics;

pub mod time;

pub mod message;

pub mod mail;

pub mod receiver;

pub mod save;

pub mod trace;

pub mod bytes;

pub mod stepper;

mod exclusive;
mod pointers;
mod shared;
