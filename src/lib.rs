//! A message bus for multithreaded game engines.

#![forbid(unsafe_code)]
