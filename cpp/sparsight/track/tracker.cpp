#include "sparsight/track/tracker.h"

#include <algorithm>

namespace sparsight {
namespace {

constexpr Index kJudgeEvery = 16;  // Steps.

}  // namespace

Tracker::Tracker(const LinkerOptions& options, Index delay)
    : linker_(options), delay_(std::max({delay, options.max_path, options.max_gap + 2})) {}

void Tracker::push(Index frame, std::vector<Candidate> candidates, const std::array<double, 9>& camera, double slack) {
  const double frames = steps_.empty() ? 1 : double(frame - steps_.back().frame);
  const auto links = linker_.advance(candidates, camera, frames, slack);
  steps_.push_back({frame, std::move(candidates), camera, {}});
  for (const Link& link : links) {
    auto& track = live_[link.track];
    if (!track) track = std::make_shared<Track>();
    extend(track, link.step, link.index);
  }
  decltype(live_) still_live;
  for (const std::int64_t key : linker_.live_tracks()) still_live.insert(live_.extract(key));
  live_ = std::move(still_live);
}

void Tracker::extend(const std::shared_ptr<Track>& track, Index step, Index index) {
  const Candidate& candidate = step_at(step).candidates[index];
  const Point at{candidate.x, candidate.y};
  if (track->last_step >= 0) {
    Point ground = track->last;  // The place on the ground where it last was, carried through the steps since.
    for (Index each = track->last_step + 1; each <= step; ++each) ground = transformed(step_at(each).camera, ground);
    const Point move{at.x - ground.x, at.y - ground.y};
    track->travel = {track->travel.x + move.x, track->travel.y + move.y};
    const Index since = step_at(track->last_step).frame;
    ground = track->last;
    for (Index each = track->last_step + 1; each < step; ++each) {
      Step& between = step_at(each);
      ground = transformed(between.camera, ground);
      const double share = double(between.frame - since) / double(step_at(step).frame - since);
      between.entries.push_back({track, {ground.x + share * move.x, ground.y + share * move.y}, step, index});
    }
  }
  step_at(step).entries.push_back({track, at, step, index});
  track->last = at;
  track->last_step = step;
  track->past.push_back({step, track->travel.x, track->travel.y, candidate});
  if (static_cast<Index>(track->past.size()) > 2 * delay_) track->past.pop_front();
}

// Asked as late as can be, when a point is due, and so with all the hindsight that the delay gives.
bool Tracker::passes(Track& track, const Judge& judge) {
  if (track.number == 0 && released_ >= track.next_judgement && track.last_step > track.judged_to) {
    if (judge({track.past.begin(), track.past.end()})) track.number = ++numbered_;
    track.judged_to = track.last_step;
    track.next_judgement = released_ + kJudgeEvery;
  }
  return track.number > 0;
}

std::vector<TrackPoint> Tracker::release(const Judge& judge) {
  std::vector<TrackPoint> points;
  for (const Entry& entry : step_at(released_).entries) {
    if (!passes(*entry.track, judge)) continue;
    points.push_back({entry.track->number, entry.at.x, entry.at.y, entry.step == released_ ? entry.index : -1,
                      step_at(entry.step).candidates[entry.index]});
  }
  steps_.pop_front();
  ++released_;
  std::sort(points.begin(), points.end(), [](const auto& a, const auto& b) { return a.track < b.track; });
  return points;
}

}  // namespace sparsight
