//! A thread that runs long tasks round-robin, one step at a time.

use std::collections::VecDeque;
use std::sync::mpsc;
use std::{io, thread};

use futures_channel::oneshot;
use ig_privacy_traits::DetectorError;

/// Takes one step, and says whether it wants another.
type Task = Box<dyn FnMut() -> bool + Send>;

/// The thread ends when the last clone is dropped.
#[derive(Clone)]
pub(super) struct Worker(mpsc::Sender<Task>);

impl Worker {
    pub(super) fn start() -> io::Result<Self> {
        let (sender, arrivals) = mpsc::channel();
        thread::Builder::new()
            .name("ig-privacy-ner".into())
            .spawn(move || take_turns(&arrivals))?;
        Ok(Self(sender))
    }

    /// Calls `step` until it gives an outcome, or until this future is dropped.
    pub(super) async fn repeat<T: Send + 'static>(
        &self,
        mut step: impl FnMut() -> Option<T> + Send + 'static,
    ) -> Result<T, DetectorError> {
        let (reply, outcome) = oneshot::channel();
        let mut reply = Some(reply);
        let task = move || {
            if let Some(waiting) = reply.take().filter(|reply| !reply.is_canceled()) {
                match step() {
                    Some(outcome) => drop(waiting.send(outcome)),
                    None => reply = Some(waiting),
                }
            }
            reply.is_some()
        };
        // If the thread is gone, the task is dropped with its `reply`, and the wait fails.
        drop(self.0.send(Box::new(task)));
        outcome.await.map_err(|_| DetectorError::new("the NER model's thread has stopped"))
    }
}

fn take_turns(arrivals: &mpsc::Receiver<Task>) {
    let mut queue = VecDeque::new();
    while let Some(mut task) = queue.pop_front().or_else(|| arrivals.recv().ok()) {
        let wants_more = task();
        queue.extend(arrivals.try_iter().chain(wants_more.then_some(task)));
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn an_endless_task_lets_others_finish_and_stops_when_dropped() {
        let worker = Worker::start().unwrap();
        let (stepped, steps) = mpsc::channel();
        let mut endless = Box::pin(worker.repeat(move || stepped.send(()).err()));
        assert!(endless.as_mut().now_or_never().is_none());
        steps.recv().unwrap();
        assert_eq!(pollster::block_on(worker.repeat(|| Some(7))).unwrap(), 7);

        drop(endless);
        // A task of two steps cannot finish before the other has had its turn.
        let mut outcomes = [None, Some(())].into_iter();
        pollster::block_on(worker.repeat(move || outcomes.next().flatten())).unwrap();
        steps.try_iter().for_each(drop);
        assert_eq!(steps.try_recv(), Err(mpsc::TryRecvError::Disconnected));
    }

    #[test]
    fn a_panic_is_an_error_and_never_an_empty_result() {
        let worker = Worker::start().unwrap();
        let error =
            pollster::block_on(worker.repeat::<()>(|| panic!("a broken model"))).unwrap_err();
        assert_eq!(error.to_string(), "the NER model's thread has stopped");
    }
}
