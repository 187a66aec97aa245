//! One random call. Its handles are live or null, and all else may be wrong.

use std::ffi::c_void;
use std::ptr::{self, null_mut};

use tickbus_c::bus::*;
use tickbus_c::bytes::*;
use tickbus_c::context::*;
use tickbus_c::letter::*;
use tickbus_c::listener::*;
use tickbus_c::mail::*;
use tickbus_c::message::*;
use tickbus_c::producer::*;
use tickbus_c::receiver::*;
use tickbus_c::retime::*;
use tickbus_c::save::{file::*, *};
use tickbus_c::sender::*;
use tickbus_c::status::tickbus_status::{self, *};
use tickbus_c::time::*;
use tickbus_c::topics::*;
use tickbus_c::trace::*;

use crate::arguments::*;
use crate::callbacks::{self, release, with_payload};
use crate::game::{begin_life, below, checked, end_life, forbid_use, free, game, init, keep, pick};

/// Lends a new `user` pointer to a call that takes it only if it succeeds.
fn with_user(call: impl FnOnce(*mut c_void) -> tickbus_status) -> tickbus_status {
    let number = begin_life();
    let status = call(ptr::without_provenance_mut(number));
    if status != TICKBUS_OK {
        end_life(number);
    }
    status
}

unsafe fn send() -> tickbus_status {
    let (bus, timer) = (game().bus.get(), pick(&game().timers).as_ptr());
    with_payload(|of, data, size| unsafe {
        let verb = below(10);
        let status = match verb {
            0 => tickbus_send_now(bus, id(), of, data, size),
            1 => tickbus_offer(bus, topic(), of, data, size, null_mut()),
            2 => tickbus_send_after(sender(), time(), address(), of, data, size, timer),
            3 | 4 => tickbus_post(sender(), &letter(), of, data, size, timer),
            5 => tickbus_post_timeout(sender(), &letter(), of, data, size, 0, timer),
            6 => tickbus_reply(game().context.get(), of, data, size),
            7 => tickbus_receiver_reply(pick(&game().receivers).get(), id(), of, data, size),
            _ => tickbus_send(sender(), address(), of, data, size),
        };
        let was_delivered = verb < 2 && matches!(status, TICKBUS_NONE | TICKBUS_FAILED);
        (status, status == TICKBUS_OK || was_delivered)
    })
}

unsafe fn add(bus: *mut tickbus_bus) -> tickbus_status {
    with_user(|user| unsafe {
        let (mut listener, mut connection) = (init::<tickbus_listener>(), null_mut());
        listener.handler = Some(callbacks::handle);
        listener.release = Some(release);

        (listener.user, listener.id) = (user, sometimes(id));
        let wanted = *pick(&[&raw mut connection, null_mut()]);
        let status = tickbus_add(bus, &listener, pick(&game().ids).as_ptr(), wanted);
        game()
            .connections
            .borrow_mut()
            .extend((!connection.is_null()).then_some((connection, user.addr())));
        status
    })
}

fn disconnect() -> tickbus_status {
    let Some((connection, user)) = game().connections.borrow_mut().pop() else {
        return TICKBUS_NONE;
    };
    forbid_use(user);
    unsafe { tickbus_disconnect(connection) }
}

unsafe fn take_mail(bus: *mut tickbus_bus) -> tickbus_status {
    unsafe {
        let (mut mail, mut text) =
            (init::<tickbus_mail>(), tickbus_bytes { data: null_mut(), size: 0 });
        let status = match below(4) {
            0 => tickbus_take_mail(bus, id(), &mut mail),
            1 => tickbus_take_dead_letter(bus, &mut mail, &mut text),
            2 => tickbus_recv(pick(&game().receivers).get(), 0, &mut mail),
            _ => tickbus_last(bus, topic(), &mut mail.message),
        };
        tickbus_bytes_free(&mut text);
        if status == TICKBUS_OK {
            callbacks::read(tickbus_message_data(&mail.message));
            game().mail.borrow_mut().push(mail);
        }
        status
    }
}

fn release_mail() -> tickbus_status {
    let Some(mut mail) = game().mail.borrow_mut().pop() else { return TICKBUS_NONE };
    unsafe { tickbus_message_release(&mut mail.message) };
    TICKBUS_OK
}

unsafe fn save_damage_and_load(snapshot: *mut tickbus_snapshot) -> tickbus_status {
    let mut file = tickbus_bytes { data: null_mut(), size: 0 };
    unsafe {
        if checked(tickbus_snapshot_save(snapshot, &mut file)) != TICKBUS_OK {
            return TICKBUS_NONE;
        }
        for _ in 0..below(3) {
            let at = (below(256) << 8 | below(256)) % file.size;
            *file.data.add(at) ^= 1 << below(8);
        }
        let load = |out| {
            tickbus_snapshot_load(
                file.data.cast(),
                file.size,
                Some(callbacks::dropped),
                null_mut(),
                out,
            )
        };
        let status = keep(&game().snapshots, load, tickbus_snapshot_free);
        tickbus_bytes_free(&mut file);
        status
    }
}

