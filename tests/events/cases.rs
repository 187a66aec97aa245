//! Scenes from games on an ECS.

use tickbus::events::{Context, Flow, Message, message};
use tickbus::trace::Outcome;
use tickbus::{DeadReason, Fate, Letter};

use crate::game::*;

#[test]
fn five_thousand_entities_change_their_own_health_alike_under_every_dispatch() {
    let towns = every_dispatch().map(|settings| {
        let (mut events, (mut town, ids)) = (game(settings), Town::of(5000));
        for frame in 0..4 {
            ids.iter().for_each(|&id| events.send(id, Hit(id.index() as i32 % 7 + frame)));
            let report = events.drain(SECOND, &mut town);
            assert_eq!((report.delivered, report.panicked), (5000, 0));
        }
        assert_eq!(town[ids[4999]].health, 90);
        town
    });
    assert!(towns.iter().all(|town| *town == towns[0]));
}

#[test]
fn a_villager_in_a_poisoned_orcs_slot_gets_nothing_and_the_timer_is_gone() {
    for is_owned in [false, true] {
        let (mut events, (mut town, [orc])) = (game(serial()), Town::with());
        let poison = Letter::new(orc, Hit(5)).every(SECOND);
        events.post(if is_owned { poison.owned_by(orc) } else { poison });
        events.drain(SECOND, &mut town);
        assert_eq!(town[orc].health, 95);

        town.despawn(orc);
        let villager = town.spawn();
        assert_eq!(villager.index(), orc.index());
        let report = events.drain(3 * SECOND, &mut town);
        assert_eq!((town[villager].health, events.pending_timers()), (100, 0));
        assert_eq!((report.cancelled, report.dead), if is_owned { (1, 0) } else { (0, 1) });
    }
}

#[test]
fn an_arrow_that_its_first_touch_despawns_does_not_get_the_second() {
    struct Touch(tickbus::events::EntityId);
    message!(Touch = "touch");

    for settings in every_dispatch() {
        let (mut events, (mut town, [arrow, orc, troll])) = (game(settings), Town::with());
        events.on(|touch: &Touch, town, cx| {
            cx.send(touch.0, Hit(10));
            town.despawn(cx.me());
        });
        events.send(arrow, Touch(orc));
        events.send(arrow, Touch(troll));
        events.drain(NOW, &mut town);
        assert_eq!((town[orc].health, town[troll].health), (90, 100));
        assert_eq!(dead(&mut events), [("touch", DeadReason::NoEntity)]);
    }
}

#[test]
fn a_spawned_minion_gets_its_order_in_the_same_drain_with_the_cause_in_the_trace() {
    let (mut events, (mut town, [wizard])) = (game(serial()), Town::with());
    events.on(|_: &Bare, town, cx| cx.send(town.spawn(), say("attack")));
    events.start_trace(100);
    events.send(wizard, Bare);
    events.drain(NOW, &mut town);

    let trace = events.trace().unwrap();
    let (summons, order) = (trace.events().next().unwrap(), trace.events().last().unwrap());
    let Fate::Called { entity: Some(minion), .. } = order.fate else { panic!("{order}") };
    assert_eq!(town[minion].heard, ["attack"]);
    assert_eq!((order.cause, order.from_entity), (Some(summons.message), Some(wizard)));
    assert!(trace.why(order.message).any(|event| event == summons));
}

fn armour(hit: &mut Hit, _: &mut Unit, _: &mut Context<'_, Town>) -> Flow {
    hit.0 -= 3;
    Flow::Continue
}

fn curse(hit: &mut Hit, _: &mut Town, _: &mut Context<'_, Town>) -> Flow {
    hit.0 *= 2;
    Flow::Continue
}

fn shield(hit: &mut Hit, _: &mut Unit, _: &mut Context<'_, Town>) -> Flow {
    if hit.0 < 5 { Flow::Stop } else { Flow::Continue }
}

#[test]
fn a_hit_meets_armour_curse_and_shield_by_priority_and_lands_once_in_one_round() {
    let (mut events, (mut town, [orc])) = (game(serial().budget(2)), Town::with());
    events.each::<&mut Unit>().intercept(10, shield);
    events.each::<&mut Unit>().intercept(30, armour);
    events.intercept(20, curse);
    events.start_trace(100);
    events.send(orc, Hit(10));
    events.send(orc, Hit(4));

    let report = events.drain(NOW, &mut town);
    assert_eq!((report.delivered, report.cancelled, report.rounds, report.held_over), (1, 1, 1, 0));
    assert_eq!(town[orc].health, 86);
    let expected = [
        ("armour", Outcome::Changed, "Hit(7)"),
        ("curse", Outcome::Changed, "Hit(14)"),
        ("shield", Outcome::Passed, "Hit(14)"),
        ("{{closure}}", Outcome::Handled, "Hit(14)"),
        ("armour", Outcome::Changed, "Hit(1)"),
        ("curse", Outcome::Changed, "Hit(2)"),
        ("shield", Outcome::Stopped, "Hit(2)"),
    ];
    assert_eq!(calls(&events), expected);
    let line = events.trace().unwrap().events().last().unwrap().to_string();
    assert_names(&line, &["Hit(2)", "to entity 0v0", "stopped by", "shield"]);
}

