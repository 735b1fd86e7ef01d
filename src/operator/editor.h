// Makes changes to a running service: keeps the code, stores the record, acknowledges, and only
// then tells the processes. Changes take effect in the order in which they were asked for.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "operator/job_queue.h"
#include "operator/supervisor.h"

namespace muster::service {

struct Accepted {
  std::int64_t revision = 0;
  std::vector<std::string> warnings;
};

using OnOutcome = std::function<void(std::variant<Accepted, Refusal>)>;

using PreviewOutcome = std::variant<Preview, Refusal>;
using OnPreview = std::function<void(PreviewOutcome)>;

class Editor {
 public:
  // Returns warnings. Throws Refusal, or Error if the change cannot be stored.
  using Storing = std::function<std::vector<std::string>()>;

  struct Change {
    std::function<void(const std::stop_token&)> prepare;  // As a JobQueue's.
    Storing store;
  };

  Editor(net::Loop& loop, ChangeStore& store, Supervisor& supervisor);

  void Submit(Change change, OnOutcome on_outcome);

  void ApplyConfig(DeployedFile file, OnOutcome on_outcome);
  void RunApp(PickleRequest request, OnOutcome on_outcome);
  void DeleteApp(std::string name, OnOutcome on_outcome);
  void RollBack(std::optional<std::int64_t> revision, OnOutcome on_outcome);
  void Scale(protocol::Scale scale, OnOutcome on_outcome);   // For an external scaler.
  void Resize(protocol::Scale scale, OnOutcome on_outcome);  // For a person.

  // These take their turn like changes, and make none.
  void PreviewConfig(DeployedFile file, OnPreview on_preview);
  void PreviewRollBack(std::optional<std::int64_t> revision, OnPreview on_preview);

  // Runs `edit`, and tells the controllers. Throws Refusal.
  void EditNodes(const std::function<void()>& edit);

  // Removes the code that neither the record nor any cluster needs, if that is known.
  void CollectCode();

  // Refuses all changes from now on.
  void Close();

 private:
  using Amendment = std::function<ServiceRecord(const ServiceRecord&)>;

  using InformedAmendment =
      std::function<ServiceRecord(const ServiceRecord&, const ServiceStatus&)>;

  Change Amending(Amendment amendment);
  // Refuses unless the active cluster's controller answers.
  void AmendByStatus(InformedAmendment amendment, OnOutcome on_outcome);
  std::variant<Accepted, Refusal> Store(const Storing& store);
  void SubmitPreview(std::function<void(const std::stop_token&)> prepare,
                     std::function<Preview()> preview, OnPreview on_preview);

  net::Loop& loop_;
  ChangeStore& store_;
  Supervisor& supervisor_;
  bool closed_ = false;
  // What the last collection kept. Absent if code may have been added since.
  std::optional<std::set<std::string>> kept_code_;
  JobQueue jobs_;
};

}  // namespace muster::service
