//! Measures the methods on the user's own pictures, and repeats the experiments of both papers.

mod accuracy;
mod baselines;
mod camera;
mod morphing;
mod output;
mod separation;
mod split;
pub(crate) mod trade_off;

pub use camera::{Camera, QuerySize};
pub use output::{Cell, Curve, Evaluation, Figure, Strip, Table};
#[cfg(feature = "report")]
pub(crate) use separation::{LEANS, modes};
pub(crate) use split::stated_queries;

use crate::choices::Growing;
use crate::error::{Error, Result, named};
use crate::frame::Settings;
use crate::options::{Method, Options};
use crate::projection::Kernel;
use crate::sample::Sample;

/// One identity's pictures, in the order in which they were taken or named.
#[derive(Clone, Debug)]
pub struct Subject {
    /// The identity's name.
    pub label: String,
    /// Its pictures.
    pub items: Vec<Item>,
}

/// One picture of a subject.
#[derive(Clone, Debug)]
pub struct Item {
    /// Its pixels.
    pub sample: Sample,
    /// Pictures of one track are never on both sides of a split.
    pub track: Option<String>,
    /// The light, pose or camera.
    pub condition: Option<String>,
}

/// What to measure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Experiment {
    /// How often each method is right, by query size and noise.
    #[default]
    Accuracy,
    /// The first paper's Figures 7 to 13: `hallucinate`'s gain in class separation over `naive`.
    Separation,
    /// The second paper's Table 1 and Figures 1 and 2.
    Morphing,
}

named!(
    Experiment,
    "the experiment",
    Accuracy = "accuracy",
    Separation = "separation",
    Morphing = "morphing"
);

impl Experiment {
    /// The `detail` at which to read pictures, unless the user chooses: the first paper's faces are
    /// 50×50, and the second uses images as they are.
    pub fn usual_detail(self) -> usize {
        match self {
            Self::Accuracy => Settings::default().detail,
            Self::Separation => 50,
            Self::Morphing => 256,
        }
    }
}

/// An experiment and its choices. Lists that are left empty take the experiment's own defaults.
#[derive(Clone, Debug)]
pub struct Plan {
    /// What to measure.
    pub experiment: Experiment,
    /// The methods whose accuracy is measured.
    pub methods: Vec<Method>,
    /// The sizes to which queries are shrunk.
    pub sizes: Vec<QuerySize>,
    /// Standard deviations of the noise added to them, where the data's brightest value is 255.
    pub noise: Vec<f64>,
    /// How they are shrunk. The papers' methods are told the same kernel.
    pub kernels: Vec<Kernel>,
    /// What else happens to them, for `accuracy`.
    pub camera: Camera,
    /// How far `auto` takes them to be off, as [`Options::slack`].
    pub slack: f64,
    /// Frames in one query, for `accuracy`.
    pub frames: usize,
    /// Decides noise and random sizes.
    pub seed: u64,
    /// The most directions in a subspace of the papers' methods.
    pub rank: Option<usize>,
    /// Whether those subspaces are centred; by default only in `separation`, as in the paper.
    pub center: Option<bool>,
    /// The share of strangers that may be given a name.
    pub false_accept: f64,
    /// The settings with which the pictures were read.
    pub settings: Settings,
    #[doc(hidden)]
    pub growing: Growing,
}

impl Default for Plan {
    fn default() -> Self {
        Self {
            experiment: Experiment::Accuracy,
            methods: Vec::new(),
            sizes: Vec::new(),
            noise: Vec::new(),
            kernels: Vec::new(),
            camera: Camera::Clean,
            slack: Options::default().slack,
            frames: 4,
            seed: 0,
            rank: None,
            center: None,
            false_accept: Options::default().false_accept,
            settings: Settings::default(),
            growing: Growing,
        }
    }
}

impl Plan {
    /// Checks that every choice is in its range.
    pub fn check(&self) -> Result<()> {
        if self.frames == 0 {
            return Err(Error::invalid("the number of frames", 0, "at least 1"));
        }
        if let Some(noise) = self.noise.iter().find(|noise| !(0.0..=1000.0).contains(*noise)) {
            return Err(Error::invalid("the noise", noise, "from 0 to 1000 grey levels"));
        }
        self.options().check()
    }

    fn options(&self) -> Options {
        let center = self.center.unwrap_or(self.experiment == Experiment::Separation);
        Options {
            rank: self.rank,
            center,
            false_accept: self.false_accept,
            slack: self.slack,
            ..Options::default()
        }
    }
}

/// Runs an experiment. Without `queries`, each subject's pictures are split in two.
pub fn evaluate(
    subjects: &[Subject],
    queries: Option<&[Subject]>,
    plan: &Plan,
) -> Result<Evaluation> {
    plan.check()?;
    let split = split::Split::new(subjects, queries)?;
    let mut evaluation = Evaluation {
        experiment: plan.experiment,
        protocol: split.describe(),
        tables: Vec::new(),
        figures: Vec::new(),
    };
    evaluation.protocol.push(format!(
        "Pictures are read at up to {0}×{0} pixels. The seed is {1}.",
        plan.settings.detail, plan.seed
    ));
    match plan.experiment {
        Experiment::Accuracy => accuracy::run(&split, plan, &mut evaluation)?,
        Experiment::Separation => separation::run(&split, plan, &mut evaluation)?,
        Experiment::Morphing => morphing::run(&split, plan, &mut evaluation)?,
    }
    Ok(evaluation)
}

fn or_default<T: Clone>(chosen: &[T], default: &[T]) -> Vec<T> {
    if chosen.is_empty() { default.to_vec() } else { chosen.to_vec() }
}

/// Eq. 22: the mean distance `1 − ρ` to other identities over the mean distance to one's own.
#[derive(Default)]
struct Separation {
    sums: [f64; 2],
    counts: [usize; 2],
}

impl Separation {
    fn add(&mut self, similarity: f64, is_own: bool) {
        self.sums[usize::from(is_own)] += 1.0 - similarity;
        self.counts[usize::from(is_own)] += 1;
    }

    /// `None` if every query matches its own identity to within rounding.
    fn value(&self) -> Option<f64> {
        let [between, within] = [0, 1].map(|i| self.sums[i] / self.counts[i].max(1) as f64);
        (within > 1e-7).then(|| between / within)
    }
}