pub fn make_one() {
    let game = game();
    let (bus, context, mut number) = (game.bus.get(), game.context.get(), 0);
    let (receiver, snapshot) = (|| pick(&game.receivers), || pick(&game.snapshots));
    _ = checked(unsafe {
        match below(64) {
            0..16 if bus.is_null() => tickbus_new(&config(), game.bus.as_ptr()),
            0 => free(&game.bus, tickbus_free),
            1..4 => add(bus),
            4..8 => tickbus_drain(bus, dt(), &mut init()),
            8 => tickbus_drain_local(bus, dt(), null_mut()),
            9 => tickbus_run_for(bus, below(8) as u64, null_mut()),
            10 => tickbus_remove(bus, id()),
            11 => disconnect(),
            12 => tickbus_add_inbox(bus, sometimes(id), pick(&game.ids).as_ptr()),
            13 => tickbus_subscribe(bus, id(), topic(), below(3) as i32),
            14 => tickbus_unsubscribe(bus, id(), topic()),
            15 => tickbus_keep_last(bus, topic(), below(4) != 3),
            16 => tickbus_context_subscribe(context, topic(), below(3) as i32),
            17 => tickbus_context_unsubscribe(context, topic()),
            18 => tickbus_context_remove(context, id()),
            19 => with_user(|error| tickbus_fail(context, error, Some(release))),
            20 => {
                let mut error = null_mut();
                let status = tickbus_take_failure(bus, &mut error);
                (status == TICKBUS_OK).then(|| end_life(error.addr()));
                status
            }
            21 => tickbus_cancel(sender(), pick(&game.timers).get()),
            22 => tickbus_cancel_key(sender(), address(), key()),
            23 => tickbus_cancel_owned(bus, id()),
            24 => tickbus_retime(sender(), &change()),
            25 => keep(
                &game.senders,
                |out| tickbus_open_producer(sender(), below(4) as u32, out),
                tickbus_close,
            ),
            26 => keep(
                &game.senders,
                |out| tickbus_open_batch(pick(&game.senders).get(), out),
                tickbus_close,
            ),
            27 => tickbus_flush(sender()),
            28 => free(pick(&game.senders), tickbus_close),
            29 => {
                with_user(|user| tickbus_set_waker(bus, Some(callbacks::wake), user, Some(release)))
            }
            30 => tickbus_prepare_to_sleep(bus),
            31 => tickbus_take_in(bus),
            32 => tickbus_set_budget(bus, below(4)),
            33 => tickbus_add_clock(bus, &mut clock()),
            34 => tickbus_advance(bus, clock(), time()),
            35 => tickbus_next_due(bus, clock(), &mut number),
            36 => tickbus_key_due(sender(), address(), key(), &mut number, null_mut()),
            37 | 38 => take_mail(bus),
            39 => release_mail(),
            40 => tickbus_only_confirmed(bus, id()),
            41 => tickbus_confirm(bus, time()),
            42 => {
                let add = |out| tickbus_add_receiver(bus, id(), below(4), *pick(&[0, 2]), out);
                keep(&game.receivers, add, tickbus_receiver_free)
            }
            43 => tickbus_receiver_subscribe(receiver().get(), topic(), below(4) != 3),
            44 => free(receiver(), tickbus_receiver_free),
            45 => tickbus_take_snapshot(bus, snapshot().as_ptr()),
            46 => tickbus_restore(bus, snapshot().get()),
            47 => free(snapshot(), tickbus_snapshot_free),
            48 => save_damage_and_load(snapshot().get()),
            49 => tickbus_digest(bus, &mut number),
            50 => tickbus_hash_deliveries(bus),
            51 => tickbus_start_trace(bus, below(16)),
            52 => {
                let mut text = tickbus_bytes { data: null_mut(), size: 0 };
                let status = tickbus_trace_text(bus, &mut text);
                tickbus_bytes_free(&mut text);
                status
            }
            53 => tickbus_set_name(bus, address(), pick(&[c"", c"a", c"\xff"]).as_ptr()),
            54 => tickbus_get_delivery(context, &mut init()),
            _ => send(),
        }
    });
}

/// The dice have run out, so no callback makes anything new.
pub fn free_all() {
    _ = free(&game().bus, tickbus_free);
    // A producer stays open until its batch is closed.
    for _ in 0..2 {
        game().senders.iter().for_each(|slot| _ = free(slot, tickbus_close));
    }
    game().receivers.iter().for_each(|slot| _ = free(slot, tickbus_receiver_free));
    game().snapshots.iter().for_each(|slot| _ = free(slot, tickbus_snapshot_free));
    while disconnect() != TICKBUS_NONE || release_mail() != TICKBUS_NONE {}
}
