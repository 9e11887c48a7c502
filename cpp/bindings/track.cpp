#include "bindings/arrays.h"
#include "sparsight/track/judge.h"
#include "sparsight/track/tracker.h"

namespace sparsight::bindings {

void bind_track(py::module_& module) {
  PYBIND11_NUMPY_DTYPE(Candidate, frame, x, y, variance, strength, score, displaced, beside_x, beside_y, is_clipped,
                       core_area, area, left, top, width, height);
  PYBIND11_NUMPY_DTYPE(PastPoint, step, travel_x, travel_y, pan, drift_x, drift_y, fit, rarity, travellers, candidate);
  PYBIND11_NUMPY_DTYPE(TrackPoint, track, key, x, y, index, is_last, confidence, reason, candidate);
  module.attr("CLEAR_SCORE") = kClearScore;
  module.attr("CANDIDATE") = py::dtype::of<Candidate>();
  py::class_<TargetJudge>(module, "TargetJudge", py::module_local()).def(py::init<double, double, double>());
  py::class_<Tracker>(module, "Tracker", py::module_local())
      .def(py::init([](double max_speed, Index max_gap, double confirm, Index max_path, Index delay, double width,
                       double height, std::optional<double> rarity) {
        return Tracker({{max_speed, max_gap, confirm, max_path}, delay, width, height, rarity});
      }))
      .def("push",
           [](Tracker& tracker, Index frame, const Dense<Candidate>& rows, const Transform& camera, double slack,
              bool is_cut) {
             std::vector<Candidate> candidates(rows.data(), rows.data() + rows.size());
             without_gil([&] { tracker.push(frame, std::move(candidates), camera, slack, is_cut); });
           })
      .def("is_due", &Tracker::is_due)
      .def("release", [](Tracker& tracker, const TargetJudge& judge) { return to_numpy(tracker.release(judge)); })
      .def("release", [](Tracker& tracker, const py::function& judge) {
        return to_numpy(tracker.release([&](const std::vector<PastPoint>& past) {
          const auto [passes, confidence, reason] =
              judge(to_numpy(past)).cast<std::tuple<bool, double, std::int64_t>>();
          return Verdict{passes, confidence, reason};
        }));
      });
}

}  // namespace sparsight::bindings
