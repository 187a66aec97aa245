//! Stops a thread in mid-call, and tells whether a drain then waits for it.
//!
//! A timer's signal interrupts the producer, whose handler sleeps until it is thawed. A drain counts
//! as waiting if it spins through an allowance of processor time, or if it is serial and yields the
//! processor, as parking_lot does before it sleeps. Load on the machine changes neither. A watchdog
//! fails the test on any other kind of wait, such as one for the allocator's lock.
//!
//! A receiver is frozen in the same way, and takes the producer's place in all of this.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};
use std::time::Duration;
use std::{mem, process, ptr, thread};

/// glibc gives each thread an arena. Other allocators may have one lock for all threads, which no
/// program can stay clear of, so there a signal that lands in the allocator waits until it returns.
const HAS_ARENAS: bool = cfg!(all(target_os = "linux", target_env = "gnu"));

/// What counts as waiting.
#[derive(Clone, Copy)]
pub struct Rules {
    pub allowance: Duration,
    /// The threads of a parallel drain yield as they wait for each other.
    pub may_yield: bool,
}

/// The part of a call in which the producer may freeze.
#[derive(Clone, Copy)]
pub enum Aim {
    Nowhere,
    Anywhere,
    /// From the call's first allocation on, which in a send means that the lane grows.
    OnceItAllocates,
}

/// What a thread shares with its own signal handler.
struct Local {
    aim: AtomicU8,
    allocating: AtomicBool,
    /// See [`HAS_ARENAS`].
    deferred: AtomicBool,
    was_frozen: AtomicBool,
}

thread_local! {
    static LOCAL: Local = const {
        Local {
            aim: AtomicU8::new(Aim::Nowhere as u8),
            allocating: AtomicBool::new(false),
            deferred: AtomicBool::new(false),
            was_frozen: AtomicBool::new(false),
        }
    };
    /// False only on the thread of a serial drain.
    static MAY_YIELD: Cell<bool> = const { Cell::new(true) };
}

/// The owner's end and the producer's. Unlike a lock, a socket is safe to use in a signal handler.
static LINE: LazyLock<(UnixStream, UnixStream)> = LazyLock::new(|| UnixStream::pair().unwrap());
/// A drain is running, and the producer has not been thawed.
static DRAINING: AtomicBool = AtomicBool::new(false);
static TRIALS: AtomicU64 = AtomicU64::new(0);

fn tell(mut end: &UnixStream) {
    end.write_all(&[0]).unwrap();
}

fn hear(mut end: &UnixStream) {
    end.read_exact(&mut [0]).unwrap();
}

fn freeze(local: &Local) {
    tell(&LINE.1);
    hear(&LINE.1);
    local.was_frozen.store(true, SeqCst);
}

/// Thaws the producer, if it is frozen under a drain. False if it is not.
fn thaw() -> bool {
    let draining = DRAINING.swap(false, SeqCst);
    if draining {
        tell(&LINE.0);
    }
    draining
}

/// A time of zero stops the timer.
fn set_timer(which: libc::c_int, time: Duration) {
    let timeval = |time: Duration| libc::timeval {
        tv_sec: time.as_secs() as _,
        tv_usec: time.subsec_micros() as _,
    };
    let timer = libc::itimerval { it_interval: timeval(Duration::ZERO), it_value: timeval(time) };
    // SAFETY: the timer is valid, and the old one is not asked for.
    assert_eq!(unsafe { libc::setitimer(which, &timer, ptr::null_mut()) }, 0);
}

fn set_alarm() {
    static ALARMS: AtomicU64 = AtomicU64::new(0);
    let micros = fastrand::Rng::with_seed(ALARMS.fetch_add(1, SeqCst)).u64(30..250);
    set_timer(libc::ITIMER_REAL, Duration::from_micros(micros));
}

extern "C" fn on_allowance_spent(_: libc::c_int) {
    thaw();
}

extern "C" fn on_alarm(_: libc::c_int) {
    LOCAL.with(|local| {
        if local.aim.load(SeqCst) != Aim::Anywhere as u8 {
            set_alarm();
        } else if !HAS_ARENAS && local.allocating.load(SeqCst) {
            local.deferred.store(true, SeqCst);
        } else {
            freeze(local);
        }
    });
}

