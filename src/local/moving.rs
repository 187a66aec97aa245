//! An inbox that takes only confirmed mail keeps that setting when a load gives it another id.

use std::collections::BTreeSet;

use super::Locals;
use super::member::{Kind, Member};
use crate::ListenerId;
use crate::state::{Part, Wiring};

/// What an inbox was at start-up.
pub(super) struct StartUp {
    id: ListenerId,
    /// The name of its part and its rank there, once it has moved. A file has no other trace of that.
    place: Option<(Option<String>, usize)>,
}

impl StartUp {
    /// Its id in a state with this wiring.
    fn find(&mut self, wiring: Option<&Wiring>) -> ListenerId {
        let Some(wiring) = wiring else { return self.id };
        if let Some(&moved) = wiring.moved_inboxes.get(&self.id) {
            let place = |part: &Part| {
                automatic(part).position(|id| id == moved).map(|rank| (part.name.clone(), rank))
            };
            self.place = self.place.take().or_else(|| wiring.parts.iter().find_map(place));
            return moved;
        }
        let Some((name, rank)) = &self.place else { return self.id };
        let part = wiring.parts.iter().find(|part| part.name == *name);
        part.and_then(|part| automatic(part).nth(*rank)).unwrap_or(self.id)
    }
}

fn automatic(part: &Part) -> impl Iterator<Item = ListenerId> {
    part.inboxes.iter().copied().filter(|id| !id.is_fixed())
}

/// The ids that the inboxes in a load's wiring had at start-up.
fn start_up_ids(wiring: &Wiring) -> BTreeSet<ListenerId> {
    let mut ids = BTreeSet::from_iter(wiring.parts.iter().flat_map(automatic));
    wiring.moved_inboxes.values().for_each(|new| _ = ids.remove(new));
    ids.extend(wiring.moved_inboxes.keys());
    ids
}

impl<M> Locals<M> {
    /// Notes which id the inbox `id` had at start-up, if it can have had one.
    pub(crate) fn note_start_up_id(&mut self, id: ListenerId, wiring: Option<&Wiring>) {
        let Some(Member { kind: Kind::Inbox { at_start: at_start @ None, .. }, .. }) =
            self.members.get_mut(&id)
        else {
            return;
        };
        let moved = wiring.into_iter().flat_map(|wiring| &wiring.moved_inboxes);
        let is_anothers = moved.clone().any(|(&old, _)| old == id);
        let old = moved.filter(|&(_, &new)| new == id).map(|(&old, _)| old).next();
        *at_start = old.or((!is_anothers).then_some(id)).map(|id| StartUp { id, place: None });
        at_start.iter_mut().for_each(|start| _ = start.find(wiring));
    }

    /// Gives each such inbox the id that it has in a restored state with this wiring. After a load,
    /// an automatic id that start-up did not issue is a stranger's.
    pub(crate) fn follow_inboxes(&mut self, wiring: Option<&Wiring>, is_load: bool) {
        if is_load {
            let wired = wiring.map(start_up_ids).unwrap_or_default();
            self.remove_confirming(|locals, id| match &locals.members[&id].kind {
                Kind::Inbox { at_start, .. } if !id.is_fixed() => {
                    at_start.as_ref().is_none_or(|start| !wired.contains(&start.id))
                }
                _ => false,
            });
        }
        let mut moving = Vec::new();
        for id in &self.confirming {
            let Some(Member { kind: Kind::Inbox { at_start: Some(start), .. }, .. }) =
                self.members.get_mut(id)
            else {
                continue;
            };
            let new = start.find(wiring);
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
