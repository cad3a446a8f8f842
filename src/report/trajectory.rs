//! How a student's estimates have moved.

use super::{
    chart::{Axis, Chart},
    figures::thin,
};
use crate::engine::TrajectoryPoint;

const MAX_POINTS: usize = 300;
const MAX_SWITCHES: usize = 40;
/// The band holds the true ability nine times in ten.
const BAND_SDS: f64 = 1.645;

pub(super) fn charts(trajectory: &[TrajectoryPoint], levels: &[String]) -> Vec<Chart> {
    if trajectory.len() < 2 {
        return Vec::new();
    }
    let (axis, places) = Axis::history(trajectory.iter().map(|point| (point.time, point.responses.into())));
    let points: Vec<(f64, &TrajectoryPoint)> = places.into_iter().zip(trajectory).collect();
    let fit = (levels.len() > 1).then(|| fit(axis.clone(), &points, levels));
    [ability(axis, &points)].into_iter().chain(fit).collect()
}

fn ability(time: Axis, points: &[(f64, &TrajectoryPoint)]) -> Chart {
    let caption =
        "Their chance on a question that the average student gets right half the time. The shading is the doubt.";
    let mut chart = Chart::new("Beside other students", caption, time, Axis::share("chance"));
    let chance = |point: &TrajectoryPoint, sds: f64| {
        1.0 / (1.0 + (-f64::from(point.ability) - sds * f64::from(point.ability_sd)).exp())
    };
    let band = thin(points, MAX_POINTS).map(|&(x, point)| (x, [-BAND_SDS, BAND_SDS].map(|sds| chance(point, sds))));
    chart.fill("band", 0, &band.collect::<Vec<_>>());
    chart.guide((f64::MIN, 0.5), (f64::MAX, 0.5));
    chart.line(0, thin(points, MAX_POINTS).map(|&(x, point)| (x, chance(point, 0.0))));
    chart
}

fn fit(time: Axis, points: &[(f64, &TrajectoryPoint)], levels: &[String]) -> Chart {
    let caption = "The highest line is the breadth that best explains their answers. A dot marks a change in how they are judged.";
    let mut chart =
        Chart::new("How far their learning carries", caption, time, Axis::share("likelihood")).with_legend(levels);
    for level in 0..levels.len() {
        chart.line(
            level,
            thin(points, MAX_POINTS).filter_map(|&(x, point)| Some((x, f64::from(*point.fit.get(level)?)))),
        );
    }
    let switches = points.array_windows().filter(|[before, after]| before.1.level != after.1.level);
    for &[_, (x, point)] in switches.rev().take(MAX_SWITCHES) {
        chart.guide((x, 0.0), (x, 1.0));
        chart.scatter("dots", point.level, [(x, 1.0)]);
    }
    chart
}
