//! Downloads from a hub on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use super::*;

/// Serves the fixture as the private `owner/tiny`, once called `owner/old`, and a GPT-2's configuration.
struct Hub {
    address: String,
    asked: Arc<Mutex<Vec<String>>>,
}

fn reply(path: &str, has_token: bool) -> (u16, String, Vec<u8>) {
    let (folder, file) = path.rsplit_once('/').unwrap();
    match (folder, fs::read(format!("{CHECKPOINT}/{file}"))) {
        _ if !has_token => (401, String::new(), Vec::new()),
        ("/owner/old/resolve/v2", _) => {
            (307, format!("Location: /owner/tiny/resolve/v2/{file}\r\n"), Vec::new())
        }
        ("/owner/tiny/resolve/v2", Ok(body)) => (200, String::new(), body),
        ("/owner/gpt/resolve/main", _) => (200, String::new(), br#"{"model_type": "gpt2"}"#.into()),
        _ => (404, String::new(), Vec::new()),
    }
}

impl Hub {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let hub =
            Self { address: format!("http://{}", listener.local_addr().unwrap()), asked: Arc::default() };
        let asked = hub.asked.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                let path = head[0].split(' ').nth(1).unwrap();
                asked.lock().unwrap().push(path.to_owned());
                let (status, headers, body) =
                    reply(path, head.iter().any(|line| line.ends_with("Bearer hf_secret")));
                let length = body.len();
                write!(
                    stream,
                    "HTTP/1.1 {status} -\r\n{headers}Connection: close\r\nContent-Length: {length}\r\n\r\n"
                )
                .unwrap();
                stream.write_all(&body).unwrap();
            }
        });
        hub
    }

    /// What `model show` prints, and the paths that it asked for.
    fn show(&self, sandbox: &Sandbox, name: &str) -> (String, Vec<String>) {
        let mut command = sandbox.command(&["model", "show", name]);
        command.env("HF_ENDPOINT", &self.address).env("HF_HOME", sandbox.path("hub"));
        let output = command.env("NO_PROXY", "*").env_remove("HF_TOKEN").output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        (printed, std::mem::take(&mut self.asked.lock().unwrap()))
    }
}

#[test]
fn a_private_revision_is_fetched_once_with_the_stored_token_through_a_redirect() {
    let (hub, sandbox) = (Hub::start(), Sandbox::new());
    assert!(hub.show(&sandbox, "owner/old@v2").0.contains("set HF_TOKEN"));
    sandbox.write("hub/token", "hf_secret\n");
    assert!(hub.show(&sandbox, "owner/old@v2").0.contains(r#""width":16"#));
    let (printed, asked) = hub.show(&sandbox, "owner/old@v2");
    assert!(printed.contains(r#""width":16"#) && asked.is_empty());
    assert!(hub.show(&sandbox, "owner/old").0.contains("no such model or revision"));
}

#[test]
fn another_kind_of_model_is_refused_before_its_weights_are_fetched() {
    let (hub, sandbox) = (Hub::start(), Sandbox::new());
    sandbox.write("hub/token", "hf_secret");
    let (printed, asked) = hub.show(&sandbox, "owner/gpt");
    assert!(printed.contains("model_type `gpt2`"), "{printed}");
    assert_eq!(asked, ["/owner/gpt/resolve/main/config.json"]);
}
