//! The live heap by stack, during a replay.

use foldhash::HashMap;

use crate::model::StackId;

/// A stack that allocates, by its index in [`Heap::accounts`].
#[derive(Clone, Copy, Debug)]
pub struct AccountId(usize);

/// What one stack has done so far.
#[derive(Debug, Default)]
pub struct Account {
    pub stack: StackId,
    pub allocations: i64,
    pub allocated: i64,
    pub temporary: i64,
    pub live: i64,
    /// A mark's number and this stack's live bytes at that mark, saved when they first change after it.
    saved: (u64, i64),
}

/// The heap now, and at the *mark*: the moment at which it was largest since the last [`Heap::take_mark`].
///
/// A growing heap sets a new high with each allocation, so moving the mark copies nothing. It only changes the
/// mark's number, and each account saves its own bytes when it next changes.
#[derive(Debug, Default)]
pub struct Heap {
    pub accounts: Vec<Account>,
    ids: HashMap<StackId, AccountId>,
    live: i64,
    /// All the bytes allocated so far, and up to the mark.
    allocated: i64,
    pub allocated_at_mark: i64,
    mark: u64,
    /// The heap's size at the mark; `None` if no mark has been set since the last was taken.
    high: Option<i64>,
}

impl Heap {
    pub fn account(&mut self, stack: StackId) -> AccountId {
        *self.ids.entry(stack).or_insert_with(|| {
            self.accounts.push(Account { stack, ..Account::default() });
            AccountId(self.accounts.len() - 1)
        })
    }

    /// Returns `None` if a sum overflows.
    #[inline]
    pub fn allocate(&mut self, id: AccountId, size: i64) -> Option<()> {
        self.live = self.live.checked_add(size)?;
        self.allocated = self.allocated.checked_add(size)?;
        let account = self.about_to_change(id);
        account.allocated += size;
        account.allocations += 1;
        account.live += size;
        Some(())
    }

    /// Frees a block that this account has allocated.
    #[inline]
    pub fn free(&mut self, id: AccountId, size: i64, is_temporary: bool) {
        self.live -= size;
        let account = self.about_to_change(id);
        account.live -= size;
        account.temporary += i64::from(is_temporary);
    }

    /// Moves the mark to now if the heap is higher than there, and says whether it did.
    #[inline]
    pub fn observe(&mut self) -> bool {
        let is_higher = self.high < Some(self.live);
        if is_higher {
            self.high = Some(self.live);
            self.allocated_at_mark = self.allocated;
            self.mark += 1;
        }
        is_higher
    }

    /// The live bytes at the mark, or now if there is none: in all, and for each stack that has any.
    pub fn take_mark(&mut self) -> (i64, Vec<(StackId, i64)>) {
        self.observe();
        let at_mark = |it: &Account| (it.stack, if it.saved.0 == self.mark { it.saved.1 } else { it.live });
        let stacks = self.accounts.iter().map(at_mark).filter(|&(_, bytes)| bytes > 0).collect();
        (self.high.take().unwrap_or(0), stacks)
    }

    #[inline]
    fn about_to_change(&mut self, AccountId(at): AccountId) -> &mut Account {
        let account = &mut self.accounts[at];
        if account.saved.0 != self.mark {
            account.saved = (self.mark, account.live);
        }
        account
    }
}
