#include "sparsight/track/clutter.h"

#include <algorithm>
#include <cmath>

namespace sparsight {
namespace {

constexpr float kAsStrong = 0.85f, kAsLarge = 0.25f;  // What makes a rival.
constexpr double kCell = 16;                          // Pixels.
constexpr double kTrackedShare = 0.02;      // How often something that is followed is mistaken, beside something loose.
constexpr Index kRounds = 5, kEnough = 16;  // Of a sample. They set its cost, and how exact it is.

constexpr std::int64_t kKeysInARow = std::int64_t(1) << 32;

}  // namespace

const Clutter::Entry* Clutter::Cell::from(Index step, Index& hint) const {
  hint = std::max(hint, kept);
  const auto is_earlier = [&](Index number) {
    return std::int32_t(entries[number - first].step - std::uint32_t(step)) < 0;
  };
  while (hint > kept && !is_earlier(hint - 1)) --hint;
  while (hint < end() && is_earlier(hint)) ++hint;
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
    step.places.push_back({&cell, cell.end(), float(each.score)});
    cell.entries.push_back({std::uint32_t(number), is_part ? 0 : float(each.score), float(each.area), -1});
  }
  std::sort(by_score.begin(), by_score.end());
  for (const auto& [score, index] : by_score) {
    step.places[index].rank = std::int32_t(step.scores.size());
    step.scores.push_back(score);
    step.areas.push_back(float(candidates[index].area));
  }
  step.areas.resize(by_score.size() + kEnough, -1);
  step.tracks.assign(step.areas.size(), -1);
}

void Clutter::assign(Index step, Index index, std::int64_t track) {
  const Place place = at(step).places[index];
  place.entry().track = std::int32_t(track & INT32_MAX);
  if (place.rank >= 0) at(step).tracks[place.rank] = place.entry().track;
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
  const float least_score = kAsStrong * place.score, least_area = kAsLarge * own.area;
  const bool is_new = std::uint32_t(first_ + steps_.size() - 1) == own.step;
  std::array<std::pair<const Entry*, Index>, 9> runs{};
  Index most = 0;
  for (int near = 0; near < 9; ++near) {
    if (const Cell* cell = place.cell->around[near]) {
      const Entry* first = cell->from(begin, cell->hints[!is_new]);
      const Entry* last = is_new ? cell->entries.data() + cell->entries.size() : cell->from(end, cell->hints[2]);
      runs[near] = {first, last - first}, most += last - first;
    }
  }
  if (Index(tracks_.size()) < most) tracks_.resize(most);
  std::int32_t* const tracks = tracks_.data();
  const std::int32_t own_track = own.track < 0 ? -2 : own.track;
  Index round = 0, found = 0;
  for (; round < kRounds && found < kEnough; ++round) {
    for (const auto& [first, count] : runs) {
      for (Index i = round; i < count; i += kRounds) {  // Without branches, as they could not be predicted.
        const Entry& other = first[i];
        tracks[found] = other.track;
        found +=
            (other.score >= least_score) & (other.area >= least_area) & (&other != &own) & (other.track != own_track);
      }
    }
  }
  Index commonest = 0;
  for (Index i = 0; own.track < 0 && i + commonest < found; ++i) {
    if (tracks[i] < 0) continue;
    // Its equals are struck out as they are counted.
    std::int32_t equals = 0;
    for (Index j = i, track = tracks[i]; j < found; ++j) {
      const bool is_equal = tracks[j] == std::int32_t(track);
      equals += is_equal, tracks[j] = is_equal ? -1 : tracks[j];
    }
    commonest = std::max<Index>(commonest, equals);
  }
  return double(found - commonest) * kRounds / double(round);
}

// In a step. Sparse clutter, such as cosmic rays, shows only in the whole frame.
double Clutter::rivals_anywhere(Place place, Index step, Index begin, Index end) const {
  const Entry own = place.entry();
  const float least_score = kAsStrong * place.score, least_area = kAsLarge * own.area;
  double sum = 0, steps = 0;
  for (Index each = begin; each < end && sum < double(kEnough * kEnough); each += kRounds, ++steps) {
    const Step& other = steps_[each - first_];
    const Index size = Index(other.scores.size());
    Index first = 0;  // A bisection without branches.
    for (Index left = size; left > 0; left /= 2)
      first += (other.scores[first + left / 2] < least_score) * (left - left / 2);
    const float* areas = &other.areas[first];
    const std::int32_t *tracks = &other.tracks[first], itself = each == step ? place.rank - std::int32_t(first) : -1;
    std::int32_t loose = 0, tracked = 0;
#pragma GCC unroll 1  // Or it would be unrolled, and not vectorised.
    for (std::int32_t i = 0; i < std::int32_t(kEnough); ++i) {
      const bool counts = (areas[i] >= least_area) & (i != itself);
      loose += counts & (tracks[i] < 0), tracked += counts & (tracks[i] >= 0) & (tracks[i] != own.track);
    }
    if (size > first)
      sum += (loose + kTrackedShare * tracked) * double(size - first) / double(std::min(kEnough, size - first));
  }
  return sum / steps;
}

double Clutter::rarity(Index step, Index index) const {
  const Place place = steps_[step - first_].places[index];
  const Entry& own = place.entry();
  const Index begin = std::max(step - kSteps, first_), end = std::min(step + kSteps + 1, first_ + Index(steps_.size()));
  const double near = rivals_near(place, begin, end);
  const double anywhere = near < kEnough ? rivals_anywhere(place, step, begin, end) / (width_ * height_) : 0;
  // What no footage this short can rule out: one of score 1 in about its own area, and a heavy tail above.
  const double unseen = std::pow(std::max<double>(place.score, 1), -kTailPower) / std::max<double>(own.area, 5);
  return -std::log(std::max(near / (9 * kCell * kCell * double(end - begin)), anywhere) + unseen);
}

}  // namespace sparsight
