//! Checks whether this release can use the SQL database.

use picas_records::{Address, Health};

use super::{Finding, Grade};

pub async fn judge(address: Option<&Address>) -> Vec<Finding> {
    let Some(address) = address else {
        let text = "only guests can play, and no result is kept: set --database for the rest";
        return vec![Grade::Ok.of("database", text)];
    };
    let Health { version, schema, latest_schema, migration_blocker } =
        match picas_records::check(address).await {
            Ok(health) => health,
            Err(cause) => return vec![Grade::Fail.of("connection", cause)],
        };
    let schema = match schema < latest_schema {
        true => format!("{schema}, which the next lobby to start migrates to {latest_schema}"),
        false => format!("{schema}, which this release can use"),
    };
    let writes = migration_blocker
        .map_or(Grade::Ok.of("writes", "allowed"), |it| Grade::Fail.of("writes", it));
    vec![Grade::Ok.of("version", version), Grade::Ok.of("schema", schema), writes]
}
