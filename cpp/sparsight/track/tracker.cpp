#include "sparsight/track/tracker.h"

#include <algorithm>

#include "sparsight/middle.h"

namespace sparsight {
namespace {

constexpr Index kJudgeEvery = 32;  // Steps.
constexpr Index kYoungSteps = 24;
constexpr double kNearlyPassing = 0.3, kPlain = 10;  // A confidence, and a score.
// What is seen this long without a gap, and within a pixel or within this share of one strength, is steady.
constexpr Index kSteadySteps = 20;
constexpr double kSteadyShare = 0.12, kTravellerLengths = 8;
constexpr std::size_t kSeveral = 5;

}  // namespace

Tracker::Tracker(const TrackerOptions& options)
    : linker_(options.linker),
      clutter_(options.width, options.height),
      delay_(std::max({options.delay, options.linker.max_path, options.linker.max_gap + 2})) {}

void Tracker::push(Index frame, std::vector<Candidate> candidates, const Transform& camera, double slack, bool is_cut) {
  if (is_cut) linker_.start_afresh();
  const double frames = steps_.empty() ? 1 : double(frame - steps_.back().frame);
  clutter_.add(candidates, camera);
  std::vector<double> rarities(candidates.size());
  for (Index i = 0; i < Index(rarities.size()); ++i) rarities[i] = clutter_.rarity(latest() + 1, i);
  const auto links = linker_.advance(candidates, rarities, {camera, frames, slack});
  const Point drift = steps_.empty() ? Point{0, 0} : steps_.back().drift;
  steps_.push_back({frame, std::move(candidates), std::move(rarities), camera, {}, drift});
  for (const Link& link : links) {
    auto& track = live_[link.track];
    if (!track) (track = std::make_shared<Track>())->key = link.track;
    clutter_.assign(link.step, link.index, link.track);
    extend(track, link);
  }
  add_drift(steps_.back());
  decltype(live_) still_live;
  for (const auto& [key, _] : linker_.live_tracks()) still_live.insert(live_.extract(key));
  live_ = std::move(still_live);
}

void Tracker::extend(const std::shared_ptr<Track>& track, const Link& link) {
  Step& step = step_at(link.step);
  const Candidate& candidate = step.candidates[link.index];
  PastPoint point{link.step, 0, 0, 0, step.drift.x, step.drift.y, link.fit, step.rarities[link.index], 0, candidate};
  if (!track->past.empty()) {
    const PastPoint& last = track->past.back();
    // The place on the ground where it last was, carried through the steps since.
    std::vector<Point> ground{{last.candidate.x, last.candidate.y}};
    for (Index each = last.step + 1; each <= link.step; ++each)
      ground.push_back(transformed(step_at(each).camera, ground.back()));
    const Point move{candidate.x - ground.back().x, candidate.y - ground.back().y};
    point.travel_x = last.travel_x + move.x;
    point.travel_y = last.travel_y + move.y;
    point.pan = last.pan + std::hypot(ground.back().x - ground[0].x, ground.back().y - ground[0].y);
    const Index since = step_at(last.step).frame;
    for (Index each = last.step + 1; each < link.step; ++each) {
      const double share = double(step_at(each).frame - since) / double(step.frame - since);
      const Point at = ground[each - last.step];
      step_at(each).entries.push_back({track, {at.x + share * move.x, at.y + share * move.y}, link.step, link.index});
    }
  }
  step.entries.push_back({track, {candidate.x, candidate.y}, link.step, link.index});
  track->past.push_back(point);
  track->indices.push_back(link.index);
  mark_if_known(*track);
  if (Index(track->past.size()) > 2 * delay_) track->past.pop_front(), track->indices.pop_front();
}

// The median move of the tracks that have left their place, if there are several.
void Tracker::add_drift(Step& step) {
  std::vector<double> across, down;
  for (const Entry& entry : step.entries) {
    const auto& past = entry.track->past;
    const PastPoint &now = past.back(), &before = past[past.size() - std::min<std::size_t>(past.size(), 2)];
    const bool has_left = std::hypot(now.travel_x, now.travel_y) > std::max(now.candidate.width, now.candidate.height);
    if (!has_left || before.step != now.step - 1 || now.candidate.score < kClearScore) continue;
    across.push_back(now.travel_x - before.travel_x);
    down.push_back(now.travel_y - before.travel_y);
  }
  if (across.size() < kSeveral) return;
  step.drift = {step.drift.x + middle(across), step.drift.y + middle(down)};
  for (const Entry& entry : step.entries) {
    entry.track->past.back().drift_x = step.drift.x;
    entry.track->past.back().drift_y = step.drift.y;
  }
}

void Tracker::mark_if_known(Track& track) {
  const Index count = Index(track.past.size()), recent = std::max<Index>(count - kSteadySteps, 0);
  const PastPoint &last = track.past.back(), &first = track.past[std::max<Index>(count - 2 * Clutter::kSteps, 0)];
  const double travel = std::hypot(last.travel_x - first.travel_x, last.travel_y - first.travel_y);
  const double on_sensor = std::hypot(last.candidate.x - first.candidate.x, last.candidate.y - first.candidate.y);
  const Index missed = last.step - track.past[recent].step - (count - 1 - recent);
  const auto is_alike = [&](const PastPoint& each) {
    return std::abs(each.candidate.strength / last.candidate.strength - 1) < kSteadyShare;
  };
  const bool is_steady = count >= kSteadySteps && missed == 0 &&
                         (travel <= 1 || std::all_of(track.past.begin() + recent, track.past.end(), is_alike));
  const bool has_travelled =
      2 * count >= kSteadySteps && 4 * missed < count - recent &&
      std::min(travel, on_sensor) > kTravellerLengths * std::max(last.candidate.width, last.candidate.height);
  for (Index i = recent; (is_steady || has_travelled) && i < count; ++i) {
    const Index step = track.past[i].step;
    if (step <= track.known_to || step < released_) continue;
    clutter_.mark_as_known(track.known_to = step, track.indices[i]);
    step_at(step).travellers += has_travelled;
  }
}

void Tracker::rejudge(Track& track, const Judge& judge, Index now, Index wait) {
  if (now < track.next_judgement || track.past.back().step <= track.judged_to) return;
  for (std::size_t i = 0; i < track.past.size(); ++i) {
    PastPoint& point = track.past[i];
    if (point.step <= track.settled || point.step < released_) continue;
    point.rarity = clutter_.rarity(point.step, track.indices[i]);
    point.travellers = step_at(point.step).travellers;
  }
  track.settled = latest() - Clutter::kSteps;
  const Verdict verdict = judge({track.past.begin(), track.past.end()});
  if (verdict.passes && track.number == 0) track.number = ++numbered_;
  // One that has passed may rest for longer than its past reaches.
  const double confidence = std::max(verdict.confidence, track.verdict.confidence);
  if (verdict.passes || track.number == 0) track.verdict = verdict;
  track.verdict.confidence = confidence;
  track.judged_to = track.past.back().step;
  track.next_judgement = now + wait;
}

std::vector<TrackPoint> Tracker::release(const Judge& judge) {
  std::vector<TrackPoint> points;
  for (const auto& [track, at, step, index] : step_at(released_).entries) {
    // As late as can be, and so with all the hindsight that the delay gives.
    rejudge(*track, judge, released_, kJudgeEvery);
    const auto& [passes, confidence, reason, first, last] = track->verdict;
    if (passes ? released_ < first || released_ > last : reason == 0) continue;
    points.push_back({track->number, track->key, at.x, at.y, step == released_ ? index : -1,
                      released_ == track->past.back().step, confidence, reason, step_at(step).candidates[index]});
  }
  drop_oldest();
  std::stable_sort(points.begin(), points.end(), [](const auto& a, const auto& b) { return a.track < b.track; });
  return points;
}

std::vector<TrackPoint> Tracker::present(const Judge& judge) {
  std::vector<TrackPoint> points;
  for (const auto& [key, expected] : linker_.live_tracks()) {
    Track& track = *live_.at(key);
    const bool is_new = track.number == 0;
    // One that is plain or has come near to passing is asked at every step, so that no alert waits.
    const bool is_young = Index(track.past.size()) < kYoungSteps;
    const bool is_near =
        track.verdict.confidence > kNearlyPassing || (is_young && track.past.back().candidate.score > kPlain);
    rejudge(track, judge, latest(),
            is_new && is_near ? 1 + Index(track.past.size()) / kYoungSteps : kJudgeEvery / (is_young ? 8 : 2));
    if (track.number == 0) continue;
    const auto add = [&](Point at, Index index, const Candidate& candidate, Index age, Index unseen) {
      points.push_back(
          {track.number, track.key, at.x, at.y, index, false, track.verdict.confidence, 0, candidate, age, unseen});
    };
    for (Index each = std::max<Index>(released_, track.verdict.first_step); is_new && each < latest(); ++each) {
      for (const auto& [own, at, step, index] : step_at(each).entries) {
        if (own.get() == &track)
          add(at, step == each ? index : -1, step_at(step).candidates[index], latest() - each, 0);
      }
    }
    const Candidate& last = track.past.back().candidate;
    const Index unseen = latest() - std::min<Index>(track.past.back().step, track.verdict.last_step);
    add(unseen ? expected : Point{last.x, last.y}, unseen ? -1 : track.indices.back(), last, 0, unseen);
  }
  if (is_due()) drop_oldest();
  return points;
}

void Tracker::drop_oldest() {
  steps_.pop_front();
  clutter_.forget_before(++released_ - Clutter::kSteps);
}

}  // namespace sparsight
