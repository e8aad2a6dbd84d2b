//! Shares the time of the steps among the tables of a scene.
//!
//! In a sampled step, each stage's time is shared by what makes it grow: bodies, contacts or impacts.
//! Substeps that one table forces on others are charged to that table.
//!
//! Each rank chooses its own samples, so nothing here may talk to the others.

use std::collections::BTreeMap;

use phys_scene::Scene;
use phys_world::{Asker, BodyId, EmitterId, Reason, Work, hecs::Entity, softs_in_order};

use crate::{
    profile::{Driver, Spending},
    substeps::table_of,
};

type Shares<'a> = BTreeMap<&'a str, f64>;

#[derive(Debug, Default)]
pub(super) struct Blame {
    /// The seconds of each table, and its share of the last sample.
    tables: BTreeMap<String, [f64; 2]>,
    /// The seconds of the steps since that sample, itself included.
    unshared: f64,
}

impl Blame {
    /// Adds a step. `spending` is that of a sample, which `scene` has just taken.
    pub(super) fn add(&mut self, scene: &Scene, seconds: f64, spending: Option<&Spending>) {
        if let Some(spending) = spending {
            self.settle();
            let shares = share_out(scene, spending);
            let total: f64 = shares.values().sum();
            self.tables.values_mut().for_each(|[_, share]| *share = 0.0);
            for (table, own) in shares.into_iter().filter(|_| total > 0.0) {
                self.tables.entry(table.to_owned()).or_default()[1] = own / total;
            }
        }
        self.unshared += seconds;
    }

    fn settle(&mut self) {
        let seconds = std::mem::take(&mut self.unshared);
        self.tables.values_mut().for_each(|[sum, share]| *sum += *share * seconds);
    }

    /// The seconds of each table of bodies and each deformable.
    pub(super) fn seconds(&mut self, scene: &Scene) -> BTreeMap<String, f64> {
        self.settle();
        let names = scene.names().chain(scene.softs().map(|(name, _)| name));
        names
            .map(|name| (name.to_owned(), self.tables.get(name).map_or(0.0, |own| own[0])))
            .collect()
    }
}

fn share_out<'a>(scene: &'a Scene, spending: &Spending) -> Shares<'a> {
    let mut shares = Shares::new();
    let mut charge = |table: Option<&'a str>, seconds: f64| {
        table.into_iter().for_each(|table| *shares.entry(table).or_default() += seconds);
    };
    let softs = softs_in_order(&scene.world);
    for (&soft, &seconds) in &spending.softs {
        charge(softs.get(soft).and_then(|&entity| scene.table_of(entity)), seconds);
    }

    for (&emitter, &seconds) in &spending.emitters {
        charge(scene.name_at(scene.groups().len() + emitter), seconds);
    }

    let (costs, setters) = (costs(scene), setters(scene));
    for (&(group, driver), &seconds) in &spending.bodies {
        let work = match driver {
            Driver::Bodies | Driver::Motion => Work::Motion,
            Driver::Contacts => Work::Contact,
            Driver::Impacts => Work::Impact,
            Driver::Deformables => continue,
        };
        let (setter, excess) =
            setters.get(&group).filter(|_| driver != Driver::Bodies).copied().unzip();
        let excess = seconds * excess.unwrap_or_default();
        charge(setter, excess);

        let Some(tables) = costs.get(place_of(group)) else { continue };
        let each = (seconds - excess) / tables.iter().map(|own| own[work as usize]).sum::<f64>();
        for (table, own) in tables.iter().enumerate().filter(|_| each.is_finite()) {
            charge(scene.name_at(table), each * own[work as usize]);
        }
    }
    shares
}

/// The bodies that are in no group come first.
fn place_of(group: Option<usize>) -> usize {
    group.map_or(0, |number| number + 1)
}

/// The cost of each kind of work, by group and then by the place of a table among the scene's names.
fn costs(scene: &Scene) -> Vec<Vec<[f64; 3]>> {
    let mut tables = Vec::new();
    for (entity, &id, origin) in scene.world.query::<(Entity, &BodyId, Option<&EmitterId>)>().iter()
    {
        tables.resize(tables.len().max(entity.id() as usize + 1), u32::MAX);
        tables[entity.id() as usize] = scene.name_index(id, origin.copied()) as u32;
    }
    let (count, mut costs) = (scene.names().count(), Vec::new());
    scene.physics.for_each_work(|group, entity, work, cost| {
        if costs.len() <= place_of(group) {
            costs.resize(place_of(group) + 1, vec![[0.0; 3]; count]);
        }
        let table = tables
            .get(entity.id() as usize)
            .and_then(|&table| costs[place_of(group)].get_mut(table as usize));
        table.into_iter().for_each(|own| own[work as usize] += f64::from(cost));
    });
    costs
}

