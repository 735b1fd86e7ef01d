// The `kubernetes` of a MusterService, and the Services that it may describe.

#include "spec/manifest.h"
#include "spec/rules.h"

namespace muster::spec {
namespace {

constexpr int kMaxGateways = 100;
constexpr int kMaxSharesPerGpu = 1000;

void ReadObjectText(const Field& field, JsonText& text) {
  if (field.value().kind != Kind::kMap) return field.Expected("a mapping");
  text = field.AsJson().value_or("{}");
}

void ReadExtendedName(const Field& field, std::string& name) {
  const auto text = field.AsName();
  if (text && text->find('/') == std::string::npos) {
    field.Expected("the name of an extended resource, such as 'example.com/chip'");
  }
  name = text.value_or("");
}

void ReadResourceNames(const Field& field, PodConfig& pods) {
  field.ForEachEntry([&](const Field& entry) {
    const std::string& name = entry.value().key;
    if (name == "CPU" || name == "memory") return entry.Error("is no extended resource");
    ReadExtendedName(entry, pods.resource_names[name]);
  });
}

void ReadSharedGpu(const Field& field, PodConfig& pods) {
  SharedGpu& shared = pods.shared_gpu.emplace();
  field.ReadKeys({
      {"resource", With(ReadExtendedName, shared.resource), Use::kRequired},
      {"sharesPerGpu", Integer(shared.shares_per_gpu, 1, kMaxSharesPerGpu), Use::kRequired},
  });
}

void ReadNodeFolder(const Field& field, std::string& folder) {
  const auto text = field.AsName();
  if (text && !text->starts_with('/')) field.Expected("an absolute path");
  folder = text.value_or("");
}

}  // namespace

void ReadKubernetes(const Field& field, PodConfig& pods, FrontDoor& front_door) {
  field.ReadKeys({
      {"gateways", Integer(front_door.gateways, 1, kMaxGateways)},
      {"drainWindowSeconds", Seconds(front_door.drain_window, 0)},
      {"tlsSecret", Name(front_door.tls_secret)},
      {"gatewayTemplate", With(ReadObjectText, front_door.gateway_template)},
      {"resourceNames", With(ReadResourceNames, pods)},
      {"sharedGpu", With(ReadSharedGpu, pods)},
      {"nodeCache", With(ReadNodeFolder, pods.node_cache)},
      {"noRoomAfterSeconds", Seconds(pods.no_room_after, 0)},
      {"gangTimeoutSeconds", Seconds(pods.gang_timeout, 1)},
      {"rankLeaseSeconds", Seconds(pods.rank_lease, 1)},
  });
}

void ReadServiceObject(const Field& field, JsonText& text) {
  const Rule unread = [](const Field&) {};
  JsonText part;
  const bool is_map = field.ReadKeys({{"apiVersion", unread},
                                      {"kind", unread},
                                      {"metadata", With(ReadObjectText, part)},
                                      {"spec", With(ReadObjectText, part)},
                                      {"status", unread}});
  if (is_map) text = ToJsonText(field.value());
}

}  // namespace muster::spec
