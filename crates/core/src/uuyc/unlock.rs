//! The password that a locked device asks for on every `term` call.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256};

use super::{Cause, Failure};

/// Which passwords which devices have refused. Trying one again could lock the Windows account.
#[derive(Clone, Debug, Default)]
pub struct Refusals(Arc<Mutex<HashSet<[u8; 32]>>>);

impl Refusals {
    fn lock(&self) -> MutexGuard<'_, HashSet<[u8; 32]>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The answer to one device's lock prompt. The default has none.
#[derive(Clone, Debug, Default)]
pub struct Unlock {
    password: Option<SecretString>,
    /// Of device and password together, so that a corrected password is tried.
    digest: [u8; 32],
    refusals: Refusals,
}

impl Unlock {
    pub fn new(device_id: &str, password: &SecretString, refusals: &Refusals) -> Self {
        let password = password.expose_secret().trim_end_matches(['\r', '\n']);
        Self {
            password: (!password.is_empty()).then(|| password.into()),
            digest: Sha256::new_with_prefix(device_id).chain_update(password).finalize().into(),
            refusals: refusals.clone(),
        }
    }

    /// The password, without a line end. Call it only when the CLI itself has prompted.
    pub fn answer(&self) -> Result<&str, Failure> {
        match self.password.as_ref().map(ExposeSecret::expose_secret) {
            None => Err(Cause::Locked.into()),
            // What follows a line end would reach the remote shell.
            Some(password) if password.contains(char::is_control) => {
                Err(Cause::Locked.saying("the stored password holds a control character"))
            }
            Some(_) if self.refusals.lock().contains(&self.digest) => {
                Err(Cause::WrongPassword.into())
            }
            Some(password) => Ok(password),
        }
    }

    /// Call it when, after `answer`, the CLI prompts again or reports a wrong password.
    pub fn refused(&self) -> Failure {
        self.refusals.lock().insert(self.digest);
        Cause::WrongPassword.into()
    }

    /// `text` without the password, which a console may have echoed.
    pub fn redact(&self, text: &str) -> String {
        match &self.password {
            Some(password) => text.replace(password.expose_secret(), "***"),
            None => text.to_owned(),
        }
    }
}
