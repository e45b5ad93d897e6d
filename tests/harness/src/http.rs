//! HTTP requests, and assertions on their responses.

use reqwest::header::HeaderMap;
use reqwest::{Client, Method, RequestBuilder};
use serde_json::Value;

use crate::wait::TIMEOUT;

#[derive(Debug)]
pub struct Response {
    /// The address that answered, after any redirects.
    pub url: String,
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Response {
    pub async fn fetch(request: RequestBuilder) -> Self {
        let response = request.send().await.expect("an HTTP answer");
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let url = response.url().to_string();
        Self { url, status, headers, text: response.text().await.expect("an HTTP body") }
    }

    /// Returns an empty string if the header is missing.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// Returns the body, and asserts that it is JSON and has this status.
    #[track_caller]
    pub fn json(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{self:?}");
        let kind = if status < 400 { "application/json" } else { "application/problem+json" };
        assert!(self.header("content-type").starts_with(kind), "{self:?}");
        serde_json::from_str(&self.text).unwrap()
    }

    /// Returns the `code` of a problem, and asserts that it has this status.
    #[track_caller]
    pub fn problem(&self, status: u16) -> String {
        self.json(status)["code"].as_str().expect("a problem has a code").to_owned()
    }
}

/// Builds a request with its own connection, because the server behind an earlier connection may
/// have been killed.
pub fn request(method: &str, url: &str) -> RequestBuilder {
    #[allow(deprecated, reason = "the client asks for a provider, though no test uses it")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = Client::builder().no_proxy().tls_certs_only([]).timeout(TIMEOUT).build().unwrap();
    client.request(Method::from_bytes(method.as_bytes()).unwrap(), url)
}

pub async fn get(url: &str) -> Response {
    Response::fetch(request("GET", url)).await
}

pub async fn post(url: &str, body: &Value) -> Response {
    Response::fetch(request("POST", url).json(body)).await
}
