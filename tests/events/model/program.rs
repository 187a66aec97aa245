//! The owner's calls, and choosing them.

use tickbus::events::EntityId;
use tickbus::{Address, DeadReason, Key, Report, Topic};

use super::dice::Dice;
use super::post::{Kind, Note, Post, TOPICS, random_address, random_key};
use super::retime::{Shift, Which};
use super::rule::{Request, Rule, Scope};
use super::world::Edit;

/// How much of a drain's local mail is compared, which is what a receiver has room for.
pub const MAX_HEARD: usize = 64;

#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub slots: u32,
    pub max_rounds: u32,
    pub max_catch_up: u32,
    pub max_queued: usize,
    pub max_timers: usize,
    pub max_requests: usize,
    pub max_mail: usize,
    pub max_dead_letters: usize,
    pub exact_timing: bool,
    /// The capacity, for the buses that are traced.
    pub trace: usize,
    /// One rule in so many gets the whole world.
    pub barriers: usize,
}

#[derive(Clone, Debug)]
pub enum Call {
    Add(Rule),
    /// Removes the rule with this number.
    Off(usize),
    Bubble(Kind),
    Edit(Edit),
    /// An id is that of the last timer that the owner or a whole-world handler set.
    Ask(Request<()>),
    Burst(Vec<Post>),
    TakeTimers(Which<()>),
    /// A producer sends these, and the owner takes them in.
    TakeIn(Vec<Post>),
    /// Drops the messages of this type from the queue and the inbox.
    Drop(Kind),
    KeepLast(Topic, bool),
    /// Whether the inbox is to get the news.
    Subscribe(bool),
    SetBudget(Option<usize>),
    Drain {
        millis: u64,
        from_producer: Vec<Post>,
    },
    /// Takes the dead letters and the inbox's mail.
    Collect,
    Save,
    Restore,
    /// Writes a file and loads it again, which must change nothing.
    Reload,
}

/// All that a call lets the owner see.
#[derive(Debug, Default, PartialEq)]
pub struct View {
    pub answer: bool,
    pub report: Report,
    pub units: Vec<(EntityId, bool, Option<EntityId>, u64)>,
    pub timers: Vec<Listed>,
    pub taken: Vec<Note>,
    pub queued: Vec<(Address, Note)>,
    pub last: [Option<Note>; 2],
    /// `None` if nothing local listens.
    pub heard: Option<Vec<(Address, Note)>>,
    pub mail: Vec<(Address, Note)>,
    pub dead: Vec<(Address, Note, DeadReason)>,
}

/// A pending timer.
#[derive(Debug, PartialEq)]
pub struct Listed {
    pub to: Address,
    pub note: Note,
    pub due: u64,
    pub times: Option<u32>,
    pub key: Option<Key>,
    pub owner: Option<Address>,
}

impl Setup {
    pub fn random(dice: &mut Dice<'_>) -> Self {
        Self {
            slots: dice.pick(&[8, 2, 3, 40]),
            max_rounds: dice.pick(&[8, 8, 1, 2]),
            max_catch_up: dice.pick(&[4, 1]),
            max_queued: dice.pick(&[150, 150, 20, 4]),
            max_timers: dice.pick(&[50, 50, 6]),
            max_requests: dice.pick(&[1000, 1000, 12, 2]),
            max_mail: dice.pick(&[100, 2]),
            max_dead_letters: dice.pick(&[200, 200, 3, 0]),
            exact_timing: dice.one_in(4),
            trace: dice.pick(&[20_000, 20_000, 30, 3]),
            barriers: dice.pick(&[3, 2, 6, 200]),
        }
    }
}

impl Call {
    pub fn changes_code(&self) -> bool {
        matches!(self, Self::Add(_) | Self::Off(_) | Self::Bubble(_))
    }

    /// `rules` is how many have been added, and `known` has the entities that it may name.
    pub fn random(dice: &mut Dice<'_>, setup: Setup, rules: usize, known: &[EntityId]) -> Self {
        let post = |dice: &mut Dice<'_>| {
            let life = dice.pick(&[1, 2, 3, 0]);
            Post::random(dice, known, life)
        };
        // A program starts with some rules, or most of its mail would be dead.
        match if rules < 5 { 0 } else { dice.below(52) } {
            0..=1 => Self::Add(Rule {
                number: rules,
                kind: dice.pick(Kind::ALL),
                scope: match dice.one_in(setup.barriers) {
                    true => dice.pick(&[Scope::World, Scope::WorldToRead]),
                    false => dice.pick(&[Scope::Unit, Scope::Unit, Scope::Mage]),
                },
                priority: dice.one_in(3).then(|| dice.pick(&[0, 0, 5, i32::MIN, i32::MAX])),
            }),
            2 => Self::Off(dice.below(rules)),
            3 => Self::Bubble(dice.pick(Kind::ALL)),
            4..=8 => Self::Edit(Edit::random(dice, known)),
            9..=15 => Self::Ask(Request::Post(post(dice))),
            16 => Self::Ask(Request::Cancel(())),
            17 => Self::Ask(Request::CancelKey(random_address(dice, known), random_key(dice))),
            18 => Self::Ask(Request::CancelOwned(random_address(dice, known))),
            19..=22 => {
                // A few letters go round the entities, so that a long run costs few bytes.
                let posts: Vec<_> = (0..=dice.below(3)).map(|_| post(dice)).collect();
                let (count, run) = (dice.pick(&[6, 20, 70]), dice.pick(&[1, 7]));
                let nth = |n: usize| Post {
                    to: known[n * 7 % known.len()].into(),
                    ..posts[n / run % posts.len()]
                };
                Self::Burst((0..count).map(nth).collect())
            }
            23 => Self::SetBudget(dice.pick(&[None, None, Some(1), Some(7), Some(40)])),
            24..=25 => Self::Collect,
            26 => Self::Save,
            27 => Self::Restore,
            28 => Self::Reload,
            29..=31 => Self::Ask(Request::Retime(
                Which::random(dice, known, Some(())),
                Shift::random(dice),
            )),
            32 => Self::TakeTimers(Which::random(dice, known, Some(()))),
            33 if dice.one_in(2) => Self::Drop(dice.pick(Kind::ALL)),
            33 => Self::TakeIn(vec![post(dice), post(dice)]),
            34..=35 => Self::KeepLast(dice.pick(&TOPICS), !dice.one_in(4)),
            36..=37 => Self::Subscribe(dice.one_in(2)),
            _ => Self::Drain {
                millis: dice.pick(&[50, 0, 100, 350]),
                from_producer: (0..dice.pick(&[0, 0, 3])).map(|_| post(dice)).collect(),
            },
        }
    }
}
