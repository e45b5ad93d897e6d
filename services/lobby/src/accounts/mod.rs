//! Guests, accounts, logins, and players' own data.

mod checks;
mod devices;
mod guest_writer;
mod limits;
mod login;
mod own_data;
mod revision_sync;
mod state;

pub use revision_sync::RevisionSync;
pub use state::Accounts;

use crate::api::Routes;

pub fn routes(mut routes: Routes<Accounts>) {
    login::routes(&mut routes);
    own_data::routes(&mut routes);
}
