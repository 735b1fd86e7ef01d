// The only file that includes CLI11, which is slow to compile.
#include "cli/command_line.h"

#include <limits>
#include <span>
#include <sstream>

#include <CLI/CLI.hpp>

#include "base/text.h"
#include "cli/terminal.h"
#include "spec/findings.h"

namespace muster::cli {
namespace {

constexpr int kYearSeconds = 365 * 24 * 3600;

// Unlike CLI::Range, it refuses "nan".
std::string CheckSeconds(const std::string& text) {
  double seconds = 0;
  const bool valid =
      CLI::detail::lexical_cast(text, seconds) && seconds >= 0 && seconds <= kYearSeconds;
  return valid ? ""
               : fmt::format("'{}' is not a number of seconds from 0 to {}", text, kYearSeconds);
}

CLI::Option* Constrain(CLI::Option* option, Value value) {
  const auto check = [&](const char* name, const CLI::Validator& validator) {
    return option->type_name(name)->check(validator.description(""));
  };
  switch (value) {
    case Value::kTarget:
      return option->check(
          [](const std::string& text) { return text.empty() ? "it is empty" : ""; });
    case Value::kFile:
      return option->type_name("FILE");
    case Value::kFolder:
      return option->type_name("DIR");
    case Value::kExistingFolder:
      return check("DIR", CLI::ExistingDirectory);
    case Value::kSeconds:
      return option->type_name("SECONDS")->check(CheckSeconds);
    case Value::kPort:
      return check("PORT", CLI::Range(0, 65535));
    case Value::kCount:
      return check("N", CLI::Range(0, std::numeric_limits<int>::max()));
    case Value::kApp:
    case Value::kDeployment:
    case Value::kNode:
    case Value::kAnyName:
      return option->type_name("NAME");
    case Value::kText:
    case Value::kShell:
      break;
  }
  return option;
}

void Declare(const Option& option, CLI::App& app) {
  const auto add = [&]<typename T>(T* into) {
    if constexpr (std::is_same_v<T, bool>) {
      return app.add_flag(option.names, *into, option.help);
    } else {
      return Constrain(app.add_option(option.names, *into, option.help), option.value);
    }
  };
  CLI::Option* declared = std::visit(add, option.into)->required(option.required);
  if (option.IsPositional() || !option.shown_as.empty()) declared->type_name(option.shown_as);
  if (option.Repeats() && !option.IsPositional()) declared->allow_extra_args(false);
  if (option.help.empty()) declared->group("");
  if (!option.needs.empty()) declared->needs(option.needs);
  if (!option.excludes.empty()) declared->excludes(option.excludes);
}

std::string FooterOf(const Command& command) {
  std::string footer = command.notes.empty() ? "Examples:" : command.notes + "\n\nExamples:";
  for (const std::string& example : command.examples) footer += "\n  " + example;
  return footer;
}

// Parsing then sets `chosen`.
void Declare(const Command& command, CLI::App& app, const Command*& chosen) {
  app.footer(FooterOf(command));
  if (command.summary.empty()) app.group("");
  if (command.action) app.callback([&] { chosen = &command; });
  for (const Option& option : command.options) Declare(option, app);
  for (const Command& inner : command.commands) {
    Declare(inner, *app.add_subcommand(inner.name, inner.summary), chosen);
  }
  app.require_subcommand(0, 1);
}

// CLI11 would only say that the word was not expected.
void RefuseUnknownCommand(const Command& command, const std::string& path,
                          std::span<const char* const> words) {
  if (command.commands.empty() || words.empty() || words[0][0] == '-') return;
  std::vector<std::string_view> names;
  for (const Command& inner : command.commands) {
    if (inner.name == words[0]) {
      return RefuseUnknownCommand(inner, path + " " + inner.name, words.subspan(1));
    }
    if (!inner.summary.empty()) names.push_back(inner.name);
  }
  throw CodedError(ExitCode::kUsage,
                   fmt::format("`{0}` has no command {1}; {2}\n`{0} --help` lists them.", path,
                               spec::Quote(words[0]), spec::SuggestNearest(words[0], names)));
}

}  // namespace

ExitCode RunCommandLine(const Command& root, int argc, const char* const* argv) {
  CLI::App app(root.summary, root.name);
  app.set_version_flag("--version", fmt::format("muster {}", Version()));
  const Command* chosen = nullptr;
  Declare(root, app, chosen);
  RefuseUnknownCommand(root, root.name, std::span(argv, argc).subspan(1));
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    Print(text.str());
    return ExitCode::kSuccess;
  } catch (const CLI::ParseError& error) {
    throw CodedError(ExitCode::kUsage,
                     fmt::format("{}\nRun with --help for the usage.", error.what()));
  }
  if (chosen != nullptr) return chosen->action();
  PrintAside(app.help());
  return ExitCode::kUsage;
}

}  // namespace muster::cli
