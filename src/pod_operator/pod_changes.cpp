#include "pod_operator/pod_changes.h"

#include <utility>

#include <fmt/core.h>

#include "base/pack.h"
#include "service/refusal.h"
#include "spec/manifest.h"

namespace muster::service {
namespace {

constexpr int kFailedTest = 422;

protocol::Layout WithCodeFolder(const fs::path& root) {
  protocol::Layout layout(root);
  fs::create_directories(layout.Code());
  return layout;
}

std::string PackOrRefuse(const CodeStore& store, const Intake& app, const std::string& digest) {
  std::string packed = Pack(store.PathOf(digest));
  try {
    kube::RequireSmallEnough(packed);
  } catch (const Error& error) {
    throw Refusal(Refusal::Kind::kTooLarge,
                  fmt::format("application '{}': {}", app.config.name, error.what()));
  }
  return packed;
}

}  // namespace

PodChanges::PodChanges(kube::Client& client, const Site& site, Platform& platform,
                       const fs::path& scratch)
    : client_(client),
      site_(site),
      platform_(platform),
      scratch_(WithCodeFolder(scratch)),
      code_client_(client.credentials()),
      chunks_(code_client_, site.names.service) {}

spec::Checked<spec::ServeConfig> PodChanges::Parse(std::string_view text,
                                                   std::string_view source) const {
  return spec::ParseConfigForPods(text, source);
}

ConfigChange PodChanges::TakeConfig(const ConfigRequest& request, const std::stop_token& stop) {
  ConfigChange change = TakeIn(request, Surroundings(), scratch_, stop);
  Upload(change.apps);
  return change;
}

Intake PodChanges::TakePickle(const PickleRequest& request, const std::stop_token&) {
  Intake app = TakeIn(request, scratch_);
  // They are paths of the script's machine.
  app.code.app_dir.clear();
  app.code.python.clear();
  Upload({app});
  return app;
}

void PodChanges::KeepOnlyCode(const std::set<std::string>& digests) { chunks_.KeepOnly(digests); }

void PodChanges::RequirePickle(const spec::PickledApp& app) {
  if (!chunks_.Find(app.pickle).empty()) return;
  throw Refusal(Refusal::Kind::kInvalid,
                fmt::format("the pickle of application '{}' is not in this service; remove it from "
                            "'{}', and call serve.run again",
                            app.config.name, spec::kPickledApplications));
}

std::vector<std::string> PodChanges::Deploy(const DeployedFile& file, ConfigChange change,
                                            Time now) {
  const SpecVersion present = ReadSpec();
  Write(present, EditByDeploy(platform_.record(), present, file.text, std::move(change), now));
  return {};
}

void PodChanges::Amend(ServiceRecord changed) {
  if (LeavesSpecAlone(changed)) return platform_.Commit(std::move(changed));
  const SpecVersion present = ReadSpec();
  Write(present, EditByAmendment(platform_.record(), present, std::move(changed)));
}

ConfigChange PodChanges::TryConfig(const ConfigRequest& request, const std::stop_token& stop) {
  ConfigChange change;
  scratch_.WithTrialStore([&](const CodeStore& trial) {
    change = TakeIn(request, Surroundings(), trial, stop);
    for (const Intake& app : change.apps) {
      for (const std::string& digest : spec::DigestsOf(app.code)) PackOrRefuse(trial, app, digest);
    }
  });
  return change;
}

Preview PodChanges::TryDeploy(const DeployedFile& file, ConfigChange change, Time now) {
  return {EditByDeploy(platform_.record(), ReadSpec(), file.text, std::move(change), now).record};
}

Preview PodChanges::TryAmend(ServiceRecord changed) {
  if (LeavesSpecAlone(changed)) return {std::move(changed)};
  return {EditByAmendment(platform_.record(), ReadSpec(), std::move(changed)).record};
}

// A count from the scale route is no part of the spec, as it is none of a config.
bool PodChanges::LeavesSpecAlone(const ServiceRecord& changed) const {
  Intent unscaled = changed.intent;
  unscaled.scales = platform_.record().intent.scales;
  return unscaled == platform_.record().intent;
}

void PodChanges::Upload(const std::vector<Intake>& apps) {
  for (const Intake& app : apps) {
    for (const std::string& digest : spec::DigestsOf(app.code)) {
      if (!chunks_.Find(digest).empty()) continue;
      chunks_.Put(digest, PackOrRefuse(scratch_, app, digest), site_.resource);
    }
  }
  scratch_.KeepOnly({});
}

SpecVersion PodChanges::ReadSpec() {
  const kube::Reply reply = client_.Call(client_.In(kube::kMusterService).Get(site_.resource.name));
  reply.Check("read the MusterService");
  return SpecVersionOf(reply.Object());
}

// If we die between the two writes, the next operator finds a new generation, and applies it.
void PodChanges::Write(SpecVersion version, SpecEdit edit) {
  if (edit.spec != version.spec) {
    const kube::Reply reply = client_.Call(ReplaceSpec(site_, version.generation, edit.spec));
    if (reply.status == 0 || reply.status == kFailedTest) {
      throw Refusal(Refusal::Kind::kUnavailable,
                    fmt::format("the MusterService may have been changed meanwhile, and this may "
                                "not be in it; look, and try again ({})",
                                reply.message));
    }
    reply.Check("write the MusterService");
    version = SpecVersionOf(reply.Object());
  }
  edit.record.applied = AsApplied(version);
  try {
    platform_.Commit(std::move(edit.record));
  } catch (const Error& error) {
    throw Refusal(Refusal::Kind::kUnavailable,
                  fmt::format("the MusterService has the change, but it is not in force yet: {}",
                              error.what()));
  }
}

}  // namespace muster::service
