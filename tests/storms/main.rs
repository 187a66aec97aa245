//! Storms: traffic far past the limits. It has a process of its own, for the counting allocator, and
//! every test holds a [`Watch`](heap::Watch) from first to last, so that no other is counted.

#[path = "../../benches/support/heap.rs"]
mod heap;
#[expect(dead_code, reason = "the programs that the model can follow are in tests/bus")]
#[path = "../model/mod.rs"]
mod model;

mod cancels;
mod deliveries;
mod full_size;
mod fullest;
mod owner;
mod programs;
mod requests;
mod rig;
mod sends;
