//! Content hashes, which name everything that is stored or derived.

use xxhash_rust::xxh3::xxh3_64;

/// A content hash. Its upper half ignores brightness, so sorting by it is the same at any scale.
pub(crate) type Digest = u128;

/// The digest of a sequence of digests.
pub(crate) fn digest_of(digests: impl Iterator<Item = Digest> + Clone) -> Digest {
    join(
        hash_words(digests.clone().map(|digest| (digest >> 64) as u64)),
        hash_words(digests.map(|digest| digest as u64)),
    )
}

pub(crate) fn hash_words(words: impl IntoIterator<Item = u64>) -> u64 {
    xxh3_64(words.into_iter().map(u64::to_le_bytes).collect::<Vec<_>>().as_flattened())
}

pub(crate) fn join(upper: u64, lower: u64) -> Digest {
    u128::from(upper) << 64 | u128::from(lower)
}
