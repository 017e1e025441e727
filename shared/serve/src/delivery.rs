//! What becomes of a reply after its tool has returned: it is written out, or the host turns out not to want it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rmcp::RoleServer;
use rmcp::model::{ClientNotification, JsonRpcMessage, RequestId};
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::io::AsyncRead;
use tokio::sync::watch;

use crate::call::Sequel;
use crate::incoming::Incoming;

/// A host gives up on a call just before its answer arrives, or not at all, so few need remembering.
const REMEMBERED: usize = 16;

#[derive(Clone, Default)]
pub struct Sequels(Arc<Mutex<VecDeque<(RequestId, Sequel)>>>);

impl Sequels {
    pub fn expect(&self, id: RequestId, sequel: Sequel) {
        if sequel.sent.is_some() || sequel.discarded.is_some() {
            let mut sequels = self.lock();
            sequels.truncate(REMEMBERED);
            sequels.push_front((id, sequel));
        }
    }

    fn sent(&self, id: &RequestId) {
        let duty = self.lock().iter_mut().find(|(known, _)| known == id).and_then(|(_, sequel)| sequel.sent.take());
        duty.into_iter().for_each(|duty| duty());
    }

    fn discarded(&self, id: &RequestId) {
        let sequel = self.lock().iter_mut().find(|(known, _)| known == id).map(|(_, sequel)| std::mem::take(sequel));
        sequel.and_then(|sequel| sequel.discarded).into_iter().for_each(|duty| duty());
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<(RequestId, Sequel)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A transport that runs [`Sequels`], and says at once when input ends. rmcp would let waiting calls go on for a while.
pub struct Watched<R, T> {
    pub incoming: Incoming<R>,
    /// Used only to send.
    pub inner: T,
    pub sequels: Sequels,
    pub leaving: watch::Sender<bool>,
}

impl<R: AsyncRead + Unpin + Send, T: Transport<RoleServer>> Transport<RoleServer> for Watched<R, T> {
    type Error = T::Error;

    fn send(
        &mut self,
        item: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        let id = if let JsonRpcMessage::Response(response) = &item { Some(response.id.clone()) } else { None };
        let (sending, sequels) = (self.inner.send(item), self.sequels.clone());
        async move {
            sending.await?;
            id.iter().for_each(|id| sequels.sent(id));
            Ok(())
        }
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        let message = self.incoming.next().await;
        match &message {
            None => drop(self.leaving.send_replace(true)),
            Some(JsonRpcMessage::Notification(notice)) => {
                if let ClientNotification::CancelledNotification(cancelled) = &notice.notification {
                    cancelled.params.request_id.iter().for_each(|id| self.sequels.discarded(id));
                }
            }
            Some(_) => {}
        }
        message
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.inner.close()
    }
}
