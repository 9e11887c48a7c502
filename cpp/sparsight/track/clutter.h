// How common candidates are, by place on the ground, time and score. Waves, leaves and snow show here by themselves.
#pragma once

#include <array>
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
  Clutter(Clutter&&) = default;  // And no copy, as its parts point to each other.

  // The next step.
  void add(const std::vector<Candidate>& candidates, const Transform& camera);
  void assign(Index step, Index index, std::int64_t track);
  // A thing that is steady, or has plainly travelled, is seldom mistaken for part of another's path.
  void mark_as_known(Index step, Index index) { at(step).places[index].entry().score = 0; }
  void forget_before(Index step);

  // Minus the log of the density, per square pixel and step, of others that are about as strong and as large. A target
  // is not its own clutter, so its track is left out; before it has one, the track that is most often near it is.
  double rarity(Index step, Index index) const;

 private:
  // Small, as the search is bound by the cache. Steps and tracks are told apart by their low bits.
  struct Entry {
    std::uint32_t step;
    float score, area;  // The score is 0 if it is no one's rival: it is known, or part of what counts already.
    std::int32_t track;
  };
  // Entries are numbered as they come, and keep their numbers when older ones go.
  struct Cell {
    std::int64_t key;
    std::vector<Entry> entries;     // By step.
    Index first = 0, kept = 0;      // The numbers of entries[0], and of the oldest that is not forgotten.
    std::array<Cell*, 9> around{};  // Itself in the middle.
    // Where the last run began for a new candidate, and where it began and ended for an older one. The next lies near.
    mutable std::array<Index, 3> hints{};

    Index end() const { return first + Index(entries.size()); }
    const Entry* from(Index step, Index& hint) const;
  };
  struct Place {
    Cell* cell;
    Index number;
    float score;
    std::int32_t rank = -1;  // In its step's ranking, if it is there.

    Entry& entry() const { return cell->entries[number - cell->first]; }
  };
  struct Step {
    std::vector<Place> places;
    // Its ranking by rising score, which repeats the scattered entries. Some with no area follow the last.
    std::vector<float> scores, areas;
    std::vector<std::int32_t> tracks;
  };

  Step& at(Index step) { return steps_[step - first_]; }
  Cell& cell_at(Point ground);
  double rivals_near(Place place, Index begin, Index end) const;
  double rivals_anywhere(Place place, Index step, Index begin, Index end) const;

  double width_, height_;
  Point origin_{0, 0};  // Of the latest frame, on the ground.
  Index first_ = 0;
  std::deque<Step> steps_;
  std::unordered_map<std::int64_t, Cell> cells_;
  mutable std::vector<std::int32_t> tracks_;  // Of the rivals in hand.
};

}  // namespace sparsight
