//! One game, saved and loaded many times, with other mods installed in another order each time.

use std::collections::BTreeMap;
use std::time::Duration;

use tickbus::{Clock, Inbox, Letter, ListenerId, TimerId, Topic};

use crate::game::Msg::Note;
use crate::game::*;
use crate::patched::serial;

#[derive(Clone, Copy)]
struct Mod {
    unit: ListenerId,
    inboxes: [Inbox; 2],
    clock: Clock,
    timer: TimerId,
}

fn install(bus: &mut Game, number: u8) -> Mod {
    let fixed = ListenerId::fixed(number.into());
    bus.add_fixed(fixed, Unit::default()).unwrap();
    let (unit, inboxes) = (bus.add(Unit::default()), [(); 2].map(|()| bus.add_inbox()));
    let clock = bus.add_clock();
    let timer = bus.post(Letter::new(unit, Note(number)).every(clock.units(1))).unwrap();
    bus.subscribe_inbox(inboxes[1], Topic::new(number.into()));
    bus.mark_wiring(&format!("mod {number}"));
    Mod { unit, inboxes, clock, timer }
}

fn assert_holds(bus: &Game, inbox: Inbox, note: u8, count: usize) {
    assert!(bus.contains(inbox.id()));
    assert_eq!(Vec::from_iter(bus.mail(inbox).map(|mail| mail.message)), vec![&Note(note); count]);
}

#[test]
fn every_mod_and_every_guest_keeps_its_own_mail_through_any_series_of_patches() {
    for seed in 0..30 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut save, mut guests) = (Snapshot::default(), Vec::new());
        // How many games each mod has been installed for without a break.
        let mut ages = BTreeMap::<u8, usize>::new();
        for _ in 0..8 {
            let (mut bus, mut numbers) = (serial(), Vec::from_iter((0..6).filter(|_| rng.bool())));
            rng.shuffle(&mut numbers);
            let mods = Vec::from_iter(numbers.iter().map(|&number| install(&mut bus, number)));
            let loaded = bus.load(&save, &bus.snapshot()).unwrap();
            ages.retain(|number, _| numbers.contains(number));
            assert_eq!(loaded.added.len(), numbers.len() - ages.len(), "seed {seed}");
            assert_eq!((bus.len(), bus.pending_timers()), (2 * mods.len(), mods.len()));

            for (&number, wired) in numbers.iter().zip(mods) {
                let inboxes = wired.inboxes.map(|inbox| loaded.inbox(inbox));
                let age = ages.entry(number).or_default();
                *age += 1;
                bus.send(inboxes[0], Note(100 + number));
                bus.send(Topic::new(number.into()), Note(number));
                bus.advance(loaded.clock(wired.clock), 1);
                bus.drain(Duration::ZERO);
                assert_holds(&bus, inboxes[0], 100 + number, *age);
                assert_holds(&bus, inboxes[1], number, *age);
                let unit = loaded.listener(wired.unit);
                assert_eq!(bus.get(unit).unwrap().notes, vec![number; *age], "seed {seed}");
                let timer = bus.timers().into_iter().find(|timer| timer.to == unit.into());
                assert_eq!(timer.unwrap().id, loaded.timer(wired.timer));
            }
            guests.iter().for_each(|&guest| assert_holds(&bus, guest, 200, 1));
            guests.retain(|&guest| rng.bool() || !bus.remove_inbox(guest));
            for _ in 0..rng.u8(..4) {
                guests.push(bus.add_inbox());
                bus.send_now(guests[guests.len() - 1].id(), Note(200));
            }
            save = postcard::from_bytes(&postcard::to_allocvec(&bus.snapshot()).unwrap()).unwrap();
        }
    }
}
