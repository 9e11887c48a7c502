#include "sparsight/track/judge.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "sparsight/middle.h"

namespace sparsight {
namespace {

using Past = std::vector<PastPoint>;
using Values = std::vector<double>;

// An hour of 640 x 512 video has e^24 places and times at which clutter could begin a track.
constexpr double kLimit = 28;
// A peak under the first may have been picked from the noise. One past the second has an exact centre.
constexpr double kStrongScore = 10, kSharpScore = 20;
constexpr double kWander = 1;           // Pixels by which a faint or a fixed centre moves of itself.
constexpr double kPanDoubt = 0.02;      // The share of the camera's motion that parallax may add to what stands still.
constexpr double kSensorSteps = 4;      // A flaw's centre never wanders by this many steps.
constexpr double kHeldArea = 12;        // Pixels. A flaw is smaller than a target that the camera follows,
constexpr double kHeldShare = 0.1;      // and that lies within this share of the frame's middle.
constexpr double kUsualFlicker = 0.15;  // The mean change in the log of clutter's strength.
constexpr double kCost = 2;             // Of a missed frame, of e times the flicker, and of bold clutter's own drift.
constexpr Index kFadeSteps = 15;        // A target may take this long to fade away.
constexpr double kPi = 3.141592653589793;

template <class Function>
Values each_of(const Past& past, const Function& function) {
  Values values(past.size());
  std::transform(past.begin(), past.end(), values.begin(), [&](const PastPoint& p) { return function(p.candidate); });
  return values;
}

double usual(const Past& past, double Candidate::* field) {
  return middle(each_of(past, [&](const Candidate& each) { return each.*field; }));
}

double total(const Values& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

double deviation(Values values) {
  const double centre = middle(values);
  for (double& value : values) value = std::abs(value - centre);
  return total(values) / double(values.size());
}

Point on_sensor(const PastPoint& point) { return {point.candidate.x, point.candidate.y}; }
Point on_ground(const PastPoint& point) { return {point.travel_x, point.travel_y}; }
Point of_camera(const PastPoint& p) { return {p.travel_x - p.candidate.x, p.travel_y - p.candidate.y}; }

// For each point, from 0 to 1: by how many steps it widens all that the path has covered, past the doubt.
Values novelty(const Past& past, Point (*place)(const PastPoint&), double pan_doubt, double doubt, double step) {
  const double slant = std::sqrt(0.5);
  std::array<double, 8> reach;
  reach.fill(2 * doubt);
  Values result(past.size(), 0);
  for (std::size_t i = 1; i < past.size(); ++i) {
    const double x = place(past[i]).x - place(past[0]).x, y = place(past[i]).y - place(past[0]).y;
    const double ways[] = {x, y, slant * (x + y), slant * (x - y)};
    for (std::size_t k = 0; k < reach.size(); ++k) {
      const double now = (k < 4 ? ways[k] : -ways[k - 4]) - pan_doubt * (past[i].pan - past[0].pan);
      result[i] += std::max(now - reach[k], 0.0);
      reach[k] = std::max(reach[k], now);
    }
    result[i] = std::min(result[i] / (1 + 2 * slant) / step, 1.0);
  }
  return result;
}

// Whether it is nearly always beside something stronger, or mostly in one place beside it.
bool is_part(const Past& past) {
  Past beside;
  std::copy_if(past.begin(), past.end(), std::back_inserter(beside),
               [](const PastPoint& p) { return p.candidate.beside_x != 0 || p.candidate.beside_y != 0; });
  if (2 * beside.size() <= past.size() || 4 * beside.size() > 3 * past.size()) return 2 * beside.size() > past.size();
  const double x = usual(beside, &Candidate::beside_x), y = usual(beside, &Candidate::beside_y);
  const auto is_there = [&](const Candidate& c) {
    return 2 * std::hypot(c.beside_x - x, c.beside_y - y) < std::hypot(x, y);
  };
  return 2 * total(each_of(beside, is_there)) > double(past.size());
}

// Whether it keeps its place among several that lurch along together. That is the ground, under a camera whose motion
// an overlay or the sensor's pattern has hidden. Things that move of themselves keep a pace, or else drift apart.
bool is_carried(const Past& past) {
  constexpr std::size_t kLag = 4;  // Points, over which the noise in a place does not count.
  Values own, slip;
  for (std::size_t i = 2 * kLag; i < past.size(); ++i) {
    const auto turn = [&](double PastPoint::* axis) {
      const auto pace = [&](std::size_t to) {
        return kLag * (past[to].*axis - past[to - kLag].*axis) / double(past[to].step - past[to - kLag].step);
      };
      return pace(i) - pace(i - kLag);
    };
    const Point change{turn(&PastPoint::travel_x), turn(&PastPoint::travel_y)};
    own.push_back(std::hypot(change.x, change.y));
    slip.push_back(std::hypot(change.x - turn(&PastPoint::drift_x), change.y - turn(&PastPoint::drift_y)));
  }
  const PastPoint &first = past.front(), &last = past.back();
  const Point drift{last.drift_x - first.drift_x, last.drift_y - first.drift_y};
  const double apart = std::hypot(last.travel_x - first.travel_x - drift.x, last.travel_y - first.travel_y - drift.y);
  return middle(own) > kWander && middle(slip) < 0.8 * middle(own) && apart < std::hypot(drift.x, drift.y) / 3;
}

// How far a track has gone, in steps: the least moves that its centre could not make of itself.
struct Travel {
  Values steps;
  double doubt, step;  // Pixels.
  double moved;        // The sum of the steps.
};

Travel travel_of(const Past& past, const Values& lengths, double sharpness) {
  // The noise moves its centre, and so does a shape that changes.
  const double doubt = std::sqrt(usual(past, &Candidate::variance)) + deviation(lengths) / 3;
  const double step = kWander / 2 + std::sqrt(usual(past, &Candidate::area)) / 10 + doubt;
  Values steps = novelty(past, on_ground, kPanDoubt, doubt + 0.75 * kWander * (1 - sharpness), step);
  for (std::size_t i = 0; i < past.size(); ++i) steps[i] *= !past[i].candidate.is_clipped;
  return {steps, doubt, step, total(steps)};
}

// From 0 for what is fixed to the sensor to 1.
double freedom(const Past& past, const Travel& travel, double score, double width, double height) {
  const auto is_central = [&](double Candidate::* axis, double size) {
    return std::abs(usual(past, axis) / size - 0.5) < kHeldShare;
  };
  const bool is_held = usual(past, &Candidate::area) >= kHeldArea && is_central(&Candidate::x, width) &&
                       is_central(&Candidate::y, height);
  if (travel.moved == 0 || is_held || total(novelty(past, of_camera, 0, 0, travel.step)) < 1) return 1;
  // Faint flaws lie so close together that a track hops from one to the next.
  const double needed = std::max(kSensorSteps, travel.moved * std::pow(kStrongScore / score, 2));
  return std::min(
      total(novelty(past, on_sensor, 0, travel.doubt + kWander, travel.step)) / std::min(travel.moved, needed), 1.0);
}

// Of its best stretch, and of its first sighting once it has left that place. The bonus is on each rarity.
double evidence(const Values& looks, const Values& gains, double rarity, double bonus) {
  double stretch = 0, best = 0;
  for (std::size_t i = 0; i < looks.size(); ++i)
    best = std::max(best, stretch = std::max(stretch + looks[i] * (gains[i] + bonus), 0.0));
  return std::max(best + std::min(total(looks), 1.0) * (rarity + bonus), 0.0);
}

// A track can cling to the faint trace that a target leaves. So past its last few looks in either direction, it ends
// with the last point that has a third of their strength. `way` is 1 for its end, and -1 for its start.
std::int64_t supported_end(const Past& past, const Values& looks, const Values& gains, Index way) {
  const Index count = Index(past.size()), outermost = way > 0 ? count - 1 : 0;
  Index core = outermost, end = outermost;
  Values strengths;
  for (double sum = 0; sum < kLimit / 2 && core - way >= 0 && core - way < count; core -= way)
    sum = std::max(sum + looks[core] * gains[core], 0.0);
  for (Index i = std::max<Index>(core - 4, 0); i < std::min(core + 5, count); ++i)
    strengths.push_back(std::abs(past[i].candidate.strength));
  for (const double least = middle(strengths) / 3; end != core && std::abs(past[end].candidate.strength) < least;)
    end -= way;
  return std::abs(end - outermost) < kFadeSteps ? way * INT64_MAX : past[end].step;
}

}  // namespace

Verdict TargetJudge::operator()(const Past& past) const {
  const double score = usual(past, &Candidate::score);
  const double whole_score = middle(each_of(past, [](const Candidate& c) { return c.score / (1 - c.displaced); }));
  const double sharpness = std::pow(std::min(whole_score / kSharpScore, 1.0), 2);
  const Values lengths = each_of(past, [](const Candidate& c) { return std::max(c.width, c.height); });
  const Travel travel = travel_of(past, lengths, sharpness);
  const double free = freedom(past, travel, score, width, height);
  // The first step of a sharp one shows that it moves. After that, a look is a move by its length, onto other pixels.
  const double look = std::max((middle(lengths) - 1 + travel.doubt) * std::min(kSharpScore / score, 1.0), travel.step);
  const double looks_a_step = std::min(free * travel.step / look + sharpness / std::max(travel.moved, 1e-9), free);
  const double flicker = deviation(each_of(past, [](const Candidate& c) { return std::log(std::abs(c.strength)); }));
  const double unlikeness =
      std::log(flicker / kUsualFlicker + kUsualFlicker) + std::pow(std::min(score / kSharpScore, 1.0), 2);
  Values looks, gains, rarities;
  for (std::size_t i = 0; i < past.size(); ++i) {
    const PastPoint& point = past[i];
    looks.push_back(std::min(travel.steps[i] * looks_a_step, std::pow(point.candidate.score / kStrongScore, 2)));
    // Clutter too stays on a smooth path while it lasts. So within a look, no fit counts for more than being there.
    const double fit = std::min(point.fit, (looks[i] - 1) * std::log(kPi * look * look));
    const double missed = i ? double(point.step - past[i - 1].step - 1) : 0;
    // Among many that have plainly travelled, a sighting is that much likelier to be another.
    const double company = std::log(std::max(double(point.travellers), 1.0));
    gains.push_back(point.rarity + fit + company - kCost * (missed + unlikeness));
    rarities.push_back(point.rarity + company);
  }
  const double rarity = middle(rarities), plain = evidence(looks, gains, rarity, 0),
               confidence = plain / (plain + kLimit);
  const bool is_a_part = is_part(past), is_ground = is_carried(past);
  if (!is_a_part && !is_ground && evidence(looks, gains, rarity, Clutter::kTailPower * std::log(sensitivity)) >= kLimit)
    return {true, confidence, 0, supported_end(past, looks, gains, -1), supported_end(past, looks, gains, 1)};
  const bool is_strong = whole_score >= kSharpScore || (score >= kStrongScore && rarity >= kLimit / 2);
  const Reason reason = !is_strong                             ? Reason::kNone
                        : is_a_part                            ? Reason::kPartOfSomethingStronger
                        : is_ground || whole_score > 2 * score ? Reason::kBackgroundDisplaced
                        : travel.moved < 2                     ? Reason::kDoesNotMove
                        : free < 1                             ? Reason::kFixedToSensor
                                                               : Reason::kLikeClutter;
  return {false, confidence, std::int64_t(reason)};
}

}  // namespace sparsight
