//! The library's speed on drawn pictures: `cargo bench -p subspan`.

use criterion::{Criterion, criterion_group, criterion_main};
use subspan::cross_scale::similarity_matrix;
use subspan::{Gallery, Kernel, Method, Options, Query, Subspace};

#[allow(dead_code)] // The tests use more of it.
#[path = "../tests/library/scenes.rs"]
mod scenes;

fn identify(criterion: &mut Criterion) {
    for count in [10, 500, 10_000] {
        let mut group = criterion.benchmark_group(format!("{count} identities"));
        let identities: Vec<_> = (0..count).map(|thing| scenes::identity(thing, 8, 1)).collect();
        let queries: Vec<Query> = (0..1000)
            .map(|i| scenes::track(i % count, &[12; 4], 1).into_iter().collect())
            .collect();
        let answered = |queries: &[Query]| {
            let mut gallery = Gallery::new();
            gallery.enroll_many(identities.clone()).unwrap();
            gallery.identify_many(queries, &Options::default()).unwrap();
            gallery
        };
        group
            .sample_size(10)
            .bench_function("enrol and answer one", |bench| bench.iter(|| answered(&queries[..1])));
        let gallery = answered(&queries);
        for batch in [1, 1000] {
            group.bench_function(format!("{batch} warm"), |bench| {
                bench
                    .iter(|| gallery.identify_many(&queries[..batch], &Options::default()).unwrap())
            });
        }
    }
}

fn pairs(criterion: &mut Criterion) {
    let fitted = |side: usize| -> Vec<Subspace> {
        (0..1000)
            .map(|thing| Subspace::fit(&scenes::track(thing, &[side; 8], 1), 6, true).unwrap())
            .collect()
    };
    let (lows, highs) = (fitted(10), fitted(32));
    let mut group = criterion.benchmark_group("a million pairs");
    for method in [Method::Hallucinate, Method::Naive, Method::Msm] {
        group.sample_size(10).bench_function(method.name(), |bench| {
            bench
                .iter(|| similarity_matrix(&lows, &highs, method, &Kernel::Bicubic.into()).unwrap())
        });
    }
}

criterion_group!(benches, identify, pairs);
criterion_main!(benches);
