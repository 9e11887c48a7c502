// Partial singular value thresholding of every Fourier slice of a tall tensor (LSTT Eqs. 11 to 13).
#pragma once

#include "sparsight/linalg/partial_svt.h"
#include "sparsight/tensor/tube_transform.h"

namespace sparsight {

template <class Real>
class SpectralShrinker {
 public:
  // `allowed_error` is as for PartialSvt.
  SpectralShrinker(ThreadPool& pool, double allowed_error)
      : pool_(pool), workspaces_(pool.size(), PartialSvt<Real>(allowed_error)) {}

  void apply(Tensor<Real>& spectrum, double threshold, Index protected_rank) {
    for_each_slice(spectrum, [&](Index, FourierSlice<Real> slice, PartialSvt<Real>& svt) {
      svt.apply(slice.planar, slice.is_complex, threshold, protected_rank, pool_);
    });
  }

  double largest_singular_value(Tensor<Real>& spectrum) {
    Vector<double> values(fourier_slice_count(spectrum.slices()));
    for_each_slice(spectrum, [&](Index frequency, FourierSlice<Real> slice, PartialSvt<Real>& svt) {
      values[frequency] = svt.largest_singular_value(slice.planar, slice.is_complex, pool_);
    });
    return values.maxCoeff();
  }

 private:
  template <class Visit>
  void for_each_slice(Tensor<Real>& spectrum, const Visit& visit) {
    // Low frequencies are the most work, and the real slices the least. So the slices are dealt to the threads in turn,
    // and the real ones come last, to even out the finish.
    const Index count = fourier_slice_count(spectrum.slices());
    std::vector<Index> order;
    for (Index hand = 0; hand < pool_.size(); ++hand) {
      for (Index turn = hand; turn < count; turn += pool_.size()) {
        order.push_back(turn + 2 < count ? turn + 1 : (turn + 2 == count ? 0 : turn));
      }
    }
    pool_.for_each(count, [&](Index task, int worker) {
      const Index frequency = order[task];
      visit(frequency, fourier_slice(spectrum, frequency), workspaces_[worker]);
    });
  }

  ThreadPool& pool_;
  std::vector<PartialSvt<Real>> workspaces_;
};

}  // namespace sparsight
