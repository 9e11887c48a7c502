// The transform along tubes by FFTW.
//
// FFTW vectorises batches of short complex transforms but not of real ones. So two neighbouring real tubes a and b go
// through it as the one complex tube a + ib, and the symmetry of a real tube's spectrum parts them again.
#include <fftw3.h>
#ifndef _WIN32
#include <pthread.h>
#endif

#include <complex>
#include <mutex>

#include "sparsight/build_info.h"
#include "sparsight/tensor/tube_transform.h"

namespace sparsight {
namespace {

template <class Real>
struct Fftw;
template <>
struct Fftw<float> {
  using Complex = fftwf_complex;
  using Plan = fftwf_plan;
  static constexpr auto plan = fftwf_plan_many_dft;
  static constexpr auto execute = fftwf_execute_dft;
  static constexpr auto destroy = fftwf_destroy_plan;
};
template <>
struct Fftw<double> {
  using Complex = fftw_complex;
  using Plan = fftw_plan;
  static constexpr auto plan = fftw_plan_many_dft;
  static constexpr auto execute = fftw_execute_dft;
  static constexpr auto destroy = fftw_destroy_plan;
};

// Only the execution of a plan is thread-safe in FFTW.
std::mutex planner_mutex;

#ifndef _WIN32
// A child has none of the other threads, so one of them must not hold the lock at a fork.
[[maybe_unused]] const int fork_guard =
    pthread_atfork([] { planner_mutex.lock(); }, [] { planner_mutex.unlock(); }, [] { planner_mutex.unlock(); });
#endif

}  // namespace

const char* transform_name() { return "fftw"; }

template <class Real>
struct TubeTransform<Real>::Plan {
  std::vector<Matrix<Real>> buffers;  // One a worker: a run, with a column for each slice.
  typename Fftw<Real>::Plan dft = nullptr;

  static auto* as_complex(Matrix<Real>& buffer) {
    return reinterpret_cast<typename Fftw<Real>::Complex*>(buffer.data());
  }
  void execute(Matrix<Real>& buffer) const { Fftw<Real>::execute(dft, as_complex(buffer), as_complex(buffer)); }
};

template <class Real>
TubeTransform<Real>::TubeTransform(const Tensor<Real>& like, int workers) : plan_(std::make_unique<Plan>()) {
  if (like.slices() == 1) return;
  const Index run = Runs(like).longest();
  plan_->buffers.assign(workers, Matrix<Real>::Zero(run, like.slices()));
  const int length = static_cast<int>(like.slices()), pairs = static_cast<int>(run / 2);
  auto* data = Plan::as_complex(plan_->buffers[0]);
  std::lock_guard lock(planner_mutex);
  // A measured plan could differ from run to run, and the rounding with it.
  plan_->dft = Fftw<Real>::plan(1, &length, pairs, data, nullptr, pairs, 1, data, nullptr, pairs, 1, FFTW_FORWARD,
                                FFTW_ESTIMATE);
  if (!plan_->dft) throw std::runtime_error("FFTW could not plan the transform along tubes");
}

template <class Real>
TubeTransform<Real>::~TubeTransform() {
  std::lock_guard lock(planner_mutex);
  if (plan_->dft) Fftw<Real>::destroy(plan_->dft);
}

template <class Real>
void TubeTransform<Real>::forward(Tensor<Real>& tensor, const Run& run) {
  const Index r = tensor.slices();
  if (r == 1) return;
  auto values = values_of(tensor, run);
  Matrix<Real>& z = plan_->buffers[run.worker];
  z.topRows(run.count) = values;
  z.bottomRows(z.rows() - run.count).setZero();
  plan_->execute(z);
  values.col(0) = z.col(0).head(run.count);
  if (r % 2 == 0) values.col(r - 1) = z.col(r / 2).head(run.count);
  for (Index k = 1; 2 * k < r; ++k) {
    const Real* __restrict own = &z(0, k), * __restrict mirror = &z(0, r - k);
    Real* __restrict re = &values(0, 2 * k - 1), * __restrict im = &values(0, 2 * k);
    for (Index a = 0, b = 1; a < run.count; a += 2, b += 2) {
      re[a] = (own[a] + mirror[a]) / 2;
      re[b] = (own[b] + mirror[b]) / 2;
      im[a] = (own[b] - mirror[b]) / 2;
      im[b] = (mirror[a] - own[a]) / 2;
    }
  }
}

template <class Real>
void TubeTransform<Real>::inverse(Tensor<Real>& tensor, const Run& run) {
  const Index r = tensor.slices();
  if (r == 1) return;
  auto values = values_of(tensor, run);
  Matrix<Real>& z = plan_->buffers[run.worker];
  z.col(0).head(run.count) = values.col(0);
  if (r % 2 == 0) z.col(r / 2).head(run.count) = values.col(r - 1);
  for (Index k = 1; 2 * k < r; ++k) {
    // With the frequencies reversed, the forward plan is the inverse transform.
    Real* __restrict own = &z(0, r - k), * __restrict mirror = &z(0, k);
    const Real* __restrict re = &values(0, 2 * k - 1), * __restrict im = &values(0, 2 * k);
    for (Index a = 0, b = 1; a < run.count; a += 2, b += 2) {
      own[a] = re[a] - im[b];
      own[b] = re[b] + im[a];
      mirror[a] = re[a] + im[b];
      mirror[b] = re[b] - im[a];
    }
  }
  z.bottomRows(z.rows() - run.count).setZero();
  plan_->execute(z);
  values = z.topRows(run.count) * (1 / Real(r));
}

template class TubeTransform<float>;
template class TubeTransform<double>;

}  // namespace sparsight
