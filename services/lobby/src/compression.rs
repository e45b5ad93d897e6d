use std::io::Write;

use actix_web::HttpRequest;
use actix_web::http::header::ACCEPT_ENCODING;
use actix_web::web::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;

pub fn accepts_gzip(request: &HttpRequest) -> bool {
    let accepted = request.headers().get(ACCEPT_ENCODING).and_then(|value| value.to_str().ok());
    accepted.is_some_and(|encodings| encodings.contains("gzip"))
}

pub fn gzip(bytes: &[u8], level: Compression) -> Bytes {
    let mut encoder = GzEncoder::new(Vec::new(), level);
    let gzipped = encoder.write_all(bytes).and_then(|()| encoder.finish());
    gzipped.expect("writing to memory can't fail").into()
}
