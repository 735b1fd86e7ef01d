#include "pod_operator/pod_platform.h"

#include <algorithm>
#include <array>
#include <utility>

#include "protocol/event_tally.h"
#include "store/kube_store.h"

namespace muster::service {
namespace {

constexpr const char* kServiceScope = "service";
constexpr const char* kRecordKey = "record";

constexpr Duration kReconcileRetry = std::chrono::seconds(2);

// After an outage, a controller has to win its Lease back and load its records.
constexpr Duration kTimeToRecover = std::chrono::seconds(30);

}  // namespace

PodPlatform::PodPlatform(kube::Client& client, const Site& site, EventWriter& events,
                         Options options)
    : loop_(client.loop()),
      client_(client),
      site_(site),
      events_(events),
      options_(std::move(options)),
      store_(store::OpenKubeStore(client.credentials(), site.names.service, site.resource)),
      reconcile_(loop_),
      upkeep_(client, site, [this] { ReconcileSoon(); }),
      sweeper_(client),
      gateways_(
          loop_, options_.control_key,
          [this](protocol::TrafficReport report) { handlers_.on_traffic(std::move(report)); }),
      census_(client, site.names, [this] { Reconcile(); }) {
  store_->CreateScope(kServiceScope);
  const store::Claimed claimed = store_->Claim(kServiceScope);
  term_ = claimed.term;
  if (const auto found = claimed.records.find(kRecordKey); found != claimed.records.end()) {
    record_ = DecodeRecord(found->second);
  }
  if (options_.after_outage) shaken_until_ = loop_.Now() + kTimeToRecover;
  gateways_.SetPods(census_.pods());
  ReconcileSoon();
}

void PodPlatform::Commit(ServiceRecord record) {
  if (!options_.leading()) throw Error("this operator no longer holds its Lease");
  const std::array writes{store::Write{.key = kRecordKey, .value = EncodeRecord(record)}};
  try {
    store_->Commit(kServiceScope, term_, writes);
  } catch (const store::Superseded&) {
    options_.on_superseded();
    throw;
  }
  record_ = std::move(record);
  ReconcileSoon();
}

void PodPlatform::FollowRecord() { SetSplit(split_); }

void PodPlatform::RunController(const ClusterId& cluster) {
  dialled_.try_emplace(cluster);
  ReconcileSoon();
}

void PodPlatform::RemoveCluster(const ClusterId& cluster) {
  dialled_.erase(cluster);
  removing_.insert(cluster);
  ReconcileSoon();
}

void PodPlatform::SetSplit(protocol::Split split) {
  split_ = std::move(split);
  const Intent& intent = record_.intent;
  gateways_.Send(
      {.http = HttpOptionsInPods(intent.http, intent.service.front_door), .split = split_});
}

void PodPlatform::Announce(const protocol::Event& event, const ClusterId& cluster) {
  events_.Add(event, cluster);
  if (cluster.empty()) protocol::CountEvent(tally_, event);
}

std::string PodPlatform::ExplainSilence(const ClusterId& cluster) const {
  const std::string trouble = census_.TroubleOf(kube::role::kController, cluster);
  return fmt::format("the controller does not answer{}. See `kubectl logs -n {} deployment/{}`",
                     trouble.empty() ? "" : " (" + trouble + ")", site_.space,
                     site_.names.Cluster(cluster));
}

bool PodPlatform::Shaken() const { return !census_.current() || loop_.Now() < shaken_until_; }

void PodPlatform::Describe(ServiceStatus& status) const {
  status.resource = fmt::format("{}/{}", site_.space, site_.names.service);
  status.http.host = upkeep_.AddressOf(site_.names.ServeService());
  status.http.port = protocol::pod::kHttpPort;
  status.metrics = options_.metrics_address;
  status.has_gateway = gateways_.CountReady() > 0;
  const std::string drivers = upkeep_.AddressOf(site_.names.Cluster(status.active));
  if (!drivers.empty()) status.tasks_socket = net::ToString({drivers, protocol::pod::kDriverPort});
  if (const std::string ip = upkeep_.AddressOf(site_.names.HandlesService()); !ip.empty()) {
    status.handles_socket = net::ToString({ip, protocol::pod::kHandlePort});
  }
}

void PodPlatform::ReconcileSoon(Duration delay) {
  if (delay == Duration::zero() || !reconcile_.pending()) {
    reconcile_.After(delay, [this] { Reconcile(); });
  }
}

void PodPlatform::Reconcile() {
  if (!std::exchange(in_touch_, census_.current())) shaken_until_ = loop_.Now() + kTimeToRecover;
  gateways_.SetPods(census_.pods());
  // After a pause, our record may be one that another operator has left far behind.
  if (!options_.leading()) return;
  try {
    MakeScopes();
    if (census_.current()) SweepLeftOvers();
  } catch (const Error& error) {
    LogWarning("{}", error.what());
    ReconcileSoon(kReconcileRetry);
  }
  std::vector<WantedObject> objects = FrontDoorObjects(site_, record_.intent.service.front_door);
  for (const ClusterRecord& cluster : record_.fleet.clusters) {
    if (cluster.role != Role::kDeleting) AddControllerObjects(cluster, objects);
  }
  upkeep_.Want(objects);
  DialControllers();
  options_.on_change();
}

// Only once for a cluster: a scope that goes missing later is lost state, which a failover cures.
void PodPlatform::MakeScopes() {
  ServiceRecord record = record_;
  for (ClusterRecord& cluster : record.fleet.clusters) {
    if (!cluster.anchor_uid.empty() || cluster.role == Role::kDeleting) continue;
    store_->CreateScope(cluster.id);
    const kube::Reply anchor =
        client_.Call(client_.In(kube::kConfigMap).Get(site_.names.Anchor(cluster.id)));
    cluster.anchor_uid = kube::UidOf(anchor.Object());
  }
  if (record.fleet != record_.fleet) Commit(std::move(record));
}

void PodPlatform::AddControllerObjects(const ClusterRecord& cluster,
                                       std::vector<WantedObject>& objects) const {
  if (cluster.anchor_uid.empty()) return;
  const kube::Owner anchor{kube::kConfigMap, site_.names.Anchor(cluster.id), cluster.anchor_uid};
  objects.push_back(ControllerService(site_, cluster.id, anchor));
  const std::string drivers = upkeep_.AddressOf(site_.names.Cluster(cluster.id));
  const std::string handles = upkeep_.AddressOf(site_.names.HandlesService());
  if (drivers.empty() || handles.empty()) return;
  protocol::PodControllerBootstrap bootstrap{
      .service = site_.names.service,
      .cluster = cluster.id,
      .image = site_.image,
      .pods = cluster.config.pods,
      .drivers = net::ToString({drivers, protocol::pod::kDriverPort}),
      .handles = net::ToString({handles, protocol::pod::kHandlePort}),
      .pull_policy = site_.pull_policy};
  for (const kube::Json& secret : site_.pull_secrets)
    bootstrap.pull_secrets.push_back(kube::TextAt(secret, "/name"));
  objects.push_back(ControllerDeployment(site_, bootstrap, anchor));
}

void PodPlatform::DialControllers() {
  for (auto& [cluster, dialled] : dialled_) {
    const std::string address = upkeep_.AddressOf(site_.names.Cluster(cluster));
    if (address.empty() || std::exchange(dialled, address) == address) continue;
    handlers_.on_controller(cluster, net::KeyedPort{{address, protocol::pod::kLinkPort},
                                                    protocol::pod::ControllerLinkName(cluster),
                                                    options_.control_key});
  }
}

void PodPlatform::SweepLeftOvers() {
  PodsByName left_over;
  std::set<ClusterId> inhabited;
  std::set<ClusterId> doomed = removing_;
  for (const auto& [name, pod] : census_.pods()) {
    if (!IsLeftOver(pod, record_.fleet)) continue;
    // A controller is left to its Deployment's deletion, or that would make another.
    if (pod.role == kube::role::kReplica || pod.terminating) left_over.emplace(name, pod);
    inhabited.insert(pod.cluster);
    if (pod.role == kube::role::kController) doomed.insert(pod.cluster);
  }
  for (const ClusterId& cluster : doomed) EraseScope(cluster);
  std::erase_if(erased_, [&](const ClusterId& cluster) { return !doomed.contains(cluster); });
  sweeper_.Sweep(left_over);
  for (const ClusterId& cluster : doomed) {
    if (!inhabited.contains(cluster) && removing_.erase(cluster) != 0)
      handlers_.on_removed(cluster);
  }
}

// `cluster` may be any Pod's label.
void PodPlatform::EraseScope(const ClusterId& cluster) {
  if (cluster.empty() || cluster == kServiceScope || erased_.contains(cluster)) return;
  store_->DeleteScope(cluster);
  erased_.insert(cluster);
}

}  // namespace muster::service