#[test]
fn removing_a_modifier_loses_no_hit() {
    let (mut events, (mut town, [orc])) = (game(serial().budget(1)), Town::with());
    let cursed = events.intercept(20, curse);
    events.each::<&mut Unit>().intercept(30, armour);
    events.send(orc, Hit(10));
    events.send(orc, Hit(10));
    events.send_after(SECOND, orc, Hit(10));
    events.drain(NOW, &mut town);
    assert_eq!(town[orc].health, 100 - 14);

    assert!(events.off(cursed));
    events.drain(SECOND, &mut town);
    events.drain(SECOND, &mut town);
    assert_eq!(town[orc].health, 100 - 14 - 7 - 7);
}

#[test]
fn a_click_twenty_levels_deep_reaches_the_root_in_one_round_with_its_first_target() {
    for settings in every_dispatch() {
        let (mut events, (mut town, ids)) = (game(settings.max_rounds(1).budget(1)), Town::of(21));
        ids.windows(2).for_each(|pair| town[pair[1]].parent = Some(pair[0]));
        events.bubble::<Bare>(|town, widget| town[widget].parent);
        events.each::<&mut Unit>().on(|_: &Bare, widget, cx| {
            if widget.parent.is_none() {
                widget.heard.push(format!("{:?}", cx.target()));
            }
            widget.parent.is_none()
        });
        events.send(ids[20], Bare);
        let report = events.drain(NOW, &mut town);
        assert_eq!(town[ids[0]].heard, [format!("{:?}", Some(ids[20]))]);
        assert_eq!((report.rounds, report.held_over, report.dead), (1, 0, 0));

        town[ids[0]].parent = Some(ids[10]);
        events.send(ids[20], Bare);
        assert_eq!(events.drain(NOW, &mut town).delivered, 21, "each is asked once");
        assert_eq!(dead(&mut events), [(Bare::NAME, DeadReason::ParentCycle)]);
    }
}

#[test]
fn a_casters_timers_end_with_it_among_50_000_others_at_the_cost_of_two_cancels() {
    let (mut events, (mut town, [caster, orc])) = (game(serial()), Town::with());
    events.post(Letter::new(Say::TOPIC, say("chant")).every(SECOND).owned_by(caster));
    for n in 0..50_000 {
        let letter = Letter::new(orc, Heal(n)).after(60 * SECOND);
        events.post(if n % 2 == 0 { letter.owned_by(orc) } else { letter });
    }
    events.post(Letter::new(orc, Hit(50)).after(SECOND).owned_by(caster));

    // The first cancel of any kind builds the index by id.
    let spare = events.send_after(SECOND, orc, Heal(0));
    events.cancel(spare);
    events.drain(NOW, &mut town);

    town.despawn(caster);
    // A search of all the timers would list them.
    let heap = allocation_counter::measure(|| assert!(events.cancel_owned(caster)));
    assert!(heap.bytes_total < 1024, "{heap:?}");
    assert_eq!(events.pending_timers(), 50_000);
    let report = events.drain(2 * SECOND, &mut town);
    assert_eq!((report.cancelled, report.delivered, report.dead), (2, 0, 0));
}

#[test]
fn a_budget_of_ten_delivers_ten_of_160_attacks_and_their_follow_ups_in_each_frame() {
    for settings in every_dispatch() {
        let (mut events, (mut town, ids)) = (game(settings.budget(10)), Town::of(160));
        events.each::<&mut Unit>().on(|_: &Bare, _, cx| cx.send(cx.me(), Hit(1)));
        ids.iter().for_each(|&id| events.send(id, Bare));
        for frame in 1..=32 {
            assert_eq!(events.drain(SECOND, &mut town).delivered, 10);
            assert_eq!(events.frame(), frame);
        }
        assert_eq!(events.last_report().held_over, 0);
        assert!(ids.iter().all(|&id| town[id].health == 99));
    }
}

#[test]
fn a_type_that_nobody_handles_is_a_dead_letter_that_names_it() {
    for is_registered in [false, true] {
        let (mut events, (mut town, [orc])) = (game(serial()), Town::with());
        if is_registered {
            events.register::<Bare>().unwrap();
        }
        events.send(orc, Bare);
        events.publish(Bare);
        events.drain(NOW, &mut town);
        let lines = events.take_dead_letters().into_iter();
        let lines = lines.map(|dead| format!("{:?}: {}", dead.message, dead.reason));
        assert_eq!(Vec::from_iter(lines), ["test/bare: no handler for this type and receiver"; 2]);
    }
}

#[test]
fn two_types_with_one_name_are_an_error_at_registration_that_names_both() {
    struct Blow;
    message!(Blow = "combat/hit");

    let (mut events, (mut town, [orc])) = (game(serial()), Town::with());
    let errors = [
        events.register::<Blow>().unwrap_err().to_string(),
        panic_of(|| events.on(|_: &Blow, _, _| {})),
        panic_of(|| events.intercept(0, |_: &mut Blow, _, _| Flow::Stop)),
        panic_of(|| events.each::<&mut Unit>().on(|_: &Blow, _, _| {})),
        panic_of(|| events.bubble::<Blow>(|_, _| None)),
    ];
    errors.iter().for_each(|error| assert_names(error, &["::Hit`", "::Blow`", "\"combat/hit\""]));

    events.send(orc, Hit(1));
    events.send(orc, Blow);
    let report = events.drain(NOW, &mut town);
    assert_eq!((town[orc].health, report.dead), (99, 1), "the first keeps the name");
}
