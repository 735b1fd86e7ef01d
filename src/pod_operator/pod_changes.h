// On Kubernetes, a change goes into the resource's spec and then into the record, and its code into
// ConfigMaps.
#pragma once

#include "kube/code_chunks.h"
#include "operator/platform.h"
#include "pod_operator/spec_edits.h"

namespace muster::service {

class PodChanges : public ChangeStore {
 public:
  // Code passes through `scratch`, a folder of our own.
  PodChanges(kube::Client& client, const Site& site, Platform& platform, const fs::path& scratch);

  [[nodiscard]] spec::Checked<spec::ServeConfig> Parse(std::string_view text,
                                                       std::string_view source) const override;
  ConfigChange TakeConfig(const ConfigRequest& request, const std::stop_token& stop) override;
  Intake TakePickle(const PickleRequest& request, const std::stop_token& stop) override;
  void KeepOnlyCode(const std::set<std::string>& digests) override;
  std::vector<std::string> Deploy(const DeployedFile& file, ConfigChange change, Time now) override;
  void Amend(ServiceRecord changed) override;
  ConfigChange TryConfig(const ConfigRequest& request, const std::stop_token& stop) override;
  Preview TryDeploy(const DeployedFile& file, ConfigChange change, Time now) override;
  Preview TryAmend(ServiceRecord changed) override;

  // Blocks, like TakePickle. Throws Refusal if its chunks are not there.
  void RequirePickle(const spec::PickledApp& app);

 private:
  [[nodiscard]] bool LeavesSpecAlone(const ServiceRecord& changed) const;
  void Upload(const std::vector<Intake>& apps);
  SpecVersion ReadSpec();
  void Write(SpecVersion version, SpecEdit edit);

  kube::Client& client_;
  const Site& site_;
  Platform& platform_;
  CodeStore scratch_;
  kube::Client code_client_;  // Its own, so that a long upload never holds up the loop.
  kube::CodeChunks chunks_;
};

}  // namespace muster::service
