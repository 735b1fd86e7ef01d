#include "kube/api.h"

#include <algorithm>
#include <ctime>

#include <boost/algorithm/string/replace.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/chrono.h>
#include <openssl/evp.h>

#include "base/json.h"

namespace muster::kube {
namespace {

constexpr int kPageSize = 500;

std::string Encoded(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

std::string PathOf(const Collection& collection) {
  const Kind& kind = collection.kind;
  std::string path =
      fmt::format("/{}/{}", kind.api_version == "v1" ? "api" : "apis", kind.api_version);
  if (kind.namespaced && !collection.space.empty()) {
    path += "/namespaces/" + Encoded(collection.space);
  }
  return fmt::format("{}/{}", path, kind.plural);
}

std::string PathOf(const Collection& collection, std::string_view name,
                   std::string_view subresource) {
  // Without one, a delete would be of the whole collection.
  if (name.empty()) throw Error(fmt::format("a {} needs a name", collection.kind.name));
  return fmt::format("{}/{}{}{}", PathOf(collection), Encoded(name), subresource.empty() ? "" : "/",
                     subresource);
}

std::string QueryOf(const Selector& selector) {
  return fmt::format("labelSelector={}&fieldSelector={}", Encoded(selector.labels),
                     Encoded(selector.fields));
}

std::string BodyOf(const Kind& kind, Json& object) {
  object["apiVersion"] = kind.api_version;
  object["kind"] = kind.name;
  return Dump(object);
}

// The server reads an apply with a YAML parser, which refuses some characters that JSON leaves bare
// and takes others for line breaks. It also refuses JSON's escapes for characters past U+FFFF.
std::string FitForYaml(std::string json) {
  const auto escape = [&](const std::string& character) {
    const std::string quoted = Json(character).dump(-1, ' ', /*ensure_ascii=*/true);
    boost::replace_all(json, character, quoted.substr(1, quoted.size() - 2));
  };
  for (int last = 0x80; last < 0xA0; ++last) escape({'\xC2', static_cast<char>(last)});
  for (const char* character : {"\x7F", "\u2028", "\u2029", "\uFEFF", "\uFFFE", "\uFFFF"}) {
    escape(character);
  }
  return json;
}

std::string MetadataEntry(const Json& object, const char* map, std::string_view key) {
  return TextAt(object, (Json::json_pointer("/metadata") / map / std::string(key)).to_string());
}

std::string DateAndTime(Time time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}", fmt::gmtime(seconds));
}

}  // namespace

void Reply::Check(std::string_view action) const {
  if (!ok()) throw Error(fmt::format("cannot {}: {}", action, message));
}

Json Reply::Object() const {
  if (!ok()) throw Error(message);
  return FromJson<Json>(body);
}

Request Collection::Get(std::string_view name, std::string_view subresource) const {
  return {.target = PathOf(*this, name, subresource)};
}

Request Collection::Create(Json object) const {
  return {.method = "POST", .target = PathOf(*this), .body = BodyOf(kind, object)};
}

Request Collection::Update(Json object, std::string_view subresource) const {
  return {.method = "PUT",
          .target = PathOf(*this, NameOf(object), subresource),
          .body = BodyOf(kind, object)};
}

Request Collection::Patch(std::string_view name, const Json& patch,
                          std::string_view subresource) const {
  return {.method = "PATCH",
          .target = PathOf(*this, name, subresource),
          .content_type = "application/merge-patch+json",
          .body = Dump(patch)};
}

Request Collection::Apply(Json object, std::string_view subresource) const {
  return {.method = "PATCH",
          .target = PathOf(*this, NameOf(object), subresource) + "?fieldManager=muster&force=true",
          .content_type = "application/apply-patch+yaml",
          .body = FitForYaml(BodyOf(kind, object))};
}

Request Collection::Delete(std::string_view name, const DeleteOptions& options) const {
  Json body{{"propagationPolicy", "Background"}};
  if (!options.uid.empty()) body["preconditions"]["uid"] = options.uid;
  if (!options.version.empty()) body["preconditions"]["resourceVersion"] = options.version;
  if (options.grace) {
    body["gracePeriodSeconds"] = std::chrono::ceil<std::chrono::seconds>(*options.grace).count();
  }
  return {.method = "DELETE", .target = PathOf(*this, name, {}), .body = Dump(body)};
}

Request Collection::List(const Selector& selector, std::string_view next) const {
  return {.target = fmt::format("{}?{}&limit={}&continue={}", PathOf(*this), QueryOf(selector),
                                kPageSize, Encoded(next)),
          .timeout = std::chrono::seconds(20)};
}

Request Collection::Changes(const Selector& selector, std::string_view version,
                            Duration span) const {
  const Duration whole = std::chrono::ceil<std::chrono::seconds>(span);
  return {.target = fmt::format(
              "{}?{}&watch=true&allowWatchBookmarks=true&resourceVersion={}&timeoutSeconds={}",
              PathOf(*this), QueryOf(selector), Encoded(version), whole.count() / 1000),
          .timeout = whole + whole / 4};
}

Request MetadataOnly(Request request) {
  // The server refuses the form that does not suit the request, and only lists have a limit.
  const bool is_list = request.target.find("&limit=") != std::string::npos;
  request.accept = fmt::format("application/json;as=PartialObjectMetadata{};g=meta.k8s.io;v=v1",
                               is_list ? "List" : "");
  return request;
}

std::string TextAt(const Json& object, const std::string& pointer) {
  const Json::json_pointer path(pointer);
  if (!object.contains(path)) return {};
  const Json& value = object.at(path);
  return value.is_string() ? value.get<std::string>() : std::string();
}

std::string NameOf(const Json& object) { return TextAt(object, "/metadata/name"); }
std::string NamespaceOf(const Json& object) { return TextAt(object, "/metadata/namespace"); }
std::string UidOf(const Json& object) { return TextAt(object, "/metadata/uid"); }
std::string VersionOf(const Json& object) { return TextAt(object, "/metadata/resourceVersion"); }

std::string LabelOf(const Json& object, std::string_view key) {
  return MetadataEntry(object, "labels", key);
}

std::string AnnotationOf(const Json& object, std::string_view key) {
  return MetadataEntry(object, "annotations", key);
}

std::string Timestamp(Time time) { return DateAndTime(time) + "Z"; }

std::string MicroTimestamp(Time time) {
  return fmt::format("{}.{:03}000Z", DateAndTime(time), time.time_since_epoch().count() % 1000);
}

std::string ToBase64(std::string_view bytes) {
  std::string text(((bytes.size() + 2) / 3 * 4) + 1, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                              reinterpret_cast<const unsigned char*>(bytes.data()),
                              static_cast<int>(bytes.size())));
  return text;
}

std::string FromBase64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                   reinterpret_cast<const unsigned char*>(text.data()),
                                   static_cast<int>(text.size()));
  const auto padding = std::ranges::count(text, '=');
  if (size < padding) throw Error("it is not base64");
  bytes.resize(size - padding);
  return bytes;
}

}  // namespace muster::kube
