//! Fetching a checkpoint from the Hugging Face hub. This is the only code of the crate that uses the network.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use ureq::Agent;
use ureq::config::RedirectAuthHeaders;
use ureq::tls::{RootCerts, TlsConfig};

use super::config::{self, Config};
use super::{EXTRA_WEIGHTS, Manifest, WEIGHTS};
use crate::{Error, Result, Tokenizer};

/// The folder `name` if there is one, or else a cached copy of the hub's `owner/model` or `owner/model@revision`.
///
/// `HF_ENDPOINT`, `HF_TOKEN`, `HF_HOME` and the file `token` in it mean what they do to Hugging Face's own tools.
pub fn locate(name: &str) -> Result<PathBuf> {
    let (repository, revision) = name.split_once('@').unwrap_or((name, "main"));
    // A mistyped path under a folder that exists is not sent to the hub.
    let is_on_hub = repository.split_once('/').is_some_and(|(owner, model)| {
        is_name(owner) && is_name(model) && revision.split('/').all(is_name) && !Path::new(owner).exists()
    });
    if !is_on_hub {
        return Ok(name.into());
    }
    let home = (env::var_os("HF_HOME").map(PathBuf::from))
        .or_else(|| Some(env::home_dir()?.join(".cache/huggingface")))
        .ok_or_else(|| Error::unusable(name, "set HF_HOME to a folder for downloads"))?;
    let revision = revision.replace('/', "%2F");
    let copy = if revision == "main" { repository.to_owned() } else { format!("{repository}@{revision}") };
    let folder = home.join("threatsift").join(copy);
    if !folder.join(config::FILE).exists() {
        Download::new(name, &format!("{repository}/resolve/{revision}"), &home).run(&folder)?;
    }
    Ok(folder)
}

fn is_name(part: &str) -> bool {
    part.starts_with(char::is_alphanumeric)
        && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

struct Download<'a> {
    name: &'a str,
    agent: Agent,
    /// The address that each file's name is added to.
    base: String,
    token: Option<String>,
}

impl<'a> Download<'a> {
    fn new(name: &'a str, path: &str, home: &Path) -> Self {
        let endpoint = env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
        let agent = Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .timeout_connect(Some(Duration::from_secs(30)))
            .timeout_recv_response(Some(Duration::from_secs(300)))
            // The hub redirects to itself for a renamed model and for small files, and to another host for large ones.
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .build();
        let tokens = [env::var("HF_TOKEN").ok(), fs::read_to_string(home.join("token")).ok()];
        let token =
            tokens.into_iter().flatten().map(|token| token.trim().to_owned()).find(|token| !token.is_empty());
        Self { name, agent: agent.into(), base: format!("{}/{path}", endpoint.trim_end_matches('/')), token }
    }

    /// The small files are checked before the weights are fetched, and `folder` appears only when it is complete.
    fn run(&self, folder: &Path) -> Result<()> {
        let parent = folder.parent().unwrap_or(folder);
        let staging = fs::create_dir_all(parent)
            .and_then(|()| tempfile::tempdir_in(parent))
            .map_err(Error::io(parent))?;
        let staged = staging.path();
        let unusable = |problem: String| Error::unusable(self.name, problem);

        if !self.fetch(config::FILE, staged)? {
            return Err(unusable("no such folder, and the hub has no such model or revision".into()));
        }
        let config = fs::read(staged.join(config::FILE)).map_err(Error::io(staged))?;
        Config::from_json(&config).and_then(|config| config.shape()).map_err(unusable)?;
        self.fetch(Tokenizer::SETTINGS_FILE, staged)?;
        if !self.fetch(Tokenizer::FILE, staged)? {
            Tokenizer::OLDER_FILES.iter().try_for_each(|file| self.fetch(file, staged).map(drop))?;
        }
        Tokenizer::open(staged).map_err(|cause| {
            let cause = cause.to_string().replace(&format!("{}/", staged.display()), "");
            unusable(format!("its tokenizer cannot be used: {cause}"))
        })?;
        self.fetch(Manifest::FILE, staged)?;
        if !(self.fetch(WEIGHTS, staged)? | self.fetch(EXTRA_WEIGHTS, staged)?) {
            return Err(unusable(format!(
                "it has no {WEIGHTS}; name a revision that has one, as in {}@refs/pr/1",
                self.name
            )));
        }
        // An earlier release may have left half a download, and another process may have finished this one.
        if folder.join(config::FILE).exists() {
            return Ok(());
        }
        let _ = fs::remove_dir_all(folder);
        fs::rename(staged, folder).map_err(Error::io(folder))
    }

    /// Whether the hub has the file.
    fn fetch(&self, file: &str, folder: &Path) -> Result<bool> {
        let mut request = self.agent.get(format!("{}/{file}", self.base));
        if let Some(token) = &self.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let mut body = match request.call() {
            Ok(response) => response.into_body().into_reader(),
            Err(ureq::Error::StatusCode(404)) => return Ok(false),
            Err(ureq::Error::StatusCode(403)) if file != config::FILE => return Ok(false),
            Err(error) => {
                let is_refused = matches!(error, ureq::Error::StatusCode(401 | 403));
                let hint =
                    if is_refused { "; check the name, or set HF_TOKEN for a private model" } else { "" };
                let problem = format!("no such folder, and the hub gave no {file}: {error}{hint}");
                return Err(Error::unusable(self.name, problem));
            }
        };
        let path = folder.join(file);
        fs::File::create(&path)
            .and_then(|mut file| io::copy(&mut body, &mut file))
            .map_err(Error::io(&path))?;
        Ok(true)
    }
}
