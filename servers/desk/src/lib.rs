use backchannel_serve::Server;

pub fn server() -> Server {
    Server::new("backchannel-desk", Vec::new())
}
