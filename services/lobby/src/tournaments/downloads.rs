//! A tournament's files: its standings and matches as CSV, and a QR code of its link.

use std::rc::Rc;

use actix_web::HttpResponse;
use actix_web::http::Uri;
use actix_web::http::header::{CACHE_CONTROL, ContentDisposition};
use actix_web::web::Bytes;
use csv::{QuoteStyle, WriterBuilder};
use futures_util::{StreamExt, stream};
use picas_protocol::TournamentId;
use picas_protocol::tournament::{Pairing, Standing};
use picas_runtime::http::HttpError;
use picas_runtime::limit::ClientAddress;
use picas_schema::tournament::request::{TournamentAnswer, TournamentQuery, TournamentRequest};
use qrcode::QrCode;
use qrcode::render::svg;
use schemars::JsonSchema;
use serde::Deserialize;

use super::spreadsheet::name_as_text;
use super::state::Tournaments;
use crate::api::{Call, Operation, Routes, bad_request};
use crate::error::LobbyError;

const ROWS_AT_ONCE: u32 = 1000;
const MAX_ORIGIN_BYTES: usize = 300;

const STANDING_COLUMNS: &str = "rank,name,points,played,byes,rivals_points,second_wins,player_id";
const MATCH_COLUMNS: &str = "round,first,second,winner,reason,played,match_id,first_id,second_id";

pub fn routes(routes: &mut Routes<Tournaments>) {
    let file =
        |path, summary, media_type| Operation { media_type, ..Operation::get(path, summary) };
    routes.add_file(
        file("/tournaments/{id}/standings.csv", "All its standings", "text/csv"),
        standings,
    );
    routes.add_file(file("/tournaments/{id}/matches.csv", "All its matches", "text/csv"), matches);
    routes.add_file(
        file("/tournaments/{id}/qr.svg", "A QR code of its link", "image/svg+xml"),
        qr_code,
    );
}

#[derive(Deserialize, JsonSchema)]
struct CsvQuery {
    /// Whether to put `;` between fields, as spreadsheets expect where the decimal sign is a comma.
    #[serde(default)]
    semicolons: bool,
}

async fn standings(
    tournaments: Rc<Tournaments>,
    call: Call<CsvQuery>,
) -> Result<HttpResponse, LobbyError> {
    let query = |page| TournamentQuery::Standings { page, size: ROWS_AT_ONCE };
    Table::new(tournaments, &call, query)?.send("standings.csv", STANDING_COLUMNS).await
}

async fn matches(
    tournaments: Rc<Tournaments>,
    call: Call<CsvQuery>,
) -> Result<HttpResponse, LobbyError> {
    let query = |page| TournamentQuery::Matches { page, size: ROWS_AT_ONCE };
    Table::new(tournaments, &call, query)?.send("matches.csv", MATCH_COLUMNS).await
}

/// One download, which is fetched from the owner a page at a time as the client reads it.
struct Table {
    tournaments: Rc<Tournaments>,
    id: TournamentId,
    client: ClientAddress,
    query: fn(u32) -> TournamentQuery,
    delimiter: u8,
}

impl Table {
    fn new(
        tournaments: Rc<Tournaments>,
        call: &Call<CsvQuery>,
        query: fn(u32) -> TournamentQuery,
    ) -> Result<Self, LobbyError> {
        let delimiter = if call.query.semicolons { b';' } else { b',' };
        Ok(Self { tournaments, id: call.tournament_id()?, client: call.client, query, delimiter })
    }

