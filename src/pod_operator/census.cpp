#include "pod_operator/census.h"

#include <utility>

#include <fmt/core.h>

namespace muster::service {
namespace {

constexpr Duration kBurstLength{20};

}  // namespace

Census::Census(kube::Client& client, const kube::Names& names, net::Callback on_change)
    : on_change_(std::move(on_change)),
      burst_(client.loop()),
      watch_(client, {.collection = client.In(kube::kPod),
                      .selector = kube::SelectLabels({{kube::kServiceLabel, names.service}}),
                      .on_changed =
                          [this](const kube::Json& pod) {
                            pods_[kube::NameOf(pod)] = SightPod(pod);
                            Changed();
                          },
                      .on_deleted =
                          [this](const kube::Json& pod) {
                            pods_.erase(kube::NameOf(pod));
                            Changed();
                          },
                      .on_contact = [this](bool) { Changed(); }}) {
  watch_.ListNow();
}

std::string Census::TroubleOf(std::string_view role, const ClusterId& cluster) const {
  for (const auto& [name, pod] : pods_) {
    if (pod.role == role && pod.cluster == cluster && !pod.trouble.empty()) {
      return fmt::format("Pod {} is {}", name, pod.trouble);
    }
  }
  return "";
}

void Census::Changed() {
  if (!burst_.pending()) burst_.After(kBurstLength, on_change_);
}

}  // namespace muster::service
