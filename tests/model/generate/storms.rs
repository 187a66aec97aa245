//! Handlers that send and ask for far more than the limits allow.

use super::super::actor::{Act, Origin};
use super::super::call::Call;
use super::Generator;

/// A little more than the least default of `max_requests`.
const PAST_THE_DEFAULT: usize = 4200;

impl Generator<'_> {
    /// A message that raises a storm, and then goes on with a script like any other.
    pub(super) fn storm(&mut self) -> Option<Call> {
        let mut post = self.post(Origin::Owner);
        let acts = (0..=self.dice.below(3)).filter_map(|_| self.act(Some(post.to), 1));
        let is_output = |act: &Act| {
            !matches!(act, Act::ReadKey(..) | Act::ReadClock(_) | Act::Decline | Act::Panic)
        };
        let acts = acts.filter(is_output).collect();
        let steps =
            self.dice.weighted(&[(1, 5), (2, 12), (3, 90), (2, 300), (2, PAST_THE_DEFAULT)]);
        let rest = post.message.script.iter().cloned();
        post.message.script = [Act::Storm(steps, acts)].into_iter().chain(rest).collect();
        Some(Call::Post(vec![post]))
    }
}
