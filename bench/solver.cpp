// Times Algorithm 1 on bands of video, beside the SVDs that a plain implementation would spend on the same bands.
//
//   bench_solver [BANDS]
//
// BANDS is the file that `python bench/solver.py --save-bands BANDS` writes. Without it, bands are generated.
#include <Eigen/SVD>
#include <array>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <random>

#include "sparsight/build_info.h"
#include "sparsight/tensor/rpca.h"
#include "timing.h"

using namespace sparsight;

namespace {

template <class Real>
struct Band {
  std::array<Index, 3> shape;
  std::vector<Real> values;  // The last axis runs fastest.

  TensorView<Real> view() const { return {values.data(), shape, {shape[1] * shape[2], shape[2], 1}}; }
};

// For each band, its shape as three int64 and then its float32 values.
std::vector<Band<float>> read_bands(const char* path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<Band<float>> bands;
  for (std::int64_t shape[3]; file.read(reinterpret_cast<char*>(shape), sizeof shape);) {
    if (std::any_of(shape, shape + 3, [](std::int64_t size) { return size < 1 || size > 16384; })) return {};
    Band<float> band{{shape[0], shape[1], shape[2]}, std::vector<float>(shape[0] * shape[1] * shape[2])};
    if (!file.read(reinterpret_cast<char*>(band.values.data()), band.values.size() * sizeof(float))) return {};
    bands.push_back(std::move(band));
  }
  return bands;
}

// Still ground, sensor noise, and a spot that crosses the band.
std::vector<Band<float>> generate_bands() {
  constexpr Index kWidth = 256, kFrames = 100, kRows = 10;
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  std::vector<Band<float>> bands(16, {{kWidth, kFrames, kRows}, {}});
  for (Band<float>& band : bands) {
    std::array<float, kRows> ground{};
    for (Index x = 0; x < kWidth; ++x) {
      for (float& level : ground) level = 0.9f * level + 8 * normal(random);
      for (Index frame = 0; frame < kFrames; ++frame) {
        for (Index y = 0; y < kRows; ++y) {
          const bool on_target = x == 2 * frame && y == frame / 10;
          band.values.push_back(110 + ground[y] + 1.4f * normal(random) + 40 * on_target);
        }
      }
    }
  }
  return bands;
}

template <class Real>
Index solve(const Band<Real>& band, int threads) {
  ThreadPool pool(threads);
  return solve_rpca<Real>({band.view(), {}, {}}, RpcaOptions::paper(), pool).iterations;
}

template <class Real>
void solve_all(const std::vector<Band<Real>>& bands, int threads_across_bands, int threads_in_band) {
  ThreadPool(threads_across_bands).for_each(bands.size(), [&](Index band, int) {
    solve(bands[band], threads_in_band);
  });
}

// One iteration's SVDs. The two real Fourier slices are counted as one complex one.
void decompose_slices(const Band<float>& band) {
  const TensorView<float> x = band.view();
  for (Index slice = 0; slice + 1 < x.shape[2]; slice += 2) {
    const Eigen::MatrixXcd matrix = Eigen::MatrixXcd::NullaryExpr(x.shape[0], x.shape[1], [&](Index row, Index col) {
      return std::complex<double>(x(row, col, slice), x(row, col, slice + 1));
    });
    const Eigen::BDCSVD<Eigen::MatrixXcd, Eigen::ComputeThinU | Eigen::ComputeThinV> svd(matrix);
    if (svd.info() != Eigen::Success) throw std::runtime_error("the baseline's SVD failed");
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<Band<float>> singles = argc > 1 ? read_bands(argv[1]) : generate_bands();
  if (singles.empty()) {
    std::fprintf(stderr, "%s is not a file of bands\n", argv[1]);
    return 1;
  }
  std::vector<Band<double>> doubles;
  double iterations = 0;
  for (const auto& band : singles) {
    doubles.push_back({band.shape, {band.values.begin(), band.values.end()}});
    iterations += double(solve(band, 1)) / singles.size();
  }
  std::vector<double> seconds = best_times(
      {[&] { std::for_each(singles.begin(), singles.end(), decompose_slices); }, [&] { solve_all(doubles, 1, 1); },
       [&] { solve_all(singles, 1, 1); }, [&] { solve_all(singles, 1, 2); }, [&] { solve_all(singles, 2, 1); }},
      5);
  seconds[0] *= iterations;
  std::printf("%zu %s bands, %.1f iterations each; %s, %s\n", singles.size(), argc > 1 ? "real" : "generated",
              iterations, instruction_level(), transform_name());
  const char* names[] = {"Eigen's SVDs alone, float64", "float64, 1 thread", "float32, 1 thread",
                         "float32, 2 threads in each band", "float32, 2 threads across bands"};
  for (std::size_t row = 0; row < seconds.size(); ++row) {
    std::printf("%-33s %7.2f ms a band %6.1f x the SVDs", names[row], 1e3 * seconds[row] / singles.size(),
                seconds[0] / seconds[row]);
    if (row > 2) std::printf(" %5.2f x one thread", seconds[2] / seconds[row]);
    std::printf("\n");
  }
}
