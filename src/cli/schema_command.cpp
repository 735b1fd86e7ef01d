// `muster schema`.
#include "cli/commands.h"
#include "cli/json_text.h"
#include "cli/terminal.h"
#include "schema_texts.h"
#include "spec/value.h"

namespace muster::cli {
namespace {

void PrintSchema(std::string_view yaml) {
  spec::Findings none("");
  Print(PrettyJson(spec::ToJsonText(spec::ReadDocument(yaml, none).value_or(spec::Value{}))));
}

}  // namespace

void AddSchemaCommands(Command& root) {
  Command& schema = root.AddCommand("schema", "Print a description for editors and generators");
  schema.examples = {"muster schema config > muster.schema.json"};

  Command& config = schema.AddCommand("config", "Print the JSON Schema of a config file");
  config.examples = schema.examples;
  config.AddJsonFlag("Has no effect: it is always JSON");
  config.Does([] { PrintSchema(kConfigSchemaYaml); });

  Command& control = schema.AddCommand("api", "Print the OpenAPI description of the control API");
  control.examples = {"muster schema api > openapi.json"};
  control.AddJsonFlag("Has no effect: it is always JSON");
  control.Does([] { PrintSchema(kApiSchemaYaml); });
}

}  // namespace muster::cli
