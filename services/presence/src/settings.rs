use picas_runtime::token::Tokens;

/// How the operator has configured the presence service.
#[derive(Clone, Debug)]
pub struct Settings {
    pub tokens: Tokens,
    pub max_sockets: usize,
    /// Whether players without an account are let in.
    pub guests: bool,
}
