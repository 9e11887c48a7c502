// Holds the last steps of all tracks, bridges their gaps, and lets a caller judge each track with hindsight.
#pragma once

#include <deque>
#include <functional>
#include <unordered_map>

#include "sparsight/track/clutter.h"
#include "sparsight/track/linker.h"

namespace sparsight {

struct TrackerOptions {
  LinkerOptions linker;
  Index delay;           // Steps. It is raised if the linker reaches further back.
  double width, height;  // Of a frame.
};

struct PastPoint {
  std::int64_t step;
  double travel_x, travel_y;  // The track's summed motion over the ground.
  double pan;                 // The camera's summed motion at the track's place, in pixels.
  double drift_x, drift_y;    // The summed motion that most tracks have shared, since the first step of all.
  double fit, rarity;         // Their sum is its log likelihood ratio against clutter.
  std::int64_t travellers;    // How many things in its frame have plainly travelled.
  Candidate candidate;
};

struct Verdict {
  bool passes = false;
  double confidence = 0;
  std::int64_t reason = 0;  // Above 0 for a track that does not pass, and whose points are wanted all the same.
  std::int64_t first_step = 0, last_step = INT64_MAX;  // Of a track that passes, the part that is wanted.
};

struct TrackPoint {
  std::int64_t track;  // From 1, with no gaps. 0 if it has not passed.
  std::int64_t key;    // Tells all tracks apart.
  double x, y;
  std::int64_t index;  // Among its step's candidates; -1 where a gap is bridged.
  bool is_last;
  double confidence;
  std::int64_t reason;
  Candidate candidate;  // Where a gap is bridged, the one that ends the gap.
  // Of `present` alone: the steps since this point, and those for which its track has gone unseen.
  std::int64_t age = 0, unseen = 0;
};

class Tracker {
 public:
  // Is given a track's recent points.
  using Judge = std::function<Verdict(const std::vector<PastPoint>&)>;

  explicit Tracker(const TrackerOptions& options);

  // `camera` and `slack` are an Interval's.
  void push(Index frame, std::vector<Candidate> candidates, const Transform& camera, double slack, bool is_cut);

  // Whether the oldest step has waited long enough.
  bool is_due() const { return static_cast<Index>(steps_.size()) > delay_; }

  // Drops the oldest step, and returns its points, in order of track.
  std::vector<TrackPoint> release(const Judge& judge);

  // In place of `release`, for a live camera: where each track that has passed is now. One that has only now passed
  // also gives its past.
  std::vector<TrackPoint> present(const Judge& judge);

 private:
  struct Track {
    std::int64_t key = 0, number = 0;  // The number is given when it passes.
    std::deque<PastPoint> past;
    std::deque<Index> indices;  // Of the same points, among their steps' candidates.
    Index judged_to = -1, next_judgement = 0, settled = -1, known_to = -1;
    Verdict verdict;
  };
  struct Entry {
    std::shared_ptr<Track> track;
    Point at;
    Index step, index;  // Of the candidate. The step is a later one if the point is bridged.
  };
  struct Step {
    Index frame;
    std::vector<Candidate> candidates;
    std::vector<double> rarities;
    Transform camera;
    std::vector<Entry> entries;
    Point drift;
    Index travellers = 0;
  };

  Step& step_at(Index step) { return steps_.at(step - released_); }
  Index latest() const { return released_ + Index(steps_.size()) - 1; }
  void extend(const std::shared_ptr<Track>& track, const Link& link);
  void add_drift(Step& step);
  void mark_if_known(Track& track);
  void rejudge(Track& track, const Judge& judge, Index now, Index wait);
  void drop_oldest();

  Linker linker_;
  Clutter clutter_;
  Index delay_, released_ = 0;
  std::int64_t numbered_ = 0;
  std::deque<Step> steps_;
  std::unordered_map<std::int64_t, std::shared_ptr<Track>> live_;
};

}  // namespace sparsight
