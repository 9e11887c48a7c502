// Holds the last steps of all tracks, bridges their gaps, and lets a caller judge each track with hindsight.
#pragma once

#include <deque>
#include <functional>
#include <unordered_map>

#include "sparsight/track/linker.h"

namespace sparsight {

struct TrackPoint {
  std::int64_t track;  // From 1, with no gaps.
  double x, y;
  std::int64_t index;   // Among its step's candidates; -1 where a gap is bridged.
  Candidate candidate;  // Where a gap is bridged, the one that ends the gap.
};

struct PastPoint {
  std::int64_t step;
  double travel_x, travel_y;  // The track's summed motion over the ground.
  Candidate candidate;
};

class Tracker {
 public:
  // Is given a track's recent points.
  using Judge = std::function<bool(const std::vector<PastPoint>&)>;

  // `delay` is raised if the linker reaches further back.
  Tracker(const LinkerOptions& options, Index delay);

  // As for Linker::advance.
  void push(Index frame, std::vector<Candidate> candidates, const std::array<double, 9>& camera, double slack);

  // Whether the oldest step has waited long enough.
  bool is_due() const { return static_cast<Index>(steps_.size()) > delay_; }

  // Drops the oldest step, and returns the points in it of the tracks that `judge` has passed, in order of track.
  std::vector<TrackPoint> release(const Judge& judge);

 private:
  struct Track {
    std::deque<PastPoint> past;
    Index last_step = -1, judged_to = -1, next_judgement = 0;
    Point last{0, 0}, travel{0, 0};
    std::int64_t number = 0;  // Given when it passes.
  };
  struct Entry {
    std::shared_ptr<Track> track;
    Point at;
    Index step, index;  // Of the candidate. The step is a later one if the point is bridged.
  };
  struct Step {
    Index frame;
    std::vector<Candidate> candidates;
    std::array<double, 9> camera;
    std::vector<Entry> entries;
  };

  Step& step_at(Index step) { return steps_.at(step - released_); }
  void extend(const std::shared_ptr<Track>& track, Index step, Index index);
  bool passes(Track& track, const Judge& judge);

  Linker linker_;
  Index delay_, released_ = 0;
  std::int64_t numbered_ = 0;
  std::deque<Step> steps_;
  std::unordered_map<std::int64_t, std::shared_ptr<Track>> live_;
};

}  // namespace sparsight
