//! Which members of an island asked for its substeps, and how its time is shared among them.

use phys_core::Reason;
use phys_tasks::COSTS;
use tracing::{Level, span::EnteredSpan, trace_span};

use super::{hair::HairMember, member::Member, pace::IMPLICIT_COST};

/// A deformable or a head of hair that has asked for substeps.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Demand {
    /// Its index. Hair is numbered after the deformables.
    pub index: usize,
    /// How many it asked for.
    pub substeps: u32,
    /// Why.
    pub reason: Reason,
}

/// What one member needs, and what it costs.
struct Claim {
    index: usize,
    longest: f64,
    reason: Reason,
    /// In substeps of one relaxed point.
    cost: f64,
}

/// `for_contact` is the longest substep that the island's implicit members can take.
fn claims<'a>(
    members: &'a [Member],
    hairs: &'a [HairMember],
    for_contact: f64,
) -> impl Iterator<Item = Claim> + 'a {
    let of_members = members.iter().map(move |member| {
        let own =
            (member.longest, super::pace::reason(member.body, member.method, member.environment));
        let contact =
            (if member.is_implicit() { for_contact } else { f64::INFINITY }, Reason::Contact);
        let (longest, reason) = [(member.hardest, Reason::Load), contact]
            .into_iter()
            .fold(own, |least, other| if other.0 < least.0 { other } else { least });
        let each = if member.is_implicit() { IMPLICIT_COST } else { 1.0 };
        Claim {
            index: member.index,
            longest,
            reason,
            cost: each * member.body.positions.len() as f64,
        }
    });
    of_members.chain(hairs.iter().map(|hair| Claim {
        index: hair.index,
        longest: hair.strands.longest_substep(),
        reason: Reason::Contact,
        cost: hair.points as f64,
    }))
}

pub(super) fn demands<'a>(
    members: &'a [Member],
    hairs: &'a [HairMember],
    for_contact: f64,
    dt: f64,
) -> impl Iterator<Item = Demand> + 'a {
    claims(members, hairs, for_contact).map(move |Claim { index, longest, reason, .. }| Demand {
        index,
        substeps: (dt / longest).round().max(1.0) as u32,
        reason,
    })
}

/// The span of an island's work.
pub(super) fn span() -> EnteredSpan {
    trace_span!(target: COSTS, "island").entered()
}

/// Tells, inside that span, each member's share of it. A member pays for the substeps that it would
/// take alone, and the one that needs the most pays for the rest.
pub(super) fn tell_shares(members: &[Member], hairs: &[HairMember], for_contact: f64) {
    if !tracing::enabled!(target: COSTS, Level::TRACE) {
        return;
    }
    let all = || claims(members, hairs, for_contact);
    let Some(finest) = all().min_by(|a, b| a.longest.total_cmp(&b.longest)) else { return };
    let (total, mut rest) = (all().map(|claim| claim.cost).sum::<f64>(), 1.0);
    let tell =
        |soft: usize, share: f64| drop(trace_span!(target: COSTS, "share", soft, share).entered());
    for claim in all().filter(|claim| claim.index != finest.index) {
        let share = claim.cost / total * finest.longest / claim.longest;
        rest -= share;
        tell(claim.index, share);
    }
    tell(finest.index, rest);
}
