//! Takes the timing noise out of frames that keep pace with the steps.
//!
//! A display's frames are even, but their measured lengths are not. When they end near a step's
//! boundary, the noise makes one frame take no step and the next take two. So a frame counts as an
//! exact multiple or fraction of a step, for as long as that keeps game time close to real time.
//! At that limit real time pulls game time along, in one direction only, so a display that is a
//! little off the step rate costs one uneven frame for each step that it gains or loses.

use super::rate::{BILLION, Rate};

/// The usual length of a frame is judged from this many.
const WINDOW: usize = 16;

/// Game times here are in billionths of a nanosecond, as in the stepper.
#[derive(Clone, Debug)]
pub(super) struct Smoothing {
    /// The game time at which the last frame ended.
    frame_start: u128,
    /// How far game time is ahead of where it would be without smoothing.
    lead: i128,
    /// The real lengths of the latest frames, newest first, in nanoseconds. Zero is unused.
    recent: [u64; WINDOW],
}

impl Smoothing {
    pub(super) fn new(time: u128) -> Smoothing {
        Smoothing { frame_start: time, lead: 0, recent: [0; WINDOW] }
    }

    /// Starts a frame at `time`, after a jump that was not a frame.
    pub(super) fn restart(&mut self, time: u128) {
        self.frame_start = time;
    }

    /// Ends a frame that was measured to end at `time`, and returns the time to use instead.
    pub(super) fn end_frame(&mut self, time: u128, rate: Rate, speed: u128) -> u128 {
        let measured = time - self.frame_start;
        if measured < speed {
            return time;
        }
        self.recent.rotate_right(1);
        self.recent[0] = (measured / speed).try_into().unwrap_or(u64::MAX);

        let step = rate.time_of(1) * BILLION;
        // A frame that missed a refresh counts as two. One that is far too short counts as measured.
        let even = even_frame(self.usual_frame().saturating_mul(speed).min(time), step)
            .map(|frame| div_round(measured, frame) * frame)
            .filter(|&even| even > 0)
            .unwrap_or(measured);

        let max_lead = (step * 3 / 4) as i128;
        let lead = (self.lead + even as i128 - measured as i128).clamp(-max_lead, max_lead);
        self.frame_start = time.saturating_add_signed(lead - self.lead);
        self.lead = lead;
        self.frame_start
    }

    /// The mean of the middle half of the recent frames, which leaves out hitches.
    fn usual_frame(&self) -> u128 {
        let mut sorted = self.recent;
        sorted.sort_unstable();
        let used = &sorted[sorted.partition_point(|&length| length == 0)..];
        let middle = &used[used.len() / 4..used.len() - used.len() / 4];
        middle.iter().map(|&length| u128::from(length)).sum::<u128>() / middle.len() as u128
    }
}

/// The length of `n` steps, or of `1 / n` of a step, if one is within an eighth of `frame`.
fn even_frame(frame: u128, step: u128) -> Option<u128> {
    let even = if frame >= step {
        step * div_round(frame, step)
    } else {
        // Rounded up to a nanosecond like the step, so that `n` of them never fall short of it.
        (step / BILLION).div_ceil(div_round(step, frame)) * BILLION
    };
    (even.abs_diff(frame) <= even / 8).then_some(even)
}

fn div_round(dividend: u128, divisor: u128) -> u128 {
    (dividend + divisor / 2) / divisor
}
