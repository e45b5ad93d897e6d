//! Sends the answers that are the same for everyone, such as the lobby's lists, which visitors poll.
//! One that the client already has is not sent again, and a long one is compressed only once.

use std::cell::RefCell;
use std::collections::VecDeque;

use actix_web::http::header::{
    CACHE_CONTROL, CONTENT_ENCODING, ContentType, ETag, EntityTag, IfNoneMatch, VARY,
};
use actix_web::web::Bytes;
use actix_web::{HttpMessage, HttpRequest, HttpResponse};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use flate2::Compression;
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::compression::{accepts_gzip, gzip};

/// A shorter answer gains little from compression.
const COMPRESSED_FROM_BYTES: usize = 1024;

/// How many compressed answers one route keeps. A list has one for each page and filter in use.
const KEPT: usize = 32;

/// The latest compressed answers of one route, by their tags.
#[derive(Default)]
pub struct PublicAnswers(RefCell<VecDeque<(EntityTag, Bytes)>>);

impl PublicAnswers {
    pub fn send(&self, request: &HttpRequest, answer: &impl Serialize) -> HttpResponse {
        let body = serde_json::to_vec(answer).expect("an answer is plain data");
        // The tag is weak because it stands for both the plain and the compressed form.
        let tag = EntityTag::new_weak(URL_SAFE_NO_PAD.encode(&Sha256::digest(&body)[..15]));
        let is_known = match request.get_header() {
            Some(IfNoneMatch::Items(known)) => known.iter().any(|known| known.weak_eq(&tag)),
            any => any.is_some(),
        };
        let mut response = if is_known { HttpResponse::NotModified() } else { HttpResponse::Ok() };
        response
            .insert_header((CACHE_CONTROL, "no-cache"))
            .insert_header((VARY, "accept-encoding"))
            .insert_header(ETag(tag.clone()));
        if is_known {
            return response.finish();
        }
        response.insert_header(ContentType::json());
        if body.len() < COMPRESSED_FROM_BYTES || !accepts_gzip(request) {
            return response.body(body);
        }
        response.insert_header((CONTENT_ENCODING, "gzip")).body(self.compress(tag, &body))
    }

    fn compress(&self, tag: EntityTag, body: &[u8]) -> Bytes {
        let mut kept = self.0.borrow_mut();
        if let Some((_, known)) = kept.iter().find(|(known, _)| *known == tag) {
            return known.clone();
        }
        let compressed = gzip(body, Compression::fast());
        kept.truncate(KEPT - 1);
        kept.push_front((tag, compressed.clone()));
        compressed
    }
}
