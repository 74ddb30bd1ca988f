//! Named people, their tokens, and sessions on the page. Only hashes are stored.

use std::io;

use aws_lc_rs::digest::{SHA256, digest};

use crate::store::users::{self, User};
use crate::{Desk, Error, Result};

const LONGEST_NAME: usize = 64;

/// Who holds a token or a session.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Account {
    /// Whoever has the desk's own token, and so manages the users.
    Admin,
    /// A named person.
    User(User),
}

impl Account {
    /// The name that their marks carry.
    pub fn name(&self) -> &str {
        match self {
            Self::Admin => "admin",
            Self::User(user) => &user.name,
        }
    }
}

impl Desk {
    /// Adds a person, and returns their token, which cannot be shown again. With an `owner`, their `handled` covers
    /// that owner's assets alone.
    pub fn add_user(&self, name: &str, owner: Option<&str>) -> Result<String> {
        let (name, owner) = (name.trim(), owner.map(str::trim).filter(|owner| !owner.is_empty()));
        if name.is_empty() || name.chars().count() > LONGEST_NAME || tables::printable(name) != name {
            return Err(Error::Refused(format!(
                "a user's name has 1 to {LONGEST_NAME} printable characters"
            )));
        }
        let token = random_secret()?;
        let is_reserved = name.eq_ignore_ascii_case(Account::Admin.name());
        if is_reserved || !self.store.write(|db| users::insert(db, name, owner, &hash(&token)))? {
            return Err(Error::Refused(format!(
                "the name {name:?} is taken; for a new token, remove the user and add them again"
            )));
        }
        Ok(token)
    }

    /// Every user, by name.
    pub fn users(&self) -> Result<Vec<User>> {
        self.store.read(users::all)
    }

    /// Ends a user's token and sessions. Their marks stay.
    pub fn remove_user(&self, name: &str) -> Result<()> {
        match self.store.write(|db| users::delete(db, name.trim()))? {
            true => Ok(()),
            false => {
                Err(Error::NotFound(format!("there is no user {name:?}; `threatsift user list` shows them")))
            }
        }
    }

    /// Whose token this is. `admin_token` is the desk's own.
    pub fn account(&self, token: &str, admin_token: &str) -> Result<Option<Account>> {
        // Hashes are compared, so the time that this takes says nothing of the token.
        let token = hash(token);
        if token == hash(admin_token) {
            return Ok(Some(Account::Admin));
        }
        Ok(self.store.read(|db| users::with_token(db, &token))?.map(Account::User))
    }

    /// Signs in with a token for some seconds. Returns the session's secret, or `None` for a token that is nobody's.
    pub fn open_session(&self, token: &str, admin_token: &str, seconds: i64) -> Result<Option<String>> {
        if self.account(token, admin_token)?.is_none() {
            return Ok(None);
        }
        let secret = random_secret()?;
        self.store.write(|db| {
            users::open_session(db, &hash(&secret), &hash(&secret_and(token, &secret)), &hash(token), seconds)
        })?;
        Ok(Some(secret))
    }

    /// Whose session this is, unless it has ended. A session ends with the token that it was opened with.
    pub fn session(&self, secret: &str, admin_token: &str) -> Result<Option<Account>> {
        let Some(session) = self.store.read(|db| users::session(db, &hash(secret)))? else { return Ok(None) };
        let is_admin = session.proof == hash(&secret_and(admin_token, secret));
        Ok(session.user.map(Account::User).or(is_admin.then_some(Account::Admin)))
    }

    /// Signs out.
    pub fn close_session(&self, secret: &str) -> Result<()> {
        self.store.write(|db| users::close_session(db, &hash(secret)))
    }
}

/// The desk's own token may be a weak one that its operator chose, so it is never hashed alone.
fn secret_and(token: &str, secret: &str) -> String {
    format!("{secret} {}", token.trim())
}

fn hash(secret: &str) -> Vec<u8> {
    digest(&SHA256, secret.trim().as_bytes()).as_ref().to_vec()
}

/// 256 random bits, in hexadecimal.
pub fn random_secret() -> io::Result<String> {
    let mut bytes = [0u8; 32];
    aws_lc_rs::rand::fill(&mut bytes).map_err(|_| io::Error::other("the system gave no random numbers"))?;
    Ok(bytes.map(|byte| format!("{byte:02x}")).concat())
}
