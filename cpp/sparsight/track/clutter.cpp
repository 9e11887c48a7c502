#include "sparsight/track/clutter.h"

#include <algorithm>
#include <cmath>

namespace sparsight {
namespace {

constexpr double kCell = 16;                // Pixels.
constexpr double kTrackedShare = 0.02;      // How often something that is followed is mistaken, beside something loose.
constexpr Index kRounds = 5, kEnough = 16;  // Of a sample. They set its cost, and how exact it is.

std::int64_t cell_of(Point ground, int right, int down) {
  const auto index = [](double value) { return std::int64_t(std::floor(std::clamp(value / kCell, -1e9, 1e9))); };
  return (index(ground.y) + down) * (std::int64_t(1) << 32) + index(ground.x) + right;
}

}  // namespace

void Clutter::add(const std::vector<Candidate>& candidates, const Transform& camera) {
  const Point centre = transformed(camera, {width_ / 2, height_ / 2});
  origin_ = {origin_.x + width_ / 2 - centre.x, origin_.y + height_ / 2 - centre.y};
  const Index number = first_ + Index(steps_.size());
  Step& step = steps_.emplace_back();
  for (const Candidate& each : candidates) {
    const bool is_part = each.beside_x != 0 || each.beside_y != 0;
    if (!is_part) step.by_score.emplace_back(float(each.score), Index(step.entries.size()));
    const Point ground = step.ground.emplace_back(Point{origin_.x + each.x, origin_.y + each.y});
    const Entry entry{number, float(each.score), float(each.area), is_part, -1};
    step.entries.push_back(&cells_[cell_of(ground, 0, 0)].emplace_back(entry));
  }
  std::sort(step.by_score.begin(), step.by_score.end());
}

void Clutter::forget_before(Index step) {
  for (; first_ < step && !steps_.empty(); ++first_, steps_.pop_front()) {
    for (const Point ground : steps_.front().ground) {
      const auto cell = cells_.find(cell_of(ground, 0, 0));
      cell->second.pop_front();
      if (cell->second.empty()) cells_.erase(cell);
    }
  }
}

// Rivals in the 3 x 3 cells round it. They are sampled in rounds, until there are enough to tell their density.
double Clutter::rivals_near(const Entry& own, Point ground, Index begin, Index end) const {
  std::vector<std::pair<Cell::const_iterator, Index>> runs;
  for (int near = 0; near < 9; ++near) {
    const auto found = cells_.find(cell_of(ground, near % 3 - 1, near / 3 - 1));
    if (found == cells_.end()) continue;
    const auto from = [&](Index step) {
      return std::partition_point(found->second.begin(), found->second.end(),
                                  [&](const auto& each) { return each.step < step; });
    };
    const auto first = from(begin);
    runs.emplace_back(first, from(end) - first);
  }
  std::vector<std::int64_t> tracks;
  Index round = 0;
  for (; round < kRounds && Index(tracks.size()) < kEnough; ++round) {
    for (const auto& [first, count] : runs) {
      for (Index i = round; i < count; i += kRounds) {
        const Entry& other = first[i];
        const bool is_own = &other == &own || (own.track >= 0 && other.track == own.track);
        if (other.rivals(own) && !is_own && !other.is_known && !other.is_part) tracks.push_back(other.track);
      }
    }
  }
  Index commonest = 0;
  std::sort(tracks.begin(), tracks.end());
  for (auto run = std::lower_bound(tracks.begin(), tracks.end(), 0); own.track < 0 && run != tracks.end();) {
    const auto after = std::upper_bound(run, tracks.end(), *run);
    commonest = std::max<Index>(commonest, after - run);
    run = after;
  }
  return double(Index(tracks.size()) - commonest) * kRounds / double(round);
}

// In a step. Sparse clutter, such as cosmic rays, shows only in the whole frame.
double Clutter::rivals_anywhere(const Entry& own, Index begin, Index end) const {
  double sum = 0, steps = 0;
  for (Index each = begin; each < end && sum < double(kEnough * kEnough); each += kRounds, ++steps) {
    const auto& [entries, _, by_score] = steps_[each - first_];
    const auto first = std::lower_bound(by_score.begin(), by_score.end(), std::pair(kAsStrong * own.score, Index(0)));
    const auto last = first + std::min<Index>(by_score.end() - first, kEnough);
    double weight = 0;
    for (auto next = first; next != last; ++next) {
      const Entry& other = *entries[next->second];
      if (other.rivals(own) && &other != &own)
        weight += other.track < 0 ? 1 : kTrackedShare * (other.track != own.track);
    }
    if (last > first) sum += weight * double(by_score.end() - first) / double(last - first);
  }
  return sum / steps;
}

double Clutter::rarity(Index step, Index index) const {
  const Entry& own = *steps_[step - first_].entries[index];
  const Index begin = std::max(step - kSteps, first_), end = std::min(step + kSteps + 1, first_ + Index(steps_.size()));
  const double near = rivals_near(own, steps_[step - first_].ground[index], begin, end);
  const double anywhere = near < kEnough ? rivals_anywhere(own, begin, end) / (width_ * height_) : 0;
  // What no footage this short can rule out: one of score 1 in about its own area, and a heavy tail above.
  const double unseen = std::pow(std::max<double>(own.score, 1), -kTailPower) / std::max<double>(own.area, 5);
  return -std::log(std::max(near / (9 * kCell * kCell * double(end - begin)), anywhere) + unseen);
}

}  // namespace sparsight
