// The transform along tubes as a product with the r x r Fourier matrix, for builds without FFTW.
#include <cmath>

#include "sparsight/build_info.h"
#include "sparsight/require.h"
#include "sparsight/tensor/tube_transform.h"

namespace sparsight {

const char* transform_name() { return "dense"; }

template <class Real>
struct TubeTransform<Real>::Plan {
  Matrix<Real> forward, inverse;
  std::vector<Matrix<Real>> buffers;  // One a worker.

  void multiply(Tensor<Real>& tensor, const Run& run, const Matrix<Real>& by) {
    if (tensor.slices() == 1) return;
    auto tubes = buffers[run.worker].topRows(run.count);
    tubes = values_of(tensor, run);
    Products<Real>::multiply(tubes, by, matrix_of(tensor, run));
  }
};

template <class Real>
TubeTransform<Real>::TubeTransform(const Tensor<Real>& like, int workers) : plan_(std::make_unique<Plan>()) {
  const Index r = like.slices();
  require(r <= 4096, "a build without FFTW takes at most 4096 slices; install FFTW and build again");
  plan_->buffers.assign(workers, Matrix<Real>(Runs(like).longest(), r));
  plan_->forward.resize(r, r);
  plan_->inverse.resize(r, r);
  for (Index slot = 0; slot < r; ++slot) {
    const Index frequency = (slot + 1) / 2;
    const bool imaginary = slot > 0 && slot % 2 == 0, has_mirror = frequency > 0 && 2 * frequency < r;
    for (Index t = 0; t < r; ++t) {
      const double angle = -2 * double(EIGEN_PI) * double(frequency * t % r) / double(r);
      const double wave = imaginary ? std::sin(angle) : std::cos(angle);
      plan_->forward(t, slot) = static_cast<Real>(wave);
      plan_->inverse(slot, t) = static_cast<Real>(wave * (has_mirror ? 2 : 1) / double(r));
    }
  }
}

template <class Real>
TubeTransform<Real>::~TubeTransform() = default;

template <class Real>
void TubeTransform<Real>::forward(Tensor<Real>& tensor, const Run& run) {
  plan_->multiply(tensor, run, plan_->forward);
}

template <class Real>
void TubeTransform<Real>::inverse(Tensor<Real>& tensor, const Run& run) {
  plan_->multiply(tensor, run, plan_->inverse);
}

template class TubeTransform<float>;
template class TubeTransform<double>;

}  // namespace sparsight
