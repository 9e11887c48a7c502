// A Kalman filter for a point at a nearly constant velocity, which learns how restless its own target is.
//
// Both axes share one covariance. The state is held in the latest frame's pixels and moves with the camera, so a pan
// of any length needs no map of the ground. Errors follow Student's t, as targets dart.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

namespace sparsight {

struct Point {
  double x, y;
};

using Transform = std::array<double, 9>;

inline Point transformed(const Transform& h, Point p) {
  const double depth = h[6] * p.x + h[7] * p.y + h[8];
  return {(h[0] * p.x + h[1] * p.y + h[2]) / depth, (h[3] * p.x + h[4] * p.y + h[5]) / depth};
}

// The adjugate, which is the inverse but for a scale.
inline Transform inverted(const Transform& h) {
  return {h[4] * h[8] - h[5] * h[7], h[2] * h[7] - h[1] * h[8], h[1] * h[5] - h[2] * h[4],
          h[5] * h[6] - h[3] * h[8], h[0] * h[8] - h[2] * h[6], h[2] * h[3] - h[0] * h[5],
          h[3] * h[7] - h[4] * h[6], h[1] * h[6] - h[0] * h[7], h[0] * h[4] - h[1] * h[3]};
}

// What happens from one step to the next.
struct Interval {
  Transform camera;  // From the earlier step's pixels to the later one's.
  double frames;
  double slack;  // The doubt about the camera's move, in pixels.
};

class MotionFilter {
 public:
  MotionFilter(Point at, double variance, double speed) : position_(at), pp_(variance), vv_(speed * speed) {}

  Point position() const { return position_; }
  double speed() const { return std::sqrt(velocity_.x * velocity_.x + velocity_.y * velocity_.y); }

  void predict(const Interval& interval) {
    const auto& [camera, frames, slack] = interval;
    const Point ahead = transformed(camera, {position_.x + velocity_.x, position_.y + velocity_.y});
    position_ = transformed(camera, position_);
    velocity_ = {ahead.x - position_.x, ahead.y - position_.y};
    position_ = {position_.x + frames * velocity_.x, position_.y + frames * velocity_.y};
    const double least = kLeastPush + kPushBySpeed * speed(), push = (least * least + kMemory * unrest_) * frames;
    pp_ += frames * (2 * pv_ + frames * (vv_ + push / 3) + unrest_) + slack * slack;
    pv_ += frames * (vv_ + push / 2);
    vv_ += push;
  }

  double log_density(Point at, double variance) const {
    const double spread = pp_ + variance;
    return -std::log(kTwoPi * spread) - (kDegrees / 2 + 1) * std::log1p(squared_gap(at) / (kDegrees * spread));
  }

  // The distance past which a point of this variance has a log density under `least`.
  double reach(double variance, double least) const {
    const double spread = pp_ + variance, room = -least - std::log(kTwoPi * spread);
    return std::sqrt(kDegrees * spread * std::expm1(std::max(room, 0.0) / (kDegrees / 2 + 1)));
  }

  void update(Point at, double variance) {
    const double error = squared_gap(at) / 2, expected = pp_ + variance;
    unrest_ = std::max(unrest_ + kMemory * (std::min(error, 2 * kDegrees * expected) - expected), 0.0);
    // A point far out is a dart: the filter was surer than it should have been.
    const double dart = std::max(error - kDegrees * expected, 0.0);
    pp_ += dart;
    pv_ += dart / 4;
    vv_ += dart / 4;
    const double total = pp_ + variance, position_gain = pp_ / total, velocity_gain = pv_ / total;
    const Point gap{at.x - position_.x, at.y - position_.y};
    position_ = {position_.x + position_gain * gap.x, position_.y + position_gain * gap.y};
    velocity_ = {velocity_.x + velocity_gain * gap.x, velocity_.y + velocity_gain * gap.y};
    vv_ -= velocity_gain * pv_;
    pv_ *= 1 - position_gain;
    pp_ *= 1 - position_gain;
  }

 private:
  static constexpr double kLeastPush = 0.03, kPushBySpeed = 0.08;  // Pixels a frame, in each frame.
  static constexpr double kMemory = 0.15;                          // The weight of one point in a running mean.
  static constexpr double kDegrees = 4, kTwoPi = 6.283185307179586;

  double squared_gap(Point at) const {
    return (at.x - position_.x) * (at.x - position_.x) + (at.y - position_.y) * (at.y - position_.y);
  }

  Point position_, velocity_{0, 0};
  double pp_, pv_ = 0, vv_;  // The covariance of position and velocity.
  double unrest_ = 0;        // The variance of its steps that the velocity does not explain.
};

}  // namespace sparsight
