// A Kalman filter for a point at a nearly constant velocity, which now and then swerves.
//
// Both axes share one covariance. The state is held in the latest frame's pixels and moves with the camera, so a pan
// of any length needs no map of the ground.
#pragma once

#include <array>
#include <cmath>

namespace sparsight {

struct Point {
  double x, y;
};

inline Point transformed(const std::array<double, 9>& h, Point p) {
  const double depth = h[6] * p.x + h[7] * p.y + h[8];
  return {(h[0] * p.x + h[1] * p.y + h[2]) / depth, (h[3] * p.x + h[4] * p.y + h[5]) / depth};
}

class MotionFilter {
 public:
  MotionFilter(Point at, double variance, double speed) : position_(at), pp_(variance), vv_(speed * speed) {}

  Point position() const { return position_; }
  double speed() const { return std::hypot(velocity_.x, velocity_.y); }

  // `slack` is the doubt about the camera's move, in pixels.
  void predict(const std::array<double, 9>& camera, double frames, double slack) {
    const Point ahead = transformed(camera, {position_.x + velocity_.x, position_.y + velocity_.y});
    position_ = transformed(camera, position_);
    velocity_ = {ahead.x - position_.x, ahead.y - position_.y};
    position_ = {position_.x + frames * velocity_.x, position_.y + frames * velocity_.y};
    const double push = std::pow(kLeastPush + kPushBySpeed * speed(), 2) * frames;
    pp_ += frames * (2 * pv_ + frames * (vv_ + push / 3)) + slack * slack;
    pv_ += frames * (vv_ + push / 2);
    vv_ += push;
  }

  // Beyond this distance a point of this variance has no chance.
  double reach(double variance) const { return 4 * std::sqrt(pp_ + variance + swerve()); }

  double log_density(Point at, double variance) const {
    return std::max(steady_density(at, variance), swerving_density(at, variance));
  }

  void update(Point at, double variance) {
    if (swerving_density(at, variance) > steady_density(at, variance)) {
      const double extra = swerve();
      pp_ += extra;
      vv_ += extra / 4;
      pv_ += extra / 4;
    }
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
  static constexpr double kSwerveLogOdds = -4, kTwoPi = 6.283185307179586;

  double swerve() const { return 4 + 0.25 * (velocity_.x * velocity_.x + velocity_.y * velocity_.y); }

  double gaussian(Point at, double variance) const {
    const double dx = at.x - position_.x, dy = at.y - position_.y;
    return -(dx * dx + dy * dy) / (2 * variance) - std::log(kTwoPi * variance);
  }
  double steady_density(Point at, double variance) const { return gaussian(at, pp_ + variance); }
  double swerving_density(Point at, double variance) const {
    return kSwerveLogOdds + gaussian(at, pp_ + variance + swerve());
  }

  Point position_, velocity_{0, 0};
  double pp_, pv_ = 0, vv_;  // The covariance of position and velocity.
};

}  // namespace sparsight
