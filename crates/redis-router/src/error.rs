/// Why a call to Redis failed. In either case the command may or may not have run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Redis is unreachable, overloaded or failing over. Trying again may work.
    #[error("{0}")]
    Unavailable(String),
    /// The settings are wrong, such as the password. Trying again won't help.
    #[error("{0}")]
    Misconfigured(String),
}
