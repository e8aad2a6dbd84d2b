//! The exact model's schedule: every impact in order of time, from a priority queue.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::{Event, Impacts, Stage};
use crate::{SolverError, bodies::Bodies, report::Reactions};

/// An elastic body that is wedged between others would bounce for ever in no time.
const MAX_EXACT_IMPACTS: u32 = 1 << 22;

#[derive(Debug, Default)]
pub(super) struct Queue {
    /// The bits of a time, which sort as it does, and a place in `events`. That also breaks ties.
    heap: BinaryHeap<Reverse<(u64, usize)>>,
    /// Each with the count of its bodies' impacts when it was predicted. Any later one voids it.
    events: Vec<(Event, u32)>,
    free: Vec<usize>,
}

impl Impacts {
    pub(super) fn resolve_in_order(
        &mut self,
        store: &mut Bodies,
        reactions: &mut Reactions,
        stage: Stage,
    ) -> Result<(), SolverError> {
        self.queue.heap.clear();
        self.queue.events.clear();
        self.queue.free.clear();
        while let Some(event) = self.next_in_order() {
            self.seekers.clear();
            self.resolve_event(&event, store, reactions, stage);
            if let Some(slot) =
                event.slots().find(|&slot| self.clocks[slot].impacts > MAX_EXACT_IMPACTS)
            {
                let index = stage.neighbours.order()[slot] as usize;
                return Err(SolverError::TooManyImpacts { index, limit: MAX_EXACT_IMPACTS });
            }
            self.seek(store, stage)?;
        }
        Ok(())
    }

    /// Queues what was last found, and takes the earliest event that still stands.
    fn next_in_order(&mut self) -> Option<Event> {
        let Queue { heap, events, free } = &mut self.queue;
        let count =
            |event: &Event| event.slots().map(|slot| self.clocks[slot].impacts).sum::<u32>();
        for event in self.found.events.drain(..) {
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
