//! The one order of each step's features that agrees with every biome's lists. A feature's place in it
//! is part of its seed.

use std::collections::{BTreeMap, BTreeSet};

/// A step, and a feature's number in the order of first mention.
pub(crate) type Node = (usize, usize);

/// From each biome's features in its order. The error is two that some biomes have in opposite orders.
///
/// It is the reverse of the order in which a depth-first search finishes, lowest node first.
pub(crate) fn sorted(biomes: &[Vec<Node>]) -> Result<Vec<Node>, [Node; 2]> {
    let mut successors = BTreeMap::<Node, BTreeSet<Node>>::new();
    for nodes in biomes {
        for (nth, node) in nodes.iter().enumerate() {
            successors.entry(*node).or_default().extend(nodes.get(nth + 1));
        }
    }
    let mut finished = Vec::new();
    let mut is_finished = BTreeMap::new();
    for &root in successors.keys() {
        if is_finished.contains_key(&root) {
            continue;
        }
        is_finished.insert(root, false);
        let mut path = vec![(root, successors[&root].iter())];
        while let Some((node, left)) = path.last_mut() {
            match left.next().map(|next| (*next, is_finished.get(next))) {
                Some((_, Some(true))) => {}
                Some((next, Some(false))) => return Err([*node, next]),
                Some((next, None)) => {
                    is_finished.insert(next, false);
                    path.push((next, successors[&next].iter()));
                }
                None => {
                    is_finished.insert(*node, true);
                    finished.push(*node);
                    path.pop();
                }
            }
        }
    }
    finished.reverse();
    Ok(finished)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_one_step(biomes: &[&[usize]]) -> Result<Vec<usize>, [Node; 2]> {
        let nodes = |biome: &&[usize]| biome.iter().map(|&feature| (0, feature)).collect();
        let all = sorted(&biomes.iter().map(nodes).collect::<Vec<_>>())?;
        Ok(all.into_iter().map(|(_, feature)| feature).collect())
    }

    #[test]
    fn of_features_that_no_biome_orders_the_later_mentioned_comes_first() {
        assert_eq!(of_one_step(&[&[0, 1], &[2, 1], &[3]]), Ok(vec![3, 2, 0, 1]));
    }

    #[test]
    fn biomes_that_disagree_give_the_two_features() {
        assert_eq!(of_one_step(&[&[0, 1], &[1, 0]]), Err([(0, 1), (0, 0)]));
    }
}
