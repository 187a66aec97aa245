//! The game in the files under `v1` and `v2`. Its types are part of those files, and cannot change.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tickbus::{Bus, Clock, Context, Inbox, Listener, ListenerId, TimerId, Topic};

pub type Game = Bus<Msg, Unit>;
pub type Snapshot = tickbus::Snapshot<Msg, Unit>;
pub type Recording = tickbus::Recording<Msg, Unit>;

pub const BOSS: ListenerId = ListenerId::fixed(u32::MAX);
pub const TRAY: Inbox = Inbox::fixed(7);
pub const NEWS: Topic = Topic::named("news");
pub const SECOND: Duration = Duration::from_secs(1);

pub const SNAPSHOT_JSON: &str = include_str!("v1/snapshot.json");
pub const SNAPSHOT_POSTCARD: &[u8] = include_bytes!("v1/snapshot.postcard");
pub const RECORDING_JSON: &str = include_str!("v1/recording.json");
pub const RECORDING_POSTCARD: &[u8] = include_bytes!("v1/recording.postcard");
pub const V2_SNAPSHOT_JSON: &str = include_str!("v2/snapshot.json");
pub const V2_SNAPSHOT_POSTCARD: &[u8] = include_bytes!("v2/snapshot.postcard");
pub const V2_RECORDING_JSON: &str = include_str!("v2/recording.json");
pub const V2_RECORDING_POSTCARD: &[u8] = include_bytes!("v2/recording.postcard");

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Msg {
    Note(u8),
    Arm,
    Disarm,
    Leave,
    Greet(ListenerId),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Unit {
    pub notes: Vec<u8>,
    pub friend: Option<ListenerId>,
    pub alarm: Option<TimerId>,
    pub clock: Option<Clock>,
}

impl Listener<Msg> for Unit {
    fn on_message(&mut self, message: &Msg, cx: &mut Context<'_, Msg>) -> bool {
        match *message {
            Msg::Note(note) => self.notes.push(note),
            Msg::Arm => self.alarm = Some(cx.send_after(5 * SECOND, cx.me(), Msg::Note(50))),
            Msg::Disarm => self.alarm.take().into_iter().for_each(|alarm| cx.cancel(alarm)),
            Msg::Leave => cx.remove(cx.me()),
            Msg::Greet(other) => {
                cx.send(other, Msg::Note(60));
                cx.reply(Msg::Note(61));
            }
        }
        true
    }
}
pub const GAMEPLAY_SNAPSHOT_JSON: &str = include_str!("v2/gameplay_snapshot.json");
pub const GAMEPLAY_SNAPSHOT_POSTCARD: &[u8] = include_bytes!("v2/gameplay_snapshot.postcard");
pub const GAMEPLAY_RECORDING_JSON: &str = include_str!("v2/gameplay_recording.json");
pub const GAMEPLAY_RECORDING_POSTCARD: &[u8] = include_bytes!("v2/gameplay_recording.postcard");
pub const WIRED_SNAPSHOT_JSON: &str = include_str!("v2/wired_snapshot.json");
pub const WIRED_SNAPSHOT_POSTCARD: &[u8] = include_bytes!("v2/wired_snapshot.postcard");
