//! The threads of one document's whole-program analyses. As each document has its own, none waits for another's.

use std::collections::VecDeque;
use std::sync::{Arc, LazyLock};
use std::thread;

use parking_lot::Mutex;

type Task = Box<dyn FnOnce() + Send>;

/// One core is left to typing.
static MAX_THREADS: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, |cores| (cores.get() - 1).clamp(1, 8)));

/// A thread lives only while there is work.
#[derive(Default)]
pub struct Analysts(Arc<Mutex<Queue>>);

#[derive(Default)]
struct Queue {
    tasks: VecDeque<Task>,
    threads: usize,
}

impl Analysts {
    /// The task must not panic.
    pub fn submit(&self, task: impl FnOnce() + Send + 'static) {
        let mut queue = self.0.lock();
        queue.tasks.push_back(Box::new(task));
        if queue.threads < *MAX_THREADS {
            queue.threads += 1;
            let shared = self.0.clone();
            thread::spawn(move || {
                crate::os::lower_thread_priority();
                std::iter::from_fn(|| shared.lock().next_or_leave()).for_each(|task| task());
            });
        }
    }
}

impl Queue {
    fn next_or_leave(&mut self) -> Option<Task> {
        let next = self.tasks.pop_front();
        self.threads -= usize::from(next.is_none());
        next
    }
}
