//! Who gives a command.

/// The option `--by`.
#[derive(clap::Args)]
pub struct Author {
    /// The name to record [default: your login name]
    #[arg(long, global = true, value_name = "NAME", env = "THREATSIFT_USER")]
    by: Option<String>,
}

impl Author {
    pub fn name(&self) -> Option<String> {
        let login = || ["USER", "LOGNAME", "USERNAME"].into_iter().find_map(|name| std::env::var(name).ok());
        self.by.clone().or_else(login)
    }
}
