//! Versions as programs report them, which is looser than SemVer.

use semver::Prerelease;

/// Orders as SemVer does: by number, and a pre-release before its release.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version {
    numbers: [u64; 4],
    pre_release: Prerelease,
}

impl Version {
    /// Takes a `v` prefix, one to four numbers, a pre-release and build metadata.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let text = text.strip_prefix(['v', 'V']).unwrap_or(text);
        let end = text.bytes().position(|byte| byte == b'+' || byte == b'-');
        let (dotted, rest) = text.split_at(end.unwrap_or(text.len()));

        let mut numbers = [0; 4];
        for (position, part) in dotted.split(['.']).enumerate() {
            *numbers.get_mut(position)? = part.parse().ok()?;
        }
        let pre_release = match rest.strip_prefix('-') {
            Some(rest) => Prerelease::new(rest.split_once('+').map_or(rest, |(name, _build)| name)).ok()?,
            None => Prerelease::EMPTY,
        };
        Some(Self { numbers, pre_release })
    }
}
