mod arena;
mod pitfalls;
mod scoring;
mod script;
mod swiss;
