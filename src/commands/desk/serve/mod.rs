//! `serve`.

mod demo;

use std::io::{self, IsTerminal};
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use desk::Desk;
use server::{Options, Server, Token};

use crate::global::Global;
use crate::output;

const TOKEN_VARIABLE: &str = "THREATSIFT_TOKEN";
const STRONG_TOKEN_CHARS: usize = 16;

#[derive(clap::Args)]
#[command(
    after_help = "Every request but /health needs the token: THREATSIFT_TOKEN, or else the file `token` in \
the desk's folder, which the first start creates."
)]
pub struct Serve {
    /// Where to listen: ADDRESS:PORT, or a port on loopback; port 0 takes a free one
    #[arg(long, value_name = "ADDRESS", default_value_t = Options::default().listen, value_parser = socket)]
    listen: SocketAddr,
    /// A further name that clients may use, such as that of a reverse proxy
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = host)]
    host: Vec<String>,
    /// Serve a temporary desk, filled offline with made-up news and assets
    #[arg(long)]
    demo: bool,
    /// Leave collecting and alerts to `threatsift collect`
    #[arg(long)]
    no_collect: bool,
    /// How long a client may take over its headers, and again over its body
    #[arg(long, value_name = "SECONDS", default_value_t = Options::default().timeout.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
    /// A model folder to use in place of the desk's URL model (--model names the filter)
    #[arg(long, value_name = "DIR")]
    url_model: Option<PathBuf>,
}

impl Serve {
    pub fn run(self, global: &Global) -> Result<ExitCode> {
        let temporary =
            self.demo.then(|| tempfile::tempdir().context("no folder for the demo")).transpose()?;
        let home = temporary.as_ref().map(|folder| folder.path().join("demo")).or(global.home.clone());
        let desk =
            Desk::create(home.as_deref())?.with_filter(global.model.clone()).with_url_model(self.url_model);
        if self.demo {
            demo::fill(&desk)?;
        }
        let (token, where_it_is) = token(&desk)?;
        let options = Options {
            listen: self.listen,
            hosts: self.host,
            timeout: Duration::from_secs(self.timeout),
            collects: !self.no_collect,
            log: |line| output::message(line),
        };
        let folder = desk.home().display().to_string();
        let server = Server::bind(desk, token, options)?;
        output::message(format_args!("Listening on http://{}\nThe desk is in {folder}", server.address()));
        output::message(where_it_is);
        if !server.address().ip().is_loopback() {
            output::message("warning: the token crosses the network in the clear, unless a proxy adds TLS");
        }
        server.run();
        Ok(ExitCode::SUCCESS)
    }
}

/// The token, and what to tell the operator of it. The token itself is shown to a person, never to a log.
fn token(desk: &Desk) -> Result<(Token, String)> {
    if let Some(given) = std::env::var_os(TOKEN_VARIABLE).filter(|given| !given.is_empty()) {
        let token = Token::new(&given.to_string_lossy()).context(TOKEN_VARIABLE)?;
        let is_weak = token.reveal().len() < STRONG_TOKEN_CHARS;
        let warning = if is_weak { "\nwarning: so short a token is easy to guess" } else { "" };
        return Ok((token, format!("Sign in with the token in {TOKEN_VARIABLE}{warning}")));
    }
    let token = Token::kept_in(desk.home())?;
    let shown =
        if io::stderr().is_terminal() { format!(":\n\n    {}\n", token.reveal()) } else { String::new() };
    Ok((token, format!("Sign in with the token in {}{shown}", Token::file(desk.home()).display())))
}

fn socket(address: &str) -> Result<SocketAddr, &'static str> {
    if let Ok(port) = address.trim_start_matches(':').parse() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let found = address.to_socket_addrs().ok().and_then(|all| all.min_by_key(SocketAddr::is_ipv6));
    found.ok_or("give an address and a port, such as 127.0.0.1:8080")
}

fn host(name: &str) -> Result<String, &'static str> {
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:[]".contains(c));
    is_name.then(|| name.to_owned()).ok_or("give a bare name, such as threatsift.example.com")
}
