#include <algorithm>

#include "check.h"
#include "sparsight/parallel/thread_pool.h"

using namespace sparsight;

namespace {

void every_task_runs_once() {
  ThreadPool pool(4);
  for (Index round = 0; round < 2000; ++round) {
    std::vector<int> runs(round % 9 * 3, 0);
    pool.for_each(round % 9,
                  [&](Index outer, int) { pool.for_each(3, [&](Index inner, int) { ++runs[3 * outer + inner]; }); });
    CHECK(std::all_of(runs.begin(), runs.end(), [](int count) { return count == 1; }));
  }
}

void a_failure_reaches_the_caller() {
  ThreadPool pool(3);
  CHECK(throws<std::range_error>([&] {
    pool.for_each(50, [](Index task, int) {
      if (task == 41) throw std::range_error("task");
    });
  }));
}

void the_poll_stops_tasks_on_other_threads() {
  ThreadPool pool(3, [] { throw std::range_error("poll"); });
  CHECK(throws<std::range_error>([&] {
    pool.for_each(3, [&](Index task, int) {
      while (task > 0) pool.check_interrupt();
    });
  }));
}

}  // namespace

int main() {
  every_task_runs_once();
  a_failure_reaches_the_caller();
  the_poll_stops_tasks_on_other_threads();
}
