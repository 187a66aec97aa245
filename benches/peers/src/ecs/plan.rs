//! What every side sends, and what its handlers do.

use crate::workloads::{LISTENERS, Payload, Tally, pick};

/// An entity's state, in every kind of world.
#[derive(Clone, Default, bevy_ecs::component::Component)]
pub struct State(pub Tally);

impl State {
    /// The handler of the type `KIND`. Each type's is different code.
    #[inline]
    pub fn handle<const KIND: u8>(&mut self, payload: &Payload) {
        self.0.handle(payload);
        self.0.count += u64::from(KIND);
    }
}

/// How a frame's messages are spread over the types.
#[derive(Clone, Copy)]
pub enum Mix {
    One,
    Runs,
    Shuffled,
}

/// Takes messages whose type is known at compile time, as a game's send is.
pub trait Sink<Entity> {
    fn send<const KIND: u8>(&mut self, to: Entity, payload: Payload);
}

/// Runs `$body` for each type, with the constant `$kind` as its number.
macro_rules! for_each_kind {
    ($kind:ident => $body:expr) => { for_each_kind!($kind, $body, 0 1 2 3 4 5 6 7) };
    ($kind:ident, $body:expr, $($number:literal)+) => {$({
        const $kind: u8 = $number;
        $body;
    })+};
}
pub(super) use for_each_kind;

/// The receiver and the type of each message of a frame.
pub struct Plan<Entity>(Vec<(Entity, u8)>);

impl<Entity: Copy> Plan<Entity> {
    pub fn new(mix: Mix, entities: &[Entity]) -> Self {
        let mut rng = fastrand::Rng::with_seed(2);
        let kinds = (0..).map(|serial: usize| match mix {
            Mix::One => 0,
            Mix::Runs => (serial / 100 % 8) as u8,
            Mix::Shuffled => rng.u8(..8),
        });
        Self(pick(entities, 10 * LISTENERS).into_iter().zip(kinds).collect())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn send_to(&self, sink: &mut impl Sink<Entity>) {
        for (serial, &(to, kind)) in self.0.iter().enumerate() {
            let payload = Payload::new(serial);
            match kind {
                0 => sink.send::<0>(to, payload),
                1 => sink.send::<1>(to, payload),
                2 => sink.send::<2>(to, payload),
                3 => sink.send::<3>(to, payload),
                4 => sink.send::<4>(to, payload),
                5 => sink.send::<5>(to, payload),
                6 => sink.send::<6>(to, payload),
                _ => sink.send::<7>(to, payload),
            }
        }
    }
}
