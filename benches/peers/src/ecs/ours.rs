//! The work as `tickbus::events` does it, on any world.

use std::time::Duration;

use tickbus::Dispatch;
use tickbus::events::{Events, message};

use super::plan::{Mix, Plan, Sink, State, for_each_kind};
use super::worlds::Scene;
use crate::workloads::heavy::{MICROSECOND, churn};
use crate::workloads::{FRAME, LISTENERS, Payload, Workload, pick, timed};

struct Typed<const KIND: u8>(Payload);
struct Work(Payload);
struct WorldWork(Payload);

message!(Typed<0> = "0", Typed<1> = "1", Typed<2> = "2", Typed<3> = "3");
message!(Typed<4> = "4", Typed<5> = "5", Typed<6> = "6", Typed<7> = "7");
message!(Work = "work", WorldWork = "world-work");

/// Trivial handlers of eight types, with the default settings.
pub struct Sends<E: Scene> {
    events: Events<E>,
    world: E::World,
    entities: Vec<E::Entity>,
    plan: Plan<E::Entity>,
}

impl<E: Scene> Sends<E> {
    pub fn new(mix: Mix) -> Self {
        let (mut events, (world, entities)) = (E::events(Dispatch::Auto), E::populated());
        for_each_kind!(KIND => E::on(&mut events, |message: &Typed<KIND>, state| {
            state.handle::<KIND>(&message.0);
        }));
        Self { events, world, plan: Plan::new(mix, &entities), entities }
    }
}

impl<E: Scene> Sink<E::Entity> for Events<E> {
    #[inline]
    fn send<const KIND: u8>(&mut self, to: E::Entity, payload: Payload) {
        // Each type is declared by itself, so only a literal names one.
        for_each_kind!(THIS => if KIND == THIS {
            self.send(to, Typed::<THIS>(payload));
        });
    }
}

impl<E: Scene> Workload for Sends<E> {
    fn items(&self) -> usize {
        self.plan.len()
    }

    fn run(&mut self, runs: u64) -> Duration {
        timed(runs, || {
            self.plan.send_to(&mut self.events);
            assert_eq!(self.events.drain(FRAME, &mut self.world).delivered, self.plan.len() as u64);
        })
    }

    fn checksum(&mut self) -> u64 {
        E::checksum(&mut self.world, &self.entities)
    }
}

/// 10,000 messages of about 1 µs.
pub struct Heavy<E: Scene> {
    events: Events<E>,
    world: E::World,
    entities: Vec<E::Entity>,
    targets: Vec<E::Entity>,
    /// Whether the handler of every hundredth message takes the whole world.
    barriers: bool,
}

impl<E: Scene> Heavy<E> {
    pub fn new(dispatch: Dispatch, barriers: bool) -> Self {
        fn work(state: &mut State, payload: &Payload) {
            state.0.sum = churn(state.0.sum, payload, MICROSECOND);
        }
        let (mut events, (world, entities)) = (E::events(dispatch), E::populated());
        E::on(&mut events, |message: &Work, state| work(state, &message.0));
        events.on(|message: &WorldWork, world, cx| work(E::state(world, cx.me()), &message.0));
        Self { events, world, targets: pick(&entities, LISTENERS), entities, barriers }
    }
}

impl<E: Scene> Workload for Heavy<E> {
    fn items(&self) -> usize {
        self.targets.len()
    }

    fn run(&mut self, runs: u64) -> Duration {
        timed(runs, || {
            for (serial, &to) in self.targets.iter().enumerate() {
                if self.barriers && serial % 100 == 99 {
                    self.events.send(to, WorldWork(Payload::new(serial)));
                } else {
                    self.events.send(to, Work(Payload::new(serial)));
                }
            }
            let report = self.events.drain(FRAME, &mut self.world);
            assert_eq!(report.delivered, self.targets.len() as u64);
        })
    }

    fn checksum(&mut self) -> u64 {
        E::checksum(&mut self.world, &self.entities)
    }
}
