//! The ways to set up a bus's threads, none of which may change a result.

use std::sync::Arc;

use tickbus::rayon::ThreadPoolBuilder;
use tickbus::{Builder, Bus, Dispatch, JobSystem, Pool};

pub struct Threads(Dispatch, Pool);

impl Threads {
    pub fn named(name: &str) -> Self {
        match name {
            "serial" => Self(Dispatch::Serial, Pool::Own),
            "auto" => Self(Dispatch::Auto, Pool::Own),
            "parallel" => Self(Dispatch::Parallel, Pool::Own),
            "global" => Self(Dispatch::Parallel, Pool::Global),
            "jobs" => Self(Dispatch::Parallel, Pool::Jobs(Arc::new(Inline))),
            "custom" => {
                // Without threads, the only pool that can be built is this thread alone.
                let alone = || ThreadPoolBuilder::new().num_threads(1).use_current_thread().build();
                let pool = ThreadPoolBuilder::new().num_threads(2).build().or_else(|_| alone());
                Self(Dispatch::Parallel, pool.unwrap().into())
            }
            _ => panic!("expected serial, auto, parallel, global, jobs or custom, not `{name}`"),
        }
    }

    pub fn builder<M: Send + Sync + 'static, L>(&self) -> Builder<M, L> {
        Bus::builder().dispatch(self.0).pool(self.1.clone())
    }
}

/// Claims to have helpers, and does all the work itself.
struct Inline;

impl JobSystem for Inline {
    fn threads(&self) -> usize {
        3
    }

    fn run(&self, _: usize, work: &(dyn Fn() + Sync)) {
        work();
    }
}
