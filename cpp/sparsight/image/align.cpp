#include "sparsight/image/align.h"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <algorithm>
#include <limits>
#include <vector>

#include "sparsight/image/filters.h"
#include "sparsight/linalg/matrix.h"
#include "sparsight/middle.h"
#include "sparsight/require.h"

namespace sparsight {
namespace {

using Values = Eigen::ArrayXf;
using Transform = Eigen::Matrix<double, 3, 3, Eigen::RowMajor>;

constexpr Index kFewestPoints = 16;
constexpr double kSettledPixels = 0.01;
constexpr double kLeastSpread = 0.25;  // Of half the longer side.
// A residual is expected to grow by this many pixels' worth of gradient, so no single strong edge decides the fit.
constexpr float kSlackPixels = 0.35f;

// Of a few hundred of the values, among those whose point is inside.
float median_inside(const Values& values, const Values& inside) {
  std::vector<float> sample;
  for (Index i = 0; i < values.size(); i += 1 + values.size() / 256) {
    if (inside[i] > 0) sample.push_back(values[i]);
  }
  return middle(std::move(sample));
}

class Aligner {
 public:
  Aligner(ImageView<const float> points, ImageView<const float> image, Motion motion)
      : image_(image),
        x_(points.row(0), points.width),
        y_(points.row(1), points.width),
        value_(points.row(2), points.width),
        warped_(points.width),
        inside_(points.width),
        radius_(double(std::max(image.width, image.height)) / 2) {
    const Eigen::Map<const Values> dx(points.row(3), points.width), dy(points.row(4), points.width);
    slack_ = kSlackPixels * kSlackPixels * (dx.square() + dy.square());
    // Parameters act on centred coordinates of size 1, and each is in pixels at the image's edge.
    from_unit_ << radius_, 0, double(image.width) / 2, 0, radius_, double(image.height) / 2, 0, 0, 1;
    const Values u = (x_ - float(from_unit_(0, 2))) / float(radius_),
                 v = (y_ - float(from_unit_(1, 2))) / float(radius_);
    jacobian_.resize(points.width, static_cast<Index>(motion) + 1);
    jacobian_.leftCols(3) << value_, dx, dy;
    if (motion != Motion::kTranslation) jacobian_.middleCols(3, 4) << dx * u, dx * v, dy * u, dy * v;
    if (motion == Motion::kHomography) jacobian_.rightCols(2) << -u * (dx * u + dy * v), -v * (dx * u + dy * v);
  }

  // False if too few points fall inside the image.
  bool sample(const Transform& transform) {
    return sample(transform, [&](float x, float y) {
      const auto left = static_cast<Index>(x), top = static_cast<Index>(y);
      const float *above = image_.row(top) + left, *below = above + image_.width, across = x - left;
      const float upper = above[0] + across * (above[1] - above[0]), lower = below[0] + across * (below[1] - below[0]);
      return upper + (y - top) * (lower - upper);
    });
  }

  template <class Value>
  bool sample(const Transform& transform, const Value& value_at) {
    const Eigen::Matrix3f t = transform.cast<float>();
    const Values depth = t(2, 0) * x_ + t(2, 1) * y_ + t(2, 2);
    const Values xs = (t(0, 0) * x_ + t(0, 1) * y_ + t(0, 2)) / depth,
                 ys = (t(1, 0) * x_ + t(1, 1) * y_ + t(1, 2)) / depth;
    for (Index i = 0; i < xs.size(); ++i) {
      // The filter's own edge effects are kept out.
      const bool inside = xs[i] >= 2 && ys[i] >= 2 && xs[i] < image_.width - 3 && ys[i] < image_.height - 3;
      inside_[i] = inside;
      warped_[i] = inside ? value_at(xs[i], ys[i]) : 0;
    }
    const float typical = median_inside(warped_.abs(), inside_);
    if (gain_ == 0 && typical > 0) gain_ = median_inside(value_.abs(), inside_) / typical;
    warped_ *= gain_ > 0 ? gain_ : 1;
    return inside_.sum() >= kFewestPoints;
  }

