// How common candidates are, by place on the ground, time and score. Waves, leaves and snow show here by themselves.
#pragma once

#include <cstdint>
#include <deque>
#include <unordered_map>
#include <vector>

#include "sparsight/index.h"
#include "sparsight/track/candidate.h"
#include "sparsight/track/motion.h"

namespace sparsight {

class Clutter {
 public:
  static constexpr Index kSteps = 50;      // On either side of a candidate.
  static constexpr double kTailPower = 5;  // Clutter of twice the score is rarer by 2 to this power.

  Clutter(double width, double height) : width_(width), height_(height) {}

  // The next step.
  void add(const std::vector<Candidate>& candidates, const Transform& camera);
  void assign(Index step, Index index, std::int64_t track) { at(step).entries[index]->track = track; }
  // A thing that is steady, or has plainly travelled, is seldom mistaken for part of another's path.
  void mark_as_known(Index step, Index index) { at(step).entries[index]->is_known = true; }
  void forget_before(Index step);

  // Minus the log of the density, per square pixel and step, of others that are about as strong and as large. A target
  // is not its own clutter, so its track is left out; before it has one, the track that is most often near it is.
  double rarity(Index step, Index index) const;

 private:
  static constexpr float kAsStrong = 0.85f, kAsLarge = 0.25f;

  struct Entry {
    Index step;
    float score, area;
    bool is_part;  // Of something that counts already.
    std::int64_t track;
    bool is_known = false;

    bool rivals(const Entry& other) const { return score >= kAsStrong * other.score && area >= kAsLarge * other.area; }
  };
  struct Step {
    std::vector<Entry*> entries;
    std::vector<Point> ground;
    std::vector<std::pair<float, Index>> by_score;
  };
  using Cell = std::deque<Entry>;  // By step.

  Step& at(Index step) { return steps_[step - first_]; }
  double rivals_near(const Entry& own, Point ground, Index begin, Index end) const;
  double rivals_anywhere(const Entry& own, Index begin, Index end) const;

  double width_, height_;
  Point origin_{0, 0};  // Of the latest frame, on the ground.
  Index first_ = 0;
  std::deque<Step> steps_;
  std::unordered_map<std::int64_t, Cell> cells_;
};

}  // namespace sparsight
