//! The ledger: what an agent says beside its reply, one append-only row at a time.
