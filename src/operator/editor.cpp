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

Editor::Editor(net::Loop& loop, ServiceState& state, Supervisor& supervisor,
               Surroundings surroundings)
    : loop_(loop),
      state_(state),
      supervisor_(supervisor),
      surroundings_(std::move(surroundings)),
      code_store_(state.layout()),
      jobs_(loop) {}

void Editor::ApplyConfig(ConfigRequest request, OnOutcome on_outcome) {
  const auto taken = std::make_shared<ConfigChange>();
  Change change{.warnings = AddressWarnings(request.config.http)};
  change.apply = [this, taken, digest = request.digest](const ServiceRecord& before) {
    ServiceRecord after = WithConfig(before, *taken, loop_.Now());
    if (!taken->partial) after.intent.deployed_digest = digest;
    return after;
  };
  change.prepare = [this, taken, request = std::move(request)](const std::stop_token& stop) {
    *taken = TakeIn(request, surroundings_, code_store_, stop);
  };

  Submit(std::move(change), std::move(on_outcome));
}

void Editor::RunApp(PickleRequest request, OnOutcome on_outcome) {
  const auto taken = std::make_shared<Intake>();
  Change change;
  change.prepare = [this, taken, request = std::move(request)](const std::stop_token&) {
    *taken = TakeIn(request, code_store_);
  };
  change.apply = [this, taken](const ServiceRecord& record) {
    auto& logging = taken->config.logging_config;
    if (!logging) logging = spec::LoggingAmong(record.intent.submitted);
    return WithImperativeApp(record, *taken, loop_.Now());
  };
  Submit(std::move(change), std::move(on_outcome));
}

void Editor::DeleteApp(std::string name, OnOutcome on_outcome) {
  const auto apply = [this, name = std::move(name)](const ServiceRecord& record) {
    return WithoutApp(record, name, loop_.Now());
  };
  Submit({.apply = apply}, std::move(on_outcome));
}

void Editor::RollBack(std::optional<std::int64_t> revision, OnOutcome on_outcome) {
  const auto apply = [this, revision](const ServiceRecord& record) {
    return WithRollback(record, revision, loop_.Now());
  };
  Submit({.apply = apply}, std::move(on_outcome));
}

void Editor::Scale(protocol::Scale scale, OnOutcome on_outcome) {
  supervisor_.RequestStatus([this, scale = std::move(scale),
                             on_outcome = std::move(on_outcome)](const ServiceStatus& status) {
    if (status.active.empty()) {
      return on_outcome(Refusal(Refusal::Kind::kUnavailable, "the service is suspended"));
    }
    const ControllerReport report = status.ReportOf(status.active);
    if (!report.error.empty())
      return on_outcome(Refusal(Refusal::Kind::kUnavailable, report.error));
    const auto apply = [scale, cluster = report.status](const ServiceRecord& record) {
      return WithScale(record, *cluster, scale);
    };
    Submit({.apply = apply}, on_outcome);
  });
}

void Editor::EditNodes(const std::function<void(engine::Machine&)>& edit) {
  if (closed_) throw ShuttingDown();
  try {
    edit(state_.machine());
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
      {.prepare = [this, kept = *needed](const std::stop_token&) { code_store_.KeepOnly(kept); },
       .finish = [](const std::optional<Refusal>&) {}});
}

void Editor::Close() {
  closed_ = true;
  jobs_.Close(ShuttingDown());
}

void Editor::Submit(Change change, OnOutcome on_outcome) {
  auto finish = [this, apply = std::move(change.apply), warnings = std::move(change.warnings),
                 on_outcome = std::move(on_outcome)](std::optional<Refusal> refusal) {
    kept_code_.reset();
    if (!refusal) refusal = Store(apply);
    if (refusal) return on_outcome(*refusal);
    on_outcome(Accepted{.revision = state_.record().revision, .warnings = warnings});
    supervisor_.RecordChanged();
  };
  jobs_.Add({.prepare = std::move(change.prepare), .finish = std::move(finish)});
}

std::optional<Refusal> Editor::Store(
    const std::function<ServiceRecord(const ServiceRecord&)>& apply) {
  try {
    state_.Commit(apply(state_.record()));
    LogInfo("stored revision {}", state_.record().revision);
    return std::nullopt;
  } catch (const Refusal& refusal) {
    return refusal;
  } catch (const Error& error) {
    LogError("{}", error.what());
    return NotStored(error);
  }
}

std::vector<std::string> Editor::AddressWarnings(const spec::HttpOptions& asked) const {
  const spec::HttpOptions unset;
  const spec::HttpOptions& first = state_.record().intent.http;
  const net::Address& bound = supervisor_.http_address();
  const bool new_host =
      asked.host != unset.host && asked.host != first.host && asked.host != bound.host;
  const bool new_port =
      asked.port != unset.port && asked.port != first.port && asked.port != bound.port;
  if (!new_host && !new_port) return {};
  return {
      fmt::format("the host and port in http_options are read only by `muster run`; requests "
                  "are still served on {}",
                  net::ToString(bound))};
}

}  // namespace muster::service
