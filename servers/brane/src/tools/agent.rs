//! A running server, and the agent behind each of its calls.

use std::sync::{Arc, Mutex, PoisonError};

use backchannel_hosts::{Caller, Evidence, Host};
use backchannel_schema::{Error, Result, Stamp};
use backchannel_serve::{Call, Cancel, Context};

use crate::agents::{self, Arrival, EXTERNAL, Place};
use crate::bells::Bells;
use crate::delivery::Delivery;
use crate::listening::Interrupt;
use crate::seats::{HostKey, Pulse};
use crate::{Brane, Nid};

pub struct Running {
    pub brane: Arc<Brane>,
    host: HostKey,
    life: Mutex<Life>,
}

#[derive(Default)]
struct Life {
    pulse: Option<Pulse>,
    /// The narrative of a client that has shown no session.
    sessionless: Option<Nid>,
}

pub struct Agent {
    pub nid: Nid,
    pub caller: Caller,
}

impl Agent {
    pub fn is_subagent(&self) -> bool {
        self.caller.actor.agent_id.is_some()
    }
}

impl Running {
    pub fn new(context: &Context) -> Self {
        let brane = Arc::new(Brane::new(&context.home));
        Self { brane, host: HostKey::new(context.host_process()), life: Mutex::default() }
    }

    pub fn show_life(&self) -> Result<()> {
        self.pulse(&mut self.life.lock().unwrap_or_else(PoisonError::into_inner).pulse).map(drop)
    }

    fn pulse<'a>(&self, slot: &'a mut Option<Pulse>) -> Result<&'a Pulse> {
        let home = self.brane.home();
        let pulse = slot.take().filter(Pulse::is_visible).map_or_else(|| Pulse::start(home, self.host.clone()), Ok);
        Ok(slot.insert(pulse.map_err(|error| Error::file(home.join("run"), error))?))
    }

    pub fn stop(&self) {
        self.life.lock().unwrap_or_else(PoisonError::into_inner).pulse = None;
    }

    pub fn agent(&self, call: &Call) -> Result<Agent> {
        self.agent_with(call, None)
    }

    /// `token` is from the first prompt of a spawned agent.
    pub fn agent_with(&self, call: &Call, token: Option<&str>) -> Result<Agent> {
        let caller = call.caller()?;
        let Life { pulse, sessionless } = &mut *self.life.lock().unwrap_or_else(PoisonError::into_inner);
        let session = (caller.evidence != Evidence::Missing).then(|| caller.session());
        let arrival = Arrival {
            agent_type: caller.known_host().map_or(EXTERNAL, Host::as_str),
            session,
            sitter: self.pulse(pulse)?.sitter(),
            sessionless: sessionless.as_ref(),
            token,
            place: &|| Place::new(&caller.project, std::env::current_dir().ok().as_deref(), call.config()),
        };
        let nid = agents::arrive(&self.brane, &arrival, call.now.0)?;
        *sessionless = session.is_none().then(|| nid.clone());
        Ok(Agent { nid, caller })
    }

    /// Records what the reply to `call` hands over. If the call is cancelled, even after that reply, it is taken back.
    pub fn deliver(&self, call: &Call, delivery: &Delivery) {
        if delivery.is_empty() || call.cancel.is_cancelled() {
            return;
        }
        // Unsynced, since losing it only repeats events. That is also better than failing a call that may have posted.
        if self.brane.store.jot(|tx| Ok(delivery.record(tx, Stamp::now().0)?)).is_ok() {
            let (brane, delivery) = (Arc::clone(&self.brane), delivery.clone());
            call.if_discarded(move || match brane.store.write(|tx| Ok(delivery.take_back(tx)?)) {
                Ok(()) => brane.bells.ring([&delivery.reader]),
                Err(error) => eprintln!("the events of a cancelled call still count as handed: {error}"),
            });
        }
    }
}

impl Interrupt for Cancel {
    fn is_cancelled(&self) -> bool {
        Cancel::is_cancelled(self)
    }

    fn wake(&self, bells: &Bells, reader: &Nid) {
        let (bells, reader) = (bells.clone(), reader.clone());
        self.on_cancel(move || bells.ring([&reader]));
    }
}
