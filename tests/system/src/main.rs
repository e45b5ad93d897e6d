//! The public interface, checked from outside on running deployments.

/// Runs each test on one embedded process, and on three services over Redis.
macro_rules! on_both_shapes {
    ($($test:ident),* $(,)?) => {
        mod embedded {
            $(#[tokio::test]
            async fn $test() {
                super::$test(picas_harness::deployment::Shape::Embedded).await;
            })*
        }
        mod cluster {
            $(#[tokio::test]
            async fn $test() {
                super::$test(picas_harness::deployment::Shape::THREE_SERVICES).await;
            })*
        }
    };
}

mod abandonment;
mod accounts;
mod admin;
mod bots;
mod client;
mod database;
mod deadlines;
mod deletion;
mod first_release;
mod floods;
mod frames;
mod guests;
mod history;
mod imports;
mod limits;
mod load;
mod maintenance;
mod monitoring;
mod offers;
mod operator;
mod penalties;
mod platform;
mod play;
mod post_game;
mod races;
mod ratings;
mod reconnection;
mod recovery;
mod rematch;
mod restart;
mod secrecy;
mod seeks;
mod sessions;
mod site;
mod startup;
mod tools;
mod watching;

/// This id is well formed, but belongs to nothing.
const UNKNOWN_ID: &str = "AAAAAAAAAAAAAAAAAAAAAA";
