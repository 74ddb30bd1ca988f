//! Fetching a checkpoint from the Hugging Face hub. This is the only code of the crate that uses the network.

use std::env;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::NamedTempFile;
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use super::{EXTRA_WEIGHTS, Manifest, WEIGHTS, config};
use crate::{Error, Result, Tokenizer};

/// The configuration comes last, so a cached folder that has one is complete.
const FILES: [&str; 7] = [
    WEIGHTS,
    EXTRA_WEIGHTS,
    Manifest::FILE,
    Tokenizer::FILE,
    Tokenizer::SETTINGS_FILE,
    Tokenizer::LIST_FILE,
    config::FILE,
];

/// The folder `name` if there is one, or else a cached copy of the hub's model `owner/model`.
///
/// `HF_ENDPOINT`, `HF_TOKEN` and `HF_HOME` mean what they do to Hugging Face's own tools.
pub fn locate(name: &str) -> Result<PathBuf> {
    let is_part = |part: &str| {
        part.starts_with(char::is_alphanumeric)
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    // A mistyped path under a folder that exists is not sent to the hub.
    let owner = name
        .split_once('/')
        .filter(|&(owner, model)| is_part(owner) && is_part(model))
        .map(|(owner, _)| owner);
    if owner.is_none_or(|owner| Path::new(owner).exists()) {
        return Ok(name.into());
    }
    let home = env::var_os("HF_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cache/huggingface")));
    let folder = home
        .ok_or_else(|| Error::unusable(name, "set HF_HOME to a folder for downloads"))?
        .join("threatsift")
        .join(name);
    if !folder.join(config::FILE).exists() {
        download(name, &folder)?;
    }
    Ok(folder)
}

fn download(name: &str, folder: &Path) -> Result<()> {
    let endpoint = env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    let patience = Some(Duration::from_secs(300));
    let agent: Agent = Agent::config_builder()
        .tls_config(tls)
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_recv_response(patience)
        .build()
        .into();
    for file in FILES {
        let mut request = agent.get(format!("{}/{name}/resolve/main/{file}", endpoint.trim_end_matches('/')));
        if let Ok(token) = env::var("HF_TOKEN") {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let mut body = match request.call() {
            Ok(response) => response.into_body().into_reader(),
            Err(ureq::Error::StatusCode(403 | 404)) if ![WEIGHTS, config::FILE].contains(&file) => continue,
            Err(error) => {
                return Err(Error::unusable(
                    name,
                    format!("no such folder, and the hub gave no {file}: {error}"),
                ));
            }
        };
        let mut store = || {
            std::fs::create_dir_all(folder)?;
            let mut partial = NamedTempFile::new_in(folder)?;
            io::copy(&mut body, &mut partial)?;
            Ok(partial.persist(folder.join(file)).map(drop)?)
        };
        store().map_err(Error::io(&folder.join(file)))?;
    }
    Ok(())
}
