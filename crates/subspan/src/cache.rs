//! Derived data kept in memory, within a bound.
//!
//! Each value is filed under the content that it was derived from, so none is ever stale, and
//! each can be dropped once that content has left the gallery.

use std::any::{Any, TypeId};
use std::hash::Hash;
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3Default;

use crate::digest::Digest;
use crate::error::Result;

/// The content that a value was derived from. The default is none: sizes and options alone.
#[derive(Clone, Copy, Default, Hash)]
pub(crate) struct Scope {
    /// The fingerprint of a whole gallery.
    pub gallery: Option<u64>,
    /// The identities that a gallery's statistics come from.
    pub cohort: Option<Digest>,
    pub identity: Option<Digest>,
}

type Held = (Scope, Arc<dyn Cached>);

/// A value that can say how much memory it holds.
pub(crate) trait Cached: Any + Send + Sync {
    fn bytes(&self) -> usize;
}

#[derive(Clone)]
struct ByBytes;

impl quick_cache::Weighter<u128, Held> for ByBytes {
    fn weight(&self, _: &u128, (_, value): &Held) -> u64 {
        value.bytes() as u64 + 128
    }
}

pub(crate) struct Cache(quick_cache::sync::Cache<u128, Held, ByBytes>);

impl Cache {
    pub fn new(bytes: usize) -> Self {
        // One shard, because a value may not outweigh its shard.
        let options = quick_cache::OptionsBuilder::new()
            .shards(1)
            .estimated_items_capacity(1 << 14)
            .weight_capacity(bytes as u64)
            .build();
        Self(quick_cache::sync::Cache::with_options(
            options.expect("both capacities are set"),
            ByBytes,
            Default::default(),
            Default::default(),
        ))
    }

    pub fn get<T: Cached>(&self, scope: Scope, key: impl Hash) -> Option<Arc<T>> {
        let value: Arc<dyn Any + Send + Sync> = self.0.get(&typed::<T>((scope, key)))?.1;
        value.downcast().ok()
    }

    pub fn insert<T: Cached>(&self, scope: Scope, key: impl Hash, value: T) -> Arc<T> {
        let value = Arc::new(value);
        self.0.insert(typed::<T>((scope, key)), (scope, value.clone()));
        value
    }

    /// No lock is held while building: a builder uses the thread pool, whose threads may come here too.
    pub fn get_or_build<T: Cached>(
        &self,
        scope: Scope,
        key: impl Hash,
        build: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        match self.get(scope, &key) {
            Some(value) => Ok(value),
            None => Ok(self.insert(scope, &key, build()?)),
        }
    }

    pub fn retain(&self, is_current: impl Fn(Scope) -> bool) {
        self.0.retain(|_, (scope, _)| is_current(*scope));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

fn typed<T: 'static>(key: impl Hash) -> u128 {
    let mut hasher = Xxh3Default::new();
    (TypeId::of::<T>(), key).hash(&mut hasher);
    hasher.digest128()
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Megabyte(usize);

    impl Cached for Megabyte {
        fn bytes(&self) -> usize {
            1 << 20
        }
    }

    #[test]
    fn it_keeps_values_and_stays_within_its_bound() {
        let cache = Cache::new(10 << 20);
        for i in 0..100usize {
            assert_eq!(cache.get_or_build(Scope::default(), i, || Ok(Megabyte(i))).unwrap().0, i);
        }
        let kept = (0..100usize)
            .filter(|i| {
                cache.get::<Megabyte>(Scope::default(), i).is_some_and(|value| value.0 == *i)
            })
            .count();
        assert!((5..=10).contains(&kept), "{kept}");
    }
}
