//! Recounting the table from scratch, between two turns.

use chunkboard_board::{Lane, SlotId};

use crate::policy::sizing::Room;
use crate::table::behind::Behind;
use crate::table::demand::{Packing, Table};
use crate::table::tasks::{Node, TaskState};

macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}

/// Checks the table, given how many chunks callers have not given back. With `trusts_board`, also
/// that the board agrees with it.
pub fn audit(table: &mut Table, chunks_out: usize, trusts_board: bool) -> Result<(), String> {
    let (tasks, count) = (&table.tasks, table.tasks.nodes.len());
    let (mut holds, mut lanes, mut holder) =
        (vec![0; count], vec![None::<Lane>; count], vec![0; count]);
    let batches = table.batches.all.values().map(|(lane, batch)| (*lane, &batch.tasks));
    let packings: Vec<_> = table.packings.iter().map(|it| vec![it.source, it.packed]).collect();
    let batches = batches.chain(packings.iter().map(|it| (Packing::lane(), it)));
    for (number, (lane, slots)) in
        (1..).zip(batches.chain(table.orphans.iter().map(|it| (Lane::LAST, it))))
    {
        for index in slots.iter().map(|slot| slot.index()) {
            (holds[index], holder[index]) = (holds[index] + 1, number);
            lanes[index] = Some(lanes[index].map_or(lane, |it| it.min(lane)));
        }
        for (slot, node) in
            slots.iter().filter_map(|&it| Some((it, tasks.in_state(it, TaskState::Generating)?)))
        {
            let status = tasks.board().status(slot);
            let chore = status
                .chore()
                .filter(|_| !status.is(chunkboard_board::State::Done) && trusts_board);
            let source = chore.map(|(_, source)| SlotId::new(source));
            let mut inputs =
                tasks.board().inputs(slot, node.key.stage.index()).flatten().chain(source);
            let is_held = |input: SlotId| holder[input.index()] == number;
            let is_found =
                |input: SlotId| !node.is_indexed || tasks.nodes[input.index()].is_indexed;
            ensure!(
                !trusts_board || inputs.all(|it| is_held(it) && is_found(it)),
                "an input of {node:?} is not held or hidden"
            );
        }
    }
    ensure!(table.answers.is_empty(), "answers wait to be delivered");
    for target in table.batches.targets.values() {
        let (node, (lane, batch)) =
            (&tasks.nodes[target.slot.index()], &table.batches.all[target.batch]);
        let is_sound = node.is_unfinished() && node.is_indexed && *lane == target.lane;
        ensure!(
            is_sound && batch.tasks.contains(&target.slot),
            "a target waits in vain for {node:?}"
        );
    }
    let open: usize = table.batches.all.values().map(|it| it.1.open).sum();
    ensure!(open == table.batches.targets.len(), "batches count {open} targets");
    ensure!(table.batches.all.values().all(|it| it.1.open > 0), "a batch has no target");

    let (mut pinned, mut used, mut lent, mut unfinished) =
        (Room::default(), Room::default(), 0, [0; 3]);
    for (index, node @ &Node { pins, state, .. }) in tasks.nodes.iter().enumerate() {
        let room = Room { slots: 1, bytes: node.holding.charge() };
        ensure!(
            pins == holds[index] || pins > holds[index] && state == TaskState::Done,
            "{node:?} has {} holders",
            holds[index]
        );
        ensure!(
            !node.is_unfinished() || lanes[index] == Some(node.lane),
            "{node:?} is needed in {:?}",
            lanes[index]
        );
        ensure!(pins > 0 || node.is_indexed == (state != TaskState::Gone), "{node:?} has leaked");
        if trusts_board && state == TaskState::Generating {
            let status = tasks.board().status(SlotId::new(index));
            let is_done = status.is(chunkboard_board::State::Done);
            ensure!(is_done || status.lane().band() == node.lane.band(), "{node:?} is {status:?}");
        }
        lent += (pins - holds[index]) as usize;
        pinned = if pins > 0 { pinned + room } else { pinned };
        used = if pins > 0 || node.is_indexed {
            used + Room { bytes: node.holding.resident(), ..room }
        } else {
            used
        };
        unfinished[node.lane.band() as usize] += usize::from(node.is_unfinished());
    }
    ensure!(lent == chunks_out, "{lent} pins are for {chunks_out} chunks");
    ensure!(pinned == tasks.pinned, "{pinned:?} is pinned, and counted as {:?}", tasks.pinned);
    let counted = Room { slots: tasks.space.usage().0, bytes: tasks.space.charged() };
    ensure!(used == counted, "{used:?} is used, and counted as {counted:?}");
    let is_within = tasks.space.usage().1.within(tasks.sizing.total);
    ensure!(is_within || tasks.space.has_overshot, "the board is over its budget");
    ensure!(
        used.slots - pinned.slots == tasks.cache.len(),
        "the cache has {} tasks",
        tasks.cache.len()
    );
    let counted = chunkboard_board::Band::ALL.map(|band| tasks.unfinished_in(band));
    ensure!(unfinished == counted, "{unfinished:?} are unfinished, and counted as {counted:?}");

    let mut behind = Behind::default();
    for node in tasks.nodes.iter().filter(|node| node.is_unfinished() && node.is_behind_load) {
        behind.count(node.key.epoch, node.lane.band(), node.is_load(), node.holding.charge(), 1);
    }
    ensure!(behind == tasks.behind, "{behind:?} is counted as {:?}", tasks.behind);

    let tasks = &mut table.tasks;
    for (index, node) in tasks.nodes.iter().enumerate().filter(|it| it.1.pins > 0) {
        let is_found = tasks.index.get(node.key) == Some(SlotId::new(index));
        ensure!(is_found == node.is_indexed, "the index disagrees with {node:?}");
    }
    Ok(())
}
