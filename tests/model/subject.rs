//! Makes a program's calls on a real bus.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use tickbus::{Bus, Clock, Replay, Snapshot, Trace};

use super::Mode;
use super::actor::{Actor, Boom, Delivery, Msg, Sent};
use super::call::{Answer, Call, Dead, LOCAL_IDS, Outcome, Setup, TOPICS, Via, View};
use super::files::reload;
use super::glue::{Form, World, arrival, build, listed, post, refusal};
use super::hashes;
use super::letter::Options;
use super::locals::Locals;
use super::sender::Sender;

pub struct Subject {
    setup: Setup,
    mode: Mode,
    bus: Bus<Msg, Actor>,
    world: World,
    locals: Locals,
    producers: Vec<Option<Sender>>,
    clocks: BTreeSet<Clock>,
    /// Each with the bus's checksum at the time.
    saved: BTreeMap<usize, (Snapshot<Msg, Actor>, u64)>,
    /// How recording began, and the handler calls since.
    recorded: Option<(Via, Vec<Delivery>)>,
    sent: Vec<Sent>,
}

impl Subject {
    pub fn new(setup: Setup, mode: Mode) -> Self {
        Self {
            setup,
            mode,
            bus: build(setup, mode),
            world: World::new(mode, setup.long_storm),
            locals: Locals::default(),
            producers: Vec::new(),
            clocks: BTreeSet::new(),
            saved: BTreeMap::new(),
            recorded: None,
            sent: Vec::new(),
        }
    }

    pub fn apply(&mut self, call: &Call) -> Outcome {
        let answer = catch_boom(|| self.answer(call.clone())).unwrap_or_else(Answer::Panic);
        let deliveries = self.world.take_deliveries();
        if let Some((_, recorded)) = &mut self.recorded {
            recorded.extend_from_slice(&deliveries);
        }
        let (sent, heard) = (std::mem::take(&mut self.sent), self.locals.take_heard());
        Outcome { answer, sent, deliveries, heard, view: self.view(call) }
    }

    pub fn checksum(&self) -> u64 {
        hashes::checksum(&self.bus)
    }

    /// Checks that a file of the present state opens, and holds that state.
    pub fn survives_a_file(&self) -> Result<(), String> {
        let loaded = reload(self.bus.snapshot())?;
        super::same(
            "checksum",
            &[hashes::note(loaded.checksum(), loaded.digest())],
            &[self.checksum()],
        )
    }

    /// The checksum and the trace: the model has neither, but they are the same in every mode.
    pub fn fingerprint(&self) -> (u64, Option<Trace>) {
        (self.checksum(), self.bus.trace().cloned())
    }

    pub fn has_fingerprint(&self, (checksum, trace): &(u64, Option<Trace>)) -> Result<(), String> {
        super::same("checksum", &[self.checksum()], &[*checksum])?;
        let Some((ours, theirs)) = self.bus.trace().zip(trace.as_ref()) else { return Ok(()) };
        super::same("event", &Vec::from_iter(ours.events()), &Vec::from_iter(theirs.events()))?;
        super::same("trace", &[ours], &[theirs])
    }

