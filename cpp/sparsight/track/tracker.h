// Holds the last steps of all tracks, bridges their gaps, and lets a caller judge each track with hindsight.
#pragma once

#include <deque>
#include <functional>
#include <unordered_map>

#include "sparsight/image/image.h"
#include "sparsight/track/linker.h"

namespace sparsight {

struct TrackPoint {
  std::int64_t track;  // From 1, with no gaps.
  Point at;
  bool bridged;
  std::vector<double> candidate;  // Its row; where a gap is bridged, the row that ends the gap.
};

class Tracker {
 public:
  // A track's recent points. Each row is the step, the track's summed motion over the ground, and the candidate's row.
  using Judge = std::function<bool(ImageView<const double>)>;

  // `delay` is raised if the linker reaches further back.
  Tracker(const LinkerOptions& options, Index delay);

  // Each row of `candidates` starts with a Candidate's five values. The rest is as for Linker::advance.
  void push(Index frame, ImageView<const double> candidates, const std::array<double, 9>& camera, double slack);

  // Whether the oldest step has waited long enough.
  bool is_due() const { return static_cast<Index>(steps_.size()) > delay_; }

  // Drops the oldest step, and returns the points in it of the tracks that `judge` has passed, in order of track.
  std::vector<TrackPoint> release(const Judge& judge);

 private:
  struct Track {
    std::deque<double> rows;  // As a Judge takes them.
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
    std::vector<double> candidates;
    std::array<double, 9> camera;
    std::vector<Entry> entries;
  };

  Step& step_at(Index step) { return steps_.at(step - released_); }
  const double* row_of(Index step, Index index) { return step_at(step).candidates.data() + index * width_; }
  void extend(const std::shared_ptr<Track>& track, Index step, Index index);
  bool passes(Track& track, const Judge& judge);

  Linker linker_;
  Index delay_, width_ = 0, released_ = 0;
  std::int64_t numbered_ = 0;
  std::deque<Step> steps_;
  std::unordered_map<std::int64_t, std::shared_ptr<Track>> live_;
};

}  // namespace sparsight
