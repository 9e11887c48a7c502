#include "sparsight/track/linker.h"

#include <algorithm>

#include "sparsight/require.h"

namespace sparsight {
namespace {

constexpr double kMissCost = 1.5, kJumpCost = 3;
constexpr Index kPathGap = 3;             // Steps that an unconfirmed path outlives its last point.
constexpr Index kPathsThroughAPoint = 3;  // In a crowd, two points do not yet tell which path is right.
constexpr double kSlowSpeed = 0.4;        // Pixels a frame.
constexpr double kStrengthSpread = 0.45;  // Of its logarithm.
constexpr double kTurnover = 0.1;         // Points that no track has, for each mover that has one.
constexpr double kPi = 3.141592653589793;
constexpr double kMemory = 0.3;  // The weight of one point in a running mean.

template <class Item, class Condition>
void erase_where(std::vector<Item>& items, const Condition& condition) {
  items.erase(std::remove_if(items.begin(), items.end(), condition), items.end());
}

}  // namespace

Linker::Linker(const LinkerOptions& options) : options_(options) {
  require(options.max_speed > 0 && options.max_speed <= 1e4, "max_speed must be above 0 and at most 10,000");
  require(options.max_gap >= 0 && options.max_path >= 2 && options.confirm > 0, "the linker's limits must be positive");
}

// It is charged a miss now, and gets that back with a point.
void Linker::Path::wait(const Interval& interval) {
  motion.predict(interval);
  score -= kMissCost;
  ++misses;
}

double Linker::Path::likeness(double other) const {
  const double change = std::log(other / strength) / kStrengthSpread;
  return -change * change / 2;
}

double Linker::Path::fit(const Candidate& candidate) const {
  return motion.log_density({candidate.x, candidate.y}, candidate.variance) + likeness(candidate.strength);
}

void Linker::Path::add(const Step& step, Index index, double gain) {
  const Candidate& candidate = step.candidates[index];
  motion.update({candidate.x, candidate.y}, candidate.variance);
  score += gain + kMissCost;
  strength += kMemory * (candidate.strength - strength);
  rarity += kMemory * (step.rarities[index] - rarity);
  misses = 0;
}

Linker::Path Linker::begun(const Step& step, Index index, double speed) const {
  const Candidate& at = step.candidates[index];
  return {{{at.x, at.y}, at.variance, speed}, kMissCost * kPathGap, at.strength, step.rarities[index]};
}

// Every free candidate that is likelier than a miss. A pair is as rare as its commoner half, or else clutter would
// claim the rarity of a passing target, and capture it.
void Linker::add_pairings(const Path& path, Index number, const Step& step, std::vector<Pairing>& pairs) const {
  const Point centre = path.motion.position();
  const double most = 2 * options_.max_speed * step.interval.frames + 4 * step.interval.slack + 2;
  const double reach = std::min(path.motion.reach(0, -path.rarity - kMissCost) + 3 * std::sqrt(step.widest), most);
  auto next = std::partition_point(step.by_column.begin(), step.by_column.end(),
                                   [&](const Listed& each) { return each.x < centre.x - reach; });
  for (; next != step.by_column.end() && next->x <= centre.x + reach; ++next) {
    if (std::abs(next->y - centre.y) > reach || step.taken[next->index]) continue;
    const Candidate& candidate = step.candidates[next->index];
    if (candidate.strength * path.strength <= 0) continue;
    const double gain = std::min(step.rarities[next->index], path.rarity) + path.fit(candidate);
    if (gain > -kMissCost) pairs.push_back({gain, number, next->index});
  }
}

// In a crowd, a point that no track expects is likelier to be a new mover than clutter. So a track that has lost its
// own must not leap to it.
double Linker::rarity_among_movers(const Path& track, const std::vector<const Path*>& movers) const {
  const Point centre = track.motion.position();
  const double reach = 2 * options_.max_speed;
  double like = 0;
  auto next = std::partition_point(movers.begin(), movers.end(),
                                   [&](const Path* each) { return each->motion.position().x < centre.x - reach; });
  for (; next != movers.end() && (*next)->motion.position().x < centre.x + reach; ++next) {
    const Path& other = **next;
    const double x = other.motion.position().x - centre.x, y = other.motion.position().y - centre.y;
    if (&other != &track && x * x + y * y < reach * reach && other.strength * track.strength > 0)
      like += std::exp(track.likeness(other.strength));
  }
  return like > 0 ? std::log(kPi * reach * reach / (kTurnover * like)) : track.rarity;
}

void Linker::extend_tracks(std::vector<Link>& links) {
  Step& step = steps_.back();
  const bool is_fresh = steps_.size() == 1;
  std::vector<const Path*> movers;
  for (const Path& track : tracks_) {
    if (track.misses == 1 && track.motion.speed() > kSlowSpeed) movers.push_back(&track);
  }
  std::stable_sort(movers.begin(), movers.end(),
                   [](const Path* a, const Path* b) { return a->motion.position().x < b->motion.position().x; });
  std::vector<Pairing> pairs;
  for (std::size_t number = 0; number < tracks_.size(); ++number) {
    Path track = tracks_[number];
    track.rarity = std::min(track.rarity, rarity_among_movers(tracks_[number], movers));
    add_pairings(track, Index(number), step, pairs);
  }
  // By fit, as two tracks that want one candidate face the same clutter. And the likeliest first: the assignment with
  // the best sum would shift whole chains of tracks to keep each in clutter alive.
  for (Pairing& pair : pairs) pair.gain = tracks_[pair.path].fit(step.candidates[pair.candidate]);
  const auto merit = [&](const Pairing& pair) { return pair.gain + tracks_[pair.path].rarity / 2; };
  std::stable_sort(pairs.begin(), pairs.end(), [&](const Pairing& a, const Pairing& b) { return merit(a) > merit(b); });
  for (const auto& [fit, path, index] : pairs) {
    Path& track = tracks_[path];
    if (step.taken[index] || track.misses == 0 || (is_fresh && fit < -track.rarity / 2)) continue;
    step.taken[index] = true;
    track.add(step, index, fit + std::min(step.rarities[index], track.rarity));
    // A long good past must not carry a track far through noise.
    track.score = std::min(track.score, kMissCost * double(options_.max_gap + 1));
    links.push_back({track.track, step_, index, fit});
  }
  erase_where(tracks_, [&](const Path& track) {
    return track.score <= 0 || (is_fresh && track.misses > 0) || track.motion.speed() > 1.5 * options_.max_speed;
  });
}

void Linker::extend_paths() {
  const Step& step = steps_.back();
  std::vector<Pairing> pairs;
  for (std::size_t p = 0; p < paths_.size(); ++p) add_pairings(paths_[p], Index(p), step, pairs);
  const auto total = [&](const Pairing& pair) { return paths_[pair.path].score + pair.gain; };
  std::stable_sort(pairs.begin(), pairs.end(), [&](const Pairing& a, const Pairing& b) { return total(a) > total(b); });
  std::vector<Index> through(step.candidates.size(), 0);
  for (const auto& [gain, number, index] : pairs) {
    if (++through[index] > kPathsThroughAPoint) continue;
    Path path = paths_[number];
    path.add(step, index, gain);
    path.last = std::make_shared<Node>(Node{step_, index, path.last->length + step_ - path.last->step, path.last});
    paths_.push_back(std::move(path));
  }
  for (Index index = 0; index < Index(step.candidates.size()); ++index) {
    if (step.taken[index]) continue;
    // Several beginnings, so that a slow target does not pay for all the places that a fast one could reach.
    const auto first = std::make_shared<const Node>(Node{step_, index, 1, nullptr});
    for (const double speed : {kSlowSpeed, std::sqrt(kSlowSpeed * options_.max_speed), options_.max_speed / 2}) {
      if (speed > kSlowSpeed && 2 * std::log(speed) > step.rarities[index]) continue;
      paths_.emplace_back(begun(step, index, speed)).last = first;
    }
  }
}

// A new track's points, latest first. The path gives its motion; what it had before that showed may have been noise.
std::vector<Link> Linker::trace_back(const Path& path) {
  std::vector<Link> links;
  const Node* node = path.last.get();
  Path back = begun(steps_.back(), node->index, std::max(path.motion.speed(), kSlowSpeed));
  back.score = kMissCost * double(options_.max_gap / 2);
  links.push_back({next_track_, step_, node->index, 0});
  node = node->before.get();
  std::size_t sure = 1;  // The links up to the best score.
  double best = back.score;
  for (Index at = step_ - 1; at > step_ - Index(steps_.size()) && back.score > best - kMissCost * options_.max_gap / 2;
       --at) {
    const Interval& after = step_at(at + 1).interval;
    back.wait({inverted(after.camera), after.frames, after.slack});
    const Step& step = step_at(at);
    std::vector<Pairing> pairs;
    if (node && links.size() < 3) {
      if (node->step != at) continue;
      pairs.push_back(
          {std::max(step.rarities[node->index] + back.fit(step.candidates[node->index]), 0.0), 0, node->index});
      node = node->before.get();
    } else {
      add_pairings(back, 0, step, pairs);
    }
    if (pairs.empty()) continue;
    const auto [gain, _, index] =
        *std::max_element(pairs.begin(), pairs.end(), [](const auto& a, const auto& b) { return a.gain < b.gain; });
    links.back().fit = back.fit(step.candidates[index]);
    links.push_back({next_track_, at, index, 0});
    back.add(step, index, gain);
    if (back.score >= best) best = back.score, sure = links.size();
  }
  links.resize(sure);
  links.back().fit = 0;
  return links;
}

// Frames are dropped and cameras jolt. A jump of any length is as likely as one of twice that length.
Linker::Path* Linker::lost_before(const Path& path, Index first_step) {
  Path* likeliest = nullptr;
  double best = kJumpCost;
  for (Path& track : tracks_) {
    const Index gap = first_step - (step_ - track.misses);
    if (gap < 1 || track.misses >= Index(steps_.size()) || track.strength * path.strength <= 0) continue;
    const Point from = track.motion.position(), to = path.motion.position();
    const double jump = std::sqrt(std::pow(to.x - from.x, 2) + std::pow(to.y - from.y, 2)) + 1;
    if (jump >= 2 * options_.max_speed) continue;
    const double gain = std::min(track.rarity, path.rarity) + track.likeness(path.strength) - 2 * std::log(jump) -
                        std::log(double(gap));
    if (gain > best) best = gain, likeliest = &track;
  }
  // Among many like movers, one is often hidden just as another comes out.
  for (auto track = tracks_.begin(); track != tracks_.end() && best > kJumpCost; ++track) {
    if (track->misses == 0 && track->strength * path.strength > 0 && track->motion.speed() > kSlowSpeed)
      best -= kJumpCost * std::exp(track->likeness(path.strength));
  }
  return best > kJumpCost ? likeliest : nullptr;
}

void Linker::confirm_paths(std::vector<Link>& links) {
  std::vector<Path*> ready;
  for (Path& path : paths_) {
    // Any two points lie on a line.
    const bool has_three = path.last->before && path.last->before->before;
    if (path.score >= options_.confirm && path.misses == 0 && has_three) ready.push_back(&path);
  }
  std::stable_sort(ready.begin(), ready.end(), [](const Path* a, const Path* b) { return a->score > b->score; });
  const auto is_free = [&](const Path& path) {
    const Node* node = path.last.get();
    while (node && !step_at(node->step).taken[node->index]) node = node->before.get();
    return node == nullptr;
  };
  for (Path* path : ready) {
    if (!is_free(*path)) continue;
    std::vector<Link> own = trace_back(*path);
    Path* const lost = lost_before(*path, own.back().step);
    const std::int64_t number = lost ? lost->track : next_track_++;
    for (Link& link : own) step_at(link.step).taken[link.index] = true, link.track = number;
    if (lost) own.back().fit = -path->rarity;  // The jump itself is no evidence.
    links.insert(links.end(), own.rbegin(), own.rend());
    const double score = std::min(path->score, kMissCost * double(options_.max_gap + 1));
    const Path track{path->motion, score, path->strength, path->rarity, 0, nullptr, number};
    lost ? void(*lost = track) : tracks_.push_back(track);
  }
  erase_where(paths_, [&](const Path& path) {
    return path.misses >= kPathGap || path.score <= 0 || path.last->length + kPathGap > options_.max_path ||
           path.motion.speed() > 1.5 * options_.max_speed || (!ready.empty() && !is_free(path));
  });
}

std::vector<Link> Linker::advance(const std::vector<Candidate>& candidates, const std::vector<double>& rarities,
                                  const Interval& interval) {
  require(rarities.size() == candidates.size(), "each candidate needs a rarity");
  Step step{candidates, rarities, {}, std::vector<char>(candidates.size()), interval};
  for (const Candidate& each : candidates) {
    const bool is_finite = std::isfinite(each.x + each.y + each.variance + each.strength);
    require(is_finite && each.variance > 0, "a candidate must be finite, with a positive variance");
    step.widest = std::max(step.widest, each.variance);
    step.by_column.push_back({each.x, each.y, Index(step.by_column.size())});
  }
  std::stable_sort(step.by_column.begin(), step.by_column.end(),
                   [](const Listed& a, const Listed& b) { return a.x < b.x; });
  ++step_;
  steps_.push_back(std::move(step));
  if (Index(steps_.size()) > options_.max_path) steps_.pop_front();
  for (auto* group : {&tracks_, &paths_}) {
    for (Path& path : *group) path.wait(interval);
  }
  std::vector<Link> links;
  extend_tracks(links);
  extend_paths();
  confirm_paths(links);
  return links;
}

std::vector<std::pair<std::int64_t, Point>> Linker::live_tracks() const {
  std::vector<std::pair<std::int64_t, Point>> live;
  for (const Path& track : tracks_) live.emplace_back(track.track, track.motion.position());
  return live;
}

void Linker::start_afresh() {
  erase_where(tracks_, [](const Path& track) { return track.misses > 0; });
  paths_.clear();
  steps_.clear();
}

}  // namespace sparsight