    async fn send(self, file_name: &str, columns: &str) -> Result<HttpResponse, LobbyError> {
        // Without a byte order mark, Excel does not read the file as UTF-8.
        let heading = self.encode(vec![columns.split(',').map(Into::into).collect()]);
        let (first, next) = self.page(1).await?;
        let start = stream::iter([Bytes::from("\u{FEFF}"), heading, first].map(Ok));
        let rest = stream::try_unfold((self, next), async |(table, next)| {
            let Some(page) = next else { return Ok::<_, HttpError>(None) };
            let (rows, next) = table.page(page).await?;
            Ok(Some((rows, (table, next))))
        });
        Ok(HttpResponse::Ok()
            .content_type("text/csv; charset=utf-8")
            .insert_header(ContentDisposition::attachment(file_name))
            .insert_header((CACHE_CONTROL, "no-store"))
            .streaming(
                start
                    .chain(rest)
                    .filter(|chunk| std::future::ready(!chunk.as_ref().is_ok_and(Bytes::is_empty))),
            ))
    }

    async fn page(&self, page: u32) -> Result<(Bytes, Option<u32>), LobbyError> {
        self.tournaments.download_limit.admit(self.client)?;
        let request = TournamentRequest::Read((self.query)(page));
        let (rows, next) = match self.tournaments.reader.ask(self.id, request).await? {
            TournamentAnswer::Standings(page) => {
                (page.standings.iter().map(standing_row).collect(), page.next)
            }
            TournamentAnswer::Matches(page) => {
                (page.matches.iter().map(match_row).collect(), page.next)
            }
            _ => return Err(LobbyError::Unavailable),
        };
        Ok((self.encode(rows), next))
    }

    fn encode(&self, rows: Vec<Vec<String>>) -> Bytes {
        let mut writer = WriterBuilder::new()
            .delimiter(self.delimiter)
            .quote_style(QuoteStyle::NonNumeric)
            .terminator(csv::Terminator::CRLF)
            .from_writer(Vec::new());
        rows.iter().for_each(|row| writer.write_record(row).expect("the rows are of one length"));
        writer.into_inner().expect("memory takes any write").into()
    }
}

fn standing_row(row: &Standing) -> Vec<String> {
    let counts = [row.points, row.played, row.byes, row.rivals_points, row.second_wins];
    let start = [row.rank.to_string(), name_as_text(&row.player)];
    start
        .into_iter()
        .chain(counts.map(|count| count.to_string()))
        .chain([row.player.id.to_string()])
        .collect()
}

fn match_row(Pairing { id, round, players, result, unplayed, .. }: &Pairing) -> Vec<String> {
    let winner = result.and_then(|result| players.get(usize::from(result.winner?)));
    let reason = result.and_then(|result| serde_json::to_value(result.reason).ok());
    vec![
        round.map(|round| round.to_string()).unwrap_or_default(),
        name_as_text(&players[0]),
        name_as_text(&players[1]),
        winner.map(name_as_text).unwrap_or_default(),
        reason.and_then(|reason| reason.as_str().map(Into::into)).unwrap_or_default(),
        u8::from(!unplayed).to_string(),
        id.to_string(),
        players[0].id.to_string(),
        players[1].id.to_string(),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct QrQuery {
    /// The origin at which players reach the server, such as `https://example.com`.
    origin: String,
}

async fn qr_code(
    tournaments: Rc<Tournaments>,
    call: Call<QrQuery>,
) -> Result<HttpResponse, LobbyError> {
    tournaments.download_limit.admit(call.client)?;
    let origin = Some(&call.query.origin).filter(|origin| origin.len() <= MAX_ORIGIN_BYTES);
    let origin = origin.and_then(|origin| origin.parse::<Uri>().ok());
    let Some((scheme @ ("http" | "https"), host)) =
        origin.as_ref().and_then(|origin| origin.scheme_str().zip(origin.authority()))
    else {
        return Err(bad_request("origin must be like https://example.com").into());
    };
    let path = format!("/t/{}", call.tournament_id()?);
    let link = match &tournaments.links {
        Some(template) => template.fill(&path),
        None => format!("{scheme}://{host}{}{path}", tournaments.base_path),
    };
    Ok(HttpResponse::Ok()
        .content_type("image/svg+xml")
        .insert_header((CACHE_CONTROL, "public, max-age=86400"))
        .body(QrCode::new(link).map_err(bad_request)?.render::<svg::Color>().build()))
}
