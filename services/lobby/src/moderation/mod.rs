//! Players' reports, what moderators see and do, and the analysis of rated play.

mod actions;
mod analysis;
mod console;
mod evidence;
mod reports;
mod state;

pub use state::Moderation;

use crate::api::Routes;

pub fn routes(mut routes: Routes<Moderation>) {
    reports::routes(&mut routes);
    console::routes(&mut routes);
    actions::routes(&mut routes);
}
