//! Section 6.3: a smaller reactor, run until every pebble of its core has been through it.

use serde::{Deserialize, Serialize};
use signorini::harness::plot::{Axis, Figure, Panel, Series};
use signorini::multibody::Simulation;
use signorini::multibody::visual::{Coloring, Picture};
use signorini_experiments::{
    Claim, Data, Experiment, Finding, Lab, Page, Pose, Result, curves, largest, mean, short,
    smallest,
};

use crate::reactor::{self, DIAMETER, Ring};

pub const EXPERIMENT: Experiment = Experiment::new(
    "recirculation",
    "Section 6.3: one pass through a smaller reactor",
    measure,
    draw,
    CLAIMS,
);

/// The name of each stabilisation's tables, and its label. The first is the paper's.
const SCHEMES: [(&str, &str); 2] = [("post", "post-stabilisation"), ("clamped", "clamped Φ/h")];
/// The claims are judged only if this share of the core was poured during the run.
const RENEWED: f64 = 0.9;

#[derive(Serialize, Deserialize)]
struct Moment {
    scheme: String,
    time_s: f64,
    active_contacts: usize,
}

/// How far the upper bed has sunk when the schemes are compared.
#[derive(Serialize, Deserialize)]
struct Descent {
    scheme: String,
    centre_d: f64,
    wall_d: f64,
}

#[derive(Serialize, Deserialize)]
struct Core {
    share_poured: f64,
    /// From the lower edge of the guide ring to the middle of the core.
    mean_path_d: f64,
}

#[derive(Default, Serialize, Deserialize)]
struct Log {
    moments: Vec<Moment>,
    early: Option<(Vec<Pose>, Descent)>,
    /// For each body, whether it has been above the first bed, where only poured ones get.
    poured: Vec<bool>,
}

fn measure(lab: &mut Lab) -> Result {
    let iterations = lab.sized("iterations", [20, 20, 40]);
    let pebbles = lab.sized("pebbles", [1200, 3000, 12_000]);
    let outlet = lab.sized("outlet (m)", [0.36, 0.42, 0.52]);
    let early = lab.sized("schemes compared after (s)", [0.05, 1.0, 2.0]);
    let seconds = lab.sized("time (s)", [0.1, 6.0, 14.0]);
    let runs = [
        (reactor::post_stabilisation(lab, iterations), seconds),
        ("stabilization=clamped".into(), early),
    ];
    let (mut moments, mut descents) = (Vec::new(), Vec::new());
    for ((name, label), (scheme, seconds)) in SCHEMES.into_iter().zip(runs) {
        let scene = reactor::scene(lab, &format!("pebbles={pebbles} outlet={outlet} {scheme}"))?;
        let (top, compared) = (reactor::top(&scene), (early / scene.stepping.step).round() as u64);
        let sweeps = reactor::sweeps(lab, iterations)?;
        let (end, log) =
            sweeps.watch(lab, name, scene, seconds, |now, report, log: &mut Log| {
                if report.step <= compared {
                    let (time_s, active_contacts) = (report.time, report.active_contacts);
                    log.moments.push(Moment { scheme: label.into(), time_s, active_contacts });
                }
                if report.step == compared {
                    log.early = Some((reactor::slice(now), descent(label, now, top)));
                }
                log.poured.resize(now.bodies().len(), false);
                for (body, state) in now.movable_bodies() {
                    log.poured[body] |= state.position.z > top + DIAMETER;
                }
            })?;
        let (slice, descent) = log.early.ok_or("the run ended before the comparison")?;
        lab.save(name, slice)?;
        moments.extend(log.moments);
        descents.push(descent);
        if name == SCHEMES[0].0 {
            save_end(lab, &end, &log.poured)?;
        }
    }
    lab.save("steps", moments)?;
    lab.save("descents", descents)
}

/// Of the pebbles that start at 60% to 75% of the bed's height, which is below the guide ring.
fn descent(scheme: &str, now: &Simulation, top: f64) -> Descent {
    let starts =
        || now.movable_bodies().map(|(body, state)| (now.scene().bodies[body].position, state));
    let radius = largest(starts().map(|(start, _)| start.xy().norm()));
    let between = |inner: f64, outer: f64| {
        let own = starts().filter(|(start, _)| {
            (0.6..0.75).contains(&(start.z / top))
                && (inner..=outer).contains(&(start.xy().norm() / radius))
        });
        mean(own.map(|(start, state)| (start.z - state.position.z) / DIAMETER))
    };
    Descent { scheme: scheme.into(), centre_d: between(0.0, 0.4), wall_d: between(0.8, 1.0) }
}

