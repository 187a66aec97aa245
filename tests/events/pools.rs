//! The pools that the tests run on.

use std::sync::Arc;

use tickbus::rayon::ThreadPoolBuilder;
use tickbus::{JobSystem, Pool};

pub fn rayon_pool(threads: usize) -> Pool {
    ThreadPoolBuilder::new().num_threads(threads).build().unwrap().into()
}

/// Claims so many helpers, but runs every shard on the caller's thread. So a round is always shared,
/// however busy the machine, and one thread's count of allocations has them all.
pub fn one_thread_pool(helpers: usize) -> Pool {
    struct OneThread(usize);

    impl JobSystem for OneThread {
        fn threads(&self) -> usize {
            self.0
        }

        fn run(&self, _: usize, work: &(dyn Fn() + Sync)) {
            work();
        }
    }

    Pool::Jobs(Arc::new(OneThread(helpers)))
}
