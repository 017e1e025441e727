//! Binding the port, and putting the routes behind the guard.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::serve::ListenerExt;
use axum::{middleware, routing};
use backchannel_schema::Home;

use crate::access::Access;
use crate::console::Console;
use crate::{assets, desk, guard, layout, live, pages};

#[derive(clap::Args)]
pub struct Args {
    /// The port on 127.0.0.1; by default, any that is free
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
    /// Open the console in your browser
    #[arg(long)]
    open: bool,
    /// Open it when you press Enter
    #[arg(long, conflicts_with = "open")]
    offer: bool,
}

pub fn run(args: Args) -> Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, args.port))
        .with_context(|| format!("--port: cannot listen on {}; choose another, or leave it out", args.port))?;
    listener.set_nonblocking(true)?;
    let access = Access::new(listener.local_addr()?.port(), !backchannel_hosts::in_agent_shell());
    let console = Arc::new(Console::new(Home::from_env(), access));
    live::watch(&console)?;

    println!("{}", console.access.link());
    eprintln!(
        "{}",
        match console.access.is_person {
            true => "Whoever has this link speaks as you, so keep it from your agents. Ctrl-C stops the console.",
            false => guard::WATCHING_ONLY,
        }
    );
    if args.open {
        open_browser(&console.access);
    } else if args.offer {
        offer_browser(console.clone());
    }

    let routes = pages::routes()
        .merge(desk::routes())
        .route("/assets/{*name}", routing::get(assets::serve))
        .route("/changes", routing::get(live::changes))
        .fallback(layout::no_such_page)
        .layer(middleware::from_fn_with_state(console.clone(), guard::guard))
        .with_state(console);
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let listener = tokio::net::TcpListener::from_std(listener)?.tap_io(|stream| drop(stream.set_nodelay(true)));
        Ok(axum::serve(listener, routes).await?)
    })
}

fn open_browser(access: &Access) {
    if let Err(error) = open::that_detached(access.single_use_link()) {
        eprintln!("No browser could be opened ({error}); use the link above.");
    }
}

/// On a thread of its own, so that the link works whether or not the person ever answers.
fn offer_browser(console: Arc<Console>) {
    eprintln!("Press Enter to open it in your browser.");
    std::thread::spawn(move || {
        for _ in std::io::stdin().lines().map_while(Result::ok).filter(|line| line.trim().is_empty()) {
            open_browser(&console.access);
        }
    });
}
