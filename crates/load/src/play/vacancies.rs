use std::cell::Cell;

use tokio::sync::Semaphore;

/// Counts the seats that seekers have left. Two who began to seek together may end up in different
/// matches, so any two who finish make room for the next match.
pub struct Vacancies {
    seats: Semaphore,
    /// How many of the next seats are not to be filled again, because the number of matches falls.
    withdrawn: Cell<usize>,
}

impl Default for Vacancies {
    fn default() -> Self {
        Self { seats: Semaphore::new(0), withdrawn: Cell::new(0) }
    }
}

impl Vacancies {
    /// Returns how many of these seats stay empty.
    pub fn add(&self, seats: usize) -> usize {
        let withdrawn = seats.min(self.withdrawn.get());
        self.withdrawn.update(|count| count - withdrawn);
        self.seats.add_permits(seats - withdrawn);
        withdrawn
    }

    /// Waits for two seats. If `closing` comes first, the next two are withdrawn instead.
    pub async fn take_two(&self, closing: impl Future) {
        tokio::select! {
            biased;
            Ok(seats) = self.seats.acquire_many(2) => return seats.forget(),
            _ = closing => {}
        }
        self.withdrawn.update(|count| count + 2 - self.seats.forget_permits(2));
    }
}
