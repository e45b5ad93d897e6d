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
mod base_path;
mod blocks;
mod bots;
mod challenges;
mod client;
mod corrections;
mod daily;
mod database;
mod deadlines;
mod deletion;
mod disk;
mod first_release;
mod floods;
mod frames;
mod friends;
mod guests;
mod history;
mod host_site;
mod imports;
mod ladder;
mod limits;
mod load;
mod lockout;
mod maintenance;
mod moderation;
mod monitoring;
mod offers;
mod operator;
mod operator_matches;
mod penalties;
mod platform;
mod play;
mod post_game;
mod postgres;
mod progress;
mod races;
mod ratings;
mod reconnection;
mod recovery;
mod redis;
mod rematch;
mod restart;
mod secrecy;
mod seeks;
mod sessions;
mod settings;
mod site;
mod solvers;
mod startup;
mod tools;
mod tournaments;
mod traces;
mod watching;
mod webhooks;

/// This id is well formed, but belongs to nothing.
const UNKNOWN_ID: &str = "AAAAAAAAAAAAAAAAAAAAAA";
