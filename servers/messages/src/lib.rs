use backchannel_serve::Server;

pub fn server() -> Server {
    Server::new("backchannel-messages", Vec::new())
}
