// Configs, manifests, node files and the decorator's options.

#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "spec/findings.h"
#include "spec/labels.h"
#include "spec/parse.h"
#include "spec/resolve.h"
#include "spec/resource.h"
#include "spec/yaml_writer.h"
#include "targets.h"

namespace muster::fuzz {
namespace {

template <typename T>
std::optional<T> ValueOf(spec::Checked<T> checked) {
  Require(checked.value.has_value() == checked.errors.empty(), "a refusal has a reason");
  for (const auto& messages : {checked.errors, checked.warnings}) {
    for (const std::string& message : messages) {
      Require(!spec::HasControlCharacter(message), "a message is safe to print");
    }
  }
  return std::move(checked.value);
}

// What `muster config` prints.
std::string Printed(const spec::ServeConfig& config) {
  std::vector<std::string_view> apps;
  apps.reserve(config.applications.size());
  for (const spec::AppConfig& app : config.applications) apps.emplace_back(app.submitted);
  return spec::ToYaml(fmt::format(R"({{"applications":[{}]{}{})", fmt::join(apps, ","),
                                  config.submitted == "{}" ? "" : ",", config.submitted.substr(1)));
}

void CheckPrinting(const spec::ServeConfig& config) {
  const std::string printed = Printed(config);
  if (printed.size() > spec::kMaxConfigBytes) return;  // Aliases have swollen it.
  const auto again = ValueOf(spec::ParseConfig(printed, ""));
  Require(again.has_value(), "a printed config is valid");
  Require(Printed(*again) == printed, "a printed config is in its plain form");
  Require(again->http == config.http && again->service == config.service,
          "a printed config means the same");
}

void CheckResolving(const spec::AppConfig& app) {
  const auto release =
      ValueOf(spec::Resolve({.config = app, .code = {.import_path = app.import_path}},
                            R"({"deployments": [{"name": "D", "reconfigurable": true}]})"));
  if (!release) return;
  for (const spec::Deployment& deployment : release->deployments) {
    Require(deployment.policy.num_replicas % deployment.launch.GangSize() == 0, "gangs are whole");
    const auto& scaling = deployment.policy.autoscaling;
    Require(!scaling || scaling->min_replicas <= scaling->max_replicas, "bounds are in order");
  }
}

}  // namespace

void Config(std::string_view input) {
  if (const auto config = ValueOf(spec::ParseConfig(input, "c.yaml"))) {
    CheckPrinting(*config);
    for (const spec::AppConfig& app : config->applications) CheckResolving(app);
  }
  if (ValueOf(spec::ParseConfigForPods(input, "c.yaml"))) std::ignore = spec::SplitIntoSpec(input);
  if (const auto options = ValueOf(spec::ParseDeploymentOptions(input))) {
    Require(ValueOf(spec::ParseDeploymentOptions(*options)) == options, "options come out plain");
  }
  ValueOf(spec::ParseResourceSpec(input));
  ValueOf(spec::ParseNodes(input, "nodes.yaml"));
}

// A line for each KEY=TERM.
void Selector(std::string_view input) {
  spec::Labels written;
  for (const std::string_view line : Lines(input)) {
    const std::size_t equals = line.find('=');
    if (equals != std::string_view::npos) {
      written.emplace(line.substr(0, equals), line.substr(equals + 1));
    }
  }
  const auto selector = ValueOf(spec::ParseSelector(written));
  if (!selector) return;
  Require(selector->size() == written.size(), "no term is dropped");

  spec::Labels printed;
  for (const spec::LabelTerm& term : *selector) {
    printed[term.key] = spec::FormatValues(term);
    Require(spec::Holds(term, {}) == term.negated, "only a negated term holds with no label");
    for (const std::string& value : term.values) {
      Require(spec::Holds(term, {{term.key, value}}) != term.negated, "a term knows its values");
    }
  }
  Require(ValueOf(spec::ParseSelector(printed)) == selector, "a printed selector means the same");
}

}  // namespace muster::fuzz
