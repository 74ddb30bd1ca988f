//! Bounds what requests can hold. Each draws on a budget of memory as it grows, from its first byte to the last
//! byte of its answer, and is turned away when the budget is spent.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::Response;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::app::lock;
use crate::error::{Failure, HttpResult};

/// What the smallest request counts for, which also bounds their number.
const BASE_BYTES: usize = 128 << 10;
/// An input is held as it came, parsed, normalised, and several times over in its result.
const COPIES: usize = 8;

pub(super) struct Budget {
    free: Arc<Semaphore>,
    max_body: usize,
    timeout: Duration,
}

/// One request's part of a budget. It is given back when the last clone is dropped.
#[derive(Clone)]
pub(crate) struct Share(Arc<Mutex<OwnedSemaphorePermit>>);

impl Budget {
    pub fn new(bytes: usize, max_body: usize, timeout: Duration) -> Self {
        Self { free: Arc::new(Semaphore::new(bytes)), max_body, timeout }
    }

    /// Reads a whole body, if it is small enough, comes in time, and there is room for it.
    pub async fn receive(&self, body: &mut Body) -> HttpResult<(Share, Vec<u8>)> {
        self.check_size(body.size_hint().lower())?;
        let share = Share(Arc::new(Mutex::new(take(self.free.clone(), BASE_BYTES)?)));
        let mut bytes = Vec::new();
        let read = async {
            while let Some(chunk) = next_chunk(body).await? {
                self.check_size((bytes.len() + chunk.len()) as u64)?;
                share.grow_for_input(chunk.len())?;
                bytes.extend_from_slice(&chunk);
            }
            Ok(())
        };
        let too_slow = || Failure::new(StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time");
        tokio::time::timeout(self.timeout, read).await.unwrap_or_else(|_| Err(too_slow()))?;
        Ok((share, bytes))
    }

    fn check_size(&self, bytes: u64) -> HttpResult<()> {
        match self.max_body {
            limit if bytes <= limit as u64 => Ok(()),
            limit if limit < 1 << 20 => {
                Err(Failure::too_large(format!("the body is over {} KB", limit >> 10)))
            }
            limit => {
                Err(Failure::too_large(format!("the body is over {} MB; send it in parts", limit >> 20)))
            }
        }
    }
}

impl Share {
    pub fn grow(&self, bytes: usize) -> HttpResult<()> {
        let mut held = lock(&self.0);
        let more = take(held.semaphore().clone(), bytes)?;
        held.merge(more);
        Ok(())
    }

    /// Makes room for this much input, and for what will be made of it.
    pub fn grow_for_input(&self, bytes: usize) -> HttpResult<()> {
        self.grow(bytes * COPIES)
    }

    /// Ties the share to the answer's bytes, so that a client that reads slowly goes on counting.
    pub(super) async fn hold_until_sent(self, response: Response) -> HttpResult<Response> {
        let (parts, body) = response.into_parts();
        let bytes = axum::body::to_bytes(body, usize::MAX).await.map_err(Failure::internal)?;
        Ok(Response::from_parts(parts, Bytes::from_owner(Unsent { bytes, _share: self }).into()))
    }
}

struct Unsent {
    bytes: Bytes,
    _share: Share,
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

fn take(free: Arc<Semaphore>, bytes: usize) -> HttpResult<OwnedSemaphorePermit> {
    let taken = free.try_acquire_many_owned(bytes.try_into().unwrap_or(u32::MAX));
    taken.map_err(|_| Failure::try_later(1, "the server is full; try again in a second"))
}

async fn next_chunk(body: &mut Body) -> HttpResult<Option<Bytes>> {
    let frame = poll_fn(|context| Pin::new(&mut *body).poll_frame(context)).await.transpose();
    let frame = frame.map_err(|_| Failure::new(StatusCode::BAD_REQUEST, "the body was cut off"))?;
    Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
}

/// Lets a refused client finish sending. Most read no answer before that, and would see only a broken connection.
pub(super) fn discard(request: &Parts, mut body: Body, timeout: Duration) {
    if !body.is_end_stream() && !request.headers.contains_key(header::EXPECT) {
        let drain = async move { while let Ok(Some(_)) = next_chunk(&mut body).await {} };
        tokio::spawn(tokio::time::timeout(timeout, drain));
    }
}
