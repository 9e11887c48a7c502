// Links candidate points into tracks, summing their evidence along paths before any threshold.
//
// Confirmed tracks choose first, the likeliest pairs before the others. Every point that is left starts new paths and
// extends the best old path that reaches it. A path's score is its log likelihood ratio against clutter, and it becomes
// a track when that is high enough.
#pragma once

#include <cstdint>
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
};

class Linker {
 public:
  explicit Linker(const LinkerOptions& options);

  // `camera` maps the last step's pixels to these, `frames` have passed since, and `slack` is the doubt about the
  // camera. The links of one track come in order, those of a new track from its start.
  std::vector<Link> advance(const std::vector<Candidate>& candidates, const std::array<double, 9>& camera,
                            double frames, double slack);

  std::vector<std::int64_t> live_tracks() const;

 private:
  struct Node {
    Index step, index, length;
    double strength;
    std::shared_ptr<const Node> before;
    std::shared_ptr<bool> taken;  // Shared by every path through this point.
  };
  struct Path {
    MotionFilter motion;
    double score, strength;
    Index misses = 0;
    std::shared_ptr<const Node> last;  // Tracks need none.
    std::int64_t track = -1;

    void add(const Candidate& candidate, double gain);
  };
  struct Pairing {
    double gain;
    std::size_t path, candidate;
  };

  std::vector<Pairing> pairings(const std::vector<Path>& paths, const std::vector<Candidate>& candidates) const;
  std::vector<bool> extend_tracks(const std::vector<Candidate>& candidates, std::vector<Link>& links);
  void extend_paths(const std::vector<Candidate>& candidates, const std::vector<bool>& used);
  void confirm_paths(std::vector<Link>& links);

  LinkerOptions options_;
  std::vector<Path> tracks_, paths_;
  std::vector<std::size_t> by_column_;  // The candidates in order of x.
  Index step_ = -1;
  std::int64_t next_track_ = 0;
};

}  // namespace sparsight