  // Improves the transform from the last samples, and returns by how many pixels.
  double step(Transform& transform) {
    const Values residual = warped_ - value_, squares = residual.square();
    const Values variance = 2 * median_inside(squares, inside_) + slack_ + std::numeric_limits<float>::min();
    const Values weight = inside_ / (variance * (1 + squares / (6 * variance)).square());
    const Index count = jacobian_.cols();
    Matrix<double> normal(count, count);
    Vector<double> gradient(count);
    for (Index i = 0; i < count; ++i) {
      const Values weighted = weight * jacobian_.col(i);
      gradient[i] = (weighted * residual).sum();
      for (Index j = 0; j <= i; ++j) normal(i, j) = normal(j, i) = (weighted * jacobian_.col(j)).sum();
    }
    // Damping holds still whatever the picture leaves open, such as a shift along its only edge.
    normal.diagonal().array() += 1e-4 * normal.diagonal().tail(count - 1).maxCoeff();
    Vector<double> p = Vector<double>::Zero(9);
    p.head(count) = normal.ldlt().solve(gradient);
    if (!p.allFinite()) return 0;
    gain_ /= static_cast<float>(1 + std::clamp(p[0], -0.1, 0.1));
    Transform change;
    change << p[3], p[4], p[1], p[5], p[6], p[2], p[7], p[8], 0;
    transform = transform * from_unit_ * (Transform::Identity() + change / radius_).inverse() * from_unit_.inverse();
    transform /= transform(2, 2);
    return change.cwiseAbs().maxCoeff();
  }

  double quality() const {
    const Values energy = value_.square() + warped_.square();
    const Values share = inside_ / (energy + median_inside(energy, inside_) + std::numeric_limits<float>::min());
    const Values agreement = 2 * share * value_ * warped_;
    const float total = agreement.sum();
    if (!(total > 0)) return 0;
    // The ground agrees all over the frame. What agrees in one small place is a lone target in a clean sky.
    const auto variance = [&](const auto& at) {
      return (agreement * (at - (agreement * at).sum() / total).square()).sum() / total;
    };
    const double spread = std::sqrt(std::max(variance(x_) + variance(y_), 0.f)) / radius_;
    return total / (share * energy).sum() * std::clamp((spread - kLeastSpread) / 0.1, 0.0, 1.0);
  }

  double overlap() const { return inside_.mean(); }

 private:
  ImageView<const float> image_;
  Eigen::Map<const Values> x_, y_, value_;
  Values warped_, inside_, slack_;
  double radius_;
  Transform from_unit_;
  Eigen::ArrayXXf jacobian_;  // The gain's column, then the motion's.
  float gain_ = 0;
};

}  // namespace

Alignment align(ImageView<const float> points, ImageView<const float> image, Motion motion, const Homography& start,
                int max_iterations) {
  require(points.height == 5, "points must have five rows");
  Alignment result{start, 0, 0};
  if (points.width < kFewestPoints) return result;
  Aligner aligner(points, image, motion);
  Transform transform(start.data());
  for (int iteration = 0;; ++iteration) {
    if (!aligner.sample(transform)) return result;
    if (iteration == max_iterations || aligner.step(transform) < kSettledPixels) break;
  }
  std::copy_n(transform.data(), 9, result.transform.begin());
  return {result.transform, aligner.quality(), aligner.overlap()};
}

Alignment match_in_place(ImageView<const float> points, ImageView<const float> unfiltered) {
  require(points.height == 5, "points must have five rows");
  const Homography still{1, 0, 0, 0, 1, 0, 0, 0, 1};
  if (points.width < kFewestPoints) return {still, 0, 0};
  Aligner aligner(points, unfiltered, Motion::kTranslation);
  const auto detail = [&](float x, float y) { return fine_detail_at(unfiltered, Index(y), Index(x)); };
  if (!aligner.sample(Transform::Identity(), detail)) return {still, 0, 0};
  return {still, aligner.quality(), aligner.overlap()};
}

}  // namespace sparsight
