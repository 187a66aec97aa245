//! tokio-util's `DelayQueue`, on a paused clock.
//!
//! It is no `TimerQueue`, because entering the runtime for every call would be charged to it.
//! A whole minute is one task instead.

use std::future::poll_fn;
use std::task::Poll;
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};
use tokio::task::coop;
use tokio::time::{self, Instant};
use tokio_util::time::delay_queue::Key;

use super::{Tallies, indices};
use crate::workloads::timers::{FRAMES, Plan, Planned};
use crate::workloads::{FRAME, LISTENERS, Payload, Workload, mix, timed};

pub struct DelayQueue {
    task: Task,
    runtime: Runtime,
}

struct Task {
    queue: tokio_util::time::DelayQueue<(u32, Payload)>,
    tallies: Tallies,
    plan: Plan,
    timers: Vec<Planned<u32>>,
    to_cancel: Vec<Key>,
    timeline: u64,
}

impl DelayQueue {
    pub fn new(plan: Plan) -> Self {
        let runtime =
            Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
        let task = Task {
            queue: runtime
                .block_on(async { tokio_util::time::DelayQueue::with_capacity(plan.timers) }),
            tallies: Tallies::new(),
            plan,
            timers: plan.draw(&indices(LISTENERS)),
            to_cancel: Vec::new(),
            timeline: 1,
        };
        Self { task, runtime }
    }
}

impl Task {
    async fn minute(&mut self) {
        let now = Instant::now();
        for (serial, timer) in self.timers.iter().enumerate() {
            let key = self.queue.insert_at((timer.to, Payload::new(serial)), now + timer.delay);
            if timer.cancelled {
                self.to_cancel.push(key);
            }
        }
        self.plan.order_cancels(&mut self.to_cancel);
        for key in self.to_cancel.drain(..) {
            self.queue.remove(&key);
        }
        for _ in 0..FRAMES {
            time::advance(FRAME).await;
            let delivered = self.deliver_due().await;
            self.timeline = mix(self.timeline, delivered as u64);
        }
    }

    fn deliver_due(&mut self) -> impl Future<Output = usize> {
        poll_fn(|cx| {
            let due = std::iter::from_fn(|| match self.queue.poll_expired(cx) {
                Poll::Ready(Some(expired)) => Some(expired.into_inner()),
                Poll::Ready(None) | Poll::Pending => None,
            });
            Poll::Ready(self.tallies.deliver_all(due))
        })
    }
}

impl Workload for DelayQueue {
    fn items(&self) -> usize {
        self.task.timers.len()
    }

    fn run(&mut self, runs: u64) -> Duration {
        // Unconstrained, or tokio's budget would put off some of a frame's timers to the next.
        timed(runs, || self.runtime.block_on(coop::unconstrained(self.task.minute())))
    }

    fn checksum(&mut self) -> u64 {
        mix(self.task.timeline, self.task.tallies.checksum())
    }
}
