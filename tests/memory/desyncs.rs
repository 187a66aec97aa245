//! A comparison of recordings holds a frame and what is pending, and not the game.

use tickbus::{Replay, desync};

use super::*;

/// Sets its own timer again for ever, so that its chain of causes is as long as the game.
#[derive(Clone)]
struct Heart;

impl Listener<u32> for Heart {
    fn on_message(&mut self, beat: &u32, cx: &mut Context<'_, u32>) -> bool {
        cx.send_after(FRAME, cx.me(), beat + 1);
        cx.post(Letter::new(NEWS, *beat).harmless());
        true
    }
}

#[test]
fn comparing_a_longer_game_takes_no_more_memory() {
    let heap = Watch::start();
    let new_bus = || Bus::builder().dispatch(Dispatch::Serial).build();
    let [short, long] = [300, 1500].map(|frames| {
        let mut bus = new_bus();
        for _ in 0..4 {
            let heart = bus.add(Heart);
            bus.send(heart, 0);
        }
        bus.start_recording();
        bus.run_for(FRAME * frames);
        let recording = bus.stop_recording().unwrap();
        let replays = [(); 2].map(|()| Replay::new(&recording, new_bus()));
        let (found, peak) = heap.peak(|| desync::compare_recordings(replays, u64::MAX));
        assert!(found.is_none());
        peak
    });
    assert!(long < short + short / 4, "{short} bytes, and then {long}");
}
