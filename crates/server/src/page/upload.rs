//! A form that may hold a file.

use std::collections::HashMap;

use axum::extract::{FromRequest, Multipart, Request};

use crate::error::{Failure, HttpResult};

#[derive(Default)]
pub(crate) struct Upload {
    fields: HashMap<String, String>,
    pub file: Option<File>,
}

pub(crate) struct File {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Upload {
    pub fn field(&self, name: &str) -> &str {
        self.fields.get(name).map_or("", String::as_str)
    }

    pub fn required_file(&mut self) -> HttpResult<File> {
        self.file.take().ok_or_else(|| Failure::refused("choose a file first"))
    }
}

impl<S: Send + Sync> FromRequest<S> for Upload {
    type Rejection = Failure;

    async fn from_request(request: Request, state: &S) -> HttpResult<Self> {
        let form = Multipart::from_request(request, state).await;
        let mut form = form.map_err(|refusal| Failure::new(refusal.status(), refusal.body_text()))?;
        let mut upload = Self::default();
        while let Some(field) = form.next_field().await? {
            match (field.file_name().map(str::to_owned), field.name().unwrap_or_default().to_owned()) {
                // A browser sends a nameless file when none was chosen.
                (Some(name), _) if name.is_empty() => {}
                (Some(name), _) => upload.file = Some(File { name, bytes: field.bytes().await?.into() }),
                (None, name) => _ = upload.fields.insert(name, field.text().await?),
            }
        }
        Ok(upload)
    }
}
