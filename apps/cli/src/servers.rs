use backchannel_serve::Server;

/// Every server of the suite.
#[rustfmt::skip]
pub fn servers() -> Vec<Server> {
    vec![
        backchannel_ledger_server::server(),
        backchannel_charts_server::server(),
        backchannel_brane_memory::server(),
        backchannel_mind_server::server(),
        backchannel_messages_server::server(),
        backchannel_dwelling_server::server(),
        backchannel_claudio_server::server(None),
        backchannel_desk_server::server(),
    ]
}
