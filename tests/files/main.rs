//! Save files. They have a binary of their own, which counts allocations and starts itself again.

mod damage;
mod game;
mod loading;
mod refusals;
mod script;