    fn answer(&mut self, call: Call) -> Answer {
        let (bus, world) = (&mut self.bus, &self.world);
        match call {
            Call::Add(actor) => Answer::Listener(Some(bus.add(actor))),
            Call::AddFixed(id, actor) => Answer::Added(bus.add_fixed(id, actor).map_err(refusal)),
            Call::Remove(id) => Answer::Actor(bus.remove(id)),
            Call::Contains(id) => Answer::Bool(bus.contains(id)),
            Call::AddInbox => Answer::Inbox(bus.add_inbox()),
            Call::AddFixedInbox(inbox) => {
                Answer::Added(bus.add_fixed_inbox(inbox).map_err(refusal))
            }
            Call::RemoveInbox(inbox) => Answer::Bool(bus.remove_inbox(inbox)),
            Call::TakeMail(inbox, most) => {
                let mail = (0..most).map_while(|_| bus.take_mail(inbox));
                Answer::Mail(mail.map(|mail| arrival(&mail)).collect())
            }
            Call::Mail(inbox) => Answer::Mail(bus.mail(inbox).map(|mail| arrival(&mail)).collect()),
            Call::DropMail(inbox, value) => {
                Answer::Count(bus.drop_mail(inbox, |mail| mail.message.value == value))
            }
            Call::InboxesWithMail => {
                Answer::Ids(bus.inboxes_with_mail().into_iter().map(|inbox| inbox.id()).collect())
            }
            Call::Subscribe(id, topic, None) => Answer::Bool(bus.subscribe(id, topic)),
            Call::Subscribe(id, topic, Some(priority)) => {
                Answer::Bool(bus.subscribe_with_priority(id, topic, priority))
            }
            Call::SubscribeInbox(inbox, topic) => Answer::Bool(bus.subscribe_inbox(inbox, topic)),
            Call::Unsubscribe(id, topic) => Answer::Bool(bus.unsubscribe(id, topic)),
            Call::Subscribers(topic) => {
                Answer::Ids(bus.subscribers(topic).filter(|id| !LOCAL_IDS.contains(id)).collect())
            }
            Call::Local(call) => self.locals.answer(bus, call),
            Call::SendNow(id, message) => {
                self.sent.push(plain(&message));
                Answer::Bool(bus.send_now_with(id, message, world))
            }
            Call::Offer(topic, message) => {
                self.sent.push(plain(&message));
                Answer::Listener(bus.offer_with(topic, message, world))
            }
            Call::Cancel(id) => Answer::Bool(bus.cancel(id)),
            Call::CancelKey(to, key) => Answer::Bool(bus.cancel_key(to, key)),
            Call::KeyDue(to, key) => Answer::Time(bus.key_due(to, key)),
            Call::CancelWhere(value) => {
                let mut asked = Vec::new();
                let count = bus.cancel_where(|timer| {
                    asked.push(timer.id);
                    timer.message.value == value
                });
                Answer::Cancelled(asked, count)
            }
            Call::CancelOwned(owner) => Answer::Bool(bus.cancel_owned(owner)),
            Call::TakeTimers(which) => {
                Answer::Stamps(bus.take_timers(which).iter().map(|message| message.stamp).collect())
            }
            Call::Retime(which, edit) => Answer::Bool(bus.retime(which, edit.into())),
            Call::DropQueued(value) => Answer::Count(bus.drop_queued(|_, m| m.value == value)),
            Call::Feed { lane, batch, items } => {
                let sender = self.producers[lane].as_mut().expect("an open lane");
                Answer::Fed(sender.feed(items, batch, &mut self.sent))
            }
            Call::AddClock => {
                let clock = bus.add_clock();
                self.clocks.insert(clock);
                Answer::Clock(clock)
            }
            Call::Advance(clock, by) => Answer::Bool(bus.advance(clock, by)),
            Call::Drain(dt) => Answer::Report(bus.drain_with(dt, world)),
            Call::DrainLocal(dt) => Answer::Report(bus.drain_local_with(dt, world)),
            Call::RunFor(span) => Answer::Report(bus.run_for_with(span, world)),
            Call::PrepareToSleep => Answer::Bool(bus.prepare_to_sleep()),
            Call::TakeDeadLetters => {
                let letters = bus.take_dead_letters().into_iter();
                let dead = letters.map(|d| Dead {
                    stamp: d.message.stamp,
                    to: d.to,
                    from: d.from,
                    reason: d.reason,
                });
                Answer::Dead(dead.collect())
            }
            Call::TakeRemoved => Answer::Removed(bus.take_removed()),
            call => {
                self.obey(call);
                Answer::Nothing
            }
        }
    }

    fn obey(&mut self, call: Call) {
        let bus = &mut self.bus;
        match call {
            Call::Post(letters) => {
                for letter in letters {
                    let timer = post!(bus, letter.clone());
                    self.sent.push(letter.accepted(timer));
                }
            }
            Call::ParSend(sends) => {
                self.sent.extend(sends.iter().map(|(_, message)| plain(message)));
                bus.par_send(sends);
            }
            Call::OpenLane(kind) => self.producers.push(Some(Sender::new(bus, kind))),
            Call::CloseLane(lane) => self.producers[lane] = None,
            Call::TakeIn => bus.take_in(),
            Call::KeepLast(topic, keep) => bus.keep_last(topic, keep),
            Call::SetBudget(budget) => bus.set_budget(budget),
            Call::Save(slot, via) => self.save(slot, via),
            Call::Restore(slot, via) => self.restore(slot, via),
            Call::Record(via) => {
                match via {
                    Via::Closure => bus.start_recording_with(|_, actor| actor.clone()),
                    Via::Clone | Via::Into => bus.start_recording(),
                }
                self.recorded = Some((via, Vec::new()));
            }
            Call::Replay => self.replay(),
            call => unreachable!("{call:?} has an answer"),
        }
    }

