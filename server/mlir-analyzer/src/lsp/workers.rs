//! The two threads that run the documents' jobs for MLIR. One never takes a slow job, so typing is never held up by one.

use std::sync::Arc;
use std::thread;

use crossbeam_channel::{Receiver, Sender, never, select_biased, unbounded};

use crate::child::Children;

type Task = Box<dyn FnOnce(&Children) + Send>;

#[derive(Clone, Copy)]
pub enum Urgency {
    /// Follows a keystroke.
    Typing,
    /// One of many short jobs, as when a file opens.
    Bulk,
    Slow,
}

#[derive(Clone)]
pub struct Workers([Sender<Task>; 3], Arc<Children>);

pub const COUNT: usize = 2;

impl Workers {
    pub fn start(children: &Arc<Children>) -> Self {
        let [typing, bulk, slow] = [(); 3].map(|()| unbounded());
        let lanes: [_; COUNT] = [never(), slow.1];
        for slow in lanes {
            let (typing, bulk, children) = (typing.1.clone(), bulk.1.clone(), children.clone());
            thread::spawn(move || work(&typing, &bulk, &slow, &children));
        }
        Self([typing.0, bulk.0, slow.0], children.clone())
    }

    pub fn children(&self) -> Arc<Children> {
        self.1.clone()
    }

    pub fn submit(&self, urgency: Urgency, task: impl FnOnce(&Children) + Send + 'static) {
        _ = self.0[urgency as usize].send(Box::new(task));
    }
}

fn work(typing: &Receiver<Task>, bulk: &Receiver<Task>, slow: &Receiver<Task>, children: &Children) {
    while let Ok(task) =
        select_biased! { recv(typing) -> task => task, recv(bulk) -> task => task, recv(slow) -> task => task }
    {
        task(children);
    }
}
