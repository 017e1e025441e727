pub fn server() -> backchannel_serve::Server {
    backchannel_brane_server::tools::server()
}
