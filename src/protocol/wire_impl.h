// The definitions behind protocol/wire.h, for the .cpp files that instantiate them.
#pragma once

#include "base/json.h"
#include "protocol/wire.h"

namespace muster::protocol {

template <typename Message>
std::string Encode(const Message& message) {
  nlohmann::json json = message;
  json["v"] = kProtocolVersion;
  return Dump(json);
}

template <typename Message>
Message Decode(std::string_view text) {
  try {
    const auto json = nlohmann::json::parse(text);
    if (const auto& version = json.at("v"); version.get<double>() > kProtocolVersion) {
      throw Error("the peer is a newer Muster: it speaks protocol " + Dump(version));
    }
    return json.get<Message>();
  } catch (const nlohmann::json::exception& error) {
    throw Error(std::string("malformed message: ") + error.what());
  }
}

}  // namespace muster::protocol

#define MUSTER_MESSAGE(Message)                \
  template std::string Encode(const Message&); \
  template Message Decode<Message>(std::string_view)
