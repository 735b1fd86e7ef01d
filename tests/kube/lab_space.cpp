#include "lab_space.h"

#include <cstdlib>

#include <nlohmann/json.hpp>

#include "base/digest.h"
#include "base/error.h"
#include "base/files.h"
#include "spec/value.h"

namespace muster::kube {

Credentials LabCredentials(std::string space) {
  const char* path = std::getenv("KUBECONFIG");
  if (path == nullptr) throw Error("this test needs the lab; run it under tests/kube/in-lab");
  spec::Findings findings(path);
  const Json config =
      Json::parse(spec::ToJsonText(spec::ReadDocument(ReadFile(path), findings).value()));
  const std::string address =
      TextAt(config, "/clusters/0/cluster/server").substr(std::string_view("https://").size());
  const std::size_t colon = address.rfind(':');
  return {.host = address.substr(0, colon),
          .port = std::stoi(address.substr(colon + 1)),
          .authority = FromBase64(TextAt(config, "/clusters/0/cluster/certificate-authority-data")),
          .space = std::move(space),
          .certificate = FromBase64(TextAt(config, "/users/0/user/client-certificate-data")),
          .key = FromBase64(TextAt(config, "/users/0/user/client-key-data"))};
}

LabSpace::LabSpace() : client_(LabCredentials("contract-" + RandomHex(4))) {
  client_.Call(client_.In(kNamespace).Apply({{"metadata", {{"name", credentials().space}}}}))
      .Check("make a namespace");
}

LabSpace::~LabSpace() { client_.Call(client_.In(kNamespace).Delete(credentials().space)); }

FaultyPath::FaultyPath(const LabSpace& space, std::function<Fault(const Heard&)> fault_of)
    : client_(space.credentials()),
      front_([this, fault_of = std::move(fault_of)](const Heard& heard) -> Answer {
        const Fault fault = fault_of(heard);
        const Reply reply = fault == Fault::kLoseRequest ? Reply{} : Deliver(heard);
        if (fault != Fault::kNone) return {.status = 0, .then = Answer::Then::kHangUp};
        return {.status = reply.status, .chunks = {reply.body}};
      }) {}

Credentials FaultyPath::credentials() const {
  Credentials credentials = front_.credentials();
  credentials.space = client_.credentials().space;
  return credentials;
}

Reply FaultyPath::Deliver(const Heard& heard) {
  return client_.Call({.method = heard.method,
                       .target = heard.target,
                       .content_type = heard.Header("Content-Type"),
                       .accept = heard.Header("Accept"),
                       .body = heard.body});
}

}  // namespace muster::kube
