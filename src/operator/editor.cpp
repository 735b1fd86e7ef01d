#include "operator/editor.h"

#include <memory>

#include "spec/logging.h"

namespace muster::service {
namespace {

Refusal ShuttingDown() { return {Refusal::Kind::kUnavailable, "Muster is shutting down"}; }

Refusal NotStored(const Error& cause) {
  return {Refusal::Kind::kCannotStore,
          fmt::format("the change could not be stored, so it was not made: {}", cause.what())};
}

}  // namespace

Editor::Editor(net::Loop& loop, ChangeStore& store, Supervisor& supervisor)
    : loop_(loop), store_(store), supervisor_(supervisor), jobs_(loop) {}

void Editor::ApplyConfig(DeployedFile file, OnOutcome on_outcome) {
  const auto asked = std::make_shared<const DeployedFile>(std::move(file));
  const auto taken = std::make_shared<ConfigChange>();
  const auto prepare = [this, asked, taken](const std::stop_token& stop) {
    *taken = store_.TakeConfig(asked->request, stop);
  };
  const auto store = [this, asked, taken] { return store_.Deploy(*asked, *taken, loop_.Now()); };
  Submit({prepare, store}, std::move(on_outcome));
}

void Editor::RunApp(PickleRequest request, OnOutcome on_outcome) {
  const auto taken = std::make_shared<Intake>();
  Change change = Amending([this, taken](const ServiceRecord& record) {
    auto& logging = taken->config.logging_config;
    if (!logging) logging = spec::LoggingAmong(record.intent.submitted);
    return WithImperativeApp(record, *taken, loop_.Now());
  });
  change.prepare = [this, taken, request = std::move(request)](const std::stop_token& stop) {
    *taken = store_.TakePickle(request, stop);
  };
  Submit(std::move(change), std::move(on_outcome));
}

void Editor::DeleteApp(std::string name, OnOutcome on_outcome) {
  const auto apply = [this, name = std::move(name)](const ServiceRecord& record) {
    return WithoutApp(record, name, loop_.Now());
  };
  Submit(Amending(apply), std::move(on_outcome));
}

void Editor::RollBack(std::optional<std::int64_t> revision, OnOutcome on_outcome) {
  const auto apply = [this, revision](const ServiceRecord& record) {
    return WithRollback(record, revision, loop_.Now());
  };
  Submit(Amending(apply), std::move(on_outcome));
}

void Editor::Scale(protocol::Scale scale, OnOutcome on_outcome) {
  const auto apply = [scale = std::move(scale)](const ServiceRecord& record,
                                                const ServiceStatus& status) {
    return WithScale(record, *status.ReportOf(status.active).status, scale);
  };
  AmendByStatus(apply, std::move(on_outcome));
}

void Editor::Resize(protocol::Scale scale, OnOutcome on_outcome) {
  const auto apply = [this, scale = std::move(scale)](const ServiceRecord& record,
                                                      const ServiceStatus& status) {
    return WithResize(record, *status.ReportOf(status.active).status,
                      *status.ReportOf(status.latest).status, scale, loop_.Now());
  };
  AmendByStatus(apply, std::move(on_outcome));
}

void Editor::AmendByStatus(InformedAmendment amendment, OnOutcome on_outcome) {
  supervisor_.RequestStatus([this, amendment = std::move(amendment),
                             on_outcome = std::move(on_outcome)](const ServiceStatus& status) {
    if (status.active.empty()) {
      return on_outcome(Refusal(Refusal::Kind::kUnavailable, "the service is suspended"));
    }
    if (const std::string error = status.ReportOf(status.active).error; !error.empty()) {
      return on_outcome(Refusal(Refusal::Kind::kUnavailable, error));
    }
    const auto apply = [amendment, status](const ServiceRecord& record) {
      return amendment(record, status);
    };
    Submit(Amending(apply), on_outcome);
  });
}

void Editor::PreviewConfig(DeployedFile file, OnPreview on_preview) {
  const auto asked = std::make_shared<const DeployedFile>(std::move(file));
  const auto tried = std::make_shared<ConfigChange>();
  SubmitPreview(
      [this, asked, tried](const auto& stop) { *tried = store_.TryConfig(asked->request, stop); },
      [this, asked, tried] { return store_.TryDeploy(*asked, *tried, loop_.Now()); },
      std::move(on_preview));
}

void Editor::PreviewRollBack(std::optional<std::int64_t> revision, OnPreview on_preview) {
  const auto preview = [this, revision] {
    return store_.TryAmend(WithRollback(supervisor_.record(), revision, loop_.Now()));
  };
  SubmitPreview({}, preview, std::move(on_preview));
}

void Editor::EditNodes(const std::function<void()>& edit) {
  if (closed_) throw ShuttingDown();
  try {
    edit();
  } catch (const Refusal&) {
    throw;
  } catch (const Error& error) {
    throw NotStored(error);
  }
  supervisor_.NodesChanged();
}

void Editor::CollectCode() {
  // A change that is under way may have added code which the record does not name yet.
  if (!jobs_.idle()) return;
  const std::optional<std::set<std::string>> needed = supervisor_.CodeNeeded();
  if (!needed || std::exchange(kept_code_, needed) == needed) return;
  jobs_.Add(
      {.prepare = [this, kept = *needed](const std::stop_token&) { store_.KeepOnlyCode(kept); },
       .finish = [](const std::optional<Refusal>&) {}});
}

void Editor::Close() {
  closed_ = true;
  jobs_.Close(ShuttingDown());
}

void Editor::Submit(Change change, OnOutcome on_outcome) {
  JobQueue::Job job{.prepare = std::move(change.prepare)};
  job.finish = [this, store = std::move(change.store),
                on_outcome = std::move(on_outcome)](std::optional<Refusal> refusal) {
    kept_code_.reset();
    if (refusal) return on_outcome(*refusal);
    const auto outcome = Store(store);
    on_outcome(outcome);
    if (std::holds_alternative<Accepted>(outcome)) supervisor_.RecordChanged();
  };
  jobs_.Add(std::move(job));
}

void Editor::SubmitPreview(std::function<void(const std::stop_token&)> prepare,
                           std::function<Preview()> preview, OnPreview on_preview) {
  const auto outcome = [preview = std::move(preview)]() -> PreviewOutcome {
    try {
      return preview();
    } catch (const Refusal& refusal) {
      return refusal;
    } catch (const Error& error) {
      return Refusal(Refusal::Kind::kUnavailable, error.what());
    }
  };
  jobs_.Add({std::move(prepare),
             [outcome, on_preview = std::move(on_preview)](const std::optional<Refusal>& refusal) {
               on_preview(refusal ? PreviewOutcome(*refusal) : outcome());
             }});
}

Editor::Change Editor::Amending(Amendment amendment) {
  return {.store = [this, amendment = std::move(amendment)] {
    store_.Amend(amendment(supervisor_.record()));
    return std::vector<std::string>();
  }};
}

std::variant<Accepted, Refusal> Editor::Store(const Storing& store) {
  try {
    Accepted accepted{.warnings = store()};
    accepted.revision = supervisor_.record().revision;
    LogInfo("stored revision {}", accepted.revision);
    return accepted;
  } catch (const Refusal& refusal) {
    return refusal;
  } catch (const Error& error) {
    LogError("{}", error.what());
    return NotStored(error);
  }
}

}  // namespace muster::service
