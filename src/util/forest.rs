//! Ordered sets of slots, for items that are stored elsewhere and may move.
//!
//! Each set is a treap, and all of them share one array of nodes, indexed by slot. Unlike a
//! `BTreeSet`, it stores no keys, allocates nothing once it has grown, and is copied in one piece.
//! To find a position, a method asks whether a slot `is_lower` than that position.

use std::{iter, mem};

use super::{clone_in_place, cover, mix, set_at};

const NONE: u32 = u32::MAX;
/// Marks a `parent` that is the number of a tree, and not a slot.
const ROOT: u32 = 1 << 31;

/// A direction in the order of a tree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Toward {
    Lower,
    Higher,
}

/// Packed, because there may be one for each pending timer.
#[derive(Clone, Copy)]
#[repr(Rust, packed(2))]
struct Node {
    parent: u32,
    /// The lower, then the higher.
    children: [u32; 2],
    /// No child outranks its parent. Ranks look random, which keeps a tree shallow.
    rank: u16,
}

#[derive(Default)]
pub(crate) struct Forest {
    roots: Vec<u32>,
    nodes: Vec<Node>,
    len: usize,
    /// The number of insertions so far, which seeds the ranks.
    inserted: u64,
}

clone_in_place!(Forest { roots, nodes, len, inserted });

impl Forest {
    /// Empties the forest and gives it this many trees. It keeps its memory.
    pub(crate) fn reset(&mut self, trees: usize) {
        self.roots.clear();
        self.roots.resize(trees, NONE);
        self.len = 0;
    }

    pub(crate) fn cover(&mut self, slots: usize) {
        cover(&mut self.nodes, slots, Node { parent: NONE, children: [NONE; 2], rank: 0 });
    }

    #[inline]
    pub(crate) fn trees(&self) -> usize {
        self.roots.len()
    }

    /// The number of slots, in all trees.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// Adds a slot that is in no tree.
    pub(crate) fn insert(&mut self, tree: usize, slot: u32, is_lower: impl Fn(u32) -> bool) {
        let (mut parent, mut side, mut next) = (ROOT | tree as u32, 0, self.roots[tree]);
        while let Some(node) = self.nodes.get(next as usize) {
            (parent, side) = (next, usize::from(is_lower(next)));
            next = node.children[side];
        }
        self.inserted += 1;
        let rank = mix(mix(0, self.inserted), 0) as u16;
        set_at(&mut self.nodes, slot, Node { parent, children: [NONE; 2], rank });
        self.link(parent, side, slot);
        self.len += 1;
        while self.nodes.get(parent as usize).is_some_and(|above| above.rank < rank) {
            self.rotate_up(slot);
            parent = self.node(slot).parent;
        }
    }

    /// Adds a slot in constant time, to a tree that serves as a stack and is never searched.
    pub(crate) fn push(&mut self, tree: usize, slot: u32) {
        let (parent, below) = (ROOT | tree as u32, mem::replace(&mut self.roots[tree], slot));
        set_at(&mut self.nodes, slot, Node { parent, children: [NONE; 2], rank: 0 });
        self.link(slot, 0, below);
        self.len += 1;
    }

    #[inline]
    pub(crate) fn root(&self, tree: usize) -> Option<u32> {
        Some(self.roots[tree]).filter(|&slot| slot != NONE)
    }

    /// Removes any one slot from a tree.
    pub(crate) fn pop(&mut self, tree: usize) -> Option<u32> {
        let slot = self.root(tree)?;
        self.remove(slot);
        Some(slot)
    }

    pub(crate) fn remove(&mut self, slot: u32) {
        let child = loop {
            let children = self.node(slot).children;
            match children {
                [NONE, only] | [only, NONE] => break only,
                [low, high] if self.node(low).rank > self.node(high).rank => {
                    self.rotate_up(low);
                }
                [_, high] => self.rotate_up(high),
            }
        };
        self.replace(slot, child);
        self.len -= 1;
    }

    /// Moves an item to a slot that is in no tree.
    pub(crate) fn relocate(&mut self, from: u32, to: u32) {
        let node = *self.node(from);
        set_at(&mut self.nodes, to, node);
        self.replace(from, to);
        self.link(to, 0, node.children[0]);
        self.link(to, 1, node.children[1]);
    }

