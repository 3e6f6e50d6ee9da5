//! Which bodies touch, and with what friction and restitution.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::{JointModel, names};
use crate::error::{Checked, require};
use crate::{Material, Scene, Scheme};

#[derive(Clone, Debug)]
pub(crate) struct Surfaces {
    /// The scene's own material, then the named ones.
    materials: Vec<Material>,
    /// For each body, an index into `materials`.
    material_of: Vec<u32>,
    exceptions: BTreeMap<[u32; 2], Material>,
    /// For each body, its group's place among those in `no_contact`; empty if there are none.
    group_of: Vec<u32>,
    apart_groups: BTreeSet<[u32; 2]>,
    apart_bodies: HashSet<[u32; 2]>,
    /// Whether each body is in `apart_bodies`.
    jointed: Vec<bool>,
}

fn sorted([first, second]: [u32; 2]) -> [u32; 2] {
    [first.min(second), first.max(second)]
}

/// One more than the place of `name` among the sorted `names`; 0 if it is not there.
fn number(names: &[&String], name: &String) -> u32 {
    names.binary_search(&name).map_or(0, |place| place as u32 + 1)
}

impl Surfaces {
    pub fn new(scene: &Scene, joints: &[JointModel]) -> Checked<Self> {
        let check = |material: &Material| {
            let acts = material.restitution == 0.0 || scene.stepping.scheme == Scheme::MoreauJean;
            material.check()?;
            require!(acts, "restitution needs the scheme moreau-jean");
            Ok(())
        };
        check(&scene.material).map_err(|error| error.within("material"))?;
        for (name, material) in &scene.materials {
            require!(!name.is_empty(), "each of the materials needs a name");
            check(material).map_err(|error| error.within(format!("material {name:?}")))?;
        }
        let materials: Vec<&String> = scene.materials.keys().collect();
        let exceptions = super::each("material pair", &scene.material_pairs, |pair| {
            let material = pair.material();
            check(&material)?;
            let known = |name: &String| names::known("material", name, &scene.materials);
            pair.materials.iter().try_for_each(known)?;
            Ok((sorted(pair.materials.each_ref().map(|name| number(&materials, name))), material))
        })?;

        let groups: BTreeSet<&String> = scene.no_contact.iter().flatten().collect();
        let groups: Vec<&String> = groups.into_iter().collect();
        let grouped = if groups.is_empty() { &[] } else { scene.bodies.as_slice() };
        let used = grouped.iter().map(|body| body.group.as_str()).collect();
        for group in &groups {
            names::known_group(group, &used).map_err(|error| error.within("no_contact"))?;
        }
        let group_pair = |pair: &[String; 2]| sorted(pair.each_ref().map(|g| number(&groups, g)));

        let apart = joints.iter().zip(&scene.joints).filter(|(_, joint)| !joint.collide);
        let apart_bodies: HashSet<[u32; 2]> = apart
            .filter_map(|(joint, _)| Some([joint.ends[0].body? as u32, joint.ends[1].body? as u32]))
            .map(sorted)
            .collect();
        let mut jointed = vec![false; scene.bodies.len()];
        apart_bodies.iter().flatten().for_each(|&body| jointed[body as usize] = true);
        Ok(Self {
            materials: [&scene.material]
                .into_iter()
                .chain(scene.materials.values())
                .copied()
                .collect(),
            material_of: scene
                .bodies
                .iter()
                .map(|body| number(&materials, &body.material))
                .collect(),
            exceptions: exceptions.into_iter().collect(),
            group_of: grouped.iter().map(|body| number(&groups, &body.group)).collect(),
            apart_groups: scene.no_contact.iter().map(group_pair).collect(),
            apart_bodies,
            jointed,
        })
    }

    /// Whether some two different bodies pass through each other.
    #[inline]
    pub fn filters(&self) -> bool {
        !(self.apart_groups.is_empty() && self.apart_bodies.is_empty())
    }

    /// Whether these two bodies pass through each other.
    pub fn apart(&self, bodies: [u32; 2]) -> bool {
        let group = |body: u32| self.group_of.get(body as usize).copied().unwrap_or_default();
        let jointed = bodies.iter().all(|&body| self.jointed[body as usize]);
        self.apart_groups.contains(&sorted(bodies.map(group)))
            || jointed && self.apart_bodies.contains(&sorted(bodies))
    }

    /// The material of all contacts, if the scene has no other.
    #[inline]
    pub fn only(&self) -> Option<Material> {
        (self.materials.len() == 1 && self.exceptions.is_empty()).then(|| self.materials[0])
    }

    /// The friction and restitution between two bodies.
    #[inline]
    pub fn between(&self, bodies: [u32; 2]) -> Material {
        if let Some(only) = self.only() {
            return only;
        }
        let pair = sorted(bodies.map(|body| self.material_of[body as usize]));
        self.exceptions.get(&pair).copied().unwrap_or_else(|| {
            let [first, second] = pair.map(|index| self.materials[index as usize]);
            first.against(second)
        })
    }
}
