#include "sparsight/track/clutter.h"

#include <algorithm>
#include <cmath>

namespace sparsight {
namespace {

constexpr double kCell = 16;                // Pixels.
constexpr double kTrackedShare = 0.02;      // How often something that is followed is mistaken, beside something loose.
constexpr Index kRounds = 5, kEnough = 16;  // Of a sample. They set its cost, and how exact it is.

constexpr std::int64_t kKeysInARow = std::int64_t(1) << 32;

}  // namespace

const Clutter::Entry* Clutter::Cell::from(Index step, Index& hint) const {
  hint = std::max(hint, kept);
  while (hint > kept && entries[hint - first - 1].step >= step) --hint;
  while (hint < end() && entries[hint - first].step < step) ++hint;
  return entries.data() + (hint - first);
}

Clutter::Cell& Clutter::cell_at(Point ground) {
  const auto index = [](double value) { return std::int64_t(std::floor(std::clamp(value / kCell, -1e9, 1e9))); };
  const std::int64_t key = index(ground.y) * kKeysInARow + index(ground.x);
  const auto [own, is_new] = cells_.try_emplace(key, Cell{key, {}});
  for (int near = 0; is_new && near < 9; ++near) {
    const auto other = cells_.find(key + (near / 3 - 1) * kKeysInARow + near % 3 - 1);
    if (other != cells_.end()) (own->second.around[near] = &other->second)->around[8 - near] = &own->second;
  }
  return own->second;
}

void Clutter::add(const std::vector<Candidate>& candidates, const Transform& camera) {
  const Point centre = transformed(camera, {width_ / 2, height_ / 2});
  origin_ = {origin_.x + width_ / 2 - centre.x, origin_.y + height_ / 2 - centre.y};
  const Index number = first_ + Index(steps_.size());
  Step& step = steps_.emplace_back();
  std::vector<std::pair<float, Index>> by_score;
  for (const Candidate& each : candidates) {
    const bool is_part = each.beside_x != 0 || each.beside_y != 0;
    if (!is_part) by_score.emplace_back(float(each.score), Index(step.places.size()));
    Cell& cell = cell_at({origin_.x + each.x, origin_.y + each.y});
    step.places.push_back({&cell, cell.end()});
    cell.entries.push_back({number, float(each.score), float(each.area), is_part, -1});
  }
  std::sort(by_score.begin(), by_score.end());
  for (const auto& [score, index] : by_score) {
    step.places[index].rank = Index(step.ranking.size());
    step.ranking.push_back({score, float(candidates[index].area), -1});
  }
}

void Clutter::assign(Index step, Index index, std::int64_t track) {
  const Place place = at(step).places[index];
  place.entry().track = track;
  if (place.rank >= 0) at(step).ranking[place.rank].track = track;
}

void Clutter::forget_before(Index step) {
  for (; first_ < step && !steps_.empty(); ++first_, steps_.pop_front()) {
    for (const Place& place : steps_.front().places) {
      Cell& cell = *place.cell;
      if (++cell.kept == cell.end()) {
        for (int near = 0; near < 9; ++near) {
          if (cell.around[near]) cell.around[near]->around[8 - near] = nullptr;
        }
        cells_.erase(std::int64_t(cell.key));
      } else if (cell.kept - cell.first > cell.end() - cell.kept) {
        cell.entries.erase(cell.entries.begin(), cell.entries.begin() + (cell.kept - cell.first));
        cell.first = cell.kept;
      }
    }
  }
}

// Rivals in the 3 x 3 cells round it. They are sampled in rounds, until there are enough to tell their density.
double Clutter::rivals_near(Place place, Index begin, Index end) const {
  const Entry& own = place.entry();
  std::array<std::pair<const Entry*, Index>, 9> runs{};
  for (int near = 0; near < 9; ++near) {
    if (const Cell* cell = place.cell->around[near]) {
      const Entry* first = cell->from(begin, cell->hints[0]);
      runs[near] = {first, cell->from(end, cell->hints[1]) - first};
    }
  }
  auto& tracks = tracks_;
  tracks.clear();
  Index round = 0;
  for (; round < kRounds && Index(tracks.size()) < kEnough; ++round) {
    for (const auto& [first, count] : runs) {
      for (Index i = round; i < count; i += kRounds) {
        const Entry& other = first[i];
        if (other.is_known || other.is_part || !own.has_rival(other)) continue;
        if (&other != &own && (own.track < 0 || other.track != own.track)) tracks.push_back(other.track);
      }
    }
  }
  Index commonest = 0;
  auto run =
      std::partition(tracks.begin(), tracks.end(), [&](std::int64_t each) { return each < 0 || own.track >= 0; });
  for (std::sort(run, tracks.end()); run != tracks.end();) {
    const auto after = std::upper_bound(run, tracks.end(), *run);
    commonest = std::max<Index>(commonest, after - run);
    run = after;
  }
  return double(Index(tracks.size()) - commonest) * kRounds / double(round);
}

// In a step. Sparse clutter, such as cosmic rays, shows only in the whole frame.
double Clutter::rivals_anywhere(Place place, Index begin, Index end) const {
  const Entry own = place.entry();
  double sum = 0, steps = 0;
  for (Index each = begin; each < end && sum < double(kEnough * kEnough); each += kRounds, ++steps) {
    const std::vector<Ranked>& ranking = steps_[each - first_].ranking;
    const Index size = Index(ranking.size()), itself = each == own.step ? place.rank : -1;
    // A bisection without branches, as they could not be predicted.
    Index first = 0;
    for (Index left = size; left > 0; left /= 2)
      first += (ranking[first + left / 2].score < kAsStrong * own.score) * (left - left / 2);
    const Index last = std::min(first + kEnough, size);
    int loose = 0, tracked = 0;
    for (Index rank = first; rank < last; ++rank) {
      const Ranked& other = ranking[rank];
      const bool counts = own.has_rival(other) & (rank != itself);
      loose += counts & (other.track < 0), tracked += counts & (other.track >= 0) & (other.track != own.track);
    }
    if (last > first) sum += (loose + kTrackedShare * tracked) * double(size - first) / double(last - first);
  }
  return sum / steps;
}

double Clutter::rarity(Index step, Index index) const {
  const Place place = steps_[step - first_].places[index];
  const Entry& own = place.entry();
  const Index begin = std::max(step - kSteps, first_), end = std::min(step + kSteps + 1, first_ + Index(steps_.size()));
  const double near = rivals_near(place, begin, end);
  const double anywhere = near < kEnough ? rivals_anywhere(place, begin, end) / (width_ * height_) : 0;
  // What no footage this short can rule out: one of score 1 in about its own area, and a heavy tail above.
  const double unseen = std::pow(std::max<double>(own.score, 1), -kTailPower) / std::max<double>(own.area, 5);
  return -std::log(std::max(near / (9 * kCell * kCell * double(end - begin)), anywhere) + unseen);
}

}  // namespace sparsight