    fn save(&mut self, slot: usize, via: Via) {
        let snapshot = match (via, self.saved.remove(&slot)) {
            (Via::Into, Some((mut old, _))) => {
                self.bus.snapshot_into(&mut old);
                old
            }
            (Via::Closure, _) => self.bus.snapshot_with(|_, actor| actor.clone()),
            _ => self.bus.snapshot(),
        };
        let checksum = self.checksum();
        hashes::note(checksum, snapshot.digest());
        assert_eq!(snapshot.checksum(), checksum, "a snapshot's checksum is not its bus's");
        self.saved.insert(slot, (snapshot, checksum));
    }

    fn restore(&mut self, slot: usize, via: Via) {
        let (snapshot, checksum) = &self.saved[&slot];
        match via {
            Via::Closure => self.bus.restore_with(snapshot, |_, actor| actor.clone()),
            Via::Clone | Via::Into => self.bus.restore(snapshot),
        }
        assert_eq!(self.checksum(), *checksum, "restoring did not bring the checksum back");
    }

    fn replay(&mut self) {
        let (via, mut expected) = self.recorded.take().expect("a recording");
        let recording = match via {
            Via::Closure => self.bus.stop_recording_with(),
            Via::Clone | Via::Into => self.bus.stop_recording(),
        };
        let (mut recording, bus) = (recording.expect("a recording"), build(self.setup, self.mode));
        if self.setup.uses_files {
            recording = reload(recording).expect("a recording's file was refused");
        }
        let world = World::new(self.mode, self.setup.long_storm);
        let mut replay = match via {
            Via::Closure => Replay::new_with(&recording, bus, |_, actor| actor.clone()),
            Via::Clone | Via::Into => Replay::new(&recording, bus),
        };
        while !matches!(catch_boom(|| replay.step_with(&world)), Ok(None)) {}

        expected.sort_by_key(|delivery| delivery.heading.me);
        super::same("handler call", &world.take_deliveries(), &expected)
            .unwrap_or_else(|why| panic!("a replay (left) differs: {why}"));
        assert_eq!(
            hashes::checksum(replay.bus()),
            self.checksum(),
            "a replay ended in another state"
        );
    }

    fn view(&self, call: &Call) -> View {
        let bus = &self.bus;
        let reading = |&clock| Some((clock, (bus.now_on(clock)?, bus.next_due_on(clock))));
        let view = View {
            now: bus.now(),
            frame: bus.frame(),
            next_due: bus.next_due(),
            clocks: self.clocks.iter().filter_map(reading).collect(),
            timers: bus.timers().iter().map(listed).collect(),
            queued: bus.queued().map(|(to, message)| (to, message.stamp)).collect(),
            last: TOPICS.map(|topic| bus.last(topic).map(|message| message.stamp)),
            listeners: bus.iter().map(|(id, actor)| (id, actor.clone())).collect(),
            lanes: matches!(call, Call::Drain(_) | Call::RunFor(_)).then(|| bus.open_lanes()),
            report: bus.last_report(),
        };
        assert_eq!(bus.pending_timers(), view.timers.len());
        assert_eq!(bus.len(), view.listeners.len());
        view
    }
}

/// Catches a scripted panic, and no other.
fn catch_boom<T>(f: impl FnOnce() -> T) -> Result<T, Boom> {
    catch_unwind(AssertUnwindSafe(f))
        .map_err(|payload| *payload.downcast().unwrap_or_else(|other| resume_unwind(other)))
}

fn plain(message: &Msg) -> Sent {
    Sent { stamp: message.stamp, options: Options::default(), timer: None }
}
