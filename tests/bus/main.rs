//! The integration tests, as one binary so that they link once.

#[path = "../model/mod.rs"]
mod model;

mod blocks;
mod boxed;
mod checksum;
mod clocks;
mod confirming;
mod delivery;
mod delivery_hash;
mod desyncs;
mod dispatch;
mod fates;
mod faults;
mod foreign;
mod frame_fast_forward;
mod frame_loop;
mod frame_on_demand;
mod frame_rig;
mod frame_smoothing;
mod frame_stepper;
mod gameplay;
mod inboxes;
mod lanes;
mod limits;
mod listeners;
mod load;
mod lookahead;
mod merge_waiting;
mod merging;
mod names;
mod offers;
mod pools;
mod probe;
mod programs;
mod recording;
mod requests;
mod restore_faults;
mod rollback;
mod shared;
mod spawning;
mod threads;
mod timers;
mod trace_queries;
mod waking;
mod who_cancelled;
