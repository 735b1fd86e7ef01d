#include "operator/local_changes.h"

#include <fmt/core.h>

#include "operator/port_check.h"

namespace muster::service {

LocalChanges::LocalChanges(ServiceState& state, Surroundings surroundings, net::Address bound)
    : state_(state),
      surroundings_(std::move(surroundings)),
      bound_(std::move(bound)),
      code_store_(state.layout()) {}

spec::Checked<spec::ServeConfig> LocalChanges::Parse(std::string_view text,
                                                     std::string_view source) const {
  return spec::ParseConfig(text, source);
}

ConfigChange LocalChanges::TakeConfig(const ConfigRequest& request, const std::stop_token& stop) {
  return TakeInto(code_store_, request, stop);
}

ConfigChange LocalChanges::TryConfig(const ConfigRequest& request, const std::stop_token& stop) {
  ConfigChange change;
  code_store_.WithTrialStore(
      [&](const CodeStore& trial) { change = TakeInto(trial, request, stop); });
  return change;
}

ConfigChange LocalChanges::TakeInto(const CodeStore& store, const ConfigRequest& request,
                                    const std::stop_token& stop) const {
  ConfigChange change = TakeIn(request, surroundings_, store, stop);
  if (!change.partial) SettleTlsFiles(change.http, surroundings_.app_dir / request.folder);
  return change;
}

Intake LocalChanges::TakePickle(const PickleRequest& request, const std::stop_token&) {
  return TakeIn(request, code_store_);
}

void LocalChanges::KeepOnlyCode(const std::set<std::string>& digests) {
  code_store_.KeepOnly(digests);
}

std::vector<std::string> LocalChanges::Deploy(const DeployedFile& file, ConfigChange change,
                                              Time now) {
  auto [record, warnings] = TryDeploy(file, std::move(change), now);
  state_.Commit(std::move(record));
  return warnings;
}

Preview LocalChanges::TryDeploy(const DeployedFile& file, ConfigChange change, Time now) {
  if (!change.partial) RequireGrpcPort(change.http.grpc, state_.record().intent.http.grpc, bound_);
  ServiceRecord record = WithConfig(state_.record(), change, now);
  if (!change.partial) record.intent.deployed_digest = file.request.digest;
  return {std::move(record), AddressWarnings(change.http)};
}

std::vector<std::string> LocalChanges::AddressWarnings(const spec::HttpOptions& asked) const {
  const spec::HttpOptions unset;
  const spec::HttpOptions& first = state_.record().intent.http;
  const bool new_host =
      asked.host != unset.host && asked.host != first.host && asked.host != bound_.host;
  const bool new_port =
      asked.port != unset.port && asked.port != first.port && asked.port != bound_.port;
  if (!new_host && !new_port) return {};
  return {
      fmt::format("the host and port in http_options are read only by `muster run`; requests "
                  "are still served on {}",
                  net::ToString(bound_))};
}

}  // namespace muster::service
