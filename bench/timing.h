#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <limits>
#include <vector>

// The best time of each job, in seconds. The jobs take turns, so that a slow spell of the machine hits them all.
inline std::vector<double> best_times(const std::vector<std::function<void()>>& jobs, int rounds) {
  std::vector<double> best(jobs.size(), std::numeric_limits<double>::infinity());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t job = 0; job < jobs.size(); ++job) {
      const auto start = std::chrono::steady_clock::now();
      jobs[job]();
      best[job] = std::min(best[job], std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
  }
  return best;
}
