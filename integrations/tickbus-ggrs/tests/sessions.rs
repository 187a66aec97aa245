//! Each kind of session, over a network in memory that delays by a number of turns.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::iter;
use std::rc::Rc;
use std::time::Duration;

use tickbus::{Bus, Context, Inbox, Listener, ListenerId};
use tickbus_ggrs::ggrs::{
    self, GgrsError, InputStatus, Message, NonBlockingSocket, P2PSession, PlayerType,
    SessionBuilder, SessionState,
};
use tickbus_ggrs::{Game, Rollback};

const STEP: Duration = Duration::from_millis(10);
const SUM: ListenerId = ListenerId::fixed(0);
const AUDIO: Inbox = Inbox::fixed(1);

struct Config;

impl ggrs::Config for Config {
    type Input = u8;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = ();
    type Address = usize;
}

/// Mixes what it gets with the world, and plays the result two frames later.
#[derive(Clone, Hash)]
struct Sum(u32);

impl Listener<u32, u32> for Sum {
    fn on_message(&mut self, message: &u32, cx: &mut Context<'_, u32, u32>) -> bool {
        self.0 = self.0.wrapping_mul(31) ^ message ^ cx.world();
        cx.send_after(2 * STEP, AUDIO, self.0);
        true
    }
}

type Sums = (Bus<u32, Sum>, u32);

/// Its bus has run before the session begins.
fn game(max_rollback: u64) -> Sums {
    let mut bus = Bus::builder().max_rollback(max_rollback).build();
    assert!(bus.add_fixed(SUM, Sum(0)).is_ok());
    bus.add_fixed_inbox(AUDIO).unwrap();
    bus.only_confirmed(AUDIO.id());
    (0..5).for_each(|_| _ = bus.drain_with(STEP, &0));
    (bus, 0)
}

fn input(player: usize, frame: i32) -> u8 {
    (frame / (2 + player as i32)) as u8
}

fn apply((bus, world): &mut Sums, inputs: &[(u8, InputStatus)]) {
    *world += u32::from(inputs[0].0);
    inputs.iter().for_each(|&(input, _)| bus.send(SUM, input.into()));
}

fn sounds((bus, _): &mut Sums) -> Vec<u32> {
    iter::from_fn(|| bus.take_mail(AUDIO)).map(|mail| mail.message).collect()
}

/// The checksums and sounds of a run with no session.
fn truth() -> (Vec<u64>, Vec<u32>) {
    let (mut game, mut checksums) = (game(0), Vec::new());
    for frame in 0..400 {
        checksums.push(game.checksum());
        apply(&mut game, &[0, 1].map(|player| (input(player, frame), InputStatus::Confirmed)));
        game.drain(STEP, true);
    }
    (checksums, sounds(&mut game))
}

#[derive(Default)]
struct Network {
    turn: u32,
    delay: u32,
    /// When each packet arrives, where from and where to.
    packets: VecDeque<(u32, usize, usize, Message)>,
}

struct Socket(usize, Rc<RefCell<Network>>);

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, &to: &usize) {
        let mut network = self.1.borrow_mut();
        let due = network.turn + network.delay;
        network.packets.push_back((due, self.0, to, message.clone()));
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let Network { turn, packets, .. } = &mut *self.1.borrow_mut();
        let (ours, others): (VecDeque<_>, _) =
            packets.drain(..).partition(|&(due, _, to, _)| to == self.0 && due <= *turn);
        *packets = others;
        ours.into_iter().map(|(_, from, _, message)| (from, message)).collect()
    }
}

