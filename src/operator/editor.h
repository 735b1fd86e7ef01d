// Makes changes to a running service: keeps the code, stores the record, acknowledges, and only
// then tells the processes. Changes take effect in the order in which they were asked for.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "operator/intake.h"
#include "operator/job_queue.h"
#include "operator/supervisor.h"

namespace muster::service {

struct Accepted {
  std::int64_t revision = 0;
  std::vector<std::string> warnings;
};

using OnOutcome = std::function<void(std::variant<Accepted, Refusal>)>;

class Editor {
 public:
  Editor(net::Loop& loop, ServiceState& state, Supervisor& supervisor, Surroundings surroundings);

  void ApplyConfig(ConfigRequest request, OnOutcome on_outcome);
  void RunApp(PickleRequest request, OnOutcome on_outcome);
  void DeleteApp(std::string name, OnOutcome on_outcome);
  void RollBack(std::optional<std::int64_t> revision, OnOutcome on_outcome);
  void Scale(protocol::Scale scale, OnOutcome on_outcome);

  // Runs `edit` on the machine, and tells the controllers. Throws Refusal.
  void EditNodes(const std::function<void(engine::Machine&)>& edit);

  // Removes the code that neither the record nor any cluster needs, if that is known.
  void CollectCode();

  // Refuses all changes from now on.
  void Close();

 private:
  struct Change {
    std::function<void(const std::stop_token&)> prepare;
    std::function<ServiceRecord(const ServiceRecord&)> apply;
    std::vector<std::string> warnings;
  };

  void Submit(Change change, OnOutcome on_outcome);
  std::optional<Refusal> Store(const std::function<ServiceRecord(const ServiceRecord&)>& apply);
  [[nodiscard]] std::vector<std::string> AddressWarnings(const spec::HttpOptions& asked) const;

  net::Loop& loop_;
  ServiceState& state_;
  Supervisor& supervisor_;
  Surroundings surroundings_;
  CodeStore code_store_;
  bool closed_ = false;
  // What the last collection kept. Absent if code may have been added since.
  std::optional<std::set<std::string>> kept_code_;
  JobQueue jobs_;
};

}  // namespace muster::service
