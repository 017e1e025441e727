//! A running server, and the agent behind each of its calls.

use std::sync::{Arc, Mutex, PoisonError};

use backchannel_hosts::{Caller, Evidence, Host};
use backchannel_schema::{Result, Stamp};
use backchannel_serve::{Call, Cancel, Context};

use crate::agents::{self, Arrival, EXTERNAL, Place};
use crate::bells::Bells;
use crate::delivery::Delivery;
use crate::listening::Interrupt;
use crate::seats::{self, HostKey, Pulse};
use crate::{Brane, Nid};

pub struct Running {
    pub brane: Arc<Brane>,
    host: HostKey,
    life: Mutex<Life>,
    outgoing: Arc<Outgoing>,
}

/// What the replies now on their way out hand over. It is recorded only once they have gone, so that a server killed in
/// between repeats events and loses none.
struct Outgoing {
    brane: Arc<Brane>,
    host: HostKey,
    deliveries: Mutex<Vec<Delivery>>,
}

impl Outgoing {
    fn record(&self) {
        let mut deliveries = self.deliveries.lock().unwrap_or_else(PoisonError::into_inner);
        for delivery in deliveries.drain(..) {
            // Unsynced, and its failure is passed over, since losing it only repeats events.
            let _ = self.brane.store.jot(|tx| {
                // A call can outlast its session, when the host is cleared or closing. Nobody reads that reply.
                if seats::is_on(tx, &self.host, &delivery.reader)? {
                    delivery.record(tx, Stamp::now().0)?;
                }
                Ok(())
            });
        }
    }

    fn take_back(&self, delivery: &Delivery) {
        self.record();
        match self.brane.store.write(|tx| Ok(delivery.take_back(tx)?)) {
            Ok(()) => self.brane.bells.ring([&delivery.reader]),
            Err(error) => eprintln!("the events of a cancelled call still count as handed: {error}"),
        }
    }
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
        let host = HostKey::new(context.host_process());
        let outgoing =
            Arc::new(Outgoing { brane: Arc::clone(&brane), host: host.clone(), deliveries: Mutex::default() });
        Self { brane, outgoing, host, life: Mutex::default() }
    }

    pub fn show_life(&self) -> Result<()> {
        self.pulse(&mut self.life.lock().unwrap_or_else(PoisonError::into_inner).pulse).map(drop)
    }

    fn pulse<'a>(&self, slot: &'a mut Option<Pulse>) -> Result<&'a Pulse> {
        let home = self.brane.home();
        let pulse = slot.take().filter(Pulse::is_visible).map_or_else(|| Pulse::start(home, self.host.clone()), Ok);
        Ok(slot.insert(pulse?))
    }

    pub fn stop(&self) {
        self.life.lock().unwrap_or_else(PoisonError::into_inner).pulse = None;
    }

    pub fn agent(&self, call: &Call) -> Result<Agent> {
        self.agent_with(call, None)
    }

    /// `token` is from the first prompt of a spawned agent.
    pub fn agent_with(&self, call: &Call, token: Option<&str>) -> Result<Agent> {
        // A host's next call can arrive before we hear that the last reply went.
        self.outgoing.record();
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
        self.outgoing.deliveries.lock().unwrap_or_else(PoisonError::into_inner).push(delivery.clone());
        let (sent, discarded, delivery) = (Arc::clone(&self.outgoing), Arc::clone(&self.outgoing), delivery.clone());
        call.after_reply(move || sent.record());
        call.if_discarded(move || discarded.take_back(&delivery));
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