/// For each group: the table that asked for its substeps, and the share of them that nothing else needs.
fn setters(scene: &Scene) -> BTreeMap<Option<usize>, (&str, f64)> {
    let (mut by_group, mut for_all) = (BTreeMap::<_, BTreeMap<&str, u32>>::new(), BTreeMap::new());
    let mut typical = None;
    for demand in scene.physics.demands(&scene.world, scene.dt) {
        let table = table_of(scene, &demand).filter(|_| demand.asker != Asker::Settings);
        let tables = match demand.asker {
            Asker::Entity(entity)
                if scene.world.satisfies::<&BodyId>(entity) && !demand.is_for_all =>
            {
                by_group.entry(scene.physics.group_of(entity)).or_default()
            }
            // The typical body stands for many tables, and the settings for none.
            _ if demand.is_for_all
                && (table.is_none()
                    || ![Reason::Spring, Reason::Grains].contains(&demand.reason)) =>
            {
                typical = typical.max(Some(demand.substeps));
                continue;
            }
            _ if demand.is_for_all => &mut for_all,
            _ => continue,
        };
        if let Some(table) = table {
            let most = tables.entry(table).or_default();
            *most = demand.substeps.max(*most);
        }
    }
    by_group.entry(None).or_default().append(&mut for_all);
    let setter = |(group, tables): (_, BTreeMap<_, u32>)| {
        let (&table, &most) = tables.iter().max_by_key(|own| own.1)?;
        let others = tables.iter().filter(|own| *own.0 != table).map(|own| *own.1);
        let needed = others.fold(typical.unwrap_or(1), u32::max);
        Some((group, (table, 1.0 - f64::from(needed.min(most)) / f64::from(most))))
    };
    by_group.into_iter().filter_map(setter).collect()
}

#[cfg(test)]
mod tests {
    use phys_scene::Source;

    use super::*;

    /// The shares of a second of contact work, after a step of two rows of balls on a floor and `more`.
    fn shares(more: &str) -> (u32, BTreeMap<String, f64>) {
        let text = format!(
            "simulation = {{ duration = 1, dt = 0.001 }}
            plane.floor.normal = [0, 1, 0]
            lattice.few = {{ sphere = 0.5, counts = [2, 1, 1], spacing = 2, origin = [0, 0.5, 0] }}
            lattice.many = {{ sphere = 0.5, counts = [8, 1, 1], spacing = 2, origin = [0, 0.5, 4] }}
            {more}"
        );
        let mut scene = Source::parse("test", &text).unwrap().build().unwrap();
        let (substeps, mut blame) = (scene.step().unwrap().substeps, Blame::default());
        let spending =
            Spending { bodies: [((None, Driver::Contacts), 0.25)].into(), ..Spending::default() };
        blame.add(&scene, 0.25, Some(&spending));
        blame.add(&scene, 0.75, None);
        (substeps, blame.seconds(&scene))
    }

    #[test]
    fn each_side_of_a_contact_pays_half_and_each_body_half_a_side() {
        let (_, shares) = shares("");
        for (table, share) in [("floor", 0.4), ("few", 0.12), ("many", 0.48)] {
            assert!((shares[table] - share).abs() < 1e-9, "{shares:?}");
        }
    }

    #[test]
    fn substeps_are_charged_to_whoever_forces_them_on_the_rest() {
        let (substeps, shares) = shares("body.speck = { sphere = 1e-7, position = [0, 9, 0] }");
        let own = 1.0 / f64::from(substeps);
        let each = own / 25.5;
        assert!(
            substeps > 10 && (shares["speck"] - (1.0 - own + 0.5 * each)).abs() < 1e-9,
            "{shares:?}"
        );
        assert!((shares["many"] - 12.0 * each).abs() < 1e-9);
    }

    #[test]
    fn bodies_that_are_only_near_each_other_pay_too() {
        let crates = "lattice.crates = { box = [1, 1, 1], counts = [8, 8, 8], spacing = 1.02, origin = [0, 9, 0] }";
        assert!(shares(crates).1["crates"] > 0.95);
    }
}
