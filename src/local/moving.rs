//! An inbox that takes only confirmed mail keeps that setting when a load gives it another id.

use super::Locals;
use super::member::{Kind, Member};
use crate::ListenerId;
use crate::state::Wiring;

impl<M> Locals<M> {
    /// Notes which id the inbox `id` had at start-up, if it can have had one.
    pub(crate) fn note_start_up_id(&mut self, id: ListenerId, wiring: Option<&Wiring>) {
        let Some(Member { kind: Kind::Inbox { at_start, .. }, .. }) = self.members.get_mut(&id)
        else {
            return;
        };
        let moved = wiring.into_iter().flat_map(|wiring| &wiring.moved_inboxes);
        let is_anothers = moved.clone().any(|(&old, _)| old == id);
        let old = moved.filter(|&(_, &new)| new == id).map(|(&old, _)| old).next();
        *at_start = old.or((!is_anothers).then_some(id));
    }

    /// Gives each such inbox the id that it has in a restored state with this wiring.
    pub(crate) fn follow_inboxes(&mut self, wiring: Option<&Wiring>) {
        let mut moving = Vec::new();
        for id in &self.confirming {
            let Some(&Member { kind: Kind::Inbox { at_start: Some(old), .. }, .. }) =
                self.members.get(id)
            else {
                continue;
            };
            let new =
                wiring.and_then(|wiring| wiring.moved_inboxes.get(&old)).map_or(old, |&id| id);
            if new != *id {
                moving.extend(self.members.remove(id).map(|member| (new, member)));
            }
        }
        if moving.is_empty() {
            return;
        }
        // What had the new id belongs to the game that was left.
        moving.iter().for_each(|&(new, _)| _ = self.remove(new));
        self.confirming.retain(|id| self.members.contains_key(id));
        for (new, member) in moving {
            if self.members.insert(new, member).is_none() {
                self.confirming.push(new);
            }
        }
    }
}
