use std::cell::{OnceCell, RefCell};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use backchannel_hosts::{Caller, Client, Process};
use backchannel_schema::databases::LEDGER;
use backchannel_schema::{Config, Home, Result, Stamp, Store};
use rusqlite::Connection;

/// What lasts as long as the server.
pub struct Context {
    pub home: Home,
    /// `backchannel.sqlite3`: configuration, turns, entries and messages.
    pub ledger: Store,
    host: OnceLock<Option<Process>>,
}

impl Context {
    pub fn new(home: Home) -> Self {
        Self { ledger: Store::new(&home, &LEDGER), home, host: OnceLock::new() }
    }

    /// The configuration as it is now. Not for use inside a transaction of [`Context::ledger`].
    pub fn load_config(&self) -> Config {
        Config::load(&self.ledger)
    }

    pub fn host_process(&self) -> Option<Process> {
        *self.host.get_or_init(Process::host)
    }
}

/// One call of a tool. What a tool doesn't ask for is never looked up.
pub struct Call<'a> {
    context: &'a Context,
    client: Client,
    config: OnceCell<Config>,
    sequel: RefCell<Sequel>,
    pub now: Stamp,
    pub cancel: Cancel,
}

impl<'a> Call<'a> {
    pub fn new(context: &'a Context, client: Client, cancel: Cancel) -> Self {
        Self { context, client, config: OnceCell::new(), sequel: RefCell::default(), now: Stamp::now(), cancel }
    }

    /// The configuration as the call began. Ask before opening a transaction of the ledger, not inside one.
    pub fn config(&self) -> &Config {
        self.config.get_or_init(|| self.context.load_config())
    }

    /// Who is calling, as far as can be told if the ledger is missing or damaged. Not for use inside its transaction.
    pub fn caller(&self) -> Result<Caller> {
        match self.context.ledger.peek(|ledger| self.caller_in(ledger)) {
            Ok(Some(caller)) => Ok(caller),
            _ => Caller::resolve(&self.client, self.context.host_process(), None),
        }
    }

    /// Who is calling, from inside a transaction of the ledger.
    pub fn caller_in(&self, ledger: &Connection) -> Result<Caller> {
        Caller::resolve(&self.client, self.context.host_process(), Some(ledger))
    }

    /// Runs `duty` once the reply has been written out. It must be brief.
    pub fn after_reply(&self, duty: impl FnOnce() + Send + 'static) {
        self.sequel.borrow_mut().sent = Some(Box::new(duty));
    }

    /// Runs `duty` if the host cancels the call and so never shows the reply, which may have been written by then.
    pub fn if_discarded(&self, duty: impl FnOnce() + Send + 'static) {
        self.sequel.borrow_mut().discarded = Some(Box::new(duty));
    }

    pub(crate) fn into_sequel(self) -> Sequel {
        self.sequel.into_inner()
    }
}

#[derive(Default)]
pub(crate) struct Sequel {
    pub sent: Option<Box<dyn FnOnce() + Send>>,
    pub discarded: Option<Box<dyn FnOnce() + Send>>,
}

impl std::ops::Deref for Call<'_> {
    type Target = Context;

    fn deref(&self) -> &Context {
        self.context
    }
}

/// Tells a waiting tool that its answer is no longer wanted: the host cancelled the call, or is going.
#[derive(Clone, Default)]
pub struct Cancel(Arc<Mutex<Cancellation>>);

#[derive(Default)]
struct Cancellation {
    happened: bool,
    wakers: Vec<Box<dyn FnOnce() + Send>>,
}

impl Cancel {
    pub fn is_cancelled(&self) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).happened
    }

    /// Runs `wake` when the call is cancelled, or now if it has been.
    pub fn on_cancel(&self, wake: impl FnOnce() + Send + 'static) {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if state.happened {
            drop(state);
            wake();
        } else {
            state.wakers.push(Box::new(wake));
        }
    }

    pub fn cancel(&self) {
        let cancelled = Cancellation { happened: true, wakers: Vec::new() };
        let before = std::mem::replace(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner), cancelled);
        before.wakers.into_iter().for_each(|wake| wake());
    }
}
