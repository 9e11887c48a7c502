// Threads for one computation, and the way to interrupt it.
//
// A pool lives no longer than the call that made it, so a forked process inherits no workers. Callers cut their work
// by the shape of the data alone and add partial results in task order: results never depend on the thread count.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "sparsight/index.h"

namespace sparsight {

class ThreadPool {
 public:
  // `worker` is below size(), and no two running tasks of one for_each share it.
  using Task = std::function<void(Index task, int worker)>;

  // `poll` runs now and then on the constructing thread, and throws to abandon the computation.
  explicit ThreadPool(int threads, std::function<void()> poll = {});
  ~ThreadPool();

  int size() const { return size_; }

  // Runs tasks 0..count-1 and rethrows the first failure. Called from inside a parallel task, it runs serially.
  void for_each(Index count, const Task& task);

  // For long loops inside a task: throws once the computation is abandoned.
  void check_interrupt();

 private:
  // Each thread takes its own stretch of the tasks before it helps the others, so that over repeated passes it finds
  // its data in its own cache.
  struct alignas(64) Portion {
    Index end = 0;
    std::atomic<Index> unclaimed{0};
  };

  void serve(int worker);
  void run_unclaimed_tasks(int worker);
  void run_task(Index task, int worker);
  void wait_for_running_tasks();
  void record_failure();

  const int size_;
  const std::function<void()> poll_;
  const std::thread::id owner_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point last_poll_ = std::chrono::steady_clock::now();
  std::vector<std::thread> workers_;

  std::mutex mutex_;
  std::condition_variable changed_;
  const Task* task_ = nullptr;
  std::exception_ptr failure_;
  std::vector<Portion> portions_;
  std::atomic<Index> round_{0}, unfinished_{0};
  std::atomic<bool> failed_{false}, closing_{false};
};

}  // namespace sparsight
