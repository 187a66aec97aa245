//! The integration tests, as one binary so that they link once.

#[path = "../model/mod.rs"]
mod model;

mod checksum;
mod clocks;
mod delivery;
mod dispatch;
mod fates;
mod frame_loop;
mod frame_on_demand;
mod frame_rig;
mod frame_stepper;
mod inboxes;
mod limits;
mod listeners;
mod lookahead;
mod merging;
mod offers;
mod probe;
mod programs;
mod requests;
mod rollback;
mod timers;
mod trace_queries;
