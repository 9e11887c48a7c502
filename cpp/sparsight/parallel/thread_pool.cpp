#include "sparsight/parallel/thread_pool.h"

#include <algorithm>

#include "sparsight/require.h"

namespace sparsight {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kPollInterval{50};
// A solver's phases last well under a millisecond; sleeping between them would cost a good part of that.
constexpr std::chrono::microseconds kSpinTime{400};

template <class Condition>
bool spin_until(const Condition& ready) {
  const auto deadline = Clock::now() + kSpinTime;
  while (!ready()) {
    if (Clock::now() > deadline) return false;
    std::this_thread::yield();
  }
  return true;
}

}  // namespace

ThreadPool::ThreadPool(int threads, std::function<void()> poll) : size_(threads), poll_(std::move(poll)) {
  require(threads >= 1, "threads must be at least 1");
  portions_ = std::vector<Portion>(threads);
}

ThreadPool::~ThreadPool() {
  {
    std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  for (auto& worker : workers_) worker.join();
}

void ThreadPool::for_each(Index count, const Task& task) {
  if (size_ == 1 || count <= 1 || task_ != nullptr) {
    for (Index index = 0; index < count; ++index) {
      check_interrupt();
      task(index, 0);
    }
    return;
  }
  while (static_cast<Index>(workers_.size()) + 1 < std::min<Index>(size_, count)) {
    workers_.emplace_back(&ThreadPool::serve, this, static_cast<int>(workers_.size()) + 1);
  }
  {
    std::lock_guard lock(mutex_);
    task_ = &task;
    unfinished_ = count;
    const Index threads = std::min<Index>(size_, count);
    for (Index worker = 0; worker < threads; ++worker) {
      portions_[worker].end = count * (worker + 1) / threads;
      portions_[worker].unclaimed = portions_[worker].end - count * worker / threads;
    }
    ++round_;
  }
  changed_.notify_all();
  run_unclaimed_tasks(0);
  wait_for_running_tasks();
  task_ = nullptr;
  if (failed_) std::rethrow_exception(failure_);
}

void ThreadPool::check_interrupt() {
  if (failed_) throw std::runtime_error("the computation was abandoned");
  if (!poll_ || std::this_thread::get_id() != owner_ || Clock::now() - last_poll_ < kPollInterval) return;
  poll_();
  last_poll_ = Clock::now();
}

void ThreadPool::serve(int worker) {
  for (Index served = 0; !closing_;) {
    const auto needed = [&] { return round_ != served || closing_; };
    if (!spin_until(needed)) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, needed);
    }
    served = round_;
    run_unclaimed_tasks(worker);
  }
}

void ThreadPool::run_unclaimed_tasks(int worker) {
  for (int offset = 0; offset < size_; ++offset) {
    Portion& portion = portions_[(worker + offset) % size_];
    for (Index left = portion.unclaimed; left > 0; left = portion.unclaimed) {
      if (portion.unclaimed.compare_exchange_weak(left, left - 1)) run_task(portion.end - left, worker);
    }
  }
}

void ThreadPool::run_task(Index task, int worker) {
  try {
    check_interrupt();
    (*task_)(task, worker);
  } catch (...) {
    record_failure();
  }
  if (--unfinished_ == 0) {
    std::lock_guard lock(mutex_);
    changed_.notify_all();
  }
}

void ThreadPool::wait_for_running_tasks() {
  const auto finished = [this] { return unfinished_ == 0; };
  if (spin_until(finished)) return;
  while (!finished()) {
    try {
      check_interrupt();
    } catch (...) {
      record_failure();
    }
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, kPollInterval, finished);
  }
}

void ThreadPool::record_failure() {
  std::lock_guard lock(mutex_);
  if (!failed_) failure_ = std::current_exception();
  failed_ = true;
}

}  // namespace sparsight
