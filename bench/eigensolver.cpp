// Times the core's eigensolver beside Eigen's, on the Gram matrices of generated bands of 100 frames.
#include <Eigen/Eigenvalues>
#include <cstdio>

#include "sparsight/linalg/householder.h"
#include "timing.h"

using namespace sparsight;

int main() {
  constexpr Index kFrames = 100, kWidth = 256, kRepeats = 50;
  ThreadPool pool(1);
  // Noise over a few strong components that fall off, as a Fourier slice of video has.
  Eigen::MatrixXcf slice = Eigen::MatrixXcf::Random(kWidth, kFrames);
  for (int k = 1; k <= 10; ++k)
    slice += 10.f / float(k * k) * Eigen::VectorXcf::Random(kWidth) * Eigen::RowVectorXcf::Random(kFrames);
  const Eigen::MatrixXcf gram = slice.adjoint() * slice / slice.squaredNorm();
  Matrix<float> planar(kFrames, 2 * kFrames);
  planar << gram.real(), gram.imag();
  HouseholderReduction<std::complex<float>> reduction;
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXcf> peer(kFrames);
  for (const Index wanted : {5, 30, 100}) {
    const auto ours = [&] {
      const auto pairs = reduction.reduce(planar, pool).largest(wanted, 1e-9f, pool);
      reduction.transform_back(pairs.vectors, pool);
    };
    const auto seconds = best_times({[&] { peer.compute(gram); }, ours}, kRepeats);
    std::printf("%3d eigenpairs: %6.0f us, %4.1f times Eigen's speed\n", int(wanted), 1e6 * seconds[1],
                seconds[0] / seconds[1]);
  }
}
