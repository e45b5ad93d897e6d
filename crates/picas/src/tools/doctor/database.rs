//! Checks whether this release can use the SQL database.

use picas_records::{Address, Health};

use super::{CheckResult, Severity};

pub async fn run_checks(address: Option<&Address>) -> Vec<CheckResult> {
    let Some(address) = address else {
        let text = "only guests can play, and no result is kept: set --database for the rest";
        return vec![Severity::Ok.of("database", text)];
    };
    let Health { version, schema, latest_schema, migration_blocker } =
        match picas_records::check(address).await {
            Ok(health) => health,
            Err(cause) => return vec![Severity::Fail.of("connection", cause)],
        };
    let schema = match schema < latest_schema {
        true => format!("{schema}, which the next lobby to start migrates to {latest_schema}"),
        false => format!("{schema}, which this release can use"),
    };
    let writes = migration_blocker.map_or(Severity::Ok.of("writes", "allowed"), |blocker| {
        Severity::Fail.of("writes", blocker)
    });
    vec![Severity::Ok.of("version", version), Severity::Ok.of("schema", schema), writes]
}
