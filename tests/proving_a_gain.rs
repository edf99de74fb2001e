//! A platform engineer wants to know what a change saved, and whether users liked it.

mod feedback;
mod money;
mod traffic;