    /// The slots of a tree on one side of a position, the nearest first.
    #[inline]
    pub(crate) fn walk(
        &self,
        tree: usize,
        toward: Toward,
        is_lower: impl Fn(u32) -> bool,
    ) -> impl Iterator<Item = u32> {
        let ahead = usize::from(toward == Toward::Higher);
        let (mut first, mut next) = (None, self.roots[tree]);
        while let Some(node) = self.nodes.get(next as usize) {
            let side = usize::from(is_lower(next));
            if side != ahead {
                first = Some(next);
            }
            next = node.children[side];
        }
        // Not `successors`, which would find one more slot than is asked for.
        let mut last = None;
        iter::from_fn(move || {
            last = first.take().or_else(|| self.neighbour(last?, ahead));
            last
        })
    }

    /// The next slot in order, on the side `ahead`.
    fn neighbour(&self, mut slot: u32, ahead: usize) -> Option<u32> {
        let child = |slot: u32, side: usize| {
            Some(self.node(slot).children[side]).filter(|&child| child != NONE)
        };
        if let below @ Some(_) = child(slot, ahead) {
            return iter::successors(below, |&slot| child(slot, 1 - ahead)).last();
        }
        loop {
            let parent = self.node(slot).parent;
            if self.nodes.get(parent as usize)?.children[ahead] != slot {
                return Some(parent);
            }
            slot = parent;
        }
    }

    #[inline]
    fn node(&self, slot: u32) -> &Node {
        &self.nodes[slot as usize]
    }

    /// Which child of its parent a slot is. A root counts as the lower.
    fn side(&self, slot: u32) -> usize {
        let parent = self.nodes.get(self.node(slot).parent as usize);
        usize::from(parent.is_some_and(|parent| parent.children[1] == slot))
    }

    fn link(&mut self, parent: u32, side: usize, child: u32) {
        match self.nodes.get_mut(parent as usize) {
            Some(node) => node.children[side] = child,
            None => self.roots[(parent & !ROOT) as usize] = child,
        }
        if let Some(node) = self.nodes.get_mut(child as usize) {
            node.parent = parent;
        }
    }

    /// Gives the parent of `old` the child `new` instead.
    fn replace(&mut self, old: u32, new: u32) {
        self.link(self.node(old).parent, self.side(old), new);
    }

    /// Swaps the levels of a slot and its parent, and keeps the order.
    fn rotate_up(&mut self, slot: u32) {
        let (parent, side) = (self.node(slot).parent, self.side(slot));
        self.replace(parent, slot);
        self.link(parent, side, self.node(slot).children[1 - side]);
        self.link(slot, 1 - side, parent);
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn walks_match_a_sorted_map_through_inserts_removals_and_moves() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut forest, mut model) = (Forest::default(), BTreeMap::new());
        let mut keys: [Option<(usize, (u64, u32))>; 100] = [None; 100];
        forest.reset(2);
        for number in 0..5000 {
            let (slot, other) = (rng.usize(..100), rng.usize(..100));
            match (keys[slot].take(), keys[other]) {
                (None, _) => {
                    let (tree, key) = *keys[slot].insert((rng.usize(..2), (rng.u64(..9), number)));
                    forest.insert(tree, slot as u32, |other| {
                        keys[other as usize] < Some((tree, key))
                    });
                    model.insert((tree, key), slot as u32);
                }
                (Some(key), None) if other != slot => {
                    keys[other] = Some(key);
                    forest.relocate(slot as u32, other as u32);
                    model.insert(key, other as u32);
                }
                (Some(key), _) => {
                    forest.remove(slot as u32);
                    model.remove(&key);
                }
            }
            let (tree, start) = keys[other].unwrap_or((0, (rng.u64(..9), 0)));
            let is_lower = |slot: u32| keys[slot as usize] < Some((tree, start));
            let lower = model.range((tree, (0, 0))..(tree, start)).rev().map(|item| *item.1);
            let higher = model.range((tree, start)..(tree + 1, (0, 0))).map(|item| *item.1);
            assert!(forest.walk(tree, Toward::Lower, is_lower).eq(lower));
            assert!(forest.walk(tree, Toward::Higher, is_lower).eq(higher));
            assert_eq!(forest.len(), model.len());
        }
    }

    #[test]
    fn keys_that_come_in_order_make_a_shallow_tree() {
        for rising in [false, true] {
            let mut forest = Forest::default();
            forest.reset(1);
            (0..10_000).for_each(|slot| forest.insert(0, slot, |_| rising));
            let parent = |&slot: &u32| Some(forest.nodes.get(slot as usize)?.parent);
            let depths = (0..10_000).map(|slot| iter::successors(Some(slot), parent).count());
            assert!(depths.max() < Some(45));
        }
    }
}
