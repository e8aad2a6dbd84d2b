//! The exact model's schedule: every impact in order of time, from a priority queue.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::{event::Event, predictor::Predictor};

#[derive(Debug, Default)]
pub(super) struct Queue {
    /// The bits of a time, which sort as it does, and a place in `events`. That also breaks ties.
    heap: BinaryHeap<Reverse<(u64, usize)>>,
    /// Each with the count of its bodies' impacts when it was predicted. Any later one voids it.
    events: Vec<(Event, u32)>,
    free: Vec<usize>,
}

impl Queue {
    pub(super) fn clear(&mut self) {
        self.heap.clear();
        self.events.clear();
        self.free.clear();
    }

    /// Queues what was `found`, and takes the earliest event that still stands.
    pub(super) fn next(&mut self, found: &mut Vec<Event>, predictor: &Predictor) -> Option<Event> {
        let Self { heap, events, free } = self;
        let count =
            |event: &Event| event.slots().map(|slot| predictor.clock(slot).impacts).sum::<u32>();
        found.sort_unstable_by(Event::order);
        for event in found.drain(..) {
            let place = free.pop().unwrap_or(events.len());
            match events.get_mut(place) {
                Some(entry) => *entry = (event, count(&event)),
                None => events.push((event, count(&event))),
            }
            heap.push(Reverse((event.time.to_bits(), place)));
        }
        while let Some(Reverse((_, place))) = heap.pop() {
            free.push(place);
            let (event, counted) = events[place];
            if count(&event) == counted {
                return Some(event);
            }
        }
        None
    }
}
