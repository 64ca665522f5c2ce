//! Derived data kept in memory, within a bound.
//!
//! Keys name the content that a value was derived from, so nothing is ever stale.

use std::any::{Any, TypeId};
use std::hash::Hash;
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3Default;

use crate::error::Result;

/// A value that can say how much memory it holds.
pub(crate) trait Cached: Any + Send + Sync {
    fn bytes(&self) -> usize;
}

#[derive(Clone)]
struct ByBytes;

impl quick_cache::Weighter<u128, Arc<dyn Cached>> for ByBytes {
    fn weight(&self, _: &u128, value: &Arc<dyn Cached>) -> u64 {
        value.bytes() as u64 + 128
    }
}

pub(crate) struct Cache(quick_cache::sync::Cache<u128, Arc<dyn Cached>, ByBytes>);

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

    pub fn get<T: Cached>(&self, key: impl Hash) -> Option<Arc<T>> {
        let value: Arc<dyn Any + Send + Sync> = self.0.get(&typed::<T>(key))?;
        value.downcast().ok()
    }

    pub fn insert<T: Cached>(&self, key: impl Hash, value: T) -> Arc<T> {
        let value = Arc::new(value);
        self.0.insert(typed::<T>(key), value.clone());
        value
    }

    /// No lock is held while building: a builder uses the thread pool, whose threads may come here too.
    pub fn get_or_build<T: Cached>(
        &self,
        key: impl Hash,
        build: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        match self.get(&key) {
            Some(value) => Ok(value),
            None => Ok(self.insert(&key, build()?)),
        }
    }

    pub fn clear(&self) {
        self.0.clear();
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
            assert_eq!(cache.get_or_build(i, || Ok(Megabyte(i))).unwrap().0, i);
        }
        let kept = (0..100usize)
            .filter(|i| cache.get::<Megabyte>(i).is_some_and(|value| value.0 == *i))
            .count();
        assert!((5..=10).contains(&kept), "{kept}");
    }
}