fn save_end(lab: &mut Lab, end: &Simulation, poured: &[bool]) -> Result {
    let core = reactor::core(end)?;
    let inside = end.movable_bodies().filter(|(_, state)| core.heights.contains(&state.position.z));
    let share_poured = mean(inside.map(|(body, _)| f64::from(poured[body])));
    let middle = core.heights.start.midpoint(core.heights.end);
    let mean_path_d = (reactor::top(end.scene()) - reactor::GUIDE_DEPTH - middle) / DIAMETER;
    lab.save("core", [Core { share_poured, mean_path_d }])?;
    lab.save("rings", reactor::profiles(end, &core))?;
    lab.save("end", reactor::slice(end))
}

fn draw(data: &Data, page: &mut Page) -> Result {
    let (view, mut pictures) = (reactor::view(640), Vec::new());
    pictures.push(data.frames("end", &view)?.remove(0).titled("at the end"));
    for (name, label) in SCHEMES {
        let striped = view.clone().coloring(Coloring::Layers);
        pictures.push(data.frames(name, &striped)?.remove(0).titled(label));
    }
    page.picture("recirculation", Picture::grid(&pictures, 3));
    page.plot("recirculation-profiles", reactor::figure(&data.table::<Ring>("rings")?));
    let loaded = |row: Moment| (row.scheme, (row.time_s, row.active_contacts as f64));
    let lines = curves(data.table("steps")?, loaded).into_iter().map(|(x, y)| Series::line(x, y));
    let panel = Panel::new(Axis::linear("time (s)"), Axis::linear("loaded contacts")).extend(lines);
    page.plot("recirculation-pulse", Figure::new([panel]).panel_size(640, 220));
    let core = data.table::<Core>("core")?.remove(0);
    page.caption(format!(
        "{} pebbles go round for {} s. By then {:.0}% of the core, the lower 60% of the upright \
         bed, have been poured at the top, and have sunk {:.0} d on average since the guide ring. \
         The profiles are of that core.",
        data.number("pebbles")?,
        data.number("time (s)")?,
        100.0 * core.share_poured,
        core.mean_path_d,
    ));
    page.caption(
        "The striped slices, the last plot and the table show why the stabilisation matters. They \
         compare the paper's choice for dense flows with Φ/h in the speeds, all else being equal. \
         Under Φ/h an unconverged bed pulses, and the pebbles at the wall gain on those at the \
         centre. Where they overtake them, the stripes bow upward. Our guess at the mechanism is \
         that a pulsing bed convects as a shaken one does.",
    );
    let line = |row: Descent| [row.scheme, short(row.centre_d), short(row.wall_d)];
    page.table(
        ["Stabilisation", "Descent of the upper bed: centre (d)", "At the wall (d)"],
        data.table("descents")?.into_iter().map(line),
    );
    Ok(())
}

/// A bed that is still the starting pile says nothing of the flow.
fn once_renewed(data: &Data, finding: Finding) -> Result<Finding> {
    let share = data.table::<Core>("core")?[0].share_poured;
    Ok(finding.provided(share >= RENEWED, format!("only {:.0}% of the core is new", 100.0 * share)))
}

const CLAIMS: &[Claim] = &[
    Claim {
        claim: "The graphite column hardly disperses into the fuel",
        paper: "figure 12",
        criterion: "once 90% of the core has been poured and has sunk there, graphite's share falls \
                    from 90% to 10% within 2 d",
        check: |data| {
            let rings: Vec<Ring> = data.table("rings")?;
            let radii = |chosen: fn(f64) -> bool| {
                rings
                    .iter()
                    .filter(move |ring| chosen(ring.last_graphite_share))
                    .map(|x| x.radius_d)
            };
            let width = largest(radii(|share| share > 0.1)) - smallest(radii(|share| share < 0.9));
            let finding = Finding::new(width <= 2.0, format!("within {} d", short(width)));
            once_renewed(data, finding.because("a bed this small shears more than the paper's"))
        },
    },
    Claim {
        claim: "The flowing bed has a realistic porosity",
        paper: "section 6.3, which refers to experiments and gives no number",
        criterion: "in that renewed core, over 2 d from the wall, it lies between close and loose \
                    random packing, 0.36 to 0.44",
        check: |data| {
            let rings: Vec<Ring> = data.table("rings")?;
            let wall = largest(rings.iter().map(|ring| ring.radius_d));
            let inner = || rings.iter().filter(|ring| ring.radius_d < wall - 2.0);
            // A ring's volume is proportional to its radius.
            let porosity = mean(inner().map(|ring| ring.porosity * ring.radius_d))
                / mean(inner().map(|ring| ring.radius_d));
            let finding = Finding::new((0.36..=0.44).contains(&porosity), short(porosity));
            once_renewed(data, finding.because("the convex law parts sliding pebbles"))
        },
    },
];
