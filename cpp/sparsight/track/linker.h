// Links candidate points into tracks, summing their evidence along paths before any threshold.
//
// Confirmed tracks choose first, the likeliest pairs before the others. Every point that is left starts new paths and
// extends the best old paths that reach it. A path's score is its log likelihood ratio against clutter. When that is
// high enough it becomes a track, which is then followed backwards to its start. If a like track was lost just
// before that, it is the same one after a jump.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "sparsight/index.h"
#include "sparsight/track/candidate.h"
#include "sparsight/track/motion.h"

namespace sparsight {

struct LinkerOptions {
  double max_speed;  // Pixels a frame.
  Index max_gap;     // Steps that a track outlives its last point.
  double confirm;    // The score that makes a path a track.
  Index max_path;    // The most steps that a confirmation reaches back.
};

// Point `index` of step `step` belongs to `track`.
struct Link {
  std::int64_t track, step, index;
  double fit;  // The log density of its place and strength, given the points before. 0 for the first.
};

class Linker {
 public:
  explicit Linker(const LinkerOptions& options);

  // `rarities` are minus the logs of the density, per square pixel, of clutter like each candidate. The links of one
  // track come in order, those of a new track from its start.
  std::vector<Link> advance(const std::vector<Candidate>& candidates, const std::vector<double>& rarities,
                            const Interval& interval);

  // Each with the place where it is expected.
  std::vector<std::pair<std::int64_t, Point>> live_tracks() const;

  // The candidates so far belong to another view. Only a track that goes on in its place outlives that, as after
  // a shutter.
  void start_afresh();

 private:
  struct Listed {
    double x, y;
    Index index;
  };
  struct Step {
    std::vector<Candidate> candidates;
    std::vector<double> rarities;
    std::vector<Listed> by_column;  // The candidates in order of x.
    std::vector<char> taken;
    Interval interval;
    double widest = 0;  // The largest variance.
  };
  struct Node {
    Index step, index, length;
    std::shared_ptr<const Node> before;
  };
  struct Path {
    MotionFilter motion;
    double score, strength, rarity;
    Index misses = 0;
    std::shared_ptr<const Node> last = nullptr;  // Tracks need none.
    std::int64_t track = -1;

    void wait(const Interval& interval);
    double likeness(double strength) const;
    double fit(const Candidate& candidate) const;
    void add(const Step& step, Index index, double gain);
  };
  struct Pairing {
    double gain;
    Index path, candidate;
  };

  Step& step_at(Index step) { return steps_[steps_.size() - 1 - (step_ - step)]; }
  Path begun(const Step& step, Index index, double speed) const;
  void add_pairings(const Path& path, Index number, const Step& step, std::vector<Pairing>& pairs) const;
  double rarity_among_movers(const Path& track, const std::vector<const Path*>& movers) const;  // Those by column.
  void extend_tracks(std::vector<Link>& links);
  void extend_paths();
  void confirm_paths(std::vector<Link>& links);
  std::vector<Link> trace_back(const Path& path);
  Path* lost_before(const Path& path, Index first_step);

  LinkerOptions options_;
  std::vector<Path> tracks_, paths_;
  std::deque<Step> steps_;
  Index step_ = -1;
  std::int64_t next_track_ = 0;
};

}  // namespace sparsight
