#include "sparsight/track/linker.h"

#include <algorithm>
#include <numeric>

#include "sparsight/require.h"

namespace sparsight {
namespace {

constexpr double kMissCost = 1.5;
constexpr Index kPathGap = 3;  // Steps that an unconfirmed path outlives its last point.
constexpr double kSlowSpeed = 0.4;
constexpr double kStrengthSpread = 0.4;  // Of its logarithm.
// A fade costs more, or a track would go on through the noise once its target has gone.
constexpr double kMostFlareCost = 7, kMostFadeCost = 12;
constexpr double kFaintestStart = 0.3;
// Anything stronger starts a track of its own. Else clutter would capture a passing target, and sink it with its past.
constexpr double kMostFlare = 6;

template <class Item, class Condition>
void erase_where(std::vector<Item>& items, const Condition& condition) {
  items.erase(std::remove_if(items.begin(), items.end(), condition), items.end());
}

}  // namespace

Linker::Linker(const LinkerOptions& options) : options_(options) {
  require(options.max_speed > 0 && options.max_speed <= 1000, "max_speed must be above 0 and at most 1000");
  require(options.max_gap >= 0 && options.max_path >= 2 && options.confirm > 0, "the linker's limits must be positive");
}

void Linker::Path::add(const Candidate& candidate, double gain) {
  motion.update({candidate.x, candidate.y}, candidate.variance);
  score += gain;
  strength += 0.3 * (candidate.strength - strength);
  misses = 0;
}

// Every pair that is likelier than a miss.
std::vector<Linker::Pairing> Linker::pairings(const std::vector<Path>& paths,
                                              const std::vector<Candidate>& candidates) const {
  double widest = 0;
  for (const Candidate& candidate : candidates) widest = std::max(widest, candidate.variance);
  std::vector<Pairing> pairs;
  for (std::size_t p = 0; p < paths.size(); ++p) {
    const Point centre = paths[p].motion.position();
    const double reach = paths[p].motion.reach(widest);
    auto next = std::partition_point(by_column_.begin(), by_column_.end(),
                                     [&](std::size_t c) { return candidates[c].x < centre.x - reach; });
    for (; next != by_column_.end() && candidates[*next].x <= centre.x + reach; ++next) {
      const Candidate& candidate = candidates[*next];
      const double ratio = candidate.strength / paths[p].strength;
      if (!(std::abs(candidate.y - centre.y) <= reach && ratio > 0)) continue;
      if (ratio > kMostFlare && paths[p].track >= 0) continue;
      const double unlike =
          std::min(std::pow(std::log(ratio) / kStrengthSpread, 2) / 2, ratio < 1 ? kMostFadeCost : kMostFlareCost);
      const double gain =
          candidate.evidence + paths[p].motion.log_density({candidate.x, candidate.y}, candidate.variance) - unlike;
      if (gain > -kMissCost) pairs.push_back({gain, p, *next});
    }
  }
  return pairs;
}

std::vector<bool> Linker::extend_tracks(const std::vector<Candidate>& candidates, std::vector<Link>& links) {
  std::vector<Pairing> pairs = pairings(tracks_, candidates);
  std::stable_sort(pairs.begin(), pairs.end(), [](const Pairing& a, const Pairing& b) { return a.gain > b.gain; });
  std::vector<bool> used(candidates.size(), false);
  for (const Pairing& pair : pairs) {
    Path& track = tracks_[pair.path];
    if (used[pair.candidate] || track.misses == 0) continue;
    used[pair.candidate] = true;
    track.add(candidates[pair.candidate], pair.gain + kMissCost);
    // A long good past must not carry a track far through noise.
    track.score = std::min(track.score, kMissCost * double(options_.max_gap + 1));
    links.push_back({track.track, step_, static_cast<std::int64_t>(pair.candidate)});
  }
  erase_where(tracks_, [](const Path& track) { return track.score <= 0; });
  return used;
}

void Linker::extend_paths(const std::vector<Candidate>& candidates, const std::vector<bool>& used) {
  const std::vector<Pairing> pairs = pairings(paths_, candidates);
  std::vector<const Pairing*> best(candidates.size(), nullptr);
  const auto total = [&](const Pairing* pair) { return pair ? paths_[pair->path].score + pair->gain + kMissCost : 0; };
  for (const Pairing& pair : pairs) {
    if (total(&pair) > total(best[pair.candidate])) best[pair.candidate] = &pair;
  }
  for (std::size_t c = 0; c < candidates.size(); ++c) {
    if (used[c]) continue;
    const Candidate& candidate = candidates[c];
    const auto taken = std::make_shared<bool>(false);
    if (best[c]) {
      Path path = paths_[best[c]->path];
      path.add(candidate, best[c]->gain + kMissCost);
      path.last = std::make_shared<Node>(
          Node{step_, Index(c), path.last->length + step_ - path.last->step, candidate.strength, path.last, taken});
      paths_.push_back(std::move(path));
    }
    // Two beginnings, so that a slow target does not pay for all the places that a fast one could reach.
    const auto first = std::make_shared<const Node>(Node{step_, Index(c), 1, candidate.strength, nullptr, taken});
    for (const double speed : {kSlowSpeed, options_.max_speed / 2}) {
      paths_.push_back({{{candidate.x, candidate.y}, candidate.variance, speed},
                        kMissCost * kPathGap,
                        candidate.strength,
                        0,
                        first});
    }
  }
}

void Linker::confirm_paths(std::vector<Link>& links) {
  std::vector<Path*> ready;
  for (Path& path : paths_) {
    if (path.score >= options_.confirm && path.misses == 0) ready.push_back(&path);
  }
  std::stable_sort(ready.begin(), ready.end(), [](const Path* a, const Path* b) { return a->score > b->score; });
  const auto is_free = [](const Path& path) {
    const Node* node = path.last.get();
    while (node && !*node->taken) node = node->before.get();
    return node == nullptr;
  };
  for (Path* path : ready) {
    if (!is_free(*path)) continue;
    const std::size_t first_link = links.size();
    // Before a strong target appears, its path may have begun on noise.
    const auto belongs = [&](const Node* node) {
      return node && node->strength / path->last->strength > kFaintestStart;
    };
    for (const Node* node = path->last.get(); belongs(node); node = node->before.get()) {
      *node->taken = true;
      links.push_back({next_track_, node->step, node->index});
    }
    std::reverse(links.begin() + first_link, links.end());
    tracks_.push_back({path->motion, kMissCost * double(std::min(options_.max_gap, path->last->length) + 1),
                       path->strength, 0, nullptr, next_track_++});
  }
  erase_where(paths_, [&](const Path& path) {
    return path.misses >= kPathGap || path.score <= 0 || path.last->length + kPathGap > options_.max_path ||
           path.motion.speed() > 1.5 * options_.max_speed || (!ready.empty() && !is_free(path));
  });
}

std::vector<Link> Linker::advance(const std::vector<Candidate>& candidates, const std::array<double, 9>& camera,
                                  double frames, double slack) {
  for (const Candidate& candidate : candidates) {
    const double sum = candidate.x + candidate.y + candidate.variance + candidate.evidence + candidate.strength;
    require(std::isfinite(sum) && candidate.variance > 0, "a candidate must be finite, with a positive variance");
  }
  ++step_;
  by_column_.resize(candidates.size());
  std::iota(by_column_.begin(), by_column_.end(), 0);
  std::stable_sort(by_column_.begin(), by_column_.end(),
                   [&](std::size_t a, std::size_t b) { return candidates[a].x < candidates[b].x; });
  // Each is charged a miss now, and gets it back with a point.
  for (auto* group : {&tracks_, &paths_}) {
    for (Path& path : *group) {
      path.motion.predict(camera, frames, slack);
      path.score -= kMissCost;
      ++path.misses;
    }
  }
  std::vector<Link> links;
  extend_paths(candidates, extend_tracks(candidates, links));
  confirm_paths(links);
  return links;
}

std::vector<std::int64_t> Linker::live_tracks() const {
  std::vector<std::int64_t> numbers;
  for (const Path& track : tracks_) numbers.push_back(track.track);
  return numbers;
}

}  // namespace sparsight
