//! The integration tests, as one binary so that they link once.

mod frame_loop;
mod frame_on_demand;
mod frame_rig;
mod frame_stepper;
