//! The rules of the duel, as tests. `docs/rules.md` numbers the rules as the test names do.

mod codes;
mod credit;
mod endings;
mod marking;
mod properties;
mod script;
mod turns;
mod views;
mod waiting;
