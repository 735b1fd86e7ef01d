#include "spec/manifest.h"

#include <utility>

#include <fmt/core.h>

#include "spec/rules.h"

namespace muster::spec {
namespace {

std::string_view TextAt(const Value* map, std::string_view key) {
  const Value* entry = map == nullptr ? nullptr : map->Find(key);
  return entry == nullptr ? std::string_view() : entry->text;
}

// With the items of a List, as `kubectl get` prints it, in its place.
std::vector<Value*> Objects(std::vector<Value>& documents) {
  std::vector<Value*> objects;
  for (Value& document : documents) {
    Value* items = TextAt(&document, "kind").ends_with("List") ? document.Find("items") : nullptr;
    if (items == nullptr) {
      objects.push_back(&document);
    } else {
      for (Value& item : items->children) objects.push_back(&item);
    }
  }
  return objects;
}

std::string Title(const Value& object) {
  const std::string_view kind = TextAt(&object, "kind");
  const std::string_view name = TextAt(object.Find("metadata"), "name");
  if (kind.empty()) return "a document with no 'kind'";
  return "the " + Quote(kind) + (name.empty() ? "" : " named " + Quote(name));
}

void ReadRayVersion(const Field& field) {
  const std::string& version = field.value().text;
  if (version != "ray.io/v1" && version != "ray.io/v1alpha1") field.Expected("ray.io/v1");
}

void ReadMusterVersion(const Field& field) {
  if (field.value().text != "muster.dev/v1") field.Expected("muster.dev/v1");
}

void ReadMetadata(const Field& field) {
  const auto annotations = field.Find("annotations");
  if (const auto timeout =
          annotations ? annotations->Find("ray.io/initializing-timeout") : std::nullopt) {
    timeout->Warn("has no effect: a deployment's 'startup_timeout_s' bounds its start");
  }
}

std::optional<Field> ReadObject(const Field& service) {
  const auto read_elsewhere = [](const Field&) {};
  const bool is_rays = TextAt(&service.value(), "kind") == "RayService";
  service.ReadKeys({
      {"apiVersion", is_rays ? ReadRayVersion : ReadMusterVersion, Use::kRequired},
      {"kind", read_elsewhere},
      {"metadata", ReadMetadata},
      {"spec", read_elsewhere, Use::kRequired},
      {"status", read_elsewhere},
  });
  return service.Find("spec");
}

// For a string whose lines are not the file's, so that its key's is the best that can be given.
std::optional<Value> ReadRewrapped(const Value& string, Findings& findings) {
  Findings inner(kServeConfig);
  auto document = ReadDocument(string.text, inner);
  for (const std::string& error : inner.Errors()) findings.Error(string.line, error);
  if (document) MoveToLine(*document, string.line);
  return document;
}

}  // namespace

void MoveToLine(Value& value, int line) {
  value.line = line;
  for (Value& child : value.children) MoveToLine(child, line);
}

bool IsKubernetesObject(const Value& document) {
  return document.Find("kind") != nullptr &&
         (document.Find("apiVersion") != nullptr || document.Find("spec") != nullptr);
}

std::optional<Field> FindServiceSpec(std::vector<Value>& documents, Findings& findings) {
  Value* service = nullptr;
  for (Value* object : Objects(documents)) {
    const std::string_view kind = TextAt(object, "kind");
    if (kind != "RayService" && kind != "MusterService") {
      findings.Warn(object->line,
                    fmt::format("skipped {}; Muster reads only a RayService or a MusterService",
                                Title(*object)));
    } else if (service != nullptr) {
      findings.Error(
          object->line,
          fmt::format("a second {} starts here; give each a file and a Muster of its own", kind));
    } else {
      service = object;
    }
  }
  if (service != nullptr)
    return ReadObject(Field(*service, fmt::format("a {}", TextAt(service, "kind")), findings));
  findings.Error(documents.front().line,
                 fmt::format("this file has no RayService or MusterService; it starts with {}",
                             Title(documents.front())));
  return std::nullopt;
}

std::optional<Value> TakeServeConfig(const Field& spec, Findings& findings) {
  const auto field = spec.FindSet(kServeConfig);
  std::optional<Value> config;
  if (!field) {
    if (spec.value().kind == Kind::kMap) spec.Error("needs " + Quote(kServeConfig));
  } else if (const Value& value = field->value(); value.kind != Kind::kString) {
    config = value;  // Written without the '|'.
  } else {
    config =
        value.verbatim_from > 0 ? ReadEmbedded(value, findings) : ReadRewrapped(value, findings);
    if (config && config->kind != Kind::kMap) config->line = value.line;
  }
  spec.value().Erase(kServeConfig);
  return config;
}

}  // namespace muster::spec
