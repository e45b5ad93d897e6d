//! The public interface, checked from outside on running deployments.

/// Runs each test on one embedded process, and on three services over Redis.
macro_rules! on_both_shapes {
    ($($test:ident),* $(,)?) => {
        mod embedded {
            $(#[tokio::test]
            async fn $test() {
                super::$test($crate::deployment::Shape::Embedded).await;
            })*
        }
        mod cluster {
            $(#[tokio::test]
            async fn $test() {
                super::$test($crate::deployment::Shape::THREE_SERVICES).await;
            })*
        }
    };
}

mod deployment;
mod duel;

mod abandonment;
mod accounts;
mod admin;
mod aftermath;
mod bots;
mod client;
mod conduct;
mod database;
mod deadlines;
mod floods;
mod frames;
mod guests;
mod history;
mod limits;
mod load;
mod maintenance;
mod meddler;
mod monitoring;
mod offers;
mod operator;
mod platform;
mod play;
mod races;
mod ratings;
mod reconnection;
mod rematch;
mod restart;
mod secrecy;
mod seeks;
mod site;
mod startup;
mod tools;
mod watching;

/// Well formed, and the id of nothing.
const UNKNOWN_ID: &str = "AAAAAAAAAAAAAAAAAAAAAA";
