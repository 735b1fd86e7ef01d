#include "pod_operator/tenure.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/json.h"

namespace muster::service {
namespace {

// So that the first cluster and gateways start as they will stay, while code is still being
// fetched.
Platform& Primed(Platform& platform, const kube::Json& resource) {
  if (platform.record() != ServiceRecord()) return platform;
  if (const auto first = spec::ParseResourceSpec(Dump(SpecVersionOf(resource).spec)).value) {
    platform.Commit(
        {.intent = {.service = first->config.service, .cluster = first->config.cluster}});
  }
  return platform;
}

}  // namespace

Tenure::Tenure(kube::Client& client, const Site& site, const kube::Json& resource, Fd listener,
               TenureOptions options)
    : loop_(client.loop()),
      site_(site),
      on_end_(options.on_end),
      events_(client, site),
      platform_(client, site, events_,
                {.control_key = options.control_key,
                 .metrics_address = options.metrics_address,
                 .after_outage = options.after_outage,
                 .leading = options.leading,
                 .on_superseded = options.on_end,
                 .on_change = [this] { OnChange(); }}),
      changes_(client, site, platform_, protocol::pod::kState),
      supervisor_(loop_, Primed(platform_, resource), *this, {.on_change = [this] { OnChange(); }}),
      editor_(loop_, changes_, supervisor_),
      follower_(loop_, {platform_, changes_, editor_, events_, [this] { status_.Refresh(); }}),
      status_(client, site, resource.value("status", kube::Json::object()),
              std::bind_front(&Tenure::StatusAfter, this)),
      logs_(client, platform_.census(), events_, supervisor_),
      routes_(client, {platform_.census(), options.replica_key}),
      plans_(loop_, {supervisor_, editor_, changes_}),
      monitor_(loop_, platform_, supervisor_, std::move(options.metrics_listener)),
      api_(loop_, std::move(listener), std::move(options.token),
           {.supervisor = supervisor_,
            .editor = editor_,
            .changes = changes_,
            .console = *this,
            .session = site.resource.uid,
            .more_routes = monitor_.WithRoutes(OwnRoutes()),
            .shut_down = [this] { DeleteApplications(); }}),
      watch_(client, {.collection = client.In(kube::kMusterService),
                      .selector = kube::SelectName(site.resource.name),
                      .on_changed = std::bind_front(&Tenure::OnResource, this),
                      .on_deleted = [this](const kube::Json&) { on_end_(); }}) {
  follower_.Follow(SpecVersionOf(resource));
}

std::vector<Route> Tenure::OwnRoutes() {
  std::vector<Route> routes = logs_.Routes();
  std::ranges::move(routes_.Routes(), std::back_inserter(routes));
  routes.push_back(plans_.Get());
  return routes;
}

void Tenure::OnResource(const kube::Json& resource) {
  if (!IsLive(resource) || kube::UidOf(resource) != site_.resource.uid) return on_end_();
  follower_.Follow(SpecVersionOf(resource));
}

void Tenure::OnChange() {
  const std::string faults = platform_.ApplyFaults();
  if (std::exchange(apply_faults_, faults) != faults && !faults.empty()) {
    events_.Add({.time = loop_.Now(),
                 .severity = Severity::kError,
                 .kind = "apply_failed",
                 .message = faults});
  }
  status_.Refresh();
  logs_.NoteChange();
  editor_.CollectCode();
}

// What is left of a shutdown, where only deleting the resource ends the service.
void Tenure::DeleteApplications() {
  const auto store = [this] {
    ServiceRecord record = platform_.record();
    for (const spec::Submission& app : platform_.record().intent.apps) {
      record = WithoutApp(std::move(record), app.config.name, loop_.Now());
    }
    changes_.Amend(std::move(record));
    return std::vector<std::string>();
  };
  editor_.Submit({.store = store}, [this](const auto& outcome) {
    const auto* refusal = std::get_if<Refusal>(&outcome);
    const std::string note = fmt::format(
        "Deleting all applications. `kubectl delete -n {} musterservice {}` ends the service.\n",
        site_.space, site_.resource.name);
    api_.OnStopped(refusal != nullptr ? ResponseTo(*refusal) : net::HttpResponse{.body = note});
  });
}

kube::Json Tenure::StatusAfter(const kube::Json& previous) const {
  const ResourceFacts facts{.generation = follower_.generation(),
                            .rejection = follower_.rejection(),
                            .apply_faults = platform_.ApplyFaults(),
                            .ready_gateways = platform_.CountReadyGateways(),
                            .gateway_trouble = platform_.census().TroubleOf(kube::role::kGateway)};
  return ResourceStatusOf(site_.names, supervisor_.LastStatus(), facts, previous, loop_.Now());
}

bool IsLive(const kube::Json& resource) {
  return kube::TextAt(resource, "/metadata/deletionTimestamp").empty();
}

}  // namespace muster::service
