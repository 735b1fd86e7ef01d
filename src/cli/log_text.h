// Events and the lines of logs, for people and for programs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "operator/api_types.h"

namespace muster::cli {

namespace api = service::api;

// Each of these ends with a newline.
std::string EventText(const api::Event& event);
std::string EventJson(const api::Event& event);

// Each line of `text` after the label of its log: "[chat/Model rank 0 k3v9x2ab] ".
std::string LabelledLines(const api::LogInfo& log, std::string_view text);

// "ended at 2026-01-31 23:59:59: The process exited with status 1."
std::string EndingText(const api::LogExit& exit);

// Leaves out the runner's own last line, if that only says what EndingText will.
std::string_view WithoutEnding(const api::LogInfo& log, std::string_view text);

// An object for each line of `text`, all ASCII and with no newline.
std::vector<std::string> LinesAsJson(const api::LogInfo& log, std::string_view text);

// The object that follows the last line. Requires: the log has an exit.
std::string EndingAsJson(const api::LogInfo& log);

}  // namespace muster::cli
