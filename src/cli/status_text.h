// A status, for people to read.
#pragma once

#include <string>

#include "cli/terminal.h"
#include "operator/api_types.h"

namespace muster::cli {

namespace api = service::api;

// "chat: RUNNING at http://127.0.0.1:8000/chat".
std::string AppHeadline(const std::string& name, const api::Application& app,
                        const api::HttpAddress& http, const Style& style);

// "Model: UPDATING, 1 of 2 replicas ready".
std::string DeploymentHeadline(const std::string& name, const api::Deployment& deployment,
                               const Style& style);

// A line for each reason that replicas wait for, unless the deployment's message gives it.
std::string WaitingLines(const api::Deployment& deployment);

// The application's message, or its deployment's, without what the other one already says.
std::string OwnMessage(const api::Application& app);
std::string OwnMessage(const api::Deployment& deployment, const api::Application& app);

// What `muster status` prints.
std::string StatusReport(const api::Status& status, const Style& style);

}  // namespace muster::cli
