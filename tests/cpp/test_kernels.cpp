// The image, tree and track kernels on awkward sizes, against what is plain from their input.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "check.h"
#include "sparsight/background/coefficients.h"
#include "sparsight/background/evidence.h"
#include "sparsight/background/local_light.h"
#include "sparsight/background/low_rank.h"
#include "sparsight/background/planes.h"
#include "sparsight/background/regions.h"
#include "sparsight/background/sensor.h"
#include "sparsight/image/filters.h"
#include "sparsight/image/objects.h"
#include "sparsight/image/quantile.h"
#include "sparsight/image/resample.h"
#include "sparsight/image/sums.h"
#include "sparsight/track/judge.h"
#include "sparsight/tree/prox.h"
#include "sparsight/tree/slic.h"

using namespace sparsight;

namespace {

constexpr Homography kStill{1, 0, 0, 0, 1, 0, 0, 0, 1};

// A flat image with a spot in its middle, through the steps of detect.
void check_remainders(Index height, Index width) {
  const Index size = height * width, middle = height / 2 * width + width / 2;
  const Index half_height = (height + 1) / 2, half_width = (width + 1) / 2;
  const std::vector<float> zeros(size, 0), ones(size, 1), halved(half_height * half_width, 0);
  const ImageView<const float> zero{zeros.data(), height, width}, one{ones.data(), height, width};
  std::vector<float> values(size, 0), out(size);
  values[middle] = 100;
  const ImageView<const float> image{values.data(), height, width};
  std::vector<Half> remainder(size), response(size), sums(size);
  std::vector<std::uint8_t> spots(size);
  std::vector<std::int8_t> terms(size);
  std::vector<std::int32_t> labels(size, 0);

  out = values;
  subtract_base({out.data(), height, width}, zero, 0, {remainder.data(), height, width});
  mark_spots(image, one, {spots.data(), height, width});
  subtract_low_rank({remainder.data(), 1, height, width}, {spots.data(), 1, height, width}, one, 1);
  CHECK(spots[middle] && widened(remainder[middle]) == 100);
  spot_response(image, {halved.data(), half_height, half_width}, zero, {remainder.data(), height, width}, 1,
                {response.data(), height, width});
  const Scale scale{{response.data(), height, width}, one, zero, 1};
  sum_terms(scale.response, one, {terms.data(), height, width});
  sum_along_velocities({{terms.data(), height, width}}, 0, {sums.data(), height, width});
  CHECK(widened(sums[middle]) > 5);
  CHECK(find_objects({image, {}, {scale}, {}, 3}, {labels.data(), height, width}).size() <= 1);
  fine_detail(image, {out.data(), height, width});
  CHECK(std::abs(fine_detail_at(image, height - 1, width - 1) - out.back()) < 1e-3f);
  CHECK(!local_gain(image, image, one, {out.data(), height, width}));
  std::fill(labels.begin(), labels.end(), 1);
  const auto plane = [&](const std::vector<float>& each) {
    return PlanesView<const float>{each.data(), 1, height, width};
  };
  const auto strengths = region_strengths(plane(ones), plane(zeros), plane(ones), {labels.data(), height, width}, 2);
  CHECK(std::abs(strengths[4] - float(std::min(height, width) > 2)) < 0.01f);
  const std::vector<std::uint8_t> colours(3 * size, 7);
  to_planes<std::uint8_t>({colours.data(), {height, width, 3}, {3 * width, 3, 1}}, 1, 0,
                          {out.data(), 1, height, width});
  CHECK(out.back() == 7);
}

// Three planes of zeros, with a spot in the last pixel of the first.
void check_images(Index height, Index width) {
  const Index size = height * width;
  std::vector<std::uint8_t> grey(size, 0);
  grey.back() = 100;
  std::vector<float> planes(3 * size), zeros(3 * size, 0), ones(3 * size, 1), out(size);
  to_planes<std::uint8_t>({grey.data(), {height, width, 1}, {width, 1, 1}}, 1, 0, {planes.data(), 3, height, width});
  const PlanesView<const float> colour{planes.data(), 3, height, width};
  const ImageView<const float> luma{planes.data(), height, width};

  resample(luma, kStill, 0, {out.data(), height, width});
  CHECK(std::abs(out.back() - 100) < 0.01f);
  resample(luma, {0, 2, -9, -2, 0, 40, 0.1, 0, -1}, -0.5, {out.data(), height, width});
  CHECK(std::isnan(out[0]));
  temporal_quantiles<float>(colour, {}, {{1}, 1, false}, {out.data(), 1, height, width});
  CHECK(out.back() == 100);
  weigh_evidence(colour, {zeros.data(), 3, height, width}, {ones.data(), 3, height, width}, {true, true},
                 {out.data(), height, width});
  CHECK(out.back() > 10 && out[0] == 0);
  std::vector<Half> halves(size);
  narrow(luma.data, size, halves.data());
  CHECK(find_peaks({{halves.data(), height, width}, {ones.data(), height, width}, {}, 1}, 3).size() == 1);
  CHECK(std::abs(fit_coefficients({ones.data(), 1, height, width}, {ones.data(), height, width}).values[0] - 1) < 0.1f);
  CHECK(align({ones.data(), 5, size / 2}, luma, Motion::kHomography, kStill, 3).quality == 0);

  for (const double step : {1.0, 4.3, 500.0}) {
    const Superpixels whole = slic(colour, nullptr, {step, 20, 3});
    std::vector<std::int32_t> parents, labels(size);
    const std::vector<std::uint8_t> all(size, 1);
    CHECK(Index(divide(colour, all.data(), whole, {1, 20, 2}, parents).pixels.size()) == size);
    CHECK(slic(colour, grey.data(), {step, 20, 3}).starts.size() == 2);
    label_connected(whole, 3, {labels.data(), height, width});
    CHECK(*std::min_element(labels.begin(), labels.end()) == 0);
  }
}

void check_prox() {
  const std::int32_t parents[] = {-1, 0, 0}, owners[] = {1, 1, 2, -1};
  const float groups[] = {0, 1, 9}, leaf = 0, values[] = {3, -4, 2, 7};
  float result[4];
  for (const GroupNorm norm : {GroupNorm::kL2, GroupNorm::kMax}) {
    tree_prox<float>({parents, 3, owners, 4}, {groups, &leaf, 0}, norm, 1, values, result);
    CHECK(std::abs(result[1] + (norm == GroupNorm::kL2 ? 3.2f : 3.f)) < 1e-5f && result[2] == 0 && result[3] == 7);
  }
}

Candidate spot(double x, double y, double strength) {
  Candidate candidate{};
  candidate.x = x;
  candidate.y = y;
  candidate.variance = 0.1;
  candidate.strength = strength;
  candidate.score = 5 * std::abs(strength);
  candidate.area = 9;
  candidate.width = candidate.height = 3;
  return candidate;
}

std::vector<Link> advance(Linker& linker, const std::vector<Candidate>& candidates) {
  std::vector<double> rarities;
  for (const Candidate& each : candidates) rarities.push_back(Clutter::kTailPower * std::log(each.score));
  return linker.advance(candidates, rarities, {kStill, 1, 0});
}

void check_linker() {
  Linker linker({10, 5, 20, 40});
  std::size_t linked = 0;
  for (int step = 0; step < 60; ++step) {
    const std::vector<Candidate> both{spot(2.0 * step, 10, 5), spot(120 - 2.0 * step, 30, -5)};
    linked += advance(linker, step < 50 ? both : std::vector<Candidate>{}).size();
  }
  CHECK(linked == 100 && linker.live_tracks().empty());
}

void check_clutter_does_not_capture_a_target() {
  Linker linker({10, 20, 22, 40});
  for (int step = 0; step < 50; ++step) advance(linker, {spot(8, 10, 1)});
  std::size_t linked = 0;
  for (int step = 0; step < 20; ++step) {
    for (const Link& link : advance(linker, {spot(8 + 4.0 * step, 10, 12)})) linked += link.track == 1;
  }
  CHECK(linked == 20);
}

void check_a_track_outlives_a_jump() {
  Linker linker({30, 20, 14, 40});
  std::size_t linked = 0;
  for (int step = 0; step < 40; ++step) {
    for (const Link& link : advance(linker, {spot(step + 25 * (step >= 20), 10, 5)})) linked += link.track == 0;
  }
  CHECK(linked == 40);
}

// The target moves 2 px a frame and the camera 1. It is hidden in three frames, and a still point is set aside.
void check_tracker() {
  Tracker tracker({{10, 5, 20, 40}, 0, 640, 480});
  int released = 0;
  const auto release = [&] {
    const auto points = tracker.release(TargetJudge{1, 640, 480});
    CHECK(points.size() == 2 && points[0].track == 0 && Reason(points[0].reason) == Reason::kDoesNotMove);
    CHECK(points[1].track == 1 && std::abs(points[1].x - 3 * released) < 1e-9 && points[1].confidence > 0.5);
    CHECK((points[1].index < 0) == (released >= 20 && released < 23));
    ++released;
  };
  for (int frame = 0; frame < 200; ++frame) {
    std::vector<Candidate> both{spot(frame, 150, 5), spot(3.0 * frame, 10, 5)};
    both.resize(frame >= 20 && frame < 23 ? 1 : 2);
    tracker.push(frame, both, {1, 0, 1, 0, 1, 0, 0, 0, 1}, 0, false);
    if (tracker.is_due()) release();
  }
  CHECK(released == 160);
  while (released < 200) release();
}

}  // namespace

int main() {
  for (const auto& [height, width] : {std::pair<Index, Index>{8, 8}, {9, 67}, {83, 17}}) {
    check_images(height, width);
    check_remainders(height, width);
  }
  check_prox();
  check_linker();
  check_clutter_does_not_capture_a_target();
  check_a_track_outlives_a_jump();
  check_tracker();
}