/// Takes the place of the C library's, and so sees every `thread::yield_now`.
#[unsafe(no_mangle)]
extern "C" fn sched_yield() -> libc::c_int {
    if !MAY_YIELD.get() {
        thaw();
    }
    thread::sleep(Duration::from_micros(1));
    0
}

struct Watched;

#[global_allocator]
static ALLOCATOR: Watched = Watched;

fn watched<T>(call: impl FnOnce() -> T) -> T {
    LOCAL.with(|local| {
        local.allocating.store(true, SeqCst);
        if local.aim.load(SeqCst) == Aim::OnceItAllocates as u8 {
            local.aim.store(Aim::Anywhere as u8, SeqCst);
        }
        let result = call();
        local.allocating.store(false, SeqCst);
        if local.deferred.swap(false, SeqCst) {
            freeze(local);
        }
        result
    })
}

// SAFETY: all calls go to the system's allocator unchanged.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        watched(|| unsafe { System.alloc(layout) })
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        watched(|| unsafe { System.dealloc(pointer, layout) });
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        watched(|| unsafe { System.realloc(pointer, layout, size) })
    }
}

fn mask_alarm(how: libc::c_int) {
    // SAFETY: the set is initialised before it is read.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigemptyset(&mut set);
        libc::sigaddset(&mut set, libc::SIGALRM);
        assert_eq!(libc::pthread_sigmask(how, &set, ptr::null_mut()), 0);
    }
}

/// Call before starting any thread: they inherit the mask that keeps the signal for the producer.
pub fn install() {
    mask_alarm(libc::SIG_BLOCK);
    LazyLock::force(&LINE);
    // Threads must not share arenas, whatever the environment or the number of cores.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: no other thread is running.
    assert_eq!(unsafe { libc::mallopt(libc::M_ARENA_MAX, 64) }, 1);
    // SAFETY: the handlers use only atomics and system calls.
    unsafe {
        libc::signal(libc::SIGALRM, on_alarm as extern "C" fn(_) as libc::sighandler_t);
        libc::signal(libc::SIGVTALRM, on_allowance_spent as extern "C" fn(_) as libc::sighandler_t);
    }
    // A failure on either thread would leave the other waiting.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        process::exit(101);
    }));
    thread::spawn(|| {
        loop {
            let before = TRIALS.load(SeqCst);
            thread::sleep(Duration::from_secs(60));
            assert_ne!(TRIALS.load(SeqCst), before, "a drain is stuck, or no signal found its aim");
        }
    });
}

/// Lets the producer be frozen during `call`.
pub fn aimed<T>(aim: Aim, call: impl FnOnce() -> T) -> T {
    LOCAL.with(|local| local.aim.store(aim as u8, SeqCst));
    let result = call();
    LOCAL.with(|local| local.aim.store(Aim::Nowhere as u8, SeqCst));
    result
}

/// Repeats `produce` on another thread, freezes that `trials` times, and calls `drain` each time.
/// Returns how many of the drains had to wait.
pub fn count_waits(
    trials: usize,
    rules: Rules,
    mut produce: impl FnMut() + Send,
    mut drain: impl FnMut(),
) -> usize {
    MAY_YIELD.set(rules.may_yield);
    thread::scope(|scope| {
        scope.spawn(|| {
            mask_alarm(libc::SIG_UNBLOCK);
            for _ in 0..trials {
                hear(&LINE.1);
                set_alarm();
                while !LOCAL.with(|local| local.was_frozen.swap(false, SeqCst)) {
                    produce();
                }
            }
            mask_alarm(libc::SIG_BLOCK);
        });
        let waited = (0..trials).filter(|_| {
            tell(&LINE.0);
            hear(&LINE.0);
            DRAINING.store(true, SeqCst);
            set_timer(libc::ITIMER_VIRTUAL, rules.allowance);
            drain();
            set_timer(libc::ITIMER_VIRTUAL, Duration::ZERO);
            TRIALS.fetch_add(1, SeqCst);
            !thaw()
        });
        waited.count()
    })
}
