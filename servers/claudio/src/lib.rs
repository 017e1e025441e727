use backchannel_serve::Server;

pub fn server(_: Option<()>) -> Server {
    Server::new("backchannel-claudio", Vec::new())
}
