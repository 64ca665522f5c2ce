//! Joins linked things into groups.
//!
//! First, two groups join while their few strongest links are strong. That follows a thing as it turns,
//! link by link, but one chance link does not bridge two things. Then two groups also join if their
//! weaker links lead mainly to each other, as with one face with glasses and without.

use std::collections::{BTreeMap, BinaryHeap};

/// Two groups join if so many of their links have this mean, in units of score. Missing links count as 0.
/// At 1.35, unrelated faces pair up; at 2, a turning thing falls into pieces.
const LINKS_COUNTED: usize = 4;
const STRONG: f64 = 1.6;
/// In the second step, links count by their squares. The sum between two groups must reach this,
const LEAST_WEIGHT: f64 = 2.7;
/// this share of all links of the lighter group, and this share of the links that leave the two.
const SHARE_OF_ALL: f64 = 0.05;
const SHARE_OF_LEAVING: f64 = 0.3;
const ROUNDS: usize = 6;

pub(super) struct Link {
    pub ends: [usize; 2],
    pub strength: f64,
}

/// For each of `count` things, the number of its group.
pub(super) fn joined(count: usize, links: &[Link]) -> Vec<usize> {
    let mut groups = by_strongest_links(count, links);
    for _ in 0..ROUNDS {
        join_partners(&mut groups, links);
    }
    groups
}

#[derive(Clone)]
struct Group {
    members: Vec<usize>,
    /// The strongest links to each other group, strongest first.
    links: BTreeMap<usize, Vec<f64>>,
}

/// `None` if the two are not linked, or if one has joined another.
fn tie(groups: &[Group], [a, b]: [usize; 2]) -> Option<f64> {
    let possible = groups[a].members.len().saturating_mul(groups[b].members.len());
    Some(groups[a].links.get(&b)?.iter().sum::<f64>() / possible.min(LINKS_COUNTED) as f64)
}

fn by_strongest_links(count: usize, links: &[Link]) -> Vec<usize> {
    let mut groups = Vec::from_iter(
        (0..count).map(|thing| Group { members: vec![thing], links: BTreeMap::new() }),
    );
    // Positive floats are in the order of their bits.
    let mut ties = BinaryHeap::new();
    for &Link { ends: [a, b], strength } in links {
        groups[a].links.insert(b, vec![strength]);
        groups[b].links.insert(a, vec![strength]);
        ties.push((strength.to_bits(), [a, b]));
    }
    while let Some((bits, mut pair)) =
        ties.pop().filter(|(bits, _)| f64::from_bits(*bits) >= STRONG)
    {
        if tie(&groups, pair).map(f64::to_bits) != Some(bits) {
            continue;
        }
        pair.sort_by_key(|&group| std::cmp::Reverse(groups[group].members.len()));
        let [kept, gone] = pair;
        let members = std::mem::take(&mut groups[gone].members);
        groups[kept].members.extend(members);
        for (other, more) in std::mem::take(&mut groups[gone].links) {
            groups[other].links.remove(&gone);
            if other != kept {
                let strongest = groups[kept].links.entry(other).or_default();
                strongest.extend(more);
                strongest.sort_by(|a, b| b.total_cmp(a));
                strongest.truncate(LINKS_COUNTED);
                let strongest = strongest.clone();
                groups[other].links.insert(kept, strongest);
            }
        }
        let pairs = groups[kept].links.keys().map(|&other| [kept, other]);
        ties.extend(pairs.filter_map(|pair| Some((tie(&groups, pair)?.to_bits(), pair))));
    }
    let mut group_of = vec![0; count];
    for (number, group) in groups.iter().enumerate() {
        group.members.iter().for_each(|&thing| group_of[thing] = number);
    }
    group_of
}

/// Joins each two groups that are each other's best partner.
fn join_partners(group_of: &mut [usize], links: &[Link]) {
    let (mut all, mut leaving) = (vec![0.0; group_of.len()], vec![0.0; group_of.len()]);
    let mut between: BTreeMap<[usize; 2], f64> = BTreeMap::new();
    for Link { ends, strength } in links {
        let [a, b] = ends.map(|thing| group_of[thing]);
        for (own, other) in [(a, b), (b, a)] {
            all[own] += strength * strength;
            if own != other {
                leaving[own] += strength * strength;
                *between.entry([own, other]).or_default() += strength * strength;
            }
        }
    }
    let mut partners: Vec<(f64, Option<usize>)> = vec![(SHARE_OF_LEAVING, None); group_of.len()];
    for ([own, other], weight) in between {
        let share = weight / (leaving[own] * leaving[other]).sqrt();
        if weight > LEAST_WEIGHT.max(SHARE_OF_ALL * all[own].min(all[other]))
            && share > partners[own].0
        {
            partners[own] = (share, Some(other));
        }
    }
    for group in group_of {
        let partner = partners[*group].1.filter(|&partner| partners[partner].1 == Some(*group));
        *group = partner.map_or(*group, |partner| partner.min(*group));
    }
}
