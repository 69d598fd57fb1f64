//! Counting what the pool keeps beside the board, for the whole pool and for each world.
//!
//! Relaxed throughout: no count guards any data.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Default)]
struct Sums {
    amount: AtomicUsize,
    /// How many of its parts have any of that.
    holders: AtomicUsize,
    whole: Option<Account>,
}

/// The sum of its [`Charge`]s and its parts', which any thread may make.
#[derive(Clone, Default)]
pub struct Account(Arc<Sums>);

/// An amount that counts for as long as this lives.
pub struct Charge {
    account: Account,
    amount: usize,
}

impl Account {
    /// An account for one world, whose charges count here too.
    pub fn part(&self) -> Self {
        Self(Arc::new(Sums { whole: Some(self.clone()), ..Sums::default() }))
    }

    pub fn get(&self) -> usize {
        self.0.amount.load(Relaxed)
    }

    /// Whether the whole is over `limit`, and this part is over an equal share of that. So a part
    /// can use what the others leave, and loses no more than that to one which takes too much.
    pub fn exceeds_share(&self, limit: usize) -> bool {
        let whole = self.0.whole.as_ref().unwrap_or(self);
        whole.get() > limit && self.get() > limit / whole.0.holders.load(Relaxed).max(1)
    }

    pub fn charge(&self, amount: usize) -> Charge {
        let before = self.0.amount.fetch_add(amount, Relaxed);
        if let Some(whole) = self.0.whole.as_ref().filter(|_| amount > 0) {
            whole.0.amount.fetch_add(amount, Relaxed);
            whole.0.holders.fetch_add(usize::from(before == 0), Relaxed);
        }
        Charge { account: self.clone(), amount }
    }
}

impl Charge {
    pub fn move_to(&mut self, account: &Account) {
        *self = account.charge(self.amount);
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        let Self { account, amount } = self;
        let before = account.0.amount.fetch_sub(*amount, Relaxed);
        if let Some(whole) = account.0.whole.as_ref().filter(|_| *amount > 0) {
            whole.0.amount.fetch_sub(*amount, Relaxed);
            whole.0.holders.fetch_sub(usize::from(before == *amount), Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_keeps_its_share_whatever_another_takes() {
        let whole = Account::default();
        let [greedy, modest] = [whole.part(), whole.part()];
        let most = greedy.charge(90);
        assert!(!greedy.exceeds_share(100));
        let some = modest.charge(50);
        assert_eq!([&greedy, &modest].map(|part| part.exceeds_share(100)), [true, false]);
        let more = modest.charge(1);
        assert!(modest.exceeds_share(100));
        drop(most);
        assert!(!modest.exceeds_share(100) && modest.exceeds_share(50));
        drop([some, more]);
        assert_eq!(whole.get(), 0);
    }
}