/// Plays two peers and a spectator, and holds them to the truth. Returns the first peer's
/// confirmed frames, and how many frames it simulated again.
fn play(
    delay: u32,
    configure: fn(SessionBuilder<Config>) -> SessionBuilder<Config>,
) -> (Vec<i32>, i32) {
    let network = Rc::new(RefCell::new(Network { delay, ..Network::default() }));
    let builder = || SessionBuilder::new().with_disconnect_timeout(Duration::from_secs(600));
    let socket = |address| Socket(address, Rc::clone(&network));
    let mut sessions: [P2PSession<Config>; 2] = [0, 1].map(|me| {
        let mut builder = configure(builder());
        builder = builder.add_player(PlayerType::Local, me).unwrap();
        builder = builder.add_player(PlayerType::Remote(1 - me), 1 - me).unwrap();
        if me == 0 {
            builder = builder.add_player(PlayerType::Spectator(2), 2).unwrap();
        }
        builder.start_p2p_session(socket(me)).unwrap()
    });
    let mut spectator = builder().start_spectator_session(0, socket(2));
    let mut machines = [(); 3].map(|()| Rollback::new(game(128), STEP));
    let ((checksums, all_sounds), mut confirmed, mut simulated) = (truth(), Vec::new(), 0);

    for turn in 0..350 {
        network.borrow_mut().turn = turn;
        for (me, (session, machine)) in sessions.iter_mut().zip(&mut machines).enumerate() {
            session.poll_remote_clients();
            if session.current_state() != SessionState::Running {
                continue;
            }
            session.add_local_input(me, input(me, session.current_frame())).unwrap();
            let counted = |game: &mut Sums, inputs: &[_]| {
                simulated += i32::from(me == 0);
                apply(game, inputs);
            };
            machine.advance(session, counted).unwrap();
            for &(frame, checksum) in machine.confirmed() {
                assert_eq!(checksum, checksums[frame as usize], "frame {frame}");
                confirmed.extend((me == 0).then_some(frame));
            }
        }
        match machines[2].advance(&mut spectator, apply) {
            Ok(()) | Err(GgrsError::NotSynchronized | GgrsError::PredictionThreshold) => {}
            Err(error) => panic!("{error}"),
        }
    }
    for machine in &mut machines {
        let sounds = sounds(machine.game_mut());
        assert!(sounds.len() > 100 && all_sounds.starts_with(&sounds), "{} sounds", sounds.len());
    }
    (confirmed, simulated - sessions[0].current_frame())
}

#[test]
fn peers_confirm_every_frame_once_and_play_each_sound_once() {
    let (confirmed, again) = play(3, |builder| builder);
    assert!(confirmed.len() > 250 && again > 100);
    assert!(confirmed.iter().copied().eq(0..confirmed.len() as i32));
}

#[test]
fn sparse_saving_plays_no_sound_twice() {
    let (confirmed, again) = play(3, |builder| builder.with_sparse_saving_mode(true));
    assert!(again > 100 && confirmed.windows(2).any(|pair| pair[1] > pair[0] + 1));
}

#[test]
fn lockstep_confirms_each_frame_at_once() {
    // With a delay, GGRS would wait for its timer to send an input again.
    assert_eq!(play(0, |builder| builder.with_max_prediction_window(0)), (vec![], 0));
}

fn sync_test<G: Game>(
    rollback: &mut Rollback<G>,
    mut apply: impl FnMut(&mut G, &[(u8, InputStatus)]),
) -> Result<(), GgrsError> {
    let builder = SessionBuilder::<Config>::new().with_check_distance(5);
    let mut session = builder.start_synctest_session()?;
    (0..50).try_for_each(|frame| {
        (0..2).try_for_each(|player| session.add_local_input(player, input(player, frame)))?;
        rollback.advance(&mut session, &mut apply)
    })
}

#[test]
fn a_sync_test_fails_on_a_producer_unless_it_redelivers() {
    for redelivers in [false, true] {
        let game = game(128);
        let producer = game.0.producer();
        let mut producer = if redelivers { producer.redelivering() } else { producer };
        let mut newest = 0;
        let result = sync_test(&mut Rollback::new(game, STEP), |game, inputs| {
            if game.0.frame() > newest {
                newest = game.0.frame();
                producer.send(SUM, 7).unwrap();
            }
            apply(game, inputs);
        });
        assert_eq!(matches!(result, Err(GgrsError::MismatchedChecksum { .. })), !redelivers);
    }
}

#[test]
fn a_sync_test_notices_a_world_that_differs() {
    let mut calls = 0;
    let result = sync_test(&mut Rollback::new(game(128), STEP), |(_, world), _| {
        calls += 1;
        *world = calls;
    });
    assert!(matches!(result, Err(GgrsError::MismatchedChecksum { .. })));
}

#[test]
#[should_panic = "goes back 5 frames, which is past the bus's `max_rollback`"]
fn a_window_longer_than_the_bus_allows_is_named() {
    _ = sync_test(&mut Rollback::new(game(4), STEP), apply);
}

#[cfg(feature = "hecs")]
#[test]
fn a_hecs_world_that_spawns_and_despawns_passes_a_sync_test() {
    use tickbus_hecs::{Components, Despawn, Events};

    #[derive(Clone, Hash)]
    struct Burn;
    tickbus::events::message!(Burn = "burn");

    let (mut events, mut components) = (Events::new(), Components::new());
    components.register::<u8>("fuel");
    events.on(|_: &Burn, world, cx| _ = cx.despawn(world, cx.me()));
    let mut rollback = Rollback::new((events, hecs::World::new(), components), STEP);
    let result = sync_test(&mut rollback, |(events, world, _), inputs| {
        events.send_after(10 * STEP, world.spawn((inputs[0].0,)), Burn);
    });
    assert_eq!((result, rollback.game().1.len()), (Ok(()), 9));
}
