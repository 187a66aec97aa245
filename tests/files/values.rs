//! The public types that a game may save by itself. Files under `formats/v1` hold them in this order.

use serde::{Deserialize, Serialize};
use tickbus::{DeadLetter, Mail, PendingTimer, Report, Time, TimerId};

use crate::game::{Game, Msg, TRAY};

/// What a game may keep beside a snapshot.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Values {
    pub report: Report,
    pub mail: Vec<Mail<Msg>>,
    pub dead: Vec<DeadLetter<Msg>>,
    pub timers: Vec<(TimerId, Time)>,
}

impl Values {
    pub fn take(mut bus: Game) -> Self {
        let timer = |timer: &PendingTimer<'_, Msg>| (timer.id, timer.due);
        Self {
            report: bus.last_report(),
            timers: bus.timers().iter().map(timer).collect(),
            mail: std::iter::from_fn(|| bus.take_mail(TRAY)).collect(),
            dead: bus.take_dead_letters(),
        }
    }
}
