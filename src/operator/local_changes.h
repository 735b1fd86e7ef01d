// On one machine, a change goes into the record and its code into the state folder.
#pragma once

#include "operator/platform.h"
#include "operator/service_state.h"

namespace muster::service {

class LocalChanges : public ChangeStore {
 public:
  // `bound` is where requests are served.
  LocalChanges(ServiceState& state, Surroundings surroundings, net::Address bound);

  [[nodiscard]] spec::Checked<spec::ServeConfig> Parse(std::string_view text,
                                                       std::string_view source) const override;
  ConfigChange TakeConfig(const ConfigRequest& request, const std::stop_token& stop) override;
  Intake TakePickle(const PickleRequest& request, const std::stop_token& stop) override;
  void KeepOnlyCode(const std::set<std::string>& digests) override;
  std::vector<std::string> Deploy(const DeployedFile& file, ConfigChange change, Time now) override;
  void Amend(ServiceRecord changed) override { state_.Commit(std::move(changed)); }
  ConfigChange TryConfig(const ConfigRequest& request, const std::stop_token& stop) override;
  Preview TryDeploy(const DeployedFile& file, ConfigChange change, Time now) override;
  Preview TryAmend(ServiceRecord changed) override { return {std::move(changed)}; }

 private:
  [[nodiscard]] ConfigChange TakeInto(const CodeStore& store, const ConfigRequest& request,
                                      const std::stop_token& stop) const;
  [[nodiscard]] std::vector<std::string> AddressWarnings(const spec::HttpOptions& asked) const;

  ServiceState& state_;
  Surroundings surroundings_;
  net::Address bound_;
  CodeStore code_store_;
};

}  // namespace muster::service
