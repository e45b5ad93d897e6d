//! Recognises a device that has logged in to an account before, by a signed cookie. Such a device has
//! its own limit on attempts, so a stranger who uses up the account's limit can't lock its owner out.
//!
//! The cookie holds one proof for each account, with dots between them. A proof is a random number
//! and a MAC of that number and the account's name. It grants no access, and does not reveal the name.

use actix_web::http::header::COOKIE;
use actix_web::{HttpMessage, HttpRequest};
use picas_protocol::Name;
use picas_records::login_form;
use picas_runtime::token::{LIFETIME, Tokens};

use crate::api::SetCookie;
use crate::settings::Settings;

const COOKIE_NAME: &str = "picas_device";

/// How many accounts a device is remembered for. The cookie goes with every request to the API.
const MAX_ACCOUNTS: usize = 5;

const MAX_PROOF_BYTES: usize = 64;

pub struct KnownDevices {
    tokens: Tokens,
    cookie_path: String,
}

impl KnownDevices {
    pub fn new(settings: &Settings) -> Self {
        Self {
            tokens: settings.tokens.clone(),
            cookie_path: format!("{}/api/v1", settings.base_path),
        }
    }

    /// Returns the device's number, if it has logged in to this account before.
    pub fn recognise(&self, request: &HttpRequest, account: &Name) -> Option<u32> {
        proofs(request).find_map(|proof| self.verify(proof, account))
    }

    /// Makes the response to this request add the account to the device's cookie.
    pub fn remember(&self, request: &HttpRequest, account: &Name) {
        let device = self.recognise(request, account).unwrap_or_else(rand::random);
        let proof = format!("{device}-{}", self.tokens.sign(&signed_text(device, account)));
        let others = proofs(request).filter(|other| self.verify(other, account).is_none());
        let all: Vec<_> = [&*proof].into_iter().chain(others).take(MAX_ACCOUNTS).collect();
        let secure = if request.connection_info().scheme() == "https" { "; Secure" } else { "" };
        let cookie = format!(
            "{COOKIE_NAME}={}; Path={}; Max-Age={}; HttpOnly; SameSite=Strict{secure}",
            all.join("."),
            self.cookie_path,
            LIFETIME.as_secs(),
        );
        request.extensions_mut().insert(SetCookie(cookie));
    }

    fn verify(&self, proof: &str, account: &Name) -> Option<u32> {
        let (device, mac) = proof.split_once('-')?;
        device
            .parse()
            .ok()
            .filter(|&device| self.tokens.is_signed(&signed_text(device, account), mac))
    }
}

fn signed_text(device: u32, account: &Name) -> String {
    format!("device.{device}.{}", login_form(account))
}

fn proofs(request: &HttpRequest) -> impl Iterator<Item = &str> {
    // Other cookies of the site may hold bytes that are not ASCII.
    let cookies = request
        .headers()
        .get_all(COOKIE)
        .flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
    let ours = cookies.filter_map(|cookie| {
        str::from_utf8(cookie).ok()?.trim().strip_prefix(COOKIE_NAME)?.strip_prefix('=')
    });
    let is_plain = |proof: &&str| {
        let in_proof = |symbol: char| symbol.is_ascii_alphanumeric() || "-_".contains(symbol);
        (1..=MAX_PROOF_BYTES).contains(&proof.len()) && proof.chars().all(in_proof)
    };
    ours.flat_map(|value| value.split('.')).filter(is_plain).take(MAX_ACCOUNTS)
}
