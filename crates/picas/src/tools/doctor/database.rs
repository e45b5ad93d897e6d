//! Checks whether this release can use the SQL database.

use picas_records::{Address, Health, SCHEMA_VERSION};

use super::{CheckResult, Severity};

pub async fn run_checks(address: Option<&Address>) -> Vec<CheckResult> {
    let Some(address) = address else {
        let text = "not checked, as this command was given none: only lobbies have that setting, \
                    so run it in a lobby pod, or give --database";
        return vec![Severity::Skipped.of("database", text)];
    };
    let Health { version, schema, migration_blocker, encoding_problem, is_unverified } =
        match picas_records::check(address).await {
            Ok(health) => health,
            Err(cause) => return vec![Severity::Fail.of("connection", cause)],
        };
    // A lobby refuses a new database in another encoding, but keeps using one that has its data.
    let severity = if schema == 0 { Severity::Fail } else { Severity::Warn };
    let encoding = encoding_problem.map(|problem| severity.of("encoding", problem));
    let schema = match schema < SCHEMA_VERSION {
        true => format!("{schema}, which the next lobby to start migrates to {SCHEMA_VERSION}"),
        false => format!("{schema}, which this release can use"),
    };
    let writes = migration_blocker.map_or(Severity::Ok.of("writes", "allowed"), |blocker| {
        Severity::Fail.of("writes", blocker)
    });
    let unverified = "the server's certificate is not checked: add ?sslmode=verify-full to the URL";
    let tls = is_unverified.then(|| Severity::Warn.of("TLS", unverified));
    let always = [Severity::Ok.of("version", version), Severity::Ok.of("schema", schema), writes];
    always.into_iter().chain(encoding).chain(tls).collect()
}
