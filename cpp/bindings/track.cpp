#include "bindings/arrays.h"
#include "sparsight/track/tracker.h"

namespace sparsight::bindings {

void bind_track(py::module_& module) {
  PYBIND11_NUMPY_DTYPE(Candidate, frame, x, y, variance, evidence, strength, score, isolation, ridge, area, width,
                       height);
  PYBIND11_NUMPY_DTYPE(PastPoint, step, travel_x, travel_y, candidate);
  PYBIND11_NUMPY_DTYPE(TrackPoint, track, x, y, index, candidate);
  module.attr("CANDIDATE") = py::dtype::of<Candidate>();
  py::class_<Tracker>(module, "Tracker", py::module_local())
      .def(py::init([](double max_speed, Index max_gap, double confirm, Index max_path, Index delay) {
        return Tracker({max_speed, max_gap, confirm, max_path}, delay);
      }))
      .def("push",
           [](Tracker& tracker, Index frame, const Dense<Candidate>& rows, const std::array<double, 9>& camera,
              double slack) {
             std::vector<Candidate> candidates(rows.data(), rows.data() + rows.size());
             without_gil([&] { tracker.push(frame, std::move(candidates), camera, slack); });
           })
      .def("is_due", &Tracker::is_due)
      .def("release", [](Tracker& tracker, const py::function& judge) {
        return to_numpy(
            tracker.release([&](const std::vector<PastPoint>& past) { return judge(to_numpy(past)).cast<bool>(); }));
      });
}

}  // namespace sparsight::bindings
